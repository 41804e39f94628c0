"""From what happened in a run to what it means for the report. For each outcome, the first rule that holds decides."""

from collections.abc import Callable
from typing import NamedTuple

from mlirbugs.core.findings import CRASH_KINDS, FailureKind
from mlirbugs.core.results import Exceeded, Outcome, Verdict
from mlirbugs.syntax.tools import Work
from mlirbugs.validate.judging.likeness import Ground
from mlirbugs.validate.judging.messages import resembles
from mlirbugs.validate.judging.refusals import bad_flags, is_unlowered, unknown_syntax
from mlirbugs.validate.judging.trial import Trial
from mlirbugs.validate.judging.witnesses import LIKE_WITNESS

# Under a lower limit, runs that are sound can use up their memory.
AMPLE_MEMORY_MB = 1024


class Rule(NamedTuple):
    reason: str  # published: never rename one
    verdict: Verdict
    evidence: str  # a format, of the trial `t` and of what `holds` has `found`
    holds: Callable[[Trial], object] = lambda _: True


_LIMIT_RULES = (
    Rule(
        "same_out_of_memory", Verdict.REPRODUCED, "It runs out of memory, as reported.",
        lambda t: t.run.exceeded is Exceeded.MEMORY and t.reports_no_memory
        and (t.failed_allocation or t.memory_mb >= AMPLE_MEMORY_MB),
    ),
    Rule(
        "memory_limit", Verdict.INCONCLUSIVE, "It hit our memory limit of {t.memory_mb} MB, which is no crash.",
        lambda t: t.run.exceeded is Exceeded.MEMORY,
    ),
    Rule(
        "output_limit", Verdict.INCONCLUSIVE, "It was stopped at our output limit of {t.output_mb} MB.",
        lambda t: t.run.exceeded is Exceeded.OUTPUT,
    ),
    Rule(
        "busy_machine", Verdict.ERROR, "The machine was too busy to give the run its time.",
        lambda t: t.run.exceeded is Exceeded.PATIENCE,
    ),
    Rule(
        "same_hang", Verdict.REPRODUCED, "It hangs as reported: it was still running after {t.seconds:g} s.",
        lambda t: t.reported.kind is FailureKind.HANG or t.reported.also_hangs,
    ),
    Rule("time_limit", Verdict.TIMEOUT, "It was still running after {t.seconds:g} s, and no hang was reported."),
)  # fmt: skip

_CRASH_RULES = (
    Rule(
        "unreported_crash", Verdict.OTHER_CRASH, "{t.crashes}, and the report names no failure.",
        lambda t: not t.has_failure,
    ),
    Rule(
        "same_frames", Verdict.REPRODUCED, "{t.crashes}, and {t.likeness.reason}.",
        lambda t: t.likeness.ground is Ground.FRAMES,
    ),
    Rule(
        "same_message", Verdict.REPRODUCED, "{t.crashes}, and {t.likeness.reason}.",
        lambda t: t.likeness.ground is Ground.MESSAGE,
    ),
    Rule(
        "quoted_check", Verdict.REPRODUCED, "{t.crashes}, which the report quotes.",
        lambda t: t.fails_quoted_check,
    ),
    # No witness outranks the report.
    Rule(
        "different_crash", Verdict.OTHER_CRASH, "{t.crashes}, but {t.likeness.reason}.",
        lambda t: t.likeness.ground is Ground.CONFLICT,
    ),
    Rule(
        "named_function", Verdict.REPRODUCED, "{t.crashes} in {found}, which the report names.",
        lambda t: t.named_function,
    ),
    Rule(
        "before_blamed_pass", Verdict.OTHER_CRASH,
        "{t.crashes} while {t.crash.phase} the input, before the pass that the report blames can start.",
        lambda t: t.remarks.blames_pass and t.is_before_passes and not t.reported.message,
    ),
    Rule(
        "same_kind", Verdict.REPRODUCED, "{t.crashes}, and {t.likeness.reason}.",
        lambda t: t.likeness.ground is Ground.KIND,
    ),
    Rule(
        LIKE_WITNESS, Verdict.REPRODUCED, "{t.crashes}, in the place where another build reproduces the report.",
        lambda t: t.is_like_witness,
    ),
    Rule("unrelated_crash", Verdict.OTHER_CRASH, "{t.crashes}, but {t.likeness.reason}."),
)  # fmt: skip

_ERROR_RULES = (
    Rule("missing_part", Verdict.UNSUPPORTED, "{found}", lambda t: t.missing_part(t.run.stderr)),
    Rule(
        "still_exits_zero", Verdict.REPRODUCED, "It prints an error and exits 0, as reported: {t.error}",
        lambda t: t.remarks.exits_zero and t.run.exit_code == 0,
    ),
    Rule("same_error", Verdict.REPRODUCED, "It prints the reported error: {found}", lambda t: t.reported_error),
    Rule(
        "stale_flags", Verdict.STALE, "This build doesn't take the command's flags: {found}",
        lambda t: bad_flags(t.run.stderr),
    ),
    Rule(
        "stale_lowering", Verdict.STALE,
        "This build's passes no longer lower the input far enough for {t.stage.tool}: {t.error}",
        lambda t: t.run.stage > 0 and is_unlowered(t.run.stderr),
    ),
    Rule(
        "later_stage_fails", Verdict.INCONCLUSIVE, "A later stage, {t.stage.tool}, fails: {t.error}",
        lambda t: t.run.stage > 0
        and not (t.reported.kind in CRASH_KINDS and t.reported.tool == t.stage.tool and t.seen.errors),
    ),
    Rule("stale_input", Verdict.STALE, "This build doesn't accept the input: {found}", lambda t: t.stale_input),
    Rule("missing_part", Verdict.UNSUPPORTED, "{found}", lambda t: t.missing_part(t.hidden_complaint)),
    Rule(
        "stale_flags", Verdict.STALE, "This build doesn't take the command's flags: {found}",
        lambda t: bad_flags(t.hidden_complaint),
    ),
    # The runner knows fewer dialects than mlir-opt.
    Rule(
        "stale_input", Verdict.STALE, "This build's {t.stage.tool} doesn't know the input's syntax: {found}",
        lambda t: unknown_syntax(t.run.stderr),
    ),
    Rule(
        "unreported_error", Verdict.INCONCLUSIVE,
        "It prints an error, and the report gives none to compare it with: {t.error}",
        lambda t: not t.has_failure
        or (t.reported.kind is FailureKind.DIAGNOSTIC and not t.reported.message),
    ),
    Rule(
        "program_fails", Verdict.INCONCLUSIVE, "The program that it executes fails: {t.error}",
        lambda t: t.stage.work is Work.EXECUTES and not t.seen.errors,
    ),
    Rule(
        "similar_error", Verdict.INCONCLUSIVE, "It prints an error that may be the reported one, reworded: {t.error}",
        lambda t: t.reported.kind is FailureKind.DIAGNOSTIC
        and any(resembles(t.reported.message or "", each) for each in t.seen.errors),
    ),
    Rule(
        "invalid_ir", Verdict.INCONCLUSIVE, "A pass leaves IR that the verifier refuses, which is no fix: {t.error}",
        lambda t: t.stop.by_verifier,
    ),
    Rule(
        "pipeline_stops_early", Verdict.INCONCLUSIVE,
        "The pipeline stops before {found}, so it may never reach the reported {t.noun}: {t.error}",
        lambda t: t.skipped_pass,
    ),
    Rule(
        "now_exits_nonzero", Verdict.REJECTED, "It now exits {t.run.exit_code} on its error: {t.error}",
        lambda t: t.remarks.exits_zero,
    ),
    Rule(
        "other_error", Verdict.REJECTED, "It prints an error other than the reported one: {t.error}",
        lambda t: t.reported.kind is FailureKind.DIAGNOSTIC,
    ),
    Rule("error_instead", Verdict.REJECTED, "It gives an error in place of the reported {t.noun}: {t.error}"),
)  # fmt: skip

_SUCCESS_RULES = (
    Rule(
        "failure_gone", Verdict.CLEAN, "It runs without the reported {t.noun}.",
        lambda t: t.has_failure and t.reported.kind is not FailureKind.MISCOMPILE,
    ),
    Rule(
        "wrong_output", Verdict.REPRODUCED, "It prints the output that the report calls wrong.",
        lambda t: t.shows_wrong_output,
    ),
    Rule(
        "nothing_to_compare", Verdict.INCONCLUSIVE, "It runs, but the report's other pipeline gives no output.",
        lambda t: t.twin and t.twin.agrees is None,
    ),
    Rule(
        "pipelines_differ", Verdict.REPRODUCED, "The report's two pipelines print different results.",
        lambda t: t.twin and not t.twin.agrees,
    ),
    Rule(
        "lossy_port", Verdict.INCONCLUSIVE, "The two pipelines agree, but porting may have erased the trigger.",
        lambda t: t.twin and t.twin.lossy,
    ),
    Rule(
        "nothing_to_compare", Verdict.INCONCLUSIVE,
        "Two pipelines agree, but the report doesn't say that they once differed.",
        lambda t: t.twin and not t.twin.said_to_differ,
    ),
    Rule("pipelines_agree", Verdict.CLEAN, "The report's two pipelines print the same result.", lambda t: t.twin),
    Rule(
        "expected_output", Verdict.CLEAN, "It prints the output that the report expects.",
        lambda t: t.shows_expected and not t.shows_actual,
    ),
    Rule(
        "nothing_to_compare", Verdict.INCONCLUSIVE,
        "It runs without failure, and nothing says whether its output is right.",
    ),
)  # fmt: skip

RULES = {
    Outcome.TIMEOUT: _LIMIT_RULES,
    Outcome.NOT_RUN: _LIMIT_RULES,
    Outcome.CRASH: _CRASH_RULES,
    Outcome.DIAGNOSTIC: _ERROR_RULES,
    Outcome.CLEAN: _SUCCESS_RULES,
}
