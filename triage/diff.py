"""What changed between two toolchains, and where the tracker disagrees with the second."""

from msgspec import Struct

from mlirbugs.core.reports import Report
from mlirbugs.core.results import Status, Toolchain, Validation, Verdict, distinct_labels
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.received import merged_report
from mlirbugs.triage.dossier import Dossier, all_dossiers
from mlirbugs.triage.status import is_fixed_between, is_gone


class Change(Struct, frozen=True):
    repo: str
    number: int
    title: str
    state: str | None
    before: Verdict | None
    after: Verdict
    evidence: str
    status: Status | None


class Diff(Struct):
    before: str
    after: str
    fixed: list[Change] = []
    regressed: list[Change] = []
    went_stale: list[Change] = []
    other_changes: list[Change] = []
    open_but_not_reproducing: list[Change] = []
    closed_but_reproducing: list[Change] = []
    compared: int = 0  # issues with a verdict on both
    is_forward: bool = True  # the second build is surely the newer; else nothing is fixed or regressed


def diff_toolchains(store: Store, before: Toolchain, after: Toolchain) -> Diff:
    toolchains = stored_toolchains(store)
    labels = distinct_labels(list(toolchains.values()))
    diff = Diff(labels[before.toolchain_id], labels[after.toolchain_id], is_forward=before.is_older_than(after))
    for dossier in all_dossiers(store):
        old, new = (dossier.deciding.get(each.toolchain_id) for each in (before, after))
        if new is None:
            continue
        diff.compared += old is not None
        report, standing = merged_report(store, dossier.key), dossier.standing
        change = Change(
            *dossier.key,
            report.title,
            report.state,
            old.verdict if old else None,
            new.verdict,
            new.evidence,
            standing.status,
        )
        if old and old.verdict is not new.verdict:
            _list_for(diff, old, new, dossier, after).append(change)
        is_fixed_by_now = standing.fixed_on and not after.is_older_than(toolchains[standing.fixed_on])
        if report.state == "open" and is_fixed_by_now and is_gone(new):
            diff.open_but_not_reproducing.append(change)
        if new.verdict is Verdict.REPRODUCED and _holds_the_fix(after, report):
            diff.closed_but_reproducing.append(change)
    return diff


def _list_for(diff: Diff, old: Validation, new: Validation, dossier: Dossier, after: Toolchain) -> list[Change]:
    if diff.is_forward and is_fixed_between(dossier.validations, old.toolchain_id, after, dossier.findings.version):
        return diff.fixed
    if diff.is_forward and is_gone(old) and new.verdict in (Verdict.REPRODUCED, Verdict.OTHER_CRASH):
        return diff.regressed
    return diff.went_stale if new.verdict is Verdict.STALE else diff.other_changes


def _holds_the_fix(toolchain: Toolchain, report: Report) -> bool:
    was_fixed = report.state == "closed" and report.state_reason not in ("not_planned", "duplicate")
    return bool(was_fixed and report.closed_at and report.closed_at < toolchain.has_main_until)
