"""A commit that mends an issue."""

from msgspec import Struct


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
