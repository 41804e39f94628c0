"""Why a run without the reported failure may not have been able to show it."""

import re

from mlirbugs.core.findings import Failure, FailureKind, Phase
from mlirbugs.core.results import Toolchain
from mlirbugs.syntax.command import Command
from mlirbugs.syntax.flags import Trait
from mlirbugs.syntax.tools import RUNNERS, Work, tool_of
from mlirbugs.validate.judging.refusals import uses_test_dialect
from mlirbugs.validate.porting.port import Attempt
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
_PASS_CLASS = re.compile(r"(\w{3,}?)(?:Pass|izer)?::runOnOperation")
# Code that only the flags for debugging and logging reach.
_LOGGING_CODE = re.compile(r"[Pp]rint|[Dd]ump|Reproducer|Instrument|tracing::")


def doubt(
    reported: Failure | None, stated: Command, attempt: Attempt, last_run: int, toolchain: Toolchain
) -> str | None:
    """`last_run` is the stage at which the pipe ended."""
    if attempt.lossy or has_ignored_form(attempt.input, toolchain.release):
        return "this build may read the input otherwise than the reporter's did"
    if reported is None:
        return None
    if not toolchain.test_passes and (uses_test_dialect(attempt.input) or "test::" in " ".join(reported.stack)):
        return "this build lacks the test dialect, which may be what sets off the bug"
    return _about_build(reported, toolchain) or _about_command(reported, stated, attempt, last_run)


def _about_build(reported: Failure, toolchain: Toolchain) -> str | None:
    fatal_error = (reported.message or "") if reported.kind is FailureKind.FATAL_ERROR else ""
    is_checked = reported.kind in (FailureKind.ASSERTION, FailureKind.UNREACHABLE, FailureKind.OTHER)
    if (is_checked or _NEEDS_ASSERTIONS.search(fatal_error)) and not toolchain.assertions:
        return "this build has no assertions, so it may not be able to show the bug"
    if _NEEDS_PATTERN_CHECKS.search(fatal_error):
        return "only a build with MLIR_ENABLE_EXPENSIVE_PATTERN_API_CHECKS shows this bug"
    if reported.kind is FailureKind.SANITIZER and _sanitizer_for(reported) not in toolchain.sanitizers:
        return "this build lacks the sanitizer that showed the bug"
    return None


def _about_command(reported: Failure, stated: Command, attempt: Attempt, last_run: int) -> str | None:
    if reported.tool and reported.tool not in {stage.tool for stage in attempt.command.stages + stated.stages}:
        return f"the reported crash is in {reported.tool}, which this command doesn't run"
    unreached = [stage.tool for stage in attempt.command.stages[last_run + 1 :]]
    if any(_may_be_in(reported, tool) for tool in unreached):
        return f"the pipe ended before {unreached[0]}, which may be where the bug is"
    if reported.phase is Phase.PASSES and attempt.command == attempt.command.reading_only:
        return "the reported crash is in a pass, and this command runs none"
    may_be_in_logging = not reported.stack or _LOGGING_CODE.search(" ".join(reported.stack))
    if may_be_in_logging and (flags := left_out(stated, attempt.command)):
        return f"--{flags[0]} was left out, and may be what sets off the bug"
    return None


def _may_be_in(reported: Failure, tool: str) -> bool:
    if reported.tool:
        return reported.tool == tool or {reported.tool, tool} <= set(RUNNERS)
    return reported.phase is not Phase.PASSES or tool_of(tool).work is Work.RUNS_PASSES


def before_reported_pass(reported: Failure, command: Command) -> Command | None:
    """The command up to the pass that the reported trace names, if other passes come first."""
    names = [found[1].lower() for frame in reported.stack if (found := _PASS_CLASS.search(frame))]
    flags = list(command.first.flags)
    for index, flag in enumerate(flags if names else ()):
        if names[0] in flag.name.replace("-", ""):
            kept = [*flags[:index], *(later for later in flags[index:] if later.has(Trait.READING))]
            earlier = Command((command.first.with_flags(kept),))
            return None if earlier == command.reading_only else earlier
    return None


def _sanitizer_for(failure: Failure) -> str:
    message = failure.message or ""
    if "leak" in message:
        return "leak"  # which no run of ours looks for
    if "uninitialized" in message or "data race" in message:
        return "memory" if "uninitialized" in message else "thread"
    return "undefined" if " " in message or message == "undefined-behavior" else "address"
