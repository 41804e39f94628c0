"""What each issue shows: its failures as reported, and as our runs met them."""

import gc
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct, convert

from mlirbugs.core.findings import Failure, Findings
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Validation, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.judged import all_validations_as
from mlirbugs.core.store.parsed import all_findings_as
from mlirbugs.core.store.reduced import reductions_of
from mlirbugs.triage.ties import Sighting


# Views of `Findings` and `Validation`: decoding only these fields skips the logs and the tables.
class _Reproducer(Struct, gc=False):
    reproducer_id: str
    input: str | None
    failure: Failure | None = None


class _Findings(Struct, gc=False):
    reproducers: tuple[_Reproducer, ...]
    failure: Failure | None
    passes: tuple[str, ...]
    duplicate_of: int | None


class _Validation(Struct, gc=False):
    reproducer_id: str
    toolchain_id: str
    verdict: Verdict
    failure: Failure | None
    outdated: bool = False


class Evidence(Struct, frozen=True, gc=False):
    key: Key
    bug: Sighting  # the one that it reports
    others: list[Sighting]  # those that its reproducers show besides
    duplicate_of: int | None


def all_evidence(store: Store) -> list[Evidence]:
    """None of it is garbage, and the collector would walk all of it again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return _all_evidence(store)
    finally:
        if was_enabled:
            gc.enable()


def _all_evidence(store: Store) -> list[Evidence]:
    runs: dict[Key, list[_Validation]] = defaultdict(list)
    for key, validations in all_validations_as(store, list[_Validation]):
        runs[key] += validations
    return [
        _evidence(key, findings, runs.get(key, ()), reductions_of(store, key) if key in runs else ())
        for key, findings in all_findings_as(store, _Findings)
    ]


def evidence_of(key: Key, findings: Findings, validations: Sequence[Validation]) -> Evidence:
    """Of a report that no store holds."""
    runs = convert(validations, list[_Validation], from_attributes=True)
    return _evidence(key, convert(findings, _Findings, from_attributes=True), runs, ())


def _evidence(key: Key, findings: _Findings, runs: Sequence[_Validation], reductions: Sequence[Reduction]) -> Evidence:
    # A reproducer with a log of its own may show a second bug.
    own = {each.reproducer_id: each.input for each in findings.reproducers if each.failure is None}
    passes = frozenset(findings.passes)
    failures, inputs = [findings.failure], list(own.values())
    fails_on = clean_on = frozenset[str]()
    if runs:
        current = [each for each in runs if each.reproducer_id in own and not each.outdated]
        failures += [each.failure for each in runs if each.reproducer_id in own and each.verdict is Verdict.REPRODUCED]
        fails_on = frozenset(each.toolchain_id for each in current if each.verdict is Verdict.REPRODUCED)
        # A reproducer that passes beside one that doesn't may be a mere variant.
        in_doubt = {each.toolchain_id for each in current if each.verdict is not Verdict.CLEAN}
        clean_on = frozenset(each.toolchain_id for each in current) - in_doubt
    needed = passes
    if reduced := [each for each in reductions if each.reproducer_id in own]:
        needed = frozenset(name for each in reduced for name in (*each.passes_needed, each.guilty_pass) if name)
        inputs += [each.input for each in reduced]
    bug = Sighting(
        tuple(dict.fromkeys(filter(None, failures))), needed, tuple(filter(None, inputs)), fails_on, clean_on
    )
    return Evidence(key, bug, list(_other_bugs(findings, runs, passes)), findings.duplicate_of)


def _other_bugs(findings: _Findings, runs: Sequence[_Validation], passes: frozenset[str]) -> Iterator[Sighting]:
    for reproducer in findings.reproducers:
        verdicts = (Verdict.OTHER_CRASH, Verdict.REPRODUCED) if reproducer.failure else (Verdict.OTHER_CRASH,)
        met = [run.failure for run in runs if run.reproducer_id == reproducer.reproducer_id and run.verdict in verdicts]
        for failure in dict.fromkeys(filter(None, (reproducer.failure, *met))):
            yield Sighting((failure,), passes, (reproducer.input,) if reproducer.input else ())
