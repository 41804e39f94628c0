"""What the parser finds in a report."""

import hashlib
import json
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.reports import Report
from mlirbugs.syntax.command import Command

Cells = tuple[tuple[str, ...], ...]


class FailureKind(StrEnum):
    ASSERTION = "assertion"
    UNREACHABLE = "unreachable"
    FATAL_ERROR = "fatal_error"
    SEGFAULT = "segfault"
    SANITIZER = "sanitizer"
    DIAGNOSTIC = "diagnostic"
    HANG = "hang"
    MISCOMPILE = "miscompile"
    OTHER = "other"


class Phase(StrEnum):
    PARSING = "parsing"
    VERIFYING = "verifying"  # the input, before any pass
    PASSES = "passes"


CRASH_KINDS = frozenset(FailureKind) - {FailureKind.DIAGNOSTIC, FailureKind.HANG, FailureKind.MISCOMPILE}


class Frame(Struct, frozen=True, array_like=True, gc=False):
    index: int
    address: str | None = None
    function: str | None = None
    module: str | None = None
    offset: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None


Trace = tuple[Frame, ...]


class Failure(Struct, frozen=True):
    """A failure in a pasted log, or in one of our own runs."""

    kind: FailureKind
    message: str | None = None
    file: str | None = None  # base name of the file that the message names
    function: str | None = None  # the function that the message names, without arguments
    types: str | None = None  # that function's template arguments, in one spelling for all compilers
    stack: tuple[str, ...] = ()  # the top telling functions of the first trace
    signature: str | None = None
    tool: str | None = None  # the program that failed
    phase: Phase | None = None
    also_hangs: bool = False  # the report says that on some builds it hangs instead
    pass_class: str | None = None  # the pass that the trace names, as its C++ class
    recursion: tuple[str, ...] = ()  # the functions that repeat until the stack overflows

    @property
    def crash_function(self) -> str | None:
        return self.stack[0] if self.stack else None


class Remarks(Struct, frozen=True):
    """What a report says beside its log that helps to recognize the failure."""

    functions: tuple[str, ...] = ()  # that its words name
    checks: tuple[str, ...] = ()  # conditions and messages quoted from the source
    unexpanded: tuple[str, ...] = ()  # words with % or $ that the dump shows the tool to have got as typed
    blames_pass: bool = False
    exits_zero: bool = False  # the complaint is that an error exits 0


class Reproducer(Struct, frozen=True):
    reproducer_id: str
    rank: int
    origin: str  # body, comment, link, dump (the flags of `Program arguments:`) or override
    tool: str | None
    args: tuple[str, ...]
    input: str | None
    link: str | None = None
    later_stages: tuple[tuple[str, ...], ...] = ()  # each a tool's name and its arguments
    actual_output: str | None = None
    expected_output: str | None = None
    failure: Failure | None = None  # where its own log differs from the issue's

    @property
    def pipe(self) -> Command:
        """It has no stage where the report only links to a file."""
        return Command.of((self.tool, *self.args), *self.later_stages) if self.tool else Command(())

    @property
    def command(self) -> str | None:
        return self.pipe.line if self.tool else None

    def running(self, command: Command) -> "Reproducer":
        return replace(self, tool=command.first.tool, args=command.first.args, later_stages=command.words[1:])


class Findings(Struct, frozen=True):
    reproducers: tuple[Reproducer, ...] = ()
    no_reproducer_reason: str | None = None
    failure: Failure | None = None
    commit: str | None = None
    version: str | None = None
    passes: tuple[str, ...] = ()
    dialects: tuple[str, ...] = ()
    tables: tuple[Cells, ...] = ()
    fix_commit: str | None = None
    fix_pr: int | None = None
    duplicate_of: int | None = None
    remarks: Remarks = Remarks()


class Issue(Struct, frozen=True):
    report: Report
    sources: tuple[str, ...]
    findings: Findings
    traces: tuple[Trace, ...]


def reproducer_id(repo: str, number: int, command: Command, content: str | None) -> str:
    return hashlib.sha256(json.dumps([repo, number, command.words, content]).encode()).hexdigest()[:16]
