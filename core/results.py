"""What validation observes and concludes."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from mlirbugs.core.findings import Failure


class Outcome(StrEnum):
    CRASH = "crash"
    DIAGNOSTIC = "diagnostic"
    CLEAN = "clean"
    TIMEOUT = "timeout"
    NOT_RUN = "not_run"


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    OTHER_CRASH = "other_crash"
    REJECTED = "rejected"
    CLEAN = "clean"
    INCONCLUSIVE = "inconclusive"
    STALE = "stale"
    UNSUPPORTED = "unsupported"
    TIMEOUT = "timeout"
    ERROR = "error"


# The verdicts that show the reported failure to be gone.
FIXED = (Verdict.CLEAN, Verdict.REJECTED)


class Status(StrEnum):
    """Of an issue, across all builds that it was validated on."""

    LIVE = "live"
    FIXED = "fixed"
    UNKNOWN = "unknown"
    UNCONFIRMED = "unconfirmed"


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version.partition("rc")[0])[:3]))


class Toolchain(Struct, frozen=True):
    """A build of LLVM, with nothing that ties it to one machine."""

    toolchain_id: str
    version: str
    commit: str | None
    assertions: bool
    test_passes: bool
    origin: str
    tools: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()  # the runner's support libraries
    sanitizers: tuple[str, ...] = ()
    committed_at: str | None = None
    test_flags: tuple[str, ...] | None = None  # without test passes: the few `test-` flags that it does have
    optimized: bool = True

    @property
    def label(self) -> str:
        commit = f"@{self.commit[:10]}" if self.commit else ""
        return self.version + commit + ("+assertions" if self.assertions else "")

    def is_named(self, name: str) -> bool:
        """By its label, its release, or the start of its id or commit."""
        is_hash = len(name) >= 7 and (self.toolchain_id.startswith(name) or (self.commit or "").startswith(name))
        return is_hash or name == self.label or f"{self.version}.".startswith(f"{name}.")

    @property
    def release(self) -> int:
        return self.age[0][0]

    @property
    def age(self) -> tuple[tuple[int, ...], str, bool, str]:
        """Sorts builds from oldest to newest."""
        return version_numbers(self.version) or (0,), self.committed_at or "", self.assertions, self.toolchain_id

    def has_commit_of(self, other: "Toolchain") -> bool:
        return bool(self.commit and other.commit and self.commit[:7] == other.commit[:7])

    def is_older_than(self, other: "Toolchain") -> bool:
        """Surely so. Builds of one version are of one age unless both have dates."""
        if self.age[0] != other.age[0]:
            return self.age[0] < other.age[0]
        if not (self.committed_at and other.committed_at):
            return False
        if self.has_commit_of(other):
            return False
        # Where only the day is known, the time reads midnight.
        precision = 10 if "T00:00:00" in self.committed_at + other.committed_at else None
        return self.committed_at[:precision] < other.committed_at[:precision]

    @property
    def is_of_main(self) -> bool:
        """Some builders clear the `git` suffix. Since 18, no release has the minor version 0."""
        return self.version.endswith("git") or (self.release >= 18 and self.age[0][1:2] == (0,))

    @property
    def has_main_until(self) -> str:
        """A time up to which it has all of main. LLVM branches in January (16, in 2023) and July (17)."""
        if self.is_of_main and self.committed_at:
            return self.committed_at
        years, is_july = divmod(self.release - self.is_of_main, 2)
        return f"{2015 + years}-{'07' if is_july else '01'}-01"


def distinct_labels(toolchains: Sequence[Toolchain]) -> dict[str, str]:
    """By toolchain_id. Two builds of one release, such as Debian's and conda-forge's, also get their ids."""
    uses = Counter(each.label for each in toolchains)
    return {
        each.toolchain_id: each.label if uses[each.label] == 1 else f"{each.label} {each.toolchain_id}"
        for each in toolchains
    }


class Limits(Struct, frozen=True):
    seconds: float = 30.0
    memory_bytes: int = 4 << 30
    output_bytes: int = 64 << 20  # for each stream and file


class Settings(Struct, frozen=True):
    """The choices that a verdict depends on."""

    limits: Limits = Limits()
    repeat: int = 1
    port: bool = True
    sandbox: bool = True


class Exceeded(StrEnum):
    TIME = "time"  # it used its time
    PATIENCE = "patience"  # it never got its time, on a busy machine
    MEMORY = "memory"
    OUTPUT = "output"


class Run(Struct, frozen=True):
    """How a pipe ended: at its last stage, or at the first that failed."""

    stage: int
    exit_code: int | None
    signal: int | None
    exceeded: Exceeded | None
    seconds: float
    stdout: str
    stderr: str


class Validation(Struct, frozen=True):
    reproducer_id: str
    toolchain_id: str
    verdict: Verdict
    evidence: str
    outcome: Outcome = Outcome.NOT_RUN
    exit_code: int | None = None
    signal: int | None = None
    seconds: float | None = None
    stderr: str | None = None
    failure: Failure | None = None
    flaky: bool | None = None
    ported_by: tuple[str, ...] = ()
    ported_input: str | None = None
    run_command: str | None = None  # where it differs from the reproducer's
    reason: str | None = None  # a stable code for the evidence; None in format 1
    outdated: bool = False  # the issue or the judge has changed since, and no run on this build has been made again
    run_input: str | None = None  # where it is outdated, and the reproducer had another input
    run_reproducer_id: str | None = None  # where it is outdated, and the reproducer differed in more than white space
