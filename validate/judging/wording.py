"""Failures as evidence names them."""

import signal

from mlirbugs.core.findings import Failure, FailureKind

NOUNS = {
    FailureKind.ASSERTION: "assertion failure",
    FailureKind.UNREACHABLE: "UNREACHABLE",
    FailureKind.FATAL_ERROR: "fatal error",
    FailureKind.SEGFAULT: "segfault",
    FailureKind.SANITIZER: "sanitizer finding",
    FailureKind.DIAGNOSTIC: "error",
    FailureKind.HANG: "hang",
    FailureKind.MISCOMPILE: "wrong result",
    FailureKind.OTHER: "failure",
}
_CRASHES = {
    FailureKind.ASSERTION: "It fails an assertion",
    FailureKind.UNREACHABLE: "It reaches an UNREACHABLE",
    FailureKind.FATAL_ERROR: "It stops with a fatal error",
    FailureKind.SEGFAULT: "It segfaults",
    FailureKind.SANITIZER: "A sanitizer stops it",
}


def crash_clause(crash: Failure, signal_number: int | None) -> str:
    is_named = signal_number in tuple(signal.Signals)
    how = _CRASHES.get(crash.kind) or (
        f"It dies of {signal.Signals(signal_number or 0).name}" if is_named else "It crashes"
    )
    return f"{how} ({shortened(crash.message, 160)})" if crash.message else how


def shortened(message: str, length: int = 200) -> str:
    return message if len(message) <= length else f"{message[: length - 1]}…"
