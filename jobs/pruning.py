"""`prune`: forgets older toolchains' runs and verdicts, but for those that a status rests on."""

from collections import Counter, defaultdict

from msgspec.structs import asdict

from mlirbugs.core.reports import Key
from mlirbugs.core.results import Status, Toolchain
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.judged import verdicts_of_hidden_issues
from mlirbugs.core.store.observed import forget_runs, forget_toolchain, toolchains_by_use, vacuum
from mlirbugs.core.store.received import merged_report
from mlirbugs.core.values import at_least
from mlirbugs.jobs.access import Data, changing
from mlirbugs.jobs.building import build_step, refresh_all
from mlirbugs.jobs.summary import Summary
from mlirbugs.triage.dossier import Dossier, all_dossiers
from mlirbugs.validate.verdicts import runs_behind


class Pruned(Toolchain, frozen=True):
    issues_kept: int = 0  # it is their witness, or shows their fix


def prune(keep: int, data: Data = None, dry_run: bool = False) -> list[Pruned]:
    """Keeps `keep` toolchains whole, and builds. Returns those that lose verdicts."""
    keep = at_least(0, "keep", keep)
    with changing(data) as store:
        refresh_all(store)
        plan = _plan(store, keep)
        if plan and not dry_run:
            with store.transaction():
                for toolchain, spared in plan:
                    forget_toolchain(store, toolchain.toolchain_id, spared)
                    forget_runs(store, toolchain.toolchain_id, runs_behind(store, toolchain))
            vacuum(store)
            build_step(store, Summary())
    return [toolchain for toolchain, _ in plan]


def _plan(store: Store, keep: int) -> list[tuple[Pruned, set[Key]]]:
    validated: Counter[str] = Counter()
    needed: dict[str, set[Key]] = defaultdict(set)
    builds = toolchains_by_use(store)
    oldest_first = sorted(builds, key=lambda each: each.age)
    for dossier in all_dossiers(store):
        validated.update(list(dossier.deciding))
        for name in _proofs(dossier, [each for each in oldest_first if each.toolchain_id in dossier.deciding]):
            needed[name].add(dossier.key)
    for key, name in verdicts_of_hidden_issues(store):
        if not merged_report(store, key).withdrawn:  # an exclusion may be lifted
            validated[name] += 1
            needed[name].add(key)
    # A build on which a few issues were tried must not push out one with all of them.
    most = max(validated.values(), default=0)
    builds.sort(key=lambda each: 2 * validated[each.toolchain_id] < most)
    plan = []
    for each in builds[keep:]:
        spared = needed[each.toolchain_id]
        if validated[each.toolchain_id] > len(spared) or not spared:
            plan.append((Pruned(**asdict(each), issues_kept=len(spared)), spared))
    return plan


def _proofs(dossier: Dossier, builds: list[Toolchain]) -> set[str]:
    """Those of its builds without which its status, its reduction or its verified fix would be lost."""
    standing = dossier.standing
    proofs = {standing.last_reproduced_on, standing.fixed_on, *(each.toolchain_id for each in dossier.reductions[-1:])}
    if standing.status is Status.UNKNOWN:  # or it would read as live again
        proofs.add(builds[-1].toolchain_id)
    commits = {commit for fix in dossier.fixes if fix.verified for commit in (fix.parent, fix.commit)}
    return {each.toolchain_id for each in builds if each.toolchain_id in proofs or each.commit in commits}
