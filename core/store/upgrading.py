"""What the step to format 2 cannot say in SQL."""

from collections import defaultdict

from msgspec.structs import replace

from mlirbugs.core.findings import reproducer_id
from mlirbugs.core.reports import DEFAULT_REPO, Key
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.parsed import decode_findings
from mlirbugs.core.store.received import (
    decode_report,
    known_at,
    mark_unparsed,
    newer_of,
    note_known_until,
    put_report,
    reports_of,
)

# Each with its column that names reproducers.
_TABLES = {
    "downloaded_findings": "findings",
    "judged_findings": "findings",
    "downloaded_verdicts": "validations",
    "verdicts": "validations",
    "requests": "settings",
}


def finish_format_2(store: Store) -> None:
    """Format 1 took two spellings of a repository's name for two repositories."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for (repo,) in store.execute("SELECT repo FROM reports GROUP BY repo ORDER BY count(*) DESC, repo DESC"):
        spellings[repo.lower()].append(repo)
    for name, repos in spellings.items():
        kept = name if name == DEFAULT_REPO else repos[0]
        query = "SELECT DISTINCT repo, number FROM reports WHERE repo = ?1 COLLATE NOCASE AND repo != ?1"
        for key in store.execute(query, (kept,)).fetchall():
            _move_issue(store, key, kept)
    reports = (decode_report(report) for (report,) in store.execute("SELECT report FROM reports"))
    note_known_until(store, max((known_at(each) or each.created_at or "" for each in reports), default=""))


def _move_issue(store: Store, key: Key, repo: str) -> None:
    """Where both spellings have a verdict on one build, the kept spelling's stays."""
    where, target = "WHERE repo = ? AND number = ?", (repo, key[1])
    new_ids = {
        each.reproducer_id.encode(): reproducer_id(*target, each.pipe, each.input or each.link).encode()
        for (findings,) in store.execute(f"SELECT findings FROM judged_findings {where}", key)
        for each in decode_findings(findings).reproducers
    }
    for table, column in _TABLES.items():
        for row, value in store.execute(f"SELECT rowid, {column} FROM {table} {where}", key).fetchall():
            for old, new in new_ids.items():
                value = value.replace(old, new)
            store.execute(f"UPDATE OR IGNORE {table} SET repo = ?, {column} = ? WHERE rowid = ?", (repo, value, row))
    known = {report.source: report for report in reports_of(store, target)}
    for report in reports_of(store, key):
        report = replace(report, repo=repo)
        put_report(store, newer_of(known[report.source], report) if report.source in known else report)
    for table in ("reports", *_TABLES):
        store.execute(f"DELETE FROM {table} {where}", key)
    mark_unparsed(store, key)
