"""`--llvm reported`: each issue on the commit that its reporter ran."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.validate.toolchains.shelf import shelved_names
from mlirbugs.validate.toolchains.specs import BuildOptions

log = logging.getLogger(__name__)

# For an optimized build without a warm ccache.
CORE_HOURS_A_BUILD = 8
GIGABYTES_A_BUILD = 0.7


def plan_reported(store: Store, keys: Sequence[Key], options: BuildOptions) -> dict[str, list[Key]]:
    """Groups the issues by commit, and says what building those will cost."""
    named = {key: commit for key in keys if (commit := findings_of(store, key).commit)}
    upstream = options.repository.upstream_commits(set(named.values())) if named else {}
    plan: dict[str, list[Key]] = defaultdict(list)
    for key, commit in named.items():
        if commit in upstream:
            plan[upstream[commit]].append(key)
        else:
            log.info(
                "issue %d is left out: upstream's main and release branches do not contain %s", key[1], commit[:12]
            )
    missing = len(set(map(options.shelf_name, plan)) - set(shelved_names()))
    log.warning(
        "reported: %d of %d issues name %d upstream commits; %d are not built yet (roughly %d core-hours and %.0f GB)",
        *(sum(map(len, plan.values())), len(keys), len(plan), missing),
        *(missing * CORE_HOURS_A_BUILD, missing * GIGABYTES_A_BUILD),
    )
    return dict(plan)
