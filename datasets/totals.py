"""The counts that the card and the summary give."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from mlirbugs.core.results import Status, Verdict
from mlirbugs.datasets.rows import Entry


class Totals(Struct):
    """Counts of issues."""

    with_reproducer: int = 0
    sources: dict[str, int] = {}
    verdicts: dict[tuple[str, Verdict], int] = {}  # by toolchain_id
    statuses: dict[Status, int] = {}
    outdated: int = 0  # verdicts, not issues

    @staticmethod
    def of_entries(entries: Sequence[Entry]) -> "Totals":
        issues = [entry.issue for entry in entries]
        return Totals(
            sum(any(each.input for each in issue.findings.reproducers) for issue in issues),
            Counter(f"{issue.report.repo} through {source}" for issue in issues for source in issue.sources),
            Counter((name, run.verdict) for entry in entries for name, run in entry.dossier.deciding.items()),
            Counter(status for entry in entries if (status := entry.dossier.standing.status)),
            sum(run.outdated for entry in entries for run in entry.dossier.validations),
        )

    @staticmethod
    def of_all(parts: Sequence["Totals"]) -> "Totals":
        return Totals(
            sum(each.with_reproducer for each in parts),
            sum((Counter(each.sources) for each in parts), Counter()),
            sum((Counter(each.verdicts) for each in parts), Counter()),
            sum((Counter(each.statuses) for each in parts), Counter()),
            sum(each.outdated for each in parts),
        )
