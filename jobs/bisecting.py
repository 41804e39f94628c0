"""`bisect`: which builds to search, and in which order. It adds nothing to the store."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

from msgspec.structs import replace

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.findings import Findings
from mlirbugs.core.reports import Key
from mlirbugs.core.results import FIXED, Toolchain, Validation, Verdict, distinct_labels
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.core.values import Names, checked, listed
from mlirbugs.jobs.access import Data, reading
from mlirbugs.jobs.planning import stored_spec
from mlirbugs.jobs.validation import ValidateOptions, chosen_keys
from mlirbugs.triage.bisection import Bisection, Search, Trial
from mlirbugs.validate.judging.judge import judge_issue
from mlirbugs.validate.judging.witnesses import witnesses_in
from mlirbugs.validate.running.runner import open_runner
from mlirbugs.validate.toolchains.planning import build_cost
from mlirbugs.validate.toolchains.prebuilt import Prebuilt, timeline
from mlirbugs.validate.toolchains.specs import RELEASE, BuildOptions, day_named, names_a_commit, resolve
from mlirbugs.validate.verdicts import validations_of

log = logging.getLogger(__name__)

_WAY_OUT = "give --llvm with the builds, oldest first, or --good and --bad"


def bisect(
    issue: int | str,
    llvm: Names = (),
    good: str | None = None,
    bad: str | None = None,
    data: Data = None,
    options: ValidateOptions | None = None,
) -> Bisection:
    """Between `good` and `bad` in either order; else across `llvm`, oldest first; else across the store's verdicts."""
    options = replace(options or ValidateOptions(), issues=[issue])
    if bool(good) != bool(bad) or (good and llvm):
        raise UsageError("give both --good and --bad, or several --llvm, or neither")
    with reading(data, issue) as store:
        (key,) = chosen_keys(store, options)
        findings = findings_of(store, key)
        if not good and not llvm:
            return _across_stored(store, key, findings)
        tester = _Tester(findings, validations_of(store, key, findings), options)
        tester.places = {spec: stored_spec(store, spec) for spec in listed("llvm", llvm)}
    options.check_sandbox()
    if good and bad:
        return _between(checked("good", good, str), checked("bad", bad, str), tester)
    return _across(listed("llvm", llvm), tester, findings.version)


class _Tester:
    def __init__(self, findings: Findings, stored: Sequence[Validation], options: ValidateOptions) -> None:
        self._findings, self._seen, self._settings = findings, list(stored), options.settings
        self.options, self.prebuilt = options.build_options, dict[str, Prebuilt]()
        self.places: dict[str, str] = {}

    def __call__(self, spec: str) -> Trial:
        try:
            installation = (
                self.prebuilt[spec].install()
                if spec in self.prebuilt
                else resolve(self.places.get(spec, spec), self.options)
            )
        except UsageError:
            raise
        except MlirbugsError as error:
            return Trial(None, error=str(error))
        with open_runner(installation, self._settings) as runner:
            witnesses = witnesses_in(self._seen, runner.toolchain.toolchain_id)
            validations = judge_issue(self._findings, runner, witnesses).validations
        self._seen += validations
        return Trial(runner.toolchain, validations)


def _across_stored(store: Store, key: Key, findings: Findings) -> Bisection:
    validations = validations_of(store, key, findings)
    trials = [
        (build, own)
        for build in stored_toolchains(store).values()
        if (own := [each for each in validations if each.toolchain_id == build.toolchain_id])
    ]
    if len(trials) < 2:
        raise MlirbugsError(f"issue {key[1]} has verdicts on fewer than two builds; {_WAY_OUT}")
    labels = distinct_labels([build for build, _ in trials])
    search = Search(list(labels.values()), Toolchain.is_older_than, findings.version)
    for index, trial in enumerate(trials):
        search.record(index, Trial(*trial))
    found = search.result()
    for (one, first), (other, second) in combinations(zip(trials, found.steps, strict=True), 2):
        verdicts = {first.verdict, second.verdict}
        differ = Verdict.REPRODUCED in verdicts and not verdicts.isdisjoint(FIXED)
        if differ and not found.change and _may_be_older(one[0], other[0]) and not one[0].is_older_than(other[0]):
            raise MlirbugsError(f"{first.spec} and {second.spec} differ, but not in a known age; {_WAY_OUT}")
    return found


def _may_be_older(one: Toolchain, other: Toolchain) -> bool:
    """Only the user knows the order of undated builds of main. Two of one release, or of one commit, have none."""
    is_same_commit = one.has_commit_of(other)
    is_open = one.age[0] == other.age[0] and one.is_of_main and not (is_same_commit or other.is_older_than(one))
    return one.is_older_than(other) or is_open


def _across(specs: Sequence[str], tester: _Tester, version: str | None) -> Bisection:
    search = Search(specs, _may_be_older, version)
    for index in dict.fromkeys((0, len(specs) - 1)):
        search.run(index, tester)
    _halve(search, tester)
    for first, second in combinations(search.steps.values(), 2):
        if first.toolchain and second.toolchain and second.toolchain.is_older_than(first.toolchain):
            raise UsageError(f"{second.spec} is older than {first.spec}; give --llvm with the builds oldest first")
    return search.result()


def _halve(search: Search, tester: _Tester) -> None:
    while untried := [index for index in search.open_builds() if index not in search.trials]:
        search.run(_middle(untried), tester)


def _middle(indexes: Sequence[int]) -> int:
    return indexes[len(indexes) // 2]


def _between(good: str, bad: str, tester: _Tester) -> Bisection:
    if RELEASE.fullmatch(good) and RELEASE.fullmatch(bad):
        older, newer = sorted((good, bad), key=lambda spec: [int(part) for part in spec.split(".")])
        majors = range(int(older.partition(".")[0]) + 1, int(newer.partition(".")[0]))
        search = Search([older, *map(str, majors), newer], _may_be_older)
        search.presumed = {0: newer != bad, len(search.specs) - 1: newer == bad}
        _check_ends(search, list(search.presumed), lambda index: search.run(index, tester))
        _halve(search, tester)
        return search.result()
    if not all(names_a_commit(spec) or day_named(spec) for spec in (good, bad)):
        raise UsageError(
            "--good and --bad take two releases, or commits and dates; give other builds with --llvm, oldest first"
        )
    options = tester.options
    # Nobody else builds with the user's CMake options.
    builds = timeline(options) if options.sandbox and not options.cmake_options else []
    good, bad = (_commit_of(spec, builds, options) for spec in (good, bad))
    commits = options.repository.commits_between(good, bad)
    search = Search(commits, lambda *_: True)
    search.presumed = {0: commits[0] == bad, len(commits) - 1: commits[-1] == bad}
    places = {commit: index for index, commit in enumerate(commits)}
    _narrow(search, {build: places[build.commit] for build in builds if build.commit in places}, tester)
    _compile(search, tester)
    return search.result()


def _commit_of(spec: str, builds: Sequence[Prebuilt], options: BuildOptions) -> str:
    if not (day := day_named(spec)):
        return options.repository.resolve(spec)
    if not (earlier := [build for build in builds if build.day <= day]):
        raise MlirbugsError(f"no prebuilt LLVM of {day} or before can be used; name a commit")
    log.info("%s stands for the commit of %s", day, earlier[-1])
    return earlier[-1].commit


def _narrow(search: Search, places: Mapping[Prebuilt, int], tester: _Tester) -> None:
    """Halves with other people's builds, until none is left in the gap."""
    tester.prebuilt = {build.spec: build for build in places}
    left = sorted(places, key=places.__getitem__)
    while True:
        inside = set(search.open_builds())
        ends = {index for index in search.bounds() if index not in search.steps}
        choices = [build for build in left if places[build] in inside] or [b for b in left if places[b] in ends]
        if not choices:
            return
        build = choices[len(choices) // 2]
        left.remove(build)
        log.info("trying %s", build)
        step = search.run(places[build], tester, build.spec)
        if step.verdict is Verdict.UNSUPPORTED:  # its provider's other builds lack the same
            left = [each for each in left if each.provider != build.provider]
        if search.presumed.get(places[build], step.fails) is not step.fails:
            search.forget(places[build])  # only our own build may contradict the user


def _compile(search: Search, tester: _Tester) -> None:
    compiled: set[int] = set()

    def build(index: int) -> None:
        if not compiled:
            commits = [search.specs[each] for each in (*search.open_builds(), *search.bounds())]
            cost = build_cost(commits, tester.options, at_most=(len(commits) - 2).bit_length() + 2)
            log.warning("%d commits are left to search; of those needed, %s", len(commits) - 1, cost)
        compiled.add(index)
        prebuilt = search.trials.get(index)
        if search.run(index, tester).toolchain is None and prebuilt:
            search.record(index, prebuilt)  # a failed build takes nothing away

    while True:
        bounds = search.bounds()
        inside = [index for index in search.open_builds() if index not in compiled]
        # A prebuilt end that seemed to pass may be a skip now that there is a witness.
        unsure = [index for index in bounds if index not in search.steps or search.steps[index].fails is None]
        origins = {step.toolchain.origin for index in bounds if (step := search.steps.get(index)) and step.toolchain}
        if not unsure and not inside and len(origins) > 1:
            # Two recipes can differ by themselves, so a commit is blamed only on the word of builds of one kind.
            inside = [index for index in bounds if index not in compiled]
            unsure = [index for index in inside if index in search.presumed]
        if unsure:
            _check_ends(search, unsure, build)
        elif inside:
            build(_middle(inside))
        else:
            return


def _check_ends(search: Search, ends: Sequence[int], run: Callable[[int], object]) -> None:
    """The failing end comes first: it shows which reproducer the other must pass."""
    for index in sorted(ends, key=search.presumed.__getitem__, reverse=True):
        run(index)
        if (step := search.steps[index]).fails is not search.presumed[index]:
            option = "--bad" if search.presumed[index] else "--good"
            raise MlirbugsError(f"{option} {step.spec} is {step.verdict}: {step.evidence}")
