"""A commit that mends an issue."""

from enum import StrEnum

from msgspec import Struct

FIX_ORIGIN = "fix"  # of a reproducer that is taken from a fix's test


class FoundBy(StrEnum):
    CLOSER = "closer"  # the tracker says that it closed the issue
    MESSAGE = "message"  # its message does
    PULL_REQUEST = "pull_request"  # the tracker links its pull request as one that will
    COMMENT = "comment"
    RELAND = "reland"  # it brings back a fix that was reverted
    OVERRIDE = "override"
    DATASET = "dataset"  # a downloaded dataset names it, and doesn't say why


class AddedTest(Struct, frozen=True):
    """The part of a lit test that a fix added or changed."""

    path: str
    script: str  # the file's RUN lines
    input: str


class Fix(Struct, frozen=True):
    commit: str
    parent: str | None
    pr: int | None
    committed_at: str
    found_by: tuple[str, ...]
    files: tuple[str, ...]
    patch: str | None  # without the tests
    tests: str | None
    reverted_by: str | None = None
    verified: bool | None = None
    added_tests: tuple[AddedTest, ...] = ()
