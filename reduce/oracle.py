"""Decides whether a candidate counts: it has the original's failure, and is valid if the original was."""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import cached_property, lru_cache
from itertools import islice, tee
from typing import NamedTuple, TypeVar

from mlirbugs.core.findings import Failure, FailureKind, Phase
from mlirbugs.core.results import Outcome, Run
from mlirbugs.parse.logs.failures import describe
from mlirbugs.parse.logs.headlines import crash_headlines
from mlirbugs.reduce.addresses import fixed_addresses
from mlirbugs.reduce.batches import RECOVERED, can_batch, in_batches, run_batch
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.passes import passes_of
from mlirbugs.validate.judging.likeness import compare_crashes, message_key, same_message
from mlirbugs.validate.running.observation import Observation, observe
from mlirbugs.validate.running.readers import reading_on
from mlirbugs.validate.running.runner import Runner

# A candidate that takes longer than both of these is taken to hang.
LEAST_SECONDS, SLOWDOWN = 2.0, 10

Item = TypeVar("Item")


class OutOfTimeError(Exception):
    """The budget is spent."""


class OtherCrash(NamedTuple):
    failure: Failure
    case: Case


class Oracle:
    def __init__(
        self, runner: Runner, pool: Executor, jobs: int, original: Case, seen: Observation, error: str | None = None
    ) -> None:
        assert seen.failure
        self.runner, self._pool, self._jobs = runner, pool, jobs
        self._original, self._seen, self._failure = original, seen, seen.failure
        self._is_crash = seen.outcome is Outcome.CRASH
        self._error = error or seen.failure.message or ""
        self._seconds = max(LEAST_SECONDS, SLOWDOWN * seen.run.seconds)
        self._known, self._missed = original, set[int]()
        self._others: dict[object, OtherCrash] = {}
        self.is_in_pass = self._failure.phase is Phase.PASSES
        # A check that a pass fails doesn't depend on how valid IR is written. A wild read depends on the heap.
        self.is_steady = self.is_in_pass and bool(self._failure.message)
        may_recover = self._failure.phase not in (Phase.PARSING, Phase.VERIFYING) and passes_of(original)
        self._recovers: bool | None = None if may_recover else False  # None until a known failure has shown it
        self.batching, self.deadline = True, float("inf")

    @property
    def other_crashes(self) -> list[OtherCrash]:
        return list(self._others.values())

    def in_time(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if time.monotonic() > self.deadline or self.runner.is_cancelled:
                raise OutOfTimeError
            yield item

    def has_seen_it_in_a_batch(self) -> bool:
        self._missed.clear()
        return self._known is not self._original or self.first([self._original]) is not None

    def stop_batching(self) -> None:
        """For a failure that depends on what else the process has done."""
        self.batching, self._recovers = False, False
        self._missed.clear()

    def run(self, case: Case) -> Run:
        """In another thread, so that Ctrl-C never lands in the middle of a run."""
        return self._pool.submit(self.runner.run_whole, case, self.runner.settings.limits.seconds).result()

    def reader(self, command: Command) -> Command | None:
        return reading_on(command, self.runner.toolchain)

    def confirm(self, case: Case) -> Observation | None:
        """Runs it exactly as a user would."""
        seen = self._seen if case == self._original else self._pool.submit(self.runner.observe, case).result()
        return seen if self._counts(case, seen) else None

    def first(self, cases: Iterable[Case]) -> int | None:
        """The position of the first that counts. Those before it cost next to nothing, unless they crash."""
        fresh = self._fresh(cases)
        for has_screened in (False, True):
            fresh, ahead, behind = tee(fresh, 3)
            for (position, case), run in zip(fresh, self._runs(case for _, case in ahead), strict=False):
                next(behind)
                if run.stderr or run.signal:
                    is_worth_reading = run.signal or not self._is_crash or "ERROR" in run.stderr
                    if is_worth_reading and self._counts(case, observe(run, case.input)):
                        self._known = case
                        return position
                self._missed.add(hash(case))
                if run.signal and not has_screened and self._recovers is not False:
                    break  # where one candidate has another crash, many will
            else:
                return None
            rest = list(behind)
            hopes = self.screen([case for _, case in rest])
            fresh = iter([pair for index, pair in enumerate(rest) if hopes is None or hopes[index]])
        return None

    def screen(self, cases: Sequence[Case]) -> list[bool] | None:
        """Which of them may count, or None where that cannot be told cheaply.

        The pass manager can recover from a crash, and then one process tries them all. It prints no frames.
        """
        if not (cases and self.batching and can_batch(cases[0].command)) or (
            self._is_crash and self._recovers is False
        ):
            return None
        fresh = [case for _, case in self._fresh(cases)]
        control = [self._known] if self._recovers is None else []
        runs = self._runs([*control, *fresh], recovering=self._recovers is not False)
        if control:
            run = next(runs)
            self._recovers = RECOVERED in run.stderr and not run.signal and self._is_hopeful(self._known, run)
            if not self._recovers:
                return None
        hopeful = {case for case, run in zip(fresh, runs, strict=True) if self._is_hopeful(case, run)}
        self._missed.update(hash(case) for case in fresh if case not in hopeful)
        return [case in hopeful for case in cases]

    def _counts(self, case: Case, seen: Observation) -> bool:
        if not self._is_same(seen):
            if seen.outcome is Outcome.CRASH and seen.failure:
                self._note(seen.failure, case)
            return False
        is_in_pass = seen.failure and seen.failure.phase is Phase.PASSES
        return bool(is_in_pass or case == self._original or not self.was_valid or self._is_valid(case))

    def _is_same(self, seen: Observation) -> bool:
        wanted, found = self._failure, seen.failure
        if not self._is_crash:
            return any(same_message(self._error, error, exact_numbers=True) for error in seen.errors)
        if seen.outcome is not Outcome.CRASH or not found or len({wanted.phase, found.phase} - {None}) > 1:
            return False
        return compare_crashes(wanted, found).same

    def _is_hopeful(self, case: Case, run: Run) -> bool:
        log, recovered, _ = run.stderr.partition(RECOVERED)
        if not self._is_crash:
            was_read = recovered or not self._recovers
            return bool(was_read and "error: " in log and self._is_same(observe(run, case.input)))
        if not recovered:  # a stack overflow is past recovery
            return bool(run.signal) and self._failure.kind is FailureKind.SEGFAULT
        headline = _last_headline(log[: log.rfind("\n") + 1])
        if headline and self._failure.kind is not FailureKind.SEGFAULT:
            if _identity(headline) == _identity(self._failure):
                return True
        elif not headline and not self._failure.message:
            return "error: " not in log or "error: " in self._seen.run.stderr
        if headline:
            self._note(headline, case)
        return False

    def _note(self, failure: Failure, case: Case) -> None:
        key = _identity(failure) if failure.message else failure.signature
        if key not in self._others and not self._is_same(Observation(self._seen.run, Outcome.CRASH, failure)):
            self._others[key] = OtherCrash(failure, case)

    @cached_property
    def was_valid(self) -> bool:
        phase = self._failure.phase
        return phase is Phase.PASSES if phase else self._is_valid(self._original)

    def _is_valid(self, case: Case) -> bool:
        reading = self.reader(case.command)
        return reading is not None and self.run(Case(reading, case.input)).exit_code == 0

    def _fresh(self, cases: Iterable[Case]) -> Iterator[tuple[int, Case]]:
        met = set()
        for position, case in enumerate(cases):
            if (key := hash(case)) not in self._missed and key not in met:
                met.add(key)
                yield position, case

    def _runs(self, cases: Iterable[Case], recovering: bool = False) -> Iterator[Run]:
        """One for each case. The batches are the same for any number of jobs, and so is the result."""

        def run(batch: Sequence[Case]) -> list[Run]:
            # Outside the sandbox, random addresses are a defence that stays.
            with fixed_addresses() if self.runner.settings.sandbox and not self._failure.message else nullcontext():
                if self.batching and can_batch(batch[0].command):
                    return run_batch(self.runner, batch, self._seconds, recovering)
                return [self.runner.run_whole(batch[0], self._seconds)]

        batches = in_batches(self.in_time(cases), self.runner.toolchain, self.batching)
        width = self._jobs if recovering else 1  # most searches end in their first batch
        while wave := [(batch, self._pool.submit(run, batch)) for batch in islice(batches, width)]:
            for batch, started in wave:
                yield from (runs := started.result())
                while batch := list(self.in_time(batch[len(runs) :])):
                    yield from (runs := self._pool.submit(run, batch).result())
            width = self._jobs


@lru_cache(maxsize=256)
def _last_headline(log: str) -> Failure | None:
    headline = max(crash_headlines(log), key=lambda each: each.position, default=None)
    return headline and describe(headline)


def _identity(failure: Failure) -> tuple[object, ...]:
    return failure.kind, message_key(failure.message or ""), failure.function, failure.types
