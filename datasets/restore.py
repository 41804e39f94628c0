"""Fills a store from a published dataset."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Findings, Frame
from mlirbugs.core.fixes import Fix
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.reports import Key, Report, Source
from mlirbugs.core.results import Validation
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.downloaded import forget_downloaded, save_downloaded
from mlirbugs.core.store.mended import save_fixes
from mlirbugs.core.store.observed import save_toolchain, stored_toolchains
from mlirbugs.core.store.received import save_state, stored_state
from mlirbugs.core.store.reduced import save_downloaded_reduction
from mlirbugs.datasets.fetch import locate, source_id
from mlirbugs.datasets.manifest import TABLE_NAMES, Manifest
from mlirbugs.datasets.verified import Reader, read_verified
from mlirbugs.scrape.github_json import timestamp

Record = dict[str, Any]
_CHILD_TABLES = ("comments", "reproducers", "frames", "validations", "reductions", "fixes")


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


class Published(msgspec.Struct, frozen=True):
    source_id: str
    manifest: Manifest
    parquet: dict[str, bytes | None]  # by table


def fetch_published(source: str | Path) -> Published:
    def read(reader: Reader) -> Published:
        tables = {name: reader.parquet(name) for name in TABLE_NAMES}  # checked as they are read
        reader.check(name for name in reader.manifest.names if not name.endswith(".parquet"))
        return Published(source_id(source), reader.manifest, tables)

    return read_verified(locate(source), source, read)


def restore(store: Store, published: Published) -> None:
    """All or nothing. What the store has scraped or validated itself stays, and wins."""
    manifest, keys = published.manifest, []
    try:
        with store.transaction(), progress_bar("importing", manifest.rows["issues"]) as bar:
            known = stored_toolchains(store)
            for toolchain in manifest.toolchains:
                if toolchain.toolchain_id not in known:
                    save_toolchain(store, toolchain)
            children = [_Children(_rows(published.parquet[name])) for name in _CHILD_TABLES]
            for issue in _rows(published.parquet["issues"]):
                keys.append((issue["repo"], issue["number"]))
                _restore_issue(store, issue, *(table.of(keys[-1]) for table in children))
                bar.update()
            if not all(table.is_finished for table in children):
                raise ValueError("their rows are not in the order of the issues")
            _forget_dropped(store, published.source_id, keys)
    except (pa.ArrowException, msgspec.DecodeError, KeyError, ValueError) as error:
        raise MlirbugsError(f"the tables do not follow schema version {manifest.schema_version}: {error}") from error


def _forget_dropped(store: Store, source: str, keys: list[Key]) -> None:
    """What its publisher has since excluded goes from our copy too, unless another download holds it."""
    holdings = stored_state(store, "downloaded issues", dict[str, list[Key]]) or {}
    earlier, holdings[source] = holdings.get(source, []), keys
    for key in set(earlier).difference(*holdings.values()):
        forget_downloaded(store, key)
    save_state(store, "downloaded issues", holdings)


def _rows(parquet: bytes | None) -> Iterator[Record]:
    for batch in pq.ParquetFile(pa.BufferReader(parquet)).iter_batches(batch_size=2000) if parquet else ():
        times = [field.name for field in batch.schema if pa.types.is_timestamp(field.type)]
        has_failure = "failure_detail" in batch.schema.names
        for row in batch.to_pylist():
            row.update({name: timestamp(row[name]) for name in times if isinstance(row[name], datetime)})
            if has_failure:
                row["failure"] = msgspec.json.decode(row["failure_detail"] or "null")
            yield row


def _restore_issue(
    store: Store,
    issue: Record,
    comments: list[Record],
    reproducers: list[Record],
    frames: list[Record],
    validations: list[Record],
    reductions: list[Record],
    fixes: list[Record],
) -> None:
    own = {"source": Source.DATASET, "copied_from": issue["sources"], "comments": comments or None}
    report = msgspec.convert(issue | own, Report)
    findings = msgspec.convert(issue | {"reproducers": reproducers}, Findings)
    traces = [
        tuple(msgspec.convert([frame[name] for name in Frame.__struct_fields__], Frame) for frame in trace)
        for _, trace in groupby(frames, lambda frame: frame["trace"])
    ]
    save_downloaded(store, report, findings, traces, msgspec.convert(validations, list[Validation]))
    for reduction in msgspec.convert(reductions, list[Reduction]):
        save_downloaded_reduction(store, report.key, reduction)
    save_fixes(store, report.key, msgspec.convert(fixes, list[Fix]), downloaded=True)
