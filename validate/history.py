"""`--llvm history`: each issue that has no witness, on the prebuilt LLVMs around its report."""

import logging
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import date

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Findings
from mlirbugs.core.http import UnavailableError
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.core.store.received import merged_report
from mlirbugs.validate.toolchains.options import BuildOptions
from mlirbugs.validate.toolchains.prebuilt import Prebuilt, timeline
from mlirbugs.validate.verdicts import validations_of

log = logging.getLogger(__name__)

# With one build a month, the next on either side is never further away, unless a month has none.
NEAR_DAYS = 62


def plan_history(store: Store, keys: Sequence[Key], options: BuildOptions) -> dict[str, list[Key]]:
    """Groups the issues by build, and says what will be downloaded."""
    wanting = {key: findings for key in keys if _wants_a_witness(store, key, findings := findings_of(store, key))}
    times = _report_times(store, wanting, options)
    builds = timeline(options) if times else []
    if times and not builds:
        raise MlirbugsError("no provider lists a build of upstream's main for this machine")
    months = _Months(builds, {(each.origin, each.commit) for each in stored_toolchains(store).values()})
    plan: dict[Prebuilt, list[Key]] = defaultdict(list)
    for key, time in times.items():
        for build in months.around(time):
            plan[build].append(key)
    chosen = sorted(plan, key=lambda build: build.committed_at)
    sizes = [months.sizes[build] for build in chosen if build.offer]
    log.warning(
        "history: %d of %d issues have no witness, %d of those have a date, and %d have a build near it; "
        "%d of %d builds are to be downloaded (%s%.1f GB)",
        *(len(wanting), len(keys), len(times), len({key for group in plan.values() for key in group})),
        *(len(sizes), len(chosen), "over " if None in sizes else "", sum(filter(None, sizes)) / 1e9),
    )
    for build in chosen:
        if build.offer:
            log.warning("  %s, for %d issues: %s", build, len(plan[build]), build.offer.url)
    return {build.spec: plan[build] for build in chosen}


def _wants_a_witness(store: Store, key: Key, findings: Findings) -> bool:
    """No build of upstream has a downstream project's tools."""
    runs_upstream = any(stage.tool.startswith("mlir-") for each in findings.reproducers for stage in each.pipe.stages)
    return runs_upstream and all(
        each.verdict is not Verdict.REPRODUCED for each in validations_of(store, key, findings)
    )


def _report_times(store: Store, issues: Mapping[Key, Findings], options: BuildOptions) -> dict[Key, str]:
    """The time of the commit that a report names, since reporters run old builds too; else that of its filing."""
    named = {findings.commit for findings in issues.values() if findings.commit}
    dated = options.repository.dated_on_main(named) if named else {}
    times = {
        key: dated[findings.commit][1] if findings.commit in dated else merged_report(store, key).created_at
        for key, findings in issues.items()
    }
    return {key: time for key, time in times.items() if time}


class _Months:
    """One build for each month, chosen when it is first needed."""

    def __init__(self, builds: Iterable[Prebuilt], validated: Container[tuple[str, str | None]]) -> None:
        def preference(build: Prebuilt) -> tuple[bool, bool, bool, str]:
            # One that was used before, or else the earliest: so the choice stays as providers add builds.
            is_new = (build.provider, build.commit) not in validated
            return is_new, build.offer is not None, not build.test_passes, build.committed_at

        self._candidates: dict[str, list[Prebuilt]] = defaultdict(list)
        for build in sorted(builds, key=preference):
            self._candidates[build.day[:7]].append(build)
        self._unreachable: set[str] = set()
        self.sizes: dict[Prebuilt, int | None] = {}

    def around(self, time: str) -> list[Prebuilt]:
        """The last at or before that time, and the first after it."""

        def is_near(build: Prebuilt) -> bool:
            return abs((date.fromisoformat(build.day) - date.fromisoformat(time[:10])).days) <= NEAR_DAYS

        months = [month for month, builds in sorted(self._candidates.items()) if any(map(is_near, builds))]
        near = [build for month in months if (build := self._of(month)) and is_near(build)]
        before = sum(build.committed_at <= time for build in near)
        return near[max(before - 1, 0) : before + 1]

    def _of(self, month: str) -> Prebuilt | None:
        candidates = self._candidates[month]
        while candidates and not self._is_there(candidates[0]):
            del candidates[0]
        return candidates[0] if candidates else None

    def _is_there(self, build: Prebuilt) -> bool:
        if build not in self.sizes and not (build.offer and build.provider in self._unreachable):
            try:
                self.sizes[build] = build.download_size()
            except MlirbugsError as error:
                log.info("passing over %s: %s", build, error)
                if isinstance(error, UnavailableError):
                    self._unreachable.add(build.provider)
        return build in self.sizes
