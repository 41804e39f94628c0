"""Why a run without the reported failure may not have been able to show it. The first doubt that holds is given."""

import re

from mlirbugs.core.findings import Failure, FailureKind, Phase
from mlirbugs.core.results import Verdict
from mlirbugs.syntax.tools import RUNNERS, Work, tool_of
from mlirbugs.validate.judging.refusals import uses_test_dialect
from mlirbugs.validate.judging.rules import Rule
from mlirbugs.validate.judging.trial import Trial
from mlirbugs.validate.porting.rules.ignored import has_ignored_form
from mlirbugs.validate.running.fitting import left_out

# The fatal errors that MLIR compiles only with assertions.
_NEEDS_ASSERTIONS = re.compile(
    "created with unregistered dialect|storage uniquer isn't initialized|promised by dialect|Loading .*dialect \\("
    "|operation destroyed but still has uses|due to the operation not being registered|registered multiple times"
    "|Using TypeID on a class"
)
# Those that it compiles only with MLIR_ENABLE_EXPENSIVE_PATTERN_API_CHECKS, of which a build gives no sign.
_NEEDS_PATTERN_CHECKS = re.compile(
    "IR failed to verify|but IR did (?:not )?change|finger print changed|block was already converted"
    "|expected pattern to replace the root|unsupported erasure in WalkPatternRewriter"
)
# Code that only the flags for debugging and logging reach.
_LOGGING_CODE = re.compile(r"[Pp]rint|[Dd]ump|Reproducer|Instrument|tracing::")


def _fatal_error(failure: Failure) -> str:
    return (failure.message or "") if failure.kind is FailureKind.FATAL_ERROR else ""


def _is_checked(failure: Failure) -> bool:
    is_assertion = failure.kind in (FailureKind.ASSERTION, FailureKind.UNREACHABLE)
    # A trace without its message: the destructor's only fatal error is about remaining uses.
    has_uses = failure.kind is FailureKind.FATAL_ERROR and failure.crash_function == "mlir::Operation::~Operation"
    return is_assertion or has_uses or bool(_NEEDS_ASSERTIONS.search(_fatal_error(failure)))


def _needs_assertions(trial: Trial) -> bool:
    if trial.remarks.exits_zero or not trial.has_failure:
        return False
    witnesses = trial.inquiry.witnesses
    is_only_seen_checked = bool(witnesses) and all(map(_is_checked, witnesses))
    return _is_checked(trial.reported) or trial.reported.kind is FailureKind.OTHER or is_only_seen_checked


def _sanitizer_for(failure: Failure) -> str:
    message = failure.message or ""
    if "leak" in message:
        return "leak"  # which no run of ours looks for
    if "uninitialized" in message or "data race" in message:
        return "memory" if "uninitialized" in message else "thread"
    return "undefined" if " " in message or message == "undefined-behavior" else "address"


def _needs_test_dialect(trial: Trial) -> bool:
    return trial.has_failure and (uses_test_dialect(trial.attempt.input) or "test::" in " ".join(trial.reported.stack))


def _unreached_tool(trial: Trial) -> str | None:
    reported = trial.reported

    def may_hold_the_bug(tool: str) -> bool:
        if reported.tool:
            return reported.tool == tool or {reported.tool, tool} <= set(RUNNERS)
        return reported.phase is not Phase.PASSES or tool_of(tool).work is Work.RUNS_PASSES

    unreached = (stage.tool for stage in trial.attempt.command.stages[trial.run.stage + 1 :])
    return next(filter(may_hold_the_bug, unreached), None)


def _dropped_flag(trial: Trial) -> str | None:
    stack = trial.reported.stack
    may_be_in_logging = trial.has_failure and (not stack or _LOGGING_CODE.search(" ".join(stack)))
    return next(iter(left_out(trial.stated, trial.attempt.command)), None) if may_be_in_logging else None


DOUBTS = (
    Rule(
        "lossy_port", Verdict.INCONCLUSIVE, "This build may read the input otherwise than the reporter's did.",
        lambda t: t.attempt.lossy or has_ignored_form(t.attempt.input, t.toolchain.release),
    ),
    Rule(
        "no_test_dialect", Verdict.INCONCLUSIVE, "This build lacks the test dialect, which may set off the bug.",
        lambda t: not t.toolchain.test_passes and _needs_test_dialect(t),
    ),
    Rule(
        "no_assertions", Verdict.INCONCLUSIVE, "This build has no assertions, so it may not be able to show the bug.",
        lambda t: not t.toolchain.assertions and _needs_assertions(t),
    ),
    Rule(
        "no_pattern_checks", Verdict.INCONCLUSIVE,
        "Only a build with MLIR_ENABLE_EXPENSIVE_PATTERN_API_CHECKS shows this bug.",
        lambda t: _NEEDS_PATTERN_CHECKS.search(_fatal_error(t.reported)),
    ),
    Rule(
        "no_sanitizer", Verdict.INCONCLUSIVE, "This build lacks the sanitizer that showed the bug.",
        lambda t: t.reported.kind is FailureKind.SANITIZER and _sanitizer_for(t.reported) not in t.toolchain.sanitizers,
    ),
    Rule(
        "tool_not_run", Verdict.INCONCLUSIVE,
        "The reported {t.noun} is in {t.reported.tool}, which this command doesn't run.",
        lambda t: t.reported.tool not in {None, *(stage.tool for stage in t.attempt.command.stages + t.stated.stages)},
    ),
    Rule("tool_not_run", Verdict.INCONCLUSIVE, "The pipe ends before {found}, where the bug may be.", _unreached_tool),
    Rule(
        "no_pass_run", Verdict.INCONCLUSIVE, "The reported {t.noun} is in a pass, and this command runs none.",
        lambda t: t.reported.phase is Phase.PASSES and t.attempt.command == t.attempt.command.reading_only,
    ),
    Rule("flag_left_out", Verdict.INCONCLUSIVE, "--{found} was left out, and may set off the bug.", _dropped_flag),
)  # fmt: skip
