"""Each issue's failures: as reported, and as our runs reproduced them."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from mlirbugs.core.findings import Failure
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.judged import all_validations_as
from mlirbugs.core.store.parsed import all_findings_as


# Views of `Findings` and `Validation`: decoding only these fields skips the inputs and the logs.
class _Reproducer(Struct):
    reproducer_id: str
    failure: Failure | None = None


class _Findings(Struct):
    reproducers: tuple[_Reproducer, ...]
    failure: Failure | None
    passes: tuple[str, ...]
    duplicate_of: int | None


class _Validation(Struct):
    reproducer_id: str
    verdict: Verdict
    failure: Failure | None


class Evidence(Struct, frozen=True):
    key: Key
    reported: Failure | None
    reproduced: list[Failure]
    passes: tuple[str, ...]
    duplicate_of: int | None


def all_evidence(store: Store) -> list[Evidence]:
    return list(_evidence(store))


def _evidence(store: Store) -> Iterator[Evidence]:
    reruns: dict[Key, list[_Validation]] = defaultdict(list)
    for key, runs in all_validations_as(store, list[_Validation]):
        reruns[key] += [each for each in runs if each.verdict is Verdict.REPRODUCED]
    for key, findings in all_findings_as(store, _Findings):
        # A reproducer with a log of its own may show a second bug.
        of_this_bug = {each.reproducer_id for each in findings.reproducers if each.failure is None}
        failures = {each.failure for each in reruns.pop(key, ()) if each.failure and each.reproducer_id in of_this_bug}
        yield Evidence(key, findings.failure, sorted(failures, key=repr), findings.passes, findings.duplicate_of)
