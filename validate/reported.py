"""`--llvm reported`: each issue on the commit that its reporter ran."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.validate.toolchains.planning import build_cost, build_order
from mlirbugs.validate.toolchains.specs import BuildOptions

log = logging.getLogger(__name__)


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
    log.warning(
        "reported: %d of %d issues name %d upstream commits; %s",
        *(sum(map(len, plan.values())), len(keys), len(plan), build_cost(plan, options)),
    )
    return {commit: plan[commit] for commit in build_order(plan, options)}
