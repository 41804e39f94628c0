"""The one reader of a tool's standard error, whether a user saved it or our own run printed it."""

import re
import signal
from itertools import islice
from typing import NamedTuple

from mlirbugs.core.findings import Failure, FailureKind
from mlirbugs.parse.cleaning import normalize
from mlirbugs.parse.logs.failures import describe, told_crash
from mlirbugs.parse.logs.frames import TRACE_MARK, split_traces
from mlirbugs.parse.logs.headlines import Headline, crash_headlines, diagnostics
from mlirbugs.parse.logs.prefixes import without_prefixes

MAX_ERRORS = 200

# A diagnostic repeats a line of the input, with a caret under it.
_ECHO = re.compile(r"^.*\n[ \t~]*\^~*$\n?", re.M)
_DIAGNOSTIC_LINE = re.compile(
    r"^(?:[ \t]*//|\S+:\d+:\d+: (?:error|note|warning|remark): "
    r"|input\.\w+|<stdin>|<unknown>|within split|loc\(|error: ).*\n?",
    re.M,
)
# LLVM 22 prints this for `expected-*` comments even without --verify-diagnostics, and exits 0.
_UNMET_EXPECTATION = re.compile(r"expected (?:error|warning|remark|note) .* was not produced")
# The line after a trace may be the shell's, which names the signal.
_FIRST_CRASH = re.compile(rf"{TRACE_MARK}\n(?:.*(?:Segmentation fault|Bus error|Floating point|Illegal instr).*)?")
_FAULTS = (signal.SIGSEGV, signal.SIGBUS)


class Ending(NamedTuple):
    """What is known only of our own runs."""

    exit_code: int | None
    signal: int | None
    input: str


def parse_log(log: str) -> Failure | None:
    """Of the first crash, if it has several."""
    return read_log(without_prefixes(normalize(log)))[0]


def read_log(log: str, ending: Ending | None = None) -> tuple[Failure | None, tuple[str, ...]]:
    """A crash; else the first error, with the messages of all errors."""
    traces, text = split_traces(log)
    if not ending and text.count("Stack dump:") > 1 and (first := _FIRST_CRASH.search(text)):
        text = text[: first.end()]
    text = _ECHO.sub("", text) if "^" in text else text
    own_words = _DIAGNOSTIC_LINE.sub("", text)
    if crash := _ending_crash(own_words, ending) if ending else told_crash(own_words, traces):
        is_last = ending and crash.kind is not FailureKind.SANITIZER
        return describe(crash, traces[-1 if is_last else 0] if traces else (), text), ()
    errors = list(islice(diagnostics(text), MAX_ERRORS))
    if ending and ending.exit_code == 0:
        errors = [each for each in errors if not _UNMET_EXPECTATION.match(each.message or "")]
    failure = describe(errors[0], (), "" if ending else text) if errors else None
    return failure, tuple(each.message or "" for each in errors)


def _ending_crash(log: str, ending: Ending) -> Headline | None:
    if ending.signal in _FAULTS:
        return Headline(FailureKind.SEGFAULT, None)
    if ending.exit_code == 0:
        return None
    last = max(crash_headlines(log), key=lambda headline: headline.position, default=None)
    if ending.signal:
        return last if last and ending.signal == signal.SIGABRT else Headline(FailureKind.OTHER, None)
    # Sanitizers and some fatal errors exit 1. With no signal to vouch for it, a message must not come from the input.
    if last and last.kind is FailureKind.SANITIZER and not re.search("Sanitizer|runtime error", ending.input):
        return Headline(FailureKind.SEGFAULT, None) if last.message in ("SEGV", "stack-overflow") else last
    if last and last.kind is FailureKind.FATAL_ERROR and (last.message or "") not in ending.input:
        return last if log[last.position - 1 : last.position] in "\n" else None
    return None
