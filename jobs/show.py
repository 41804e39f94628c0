"""One issue as parsed, with all that is concluded about it."""

from msgspec import Struct

from mlirbugs.core.findings import Issue
from mlirbugs.core.fixes import Fix
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.reports import Report
from mlirbugs.core.results import Toolchain, Validation, distinct_labels
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import find_key, issue_of
from mlirbugs.core.store.received import stored_links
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
    explanations: list[dict[str, str | None]] | None = None  # each with a field, its value, the cue and the text

    @property
    def reduction(self) -> Reduction | None:
        return self.reductions[-1] if self.reductions else None

    @property
    def labels(self) -> dict[str, str]:
        return distinct_labels(list(self.toolchains.values()))


def show(issue: int | str, data: Data = None, explain: bool = False) -> Shown:
    with reading(data, issue) as store:
        key, toolchains = find_key(store, issue), stored_toolchains(store)
        found = issue_of(store, key)
        others = [number for number in duplicates(store, lambda: refresh_all(store)).get(key, ()) if number != key[1]]
        dossier = dossier_of(store, key, found.findings, toolchains)
        return Shown(
            found,
            dossier.validations,
            toolchains,
            dossier.standing,
            others,
            dossier.reductions,
            dossier.fixes,
            _explanations(store, found.report) if explain else None,
        )


def _explanations(store: Store, report: Report) -> list[dict[str, str | None]]:
    # Compiling the parser's patterns takes longer than the rest of `show`.
    from mlirbugs.parse.issues import explain_report
    from mlirbugs.parse.prose.links import linked_urls

    links = stored_links(store, linked_urls(report))
    return [each._asdict() for each in explain_report(report, links)]
