"""A store's clusters, kept until it changes: finding them reads every issue, and `show` reads one."""

from collections.abc import Callable

from mlirbugs.core.fingerprint import code_version, digest
from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import change_mark
from mlirbugs.core.store.received import save_state, stored_state

_STATE = "clusters"


def duplicates(store: Store, refresh: Callable[[], object] = lambda: None) -> dict[Key, list[int]]:
    """The numbers in each issue's cluster, its own too, if it has several. `refresh` updates all issues first."""

    def basis() -> str:
        return digest(code_version("triage", "validate/judging"), change_mark(store))

    groups = (stored_state(store, _STATE, dict[str, list[tuple[str, list[int]]]]) or {}).get(basis())
    if groups is None:
        # Compiling their patterns takes longer than `show` does.
        from mlirbugs.triage.clusters import find_clusters, members
        from mlirbugs.triage.evidence import all_evidence

        refresh()
        groups = [(repo, numbers) for (repo, _), numbers in members(find_clusters(all_evidence(store))).items()]
        save_state(store, _STATE, {basis(): groups})
    return {(repo, number): numbers for repo, numbers in groups for number in numbers}
