"""One reduction from start to end: the command first, then the program's structure, then its text."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum

from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Failure
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.results import Outcome
from mlirbugs.reduce.commands import fewer_flags, fewest_passes, one_input
from mlirbugs.reduce.components import component_of
from mlirbugs.reduce.driver import shrink
from mlirbugs.reduce.forms import PRINTED_TEXT, STRUCTURE, TEXT
from mlirbugs.reduce.oracle import Oracle, OtherCrash, OutOfTimeError
from mlirbugs.reduce.printing import as_draft, readable, tidied
from mlirbugs.reduce.steps.tokens import Text
from mlirbugs.syntax.brackets import count_tokens
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.ops import ScannedText
from mlirbugs.syntax.passes import passes_of
from mlirbugs.validate.judging.refusals import bad_flags
from mlirbugs.validate.running.observation import Observation
from mlirbugs.validate.running.runner import Runner

BUDGET_SECONDS = 60.0


class NotReducibleError(MlirbugsError):
    """The case has no crash or error that a smaller one could be compared by."""


class Stop(StrEnum):
    BUDGET = "budget"
    INTERRUPTED = "interrupted"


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
    on_progress: Callable[[Case], object] = lambda _: None,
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
        search = _Search(oracle, case, on_progress)
        best, seen = search.run()
    assert seen.failure
    passes = tuple(each.name for each in passes_of(Case(Command(best.command.stages[-1:]), best.input)))
    last = best.command.stages[-1]
    reduction = Reduction(
        runner.toolchain.toolchain_id,
        best.input,
        last.tool,
        last.args,
        best.command.line,
        passes[-1] if passes and (search.knows_passes or len(passes) == 1) else None,
        passes,
        component_of(seen.failure, seen.run.stderr),
        tuple(sorted({_full_name(op.name) for op in ScannedText(best.input).ops})),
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
            f"`{case.command.line}` does not fail on {label}, so there is no crash or error to reduce"
        )
    if seen.outcome is not Outcome.CRASH and (complaint := bad_flags(seen.run.stderr)):
        raise NotReducibleError(f"{label} does not take the flags: {complaint}")
    if not seen.failure:
        raise NotReducibleError(f"it exits {seen.run.exit_code} on {label} with no message to know the failure by")
    return seen


class _Search:
    def __init__(self, oracle: Oracle, original: Case, on_progress: Callable[[Case], object]) -> None:
        self._oracle, self._original, self._on_progress = oracle, original, on_progress
        self._trail = [original]  # each counted in a batch
        self._generic: Case | None = None  # the latest, until it is in the custom form
        self.knows_passes = False
        self.stopped: Stop | None = None

    def run(self) -> tuple[Case, Observation]:
        """The smallest case that also fails when it is run as a user would run it."""
        oracle, most = self._oracle, count_tokens(self._original.input)
        while True:
            self._search(self._trail[-1])
            fitting = [case for case in self._trail if count_tokens(case.input) <= most]
            best, seen = next((case, seen) for case in reversed(fitting) if (seen := oracle.confirm(case)))
            self.knows_passes &= passes_of(best) == passes_of(fitting[-1])
            if self.stopped or not oracle.batching or (best == fitting[-1] and oracle.has_seen_it_in_a_batch()):
                return best, seen
            oracle.stop_batching()
            self._trail = [self._original, best]

    def _search(self, start: Case) -> None:
        try:
            for case in self._steps(start):
                self._on_progress(case)
        except (KeyboardInterrupt, OutOfTimeError) as stop:
            self.stopped = Stop.BUDGET if isinstance(stop, OutOfTimeError) else Stop.INTERRUPTED
            self._oracle.deadline = float("inf")
            if self._generic and not self._oracle.runner.is_cancelled:
                self._trail.append(readable(self._generic, self._oracle))
        if (last := self._trail[-1]).command.reading_only:
            self._trail.append(Case(last.command, tidied(last.input)))

    def _steps(self, case: Case) -> Iterator[Case]:
        oracle, trail = self._oracle, self._trail

        def following(cases: Iterator[Case]) -> Iterator[Case]:
            for each in cases:
                trail.append(each)
                yield each

        trail.append(one_input(self._last_stage(case), oracle))
        yield from following(fewest_passes(trail[-1], oracle))
        self.knows_passes = True
        before = trail[-1]
        if draft := as_draft(before, oracle):
            for state in shrink(draft, STRUCTURE, oracle):
                self._generic = state.case
                yield state.case
            printed = readable(self._generic or draft.case, oracle) if self._generic or '"(' in before.input else before
            trail.append(min(printed, before, key=lambda each: count_tokens(each.input)))
            self._generic = None
        form = TEXT if trail[-1] is before else PRINTED_TEXT
        yield from following(text.case for text in shrink(Text(trail[-1]), form, oracle))
        if len(passes := passes_of(trail[-1])) > 1 or any(each.options for each in passes):
            yield from following(fewest_passes(trail[-1], oracle))
        yield from following(fewer_flags(trail[-1], oracle))

    def _last_stage(self, case: Case) -> Case:
        """Of a pipe, with what the others made of the input."""
        *earlier, last = case.command.stages
        if not earlier:
            return case
        alone = Case(Command((last,)), self._oracle.run(Case(Command(tuple(earlier)), case.input)).stdout)
        return alone if self._oracle.confirm(alone) else case
