"""Where an issue's failure arrives, and where it is fixed."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from mlirbugs.core.results import FIXED, Toolchain, Validation, Verdict
from mlirbugs.triage.status import predates, shows_a_fix
from mlirbugs.validate.verdicts import deciding

log = logging.getLogger(__name__)


class Step(Struct, frozen=True):
    spec: str
    verdict: Verdict
    evidence: str
    fails: bool | None = None  # None is a skip: only the reported failure, or its sure absence, counts
    toolchain: Toolchain | None = None  # None if it could not be had


class Change(Struct, frozen=True):
    last_before: str
    first_after: str
    skipped: list[str]  # between those two: the change may be in any of them


class Bisection(Struct, frozen=True):
    change: str | None  # introduced if that is found, else fixed, else None; the next three fields are of this one
    last_before: str | None
    first_after: str | None
    skipped: list[str]
    steps: list[Step]
    introduced: Change | None = None
    fixed: Change | None = None


class Trial(NamedTuple):
    """An issue's validations on one build, or why that could not be had."""

    toolchain: Toolchain | None
    validations: Sequence[Validation] = ()
    error: str = ""


# Whether the first of two builds, which stands earlier in a search, is known to be the older.
Order = Callable[[Toolchain, Toolchain], bool]


class Search:
    """What is known about builds that go from old to new, and where the failure's last stretch may begin and end."""

    def __init__(self, specs: Sequence[str], is_older: Order, reported_version: str | None = None) -> None:
        self.specs, self._is_older, self._version = specs, is_older, reported_version
        self.trials: dict[int, Trial] = {}
        self.steps: dict[int, Step] = {}
        self.presumed: dict[int, bool] = {}  # whether a build fails, on the user's word, until it is tried

    @property
    def validations(self) -> list[Validation]:
        return [each for trial in self.trials.values() for each in trial.validations]

    def record(self, index: int, trial: Trial) -> None:
        self.trials[index] = trial
        self._weigh()

    def forget(self, index: int) -> None:
        del self.trials[index]
        self._weigh()

    def _weigh(self) -> None:
        """A new witness can change what the other builds show."""
        self.steps = {each: self._step(each) for each in sorted(self.trials)}

    def run(self, index: int, attempt: Callable[[str], Trial], spec: str | None = None) -> Step:
        spec = spec or self.specs[index]
        self.record(index, attempt(spec))
        log.info("%s: %s", spec, self.steps[index].verdict)
        return self.steps[index]

    def _step(self, index: int) -> Step:
        build, own, error = self.trials[index]
        if build is None:
            return Step(self.specs[index], Verdict.ERROR, error)
        witnesses = {
            place: trial.toolchain
            for place, trial in self.trials.items()
            if trial.toolchain and any(each.verdict is Verdict.REPRODUCED for each in trial.validations)
        }
        others = [each for each in self.validations if each.toolchain_id != build.toolchain_id]
        run = deciding([*own, *others])[build.toolchain_id]
        is_gone = shows_a_fix(run, self.validations) if witnesses else run.verdict in FIXED
        is_apart = all(
            self._is_older(build, witness) if index < place else self._is_older(witness, build)
            for place, witness in witnesses.items()
        )
        may_come_back = bool(witnesses) and index > max(witnesses) and predates(build, self._version)
        fails = True if index in witnesses else False if is_gone and is_apart and not may_come_back else None
        return Step(self.specs[index], run.verdict, run.evidence, fails, build)

    def gaps(self) -> list[tuple[int, int]]:
        """The bounds of the arrival and of the fix, of which one may lie outside. One gap while nothing differs."""
        known = self.presumed | {index: step.fails for index, step in self.steps.items() if step.fails is not None}
        failing, passing = ([index for index in known if known[index] is state] for state in (True, False))
        if not (failing and passing):
            return [(-1, len(self.specs))]
        last = max(failing)
        before = max((index for index in passing if index < last), default=-1)
        after = min((index for index in passing if index > last), default=len(self.specs))
        return [(before, min(index for index in failing if index > before)), (last, after)]

    def open_builds(self) -> list[int]:
        """Those inside a gap."""
        return [index for low, high in self.gaps() for index in range(low + 1, high)]

    def bounds(self) -> list[int]:
        """The builds on either side of a change."""
        return [index for low, high in self.gaps() if low >= 0 and high < len(self.specs) for index in (low, high)]

    def result(self) -> Bisection:
        changes = {
            name: Change(self.specs[low], self.specs[high], list(self.specs[low + 1 : high]))
            for name, (low, high) in zip(("introduced", "fixed"), self.gaps(), strict=False)
            if low in self.steps and high in self.steps
        }
        steps = list(self.steps.values())
        for name, first in changes.items():
            return Bisection(name, first.last_before, first.first_after, first.skipped, steps, **changes)
        return Bisection(None, None, None, [], steps)
