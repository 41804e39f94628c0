"""What a downloaded dataset says of its issues."""

from collections.abc import Sequence

from msgspec import msgpack

from mlirbugs.core.findings import Failure, Findings, Trace
from mlirbugs.core.reports import Key, Report, Source
from mlirbugs.core.results import Validation
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.judged import remember_judged
from mlirbugs.core.store.parsed import decode_findings, decode_traces
from mlirbugs.core.store.received import mark_unparsed, put_report


def save_downloaded(store: Store, report: Report, findings: Findings, traces: Sequence[Trace]) -> None:
    put_report(store, report)
    encoded = msgpack.encode(findings), msgpack.encode(traces)
    store.execute("REPLACE INTO downloaded_findings VALUES (?,?,?,?)", (*report.key, *encoded))


def save_downloaded_verdicts(
    store: Store, key: Key, findings: Findings, validations: Sequence[Validation], replaces: bool
) -> None:
    remember_judged(store, key, findings)
    statement = f"INSERT OR {'REPLACE' if replaces else 'IGNORE'} INTO downloaded_verdicts VALUES (?,?,?,?)"
    for toolchain_id in {each.toolchain_id for each in validations}:
        rows = msgpack.encode([each for each in validations if each.toolchain_id == toolchain_id])
        store.execute(statement, (*key, toolchain_id, rows))


def downloaded_findings(store: Store, key: Key) -> tuple[Findings, tuple[Trace, ...]]:
    query = "SELECT findings, traces FROM downloaded_findings WHERE repo = ? AND number = ?"
    findings, traces = store.execute(query, key).fetchone()
    return decode_findings(findings), decode_traces(traces)


def downloaded_failure(store: Store, key: Key) -> Failure | None:
    """The reported one, as the publisher read it."""
    findings = store.value("SELECT findings FROM downloaded_findings WHERE repo = ? AND number = ?", key)
    return decode_findings(findings).failure if findings else None


def forget_downloaded(store: Store, key: Key) -> None:
    store.execute("DELETE FROM reports WHERE repo = ? AND number = ? AND source = ?", (*key, Source.DATASET))
    for table in ("downloaded_findings", "downloaded_verdicts"):
        store.execute(f"DELETE FROM {table} WHERE repo = ? AND number = ?", key)
    store.execute("DELETE FROM fixes WHERE repo = ? AND number = ? AND downloaded", key)
    store.execute("DELETE FROM reductions WHERE repo = ? AND number = ? AND basis IS NULL", key)
    mark_unparsed(store, key)
