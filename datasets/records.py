"""From a stranger's tables back to records. Raises ValueError for what no mlirbugs would have written."""

import re
from collections.abc import Container, Iterator, Mapping
from itertools import groupby
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from mlirbugs.core.findings import Findings, Frame, Trace
from mlirbugs.core.fixes import Fix
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.reports import Key, Report, Source
from mlirbugs.core.results import Validation
from mlirbugs.datasets.manifest import Manifest
from mlirbugs.datasets.schema import TABLES, TIME
from mlirbugs.scrape.github_json import timestamp
from mlirbugs.syntax.command import Command

Record = dict[str, Any]
_CHILD_TABLES = ("comments", "reproducers", "frames", "validations", "reductions", "fixes")
_COMMIT, _ID, _REPO = r"[0-9A-Fa-f]{4,64}", r"\w{1,64}", r"[\w.-]+/[\w.-]+"


class DownloadedIssue(msgspec.Struct):
    report: Report
    findings: Findings
    traces: list[Trace]
    validations: list[Validation]
    reductions: list[Reduction]
    fixes: list[Fix]


class _Children:
    """A child table, read in step with the issues."""

    def __init__(self, rows: Iterator[Record]) -> None:
        self._groups = groupby(rows, lambda row: (row["repo"], row["number"]))
        self._next = next(self._groups, None)

    def of(self, key: Key) -> list[Record]:
        if self._next is None or self._next[0] != key:
            return []
        rows = list(self._next[1])
        self._next = next(self._groups, None)
        return rows

    @property
    def is_finished(self) -> bool:
        return self._next is None


def checked_issues(manifest: Manifest, parquet: Mapping[str, bytes | None]) -> Iterator[DownloadedIssue]:
    for time in filter(None, (manifest.known_until, *(each.committed_at for each in manifest.toolchains))):
        pa.scalar(time).cast(TIME).as_py()
    _check_form(_ID, *(builds := {each.toolchain_id for each in manifest.toolchains}))
    _check_form(_COMMIT, *(each.commit for each in manifest.toolchains))
    children = [_Children(_rows(name, parquet[name])) for name in _CHILD_TABLES]
    for row in _rows("issues", parquet["issues"]):
        try:
            issue = _read_issue(row, *(table.of((row["repo"], row["number"])) for table in children))
            _check(issue, builds)
        except (ValueError, msgspec.ValidationError) as error:
            raise ValueError(f"issue {row['number']!r:.20}: {error}") from error
        yield issue
    if not all(table.is_finished for table in children):
        raise ValueError("their rows are not in the order of the issues")


def _rows(table: str, parquet: bytes | None) -> Iterator[Record]:
    times = [column.name for column in TABLES[table].columns if column.type == TIME]
    for batch in pq.ParquetFile(pa.BufferReader(parquet)).iter_batches(batch_size=2000) if parquet else ():
        for name in times:
            batch = batch.set_column(batch.schema.get_field_index(name), name, batch[name].cast(TIME))
        has_failure = "failure_detail" in batch.schema.names
        for row in batch.to_pylist():
            row.update({name: timestamp(row[name]) for name in times if row[name]})
            if has_failure:
                row["failure"] = msgspec.json.decode(row["failure_detail"] or "null")
            yield row


def _read_issue(
    issue: Record,
    comments: list[Record],
    reproducers: list[Record],
    frames: list[Record],
    validations: list[Record],
    reductions: list[Record],
    fixes: list[Record],
) -> DownloadedIssue:
    comments = [each | {"by_app": bool(each.get("is_bot"))} for each in comments]
    own = {"source": Source.DATASET, "copied_from": issue["sources"], "comments": comments or None, "withdrawn": None}
    return DownloadedIssue(
        msgspec.convert(issue | own, Report),
        msgspec.convert(issue | {"reproducers": reproducers}, Findings),
        [
            tuple(msgspec.convert([frame[name] for name in Frame.__struct_fields__], Frame) for frame in trace)
            for _, trace in groupby(frames, lambda frame: frame["trace"])
        ],
        msgspec.convert(validations, list[Validation]),
        msgspec.convert(reductions, list[Reduction]),
        msgspec.convert(fixes, list[Fix]),
    )


def _check(issue: DownloadedIssue, builds: Container[str]) -> None:
    """What the records' types leave open, and later commands rely on."""
    if not 0 < issue.report.number < 2**31:
        raise ValueError("that is no issue's number")
    _check_form(_REPO, issue.report.repo)
    commits = [commit for fix in issue.fixes for commit in (fix.commit, fix.parent, fix.reverted_by)]
    _check_form(_COMMIT, issue.findings.commit, issue.findings.fix_commit, *commits)
    for reproducer in issue.findings.reproducers:
        if not all(stage and stage[0] for stage in reproducer.later_stages):
            raise ValueError("a later stage has no tool")
    for build in (*(each.toolchain_id for each in issue.validations), *(r.toolchain_id for r in issue.reductions)):
        if build not in builds:
            raise ValueError(f"the manifest lacks the build {build!r:.70}")
    for line in filter(None, (each.run_command for each in issue.validations)):
        if not line.lstrip().startswith("#"):  # a first program that is no compiler tool is left out
            Command.of_line(line)


def _check_form(pattern: str, *values: str | None) -> None:
    for value in values:
        if value is not None and not re.fullmatch(pattern, value):
            raise ValueError(f"{value!r:.70} is not of the form {pattern}")
