"""Reduces one case, or says why it cannot."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Failure
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.results import Outcome
from mlirbugs.reduce.components import component_of
from mlirbugs.reduce.oracle import Oracle, OtherCrash
from mlirbugs.reduce.search import Search, Stop
from mlirbugs.syntax.brackets import count_tokens
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.ops import ScannedText
from mlirbugs.syntax.passes import passes_of
from mlirbugs.validate.judging.refusals import bad_flags, missing_part
from mlirbugs.validate.running.observation import Observation
from mlirbugs.validate.running.runner import Runner

BUDGET_SECONDS = 60.0


class NotReducibleError(MlirbugsError):
    """The case has no crash or error that a smaller one could be compared by."""


class Reduced(Struct, frozen=True):
    reduction: Reduction
    failure: Failure
    log: str  # of the reduced case
    other_crashes: list[OtherCrash]
    stopped: Stop | None  # why it ended before it was done


def reduce_case(
    case: Case,
    runner: Runner,
    seconds: float = BUDGET_SECONDS,
    jobs: int | None = None,
    on_progress: Callable[[str], object] = lambda _: None,
    error: str | None = None,
) -> Reduced:
    """`case` is fitted to the runner's toolchain. Of several errors, `error` is the one to keep; else the first."""
    runner, jobs = runner.fork(), jobs or len(os.sched_getaffinity(0))
    deadline = time.monotonic() + seconds
    seen = _failing(case, runner)
    with ThreadPoolExecutor(jobs) as pool:
        case = Case(Command(case.command.stages[: seen.run.stage + 1]), case.input)
        oracle = Oracle(runner, pool, jobs, case, seen, error)
        oracle.deadline = deadline
        search = Search(oracle, case, on_progress)
        best, seen = search.run()
    assert seen.failure
    passes = tuple(each.name for each in passes_of(Case(Command(best.command.stages[-1:]), best.input)))
    guilty = passes[-1] if passes and search.has_fewest_passes(best) else None
    reduction = Reduction(
        runner.toolchain.toolchain_id,
        best.input,
        best.command.first.tool,
        best.command.first.args,
        best.command.line,
        guilty,
        passes,
        component_of(seen.failure, seen.run.stderr, guilty),
        tuple(sorted({_full_name(op.name) for op in ScannedText(best.input).ops if best.command.reading_only})),
        count_tokens(case.input),
        count_tokens(best.input),
    )
    return Reduced(reduction, seen.failure, seen.run.stderr, oracle.other_crashes, search.stopped)


def _full_name(name: str) -> str:
    return name if "." in name else f"{'builtin' if name == 'module' else 'func'}.{name}"


def _failing(case: Case, runner: Runner) -> Observation:
    seen, label = runner.observe(case), runner.toolchain.label
    if seen.outcome is Outcome.TIMEOUT:
        raise NotReducibleError(
            f"it is still running after {runner.time_limit:g} s on {label}, and a hang cannot be reduced: "
            "nothing tells one hang from another. If it is only slow, raise --timeout"
        )
    if seen.run.exceeded:
        raise NotReducibleError(f"it passes our limit on {seen.run.exceeded} on {label}, which is no crash to reduce")
    if seen.outcome is Outcome.CLEAN:
        raise NotReducibleError(
            f"`{case.command.line}` does not fail on {label}, "
            "and only a crash or an error can be reduced, not a wrong result"
        )
    if seen.outcome is not Outcome.CRASH and (complaint := bad_flags(seen.run.stderr)):
        raise NotReducibleError(f"{label} does not take the flags: {complaint}")
    if seen.outcome is not Outcome.CRASH and (lack := missing_part(seen.run.stderr, case.input, runner.toolchain)):
        raise NotReducibleError(f"it cannot run on {label}. {lack}")
    if not seen.failure:
        raise NotReducibleError(f"it exits {seen.run.exit_code} on {label} with no message to know the failure by")
    return seen
