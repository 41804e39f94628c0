"""The first toolchain on which an issue's failure appears or goes away."""

import logging
from collections.abc import Callable, Sequence

from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Findings
from mlirbugs.core.reports import Key
from mlirbugs.core.results import FIXED, Verdict, distinct_labels
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.validate.verdicts import deciding, validations_of

log = logging.getLogger(__name__)


class Step(Struct, frozen=True):
    spec: str
    verdict: Verdict
    evidence: str

    @property
    def fails(self) -> bool | None:
        """None is a skip: only the reported failure, or its sure absence, counts."""
        return True if self.verdict is Verdict.REPRODUCED else False if self.verdict in FIXED else None


class Bisection(Struct, frozen=True):
    change: str | None  # introduced or fixed; None if the verdict never changes
    last_before: str | None
    first_after: str | None
    skipped: list[str]  # between those two: the change may be in any of them
    steps: list[Step]


def search(specs: Sequence[str], test: Callable[[str], Step], expect: tuple[bool, bool] | None = None) -> Bisection:
    """`specs` go from old to new. `expect` says whether the first and the last should fail."""
    steps: dict[int, Step] = {}

    def fails(index: int) -> bool | None:
        if index not in steps:
            steps[index] = test(specs[index])
            log.info("%s: %s", specs[index], steps[index].verdict)
        return steps[index].fails

    for index, expected in zip((0, len(specs) - 1), expect or (), strict=False):
        if fails(index) is not expected:
            step = steps[index]
            raise MlirbugsError(f"{'--bad' if expected else '--good'} {step.spec} is {step.verdict}: {step.evidence}")
    low = next((index for index in range(len(specs)) if fails(index) is not None), None)
    high = (
        None
        if low is None
        else next((i for i in reversed(range(low, len(specs))) if fails(i) is (not fails(low))), None)
    )
    if low is None or high is None:
        return Bisection(None, None, None, [], [steps[index] for index in sorted(steps)])
    while untested := [index for index in range(low + 1, high) if index not in steps]:
        middle = untested[len(untested) // 2]
        if fails(middle) is not None:
            low, high = (middle, high) if fails(middle) is fails(low) else (low, middle)
    change = "introduced" if fails(high) else "fixed"
    return Bisection(
        change, specs[low], specs[high], list(specs[low + 1 : high]), [steps[index] for index in sorted(steps)]
    )


def search_stored(store: Store, key: Key, findings: Findings) -> Bisection:
    verdicts = deciding(validations_of(store, key, findings))
    builds = [each for each in stored_toolchains(store).values() if each.toolchain_id in verdicts]
    way_out = "give --llvm with the builds, oldest first, or --good and --bad"
    if len(builds) < 2:
        raise MlirbugsError(f"issue {key[1]} has verdicts on fewer than two builds; {way_out}")
    labels = distinct_labels(builds)
    named = {labels[each.toolchain_id]: each for each in builds}

    def step(label: str) -> Step:
        validation = verdicts[named[label].toolchain_id]
        return Step(label, validation.verdict, validation.evidence)

    found = search(list(named), step)
    if found.last_before and found.first_after:
        before, after = named[found.last_before], named[found.first_after]
        if before.age[0] == after.age[0] and not (before.committed_at and after.committed_at):
            raise MlirbugsError(
                f"{found.last_before} and {found.first_after} differ, but not in a known age; {way_out}"
            )
    return found
