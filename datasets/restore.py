"""Fills a store from a published dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reports import Key, Source
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.downloaded import forget_downloaded, save_downloaded, save_downloaded_verdicts
from mlirbugs.core.store.mended import save_fixes
from mlirbugs.core.store.observed import save_toolchain, stored_toolchains
from mlirbugs.core.store.received import note_known_until, reports_of, save_state, spelling_of, stored_state, supersedes
from mlirbugs.core.store.reduced import save_downloaded_reduction
from mlirbugs.datasets.fetch import locate, source_id
from mlirbugs.datasets.manifest import TABLE_NAMES, Manifest
from mlirbugs.datasets.records import DownloadedIssue, checked_issues
from mlirbugs.datasets.verified import Reader, read_verified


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


class _Downloads(msgspec.Struct):
    """What the store remembers of earlier downloads, by source."""

    known_until: dict[str, str] = {}
    dropped: dict[Key, str] = {}  # each with the `known_until` of the dataset that lacked it


@contextmanager
def restoring(store: Store, published: Published) -> Iterator[None]:
    """All or nothing, and nothing unless the block can use it. What the store has scraped or validated itself wins."""
    try:
        with store.transaction():
            _restore(store, published)
            published.parquet.clear()  # the block builds, which needs the memory
            pa.default_memory_pool().release_unused()
            yield
    except (pa.ArrowException, msgspec.DecodeError, LookupError, ValueError, TypeError, OverflowError) as error:
        version = published.manifest.schema_version
        raise MlirbugsError(f"the tables do not follow schema version {version}, so none is stored: {error}") from error


def _restore(store: Store, published: Published) -> None:
    manifest, source, keys = published.manifest, published.source_id, []
    downloads = stored_state(store, "downloads", _Downloads) or _Downloads()
    is_older = manifest.known_until < downloads.known_until.get(source, "")
    known = stored_toolchains(store)
    for toolchain in manifest.toolchains:
        if toolchain.toolchain_id not in known:
            save_toolchain(store, toolchain)
    with progress_bar("importing", manifest.rows["issues"]) as bar:
        for issue in checked_issues(manifest, published.parquet):
            issue.report = replace(issue.report, repo=spelling_of(store, issue.report.repo))
            if downloads.dropped.get(issue.report.key, "") <= manifest.known_until:
                keys.append(issue.report.key)
                _save_issue(store, issue, is_older)
            bar.update()
    downloads.dropped |= dict.fromkeys(_forget_dropped(store, source, keys, is_older), manifest.known_until)
    if not is_older:
        downloads.known_until[source] = manifest.known_until
    save_state(store, "downloads", downloads)
    note_known_until(store, manifest.known_until)


def _forget_dropped(store: Store, source: str, keys: list[Key], is_older: bool) -> set[Key]:
    """What its publisher has since excluded goes from our copy too, unless another download holds it."""
    holdings = {
        name: {(spelling_of(store, repo), number) for repo, number in held}
        for name, held in (stored_state(store, "downloaded issues", dict[str, list[Key]]) or {}).items()
    }
    earlier = holdings.get(source, set())
    holdings[source] = earlier.union(keys) if is_older else set(keys)
    dropped = earlier.difference(*holdings.values())
    for key in dropped:
        forget_downloaded(store, key)
    save_state(store, "downloaded issues", holdings)
    return dropped


def _save_issue(store: Store, issue: DownloadedIssue, is_older: bool) -> None:
    """An older copy adds only the verdicts of builds that we lack."""
    key = issue.report.key
    stored = next((each for each in reports_of(store, key) if each.source is Source.DATASET), None)
    replaces = not (stored and (is_older or supersedes(stored, issue.report)))
    save_downloaded_verdicts(store, key, issue.findings, issue.validations, replaces)
    if replaces:
        save_downloaded(store, issue.report, issue.findings, issue.traces)
        for reduction in issue.reductions:
            save_downloaded_reduction(store, key, reduction)
        save_fixes(store, key, issue.fixes, downloaded=True)
