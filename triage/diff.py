"""What changed between two toolchains, and where the tracker disagrees with the second."""

import re

from msgspec import Struct

from mlirbugs.core.findings import Findings
from mlirbugs.core.reports import Report, merge_reports
from mlirbugs.core.results import FIXED, Toolchain, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.parsed import all_findings
from mlirbugs.core.store.received import reports_of
from mlirbugs.validate.verdicts import deciding, validations_of


class Change(Struct, frozen=True):
    repo: str
    number: int
    title: str
    state: str | None
    before: Verdict | None
    after: Verdict
    evidence: str


class Diff(Struct, frozen=True):
    before: str
    after: str
    fixed: list[Change] = []
    regressed: list[Change] = []
    went_stale: list[Change] = []
    other_changes: list[Change] = []
    open_but_not_reproducing: list[Change] = []
    closed_but_reproducing: list[Change] = []


def diff_toolchains(store: Store, before: Toolchain, after: Toolchain) -> Diff:
    diff = Diff(before.label, after.label)
    for key, findings in all_findings(store):
        verdicts = deciding(validations_of(store, key, findings))
        if (new := verdicts.get(after.toolchain_id)) is None:
            continue
        old = verdicts[before.toolchain_id].verdict if before.toolchain_id in verdicts else None
        report = merge_reports(reports_of(store, key))
        change = Change(*key, report.title, report.state, old, new.verdict, new.evidence)
        if old is Verdict.REPRODUCED and new.verdict in FIXED:
            diff.fixed.append(change)
        elif old in FIXED and new.verdict in (Verdict.REPRODUCED, Verdict.OTHER_CRASH):
            diff.regressed.append(change)
        elif old and old is not new.verdict:
            (diff.went_stale if new.verdict is Verdict.STALE else diff.other_changes).append(change)
        was_seen_earlier = old is Verdict.REPRODUCED and before.age < after.age
        if (
            report.state == "open"
            and new.verdict in FIXED
            and (was_seen_earlier or not _predates(after, report, findings))
        ):
            diff.open_but_not_reproducing.append(change)
        if new.verdict is Verdict.REPRODUCED and _holds_the_fix(after, report):
            diff.closed_but_reproducing.append(change)
    return diff


def _predates(toolchain: Toolchain, report: Report, findings: Findings) -> bool:
    """A build from before the bug is clean too."""
    if reported := re.match(r"\d+", findings.version or ""):
        return toolchain.release < int(reported[0])
    return _main_until(toolchain) < (report.created_at or "")


def _holds_the_fix(toolchain: Toolchain, report: Report) -> bool:
    was_fixed = report.state == "closed" and report.state_reason not in ("not_planned", "duplicate")
    return bool(was_fixed and report.closed_at and report.closed_at < _main_until(toolchain))


def _main_until(toolchain: Toolchain) -> str:
    """A time up to which the build has all of main. LLVM branches in January (16, in 2023) and July (17)."""
    is_main = toolchain.version.endswith("git")
    if is_main and toolchain.committed_at:
        return toolchain.committed_at
    years, is_july = divmod(toolchain.release - is_main, 2)
    return f"{2015 + years}-{'07' if is_july else '01'}-01"
