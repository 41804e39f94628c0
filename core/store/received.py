"""The store's reports, linked files and scrape positions."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import TypeVar

from msgspec import msgpack

from mlirbugs.core.reports import Key, Link, Report, Source
from mlirbugs.core.store.connection import Store

T = TypeVar("T")

_decode_report = msgpack.Decoder(Report).decode


class Saved(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"


def save_reports(store: Store, reports: Iterable[Report]) -> Counter[Saved]:
    """Of two copies from one source the newer wins, and takes from the other what it doesn't say."""
    counts: Counter[Saved] = Counter()
    with store.transaction():
        for report in reports:
            known = {other.source: other for other in reports_of(store, report.key)}
            if old := known.get(report.source):
                outdated = report.updated_at and old.updated_at and report.updated_at < old.updated_at
                report = old.completed_by(report) if outdated else report.completed_by(old)
            if report == old:
                counts[Saved.UNCHANGED] += 1
                continue
            counts[Saved.CHANGED if known else Saved.NEW] += 1
            put_report(store, report)
    return counts


def put_report(store: Store, report: Report) -> None:
    store.execute("REPLACE INTO reports VALUES (?,?,?,?)", (*report.key, report.source, msgpack.encode(report)))
    mark_unparsed(store, report.key)


def reports_of(store: Store, key: Key) -> list[Report]:
    rows = store.execute("SELECT report FROM reports WHERE repo = ? AND number = ? ORDER BY source", key)
    return [_decode_report(report) for (report,) in rows]


def report_keys(store: Store, source: Source | None = None) -> list[Key]:
    query = "SELECT DISTINCT repo, number FROM reports WHERE ?1 IS NULL OR source = ?1 ORDER BY repo, number"
    return store.execute(query, (source,)).fetchall()


def report_sizes(store: Store) -> dict[Key, int]:
    rows = store.execute("SELECT repo, number, sum(length(report)) FROM reports GROUP BY repo, number")
    return {(repo, number): size for repo, number, size in rows}


def mark_unparsed(store: Store, key: Key) -> None:
    store.execute("DELETE FROM parsed WHERE repo = ? AND number = ?", key)


def save_link(store: Store, link: Link, linked_from: Iterable[Key]) -> None:
    with store.transaction():
        store.execute("REPLACE INTO links VALUES (?,?)", (link.url, msgpack.encode(link)))
        for key in linked_from:
            mark_unparsed(store, key)


def stored_link(store: Store, url: str) -> Link | None:
    link = store.value("SELECT link FROM links WHERE url = ?", (url,))
    return msgpack.decode(link, type=Link) if link else None


def stored_urls(store: Store) -> set[str]:
    return {url for (url,) in store.execute("SELECT url FROM links")}


def save_state(store: Store, name: str, value: object) -> None:
    store.execute("REPLACE INTO state VALUES (?,?)", (name, msgpack.encode(value)))


def stored_state(store: Store, name: str, kind: type[T]) -> T | None:
    value = store.value("SELECT value FROM state WHERE name = ?", (name,))
    return msgpack.decode(value, type=kind) if value else None
