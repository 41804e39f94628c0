"""What the sources say, before any parsing."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

DEFAULT_REPO = "llvm/llvm-project"

BOT_COPY = ("@llvm/issue-subscribers-", "@llvm/pr-subscribers-")
_LEFT_BUGZILLA = "2021-12-01"

Key = tuple[str, int]  # repo and number


class Source(StrEnum):
    """In order of trust: the mailer damages indentation, and a dataset's text is redacted."""

    GITHUB = "github"
    DATASET = "dataset"
    LLVM_BUGS = "llvm-bugs"


class Comment(Struct, frozen=True):
    author: str | None
    created_at: str | None
    body: str
    by_app: bool = False

    @property
    def is_bot(self) -> bool:
        """The bot's login has changed before, so its text identifies it too."""
        author = self.author or ""
        # Comments that came from Bugzilla bear llvmbot's name, but people wrote them.
        is_llvmbot = author == "llvmbot" and (self.created_at or _LEFT_BUGZILLA) >= _LEFT_BUGZILLA
        is_app = self.by_app or author.endswith(("[bot]", "github-actions"))
        return is_llvmbot or is_app or self.body.lstrip().startswith(BOT_COPY)


class Closure(Struct, frozen=True):
    """What the tracker records about an issue's end."""

    fix_commit: str | None = None
    fix_pr: int | None = None
    duplicate_of: int | None = None
    closing_prs: tuple[int, ...] = ()  # those that say that they will close it


class Report(Struct, frozen=True):
    """One issue as one source gave it. None means that the source doesn't say. Times are `YYYY-MM-DDTHH:MM:SSZ`."""

    repo: str
    number: int
    source: Source
    title: str
    body: str | None
    url: str | None = None
    author: str | None = None
    labels: tuple[str, ...] | None = None
    assignees: tuple[str, ...] | None = None
    state: str | None = None  # open or closed
    state_reason: str | None = None  # lower case, as in the REST API
    created_at: str | None = None
    updated_at: str | None = None
    closed_at: str | None = None
    comments: tuple[Comment, ...] | None = None
    closure: Closure | None = None
    withdrawn: str | None = None  # why it no longer belongs in the dataset: deleted, transferred or relabelled
    copied_from: tuple[str, ...] = ()  # the sources behind a downloaded dataset's row

    @property
    def key(self) -> Key:
        return self.repo, self.number

    def completed_by(self, other: "Report") -> "Report":
        """Takes from `other` what this report doesn't say."""
        names = ["body", "url", "author", "labels", "assignees", "created_at", "updated_at", "comments"]
        # A reopened issue must not inherit the end that it once had.
        if self.state is None or (self.state, self.closed_at or other.closed_at) == (other.state, other.closed_at):
            names += ["state", "state_reason", "closed_at", "closure"]
        gaps: dict[str, Any] = {name: getattr(other, name) for name in names if getattr(self, name) is None}
        return replace(self, **gaps)


def merge_reports(reports: Iterable[Report]) -> Report:
    """Joins the reports of one issue. The most trusted source wins."""
    merged, *others = sorted(reports, key=lambda report: list(Source).index(report.source))
    for other in others:
        merged = merged.completed_by(other)
    return merged


class LinkedFile(Struct, frozen=True):
    name: str
    text: str
    command: str | None = None  # Compiler Explorer gives one, such as `mlir-opt --cse`


class Link(Struct, frozen=True):
    """What a URL in a report led to."""

    url: str
    files: tuple[LinkedFile, ...] = ()
    refusal: str | None = None  # why it gave no file for good: gone, too large, not text
