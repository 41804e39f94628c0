"""`--llvm fix`: each issue on its fix's parent, and on the fix."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.mended import fixes_of
from mlirbugs.validate.toolchains.options import BuildOptions
from mlirbugs.validate.toolchains.planning import build_cost, build_order

log = logging.getLogger(__name__)


def plan_around_fixes(store: Store, keys: Sequence[Key], options: BuildOptions) -> dict[str, list[Key]]:
    """Groups the issues by commit, in the order of building, and says what that will cost."""
    pairs = [(key, fix.parent, fix.commit) for key in keys for fix in fixes_of(store, key) if fix.parent]
    # A downloaded dataset may name any commit, and building one runs its code.
    upstream = options.repository.upstream_commits({each for _, *both in pairs for each in both}) if pairs else {}
    plan: dict[str, dict[Key, None]] = defaultdict(dict)
    for key, parent, commit in pairs:
        if parent in upstream and commit in upstream:
            plan[upstream[parent]][key] = plan[upstream[commit]][key] = None
        else:
            log.warning("issue %d: upstream's main and release branches do not contain its fix %s", key[1], commit[:12])
    if not pairs:
        log.warning("fix: none of the %d issues has a known fix; `mlirbugs scrape fixes` finds them", len(keys))
        return {}
    log.warning(
        "fix: %d of %d issues have a fix, which takes %d commits; %s",
        *(len({key for group in plan.values() for key in group}), len(keys), len(plan), build_cost(plan, options)),
    )
    return {commit: list(plan[commit]) for commit in build_order(plan, options)}
