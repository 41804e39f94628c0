"""From records to Arrow tables."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa

from mlirbugs.core.findings import Failure, FailureKind, Findings, Issue
from mlirbugs.core.reports import Report
from mlirbugs.datasets.schema import TABLES, TEXT, TIME, Column
from mlirbugs.triage.dossier import Dossier

_NO_FAILURE = Failure(FailureKind.OTHER)


class Entry(msgspec.Struct, frozen=True):
    """All that a dataset says about one issue. The builder masks it before any table or page is made."""

    issue: Issue
    dossier: Dossier
    cluster: int


class Row(msgspec.Struct, gc=False):
    """What the columns of `schema` read from."""

    report: Report
    item: Any = None
    trace: int = 0
    failure: Failure = _NO_FAILURE
    decides: bool = False
    findings: Findings | None = None
    sources: tuple[str, ...] = ()
    cluster: int = 0
    dossier: Dossier | None = None

    @property
    def kind(self) -> str | None:
        return None if self.failure is _NO_FAILURE else self.failure.kind

    @property
    def guilty_pass(self) -> str | None:
        return self.item.guilty_pass if self.item else None

    @property
    def component(self) -> str | None:
        return self.item.component if self.item else None

    @property
    def detail(self) -> Failure | None:
        return None if self.failure is _NO_FAILURE else self.failure


def rows_of(entries: Sequence[Entry]) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {name: [] for name in TABLES if name != "toolchains"}
    for entry in entries:
        report, findings = entry.issue.report, entry.issue.findings
        failure = findings.failure or _NO_FAILURE
        rows["issues"].append(
            Row(
                report,
                entry.dossier.reduction,
                failure=failure,
                findings=findings,
                sources=entry.issue.sources,
                cluster=entry.cluster,
                dossier=entry.dossier,
            )
        )
        rows["comments"] += [Row(report, comment) for comment in report.comments or ()]
        rows["reproducers"] += [Row(report, each, failure=each.failure or _NO_FAILURE) for each in findings.reproducers]
        rows["frames"] += [
            Row(report, frame, index) for index, trace in enumerate(entry.issue.traces) for frame in trace
        ]
        decisive = entry.dossier.deciding
        rows["validations"] += [
            Row(report, each, failure=each.failure or _NO_FAILURE, decides=decisive.get(each.toolchain_id) is each)
            for each in entry.dossier.validations
        ]
        rows["reductions"] += [Row(report, each) for each in entry.dossier.reductions]
        rows["fixes"] += [Row(report, each) for each in entry.dossier.fixes]
    return rows


def to_arrow(name: str, rows: Sequence[object]) -> pa.Table:
    table = TABLES[name]
    return pa.Table.from_arrays([_array(column, rows) for column in table.columns], schema=table.schema)


def _array(column: Column, rows: Sequence[object]) -> pa.Array:
    values = list(map(attrgetter(column.path), rows))
    if column.type == TIME:
        return pa.array(values, TEXT).cast(TIME)
    if column.path == "detail":
        values = [each and msgspec.json.encode(each).decode() for each in values]
    return pa.array(values, column.type)
