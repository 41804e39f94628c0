"""The order of work: the command first, then the program's structure, then its text."""

from collections import deque
from collections.abc import Callable, Iterable
from enum import StrEnum

from mlirbugs.reduce.commands import fewer_flags, fewer_passes, fewest_passes, one_input
from mlirbugs.reduce.driver import shrink
from mlirbugs.reduce.forms import PRINTED_TEXT, STRUCTURE, TEXT
from mlirbugs.reduce.oracle import Oracle, OutOfTimeError
from mlirbugs.reduce.printing import as_draft, has_generic_ops, readable, tidied
from mlirbugs.reduce.steps.tokens import Text
from mlirbugs.syntax.brackets import count_tokens
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.passes import passes_of
from mlirbugs.validate.running.observation import Observation

MOST_PRINTED = 6  # of the last states, where a failure is lost in printing


class Stop(StrEnum):
    BUDGET = "budget"
    INTERRUPTED = "interrupted"


class Search:
    def __init__(self, oracle: Oracle, original: Case, on_progress: Callable[[str], object]) -> None:
        self._oracle, self._original, self._on_progress = oracle, original, on_progress
        self._trail = [original]  # each is better than the one before
        self._generic: deque[Case] = deque(maxlen=MOST_PRINTED)  # better still, but not yet fit to be read
        self._fewest: set[Command] = set()
        self.stopped: Stop | None = None

    def has_fewest_passes(self, case: Case) -> bool:
        """Only then is the last pass surely the one that fails: even a single flag may name a pipeline."""
        return case.command in self._fewest

    def run(self) -> tuple[Case, Observation]:
        """The smallest case that also fails when it is run as a user would run it."""
        while True:
            try:
                if not self.stopped:
                    self._shrink()
                best, seen, is_last = self._confirmed()
                if self.stopped or not self._oracle.batching or (is_last and self._oracle.has_seen_it_in_a_batch()):
                    return best, seen
                # What batches showed doesn't hold, or the failure needs its whole pipe.
                self._oracle.stop_batching()
                self._trail = [self._original, best]
            except (KeyboardInterrupt, OutOfTimeError) as stop:
                if self.stopped:
                    raise
                self.stopped = Stop.BUDGET if isinstance(stop, OutOfTimeError) else Stop.INTERRUPTED
                self._oracle.deadline = float("inf")

    def _confirmed(self) -> tuple[Case, Observation, bool]:
        self._print()
        self._trail.append(Case(self._trail[-1].command, tidied(self._trail[-1].input)))
        most = count_tokens(self._original.input)
        fitting = (case for case in reversed(self._trail) if count_tokens(case.input) <= most)
        best, seen = next((case, seen) for case in fitting if (seen := self._oracle.confirm(case)))
        return best, seen, best in self._trail[-2:]

    def _shrink(self) -> None:
        oracle, trail = self._oracle, self._trail
        trail.append(one_input(self._last_stage(trail[-1]), oracle))
        self._follow(fewest_passes(trail[-1], oracle), has_fewest_passes=True)
        if len(trail[-1].command.stages) == 1:
            self._fewest.add(trail[-1].command)
        before = trail[-1]
        if draft := as_draft(before, oracle):
            self._generic += [draft.case] * has_generic_ops(before.input)
            for state in shrink(draft, STRUCTURE, oracle):
                self._generic.append(state.case)
                if len(state.ops) < len(draft.ops):
                    self._on_progress(f"ops left: {len(state.ops)}")
                draft = state
            self._print()
        for text in shrink(Text(trail[-1]), TEXT if trail[-1] is before else PRINTED_TEXT, oracle):
            trail.append(text.case)
            self._on_progress(f"tokens left: {text.size}")
        for step in (fewer_passes, fewer_flags):
            self._follow(step(trail[-1], oracle), self.has_fewest_passes(trail[-1]))

    def _follow(self, cases: Iterable[Case], has_fewest_passes: bool) -> None:
        for case in cases:
            if len(passes := passes_of(case)) != len(passes_of(self._trail[-1])):
                self._on_progress(f"passes left: {len(passes)}")
            self._trail.append(case)
            if has_fewest_passes:
                self._fewest.add(case.command)

    def _print(self) -> None:
        written = self._trail[-1]
        forms = (readable(case, self._oracle, has_generic_ops(written.input)) for case in reversed(self._generic))
        if printed := next(filter(None, forms), None):
            self._trail.append(min(printed, written, key=lambda each: count_tokens(each.input)))
        self._generic.clear()

    def _last_stage(self, case: Case) -> Case:
        """Of a pipe, with what the others made of the input."""
        *earlier, last = case.command.stages
        if not (earlier and self._oracle.batching):
            return case
        as_text = (each.with_flags(f for f in each.flags if not f.name.startswith("emit-bytecode")) for each in earlier)
        alone = Case(Command((last,)), self._oracle.run(Case(Command(tuple(as_text)), case.input)).stdout)
        return alone if self._oracle.confirm(alone) else case
