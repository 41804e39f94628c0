"""One issue as parsed, with all that is concluded about it."""

from msgspec import Struct

from mlirbugs.core.findings import Issue
from mlirbugs.core.fixes import Fix
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.results import Toolchain, Validation, distinct_labels
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import find_key, issue_of
from mlirbugs.jobs.access import Data, reading
from mlirbugs.jobs.building import refresh_all
from mlirbugs.triage.cluster_cache import duplicates
from mlirbugs.triage.dossier import dossier_of
from mlirbugs.triage.status import Standing


class Shown(Struct, frozen=True):
    issue: Issue
    validations: list[Validation]
    toolchains: dict[str, Toolchain]  # oldest first
    standing: Standing
    duplicates: list[int]
    reductions: list[Reduction]
    fixes: list[Fix]

    @property
    def labels(self) -> dict[str, str]:
        return distinct_labels(list(self.toolchains.values()))


def show(issue: int | str, data: Data = None) -> Shown:
    with reading(data, issue) as store:
        key, toolchains = find_key(store, issue), stored_toolchains(store)
        found = issue_of(store, key)
        others = [number for number in duplicates(store, lambda: refresh_all(store)).get(key, ()) if number != key[1]]
        dossier = dossier_of(store, key, found.findings, toolchains)
        return Shown(
            found, dossier.validations, toolchains, dossier.standing, others, dossier.reductions, dossier.fixes
        )
