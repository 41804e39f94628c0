"""Reduces one case, or says why it cannot."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Failure
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.results import Exceeded, Outcome, Toolchain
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


def obstacle(case: Case, seen: Observation, toolchain: Toolchain) -> str | None:
    """Why this run says nothing about its input. A hang does say something."""
    label, run = toolchain.label, seen.run
    if run.exceeded is Exceeded.PATIENCE:
        return "the machine was too busy to give the run its time"
    if run.exceeded and run.exceeded is not Exceeded.TIME:
        return f"it was stopped at our limit on {run.exceeded} on {label}"
    if seen.outcome in (Outcome.CRASH, Outcome.CLEAN, Outcome.TIMEOUT):
        return None
    if complaint := bad_flags(run.stderr):
        return f"{label} does not take the flags: {complaint}"
    if lack := missing_part(run.stderr, case.input, toolchain):
        return f"it cannot run on {label}. {lack}"
    return None if seen.failure else f"it exits {run.exit_code} on {label} with no message to know the failure by"


def _failing(case: Case, runner: Runner) -> Observation:
    seen, label = runner.observe(case), runner.toolchain.label
    if cause := obstacle(case, seen, runner.toolchain):
        raise NotReducibleError(cause)
    if seen.outcome is Outcome.TIMEOUT:
        raise NotReducibleError(
            f"it is still running after {runner.time_limit:g} s on {label}, and a hang cannot be reduced: "
            "nothing tells one hang from another. If it is only slow, raise --timeout"
        )
    if seen.outcome is Outcome.CLEAN:
        raise NotReducibleError(
            f"`{case.command.line}` does not fail on {label}, "
            "and only a crash or an error can be reduced, not a wrong result"
        )
    return seen
