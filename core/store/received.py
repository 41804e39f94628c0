"""The store's reports, linked files and scrape positions."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import TypeVar

from msgspec import msgpack
from msgspec.structs import replace

from mlirbugs.core.reports import DEFAULT_REPO, Key, Link, Report, Source, merge_reports
from mlirbugs.core.store.connection import Store

T = TypeVar("T")

decode_report = msgpack.Decoder(Report).decode
_KNOWN_UNTIL = "reports known until"


class Saved(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    SUPERSEDED = "superseded"  # by a copy in the store


def save_reports(store: Store, reports: Iterable[Report], is_live: bool = False) -> Counter[Saved]:
    """`is_live` is for what the tracker says now, as against a saved copy."""
    counts: Counter[Saved] = Counter()
    with store.transaction():
        for given in reports:
            if (repo := spelling_of(store, given.repo)) != given.repo:
                given = replace(given, repo=repo)
            known = {other.source: other for other in reports_of(store, given.key)}
            old, downloaded = known.get(given.source), known.get(Source.DATASET)
            if old and is_live and (old.withdrawn or given.withdrawn):
                report = given.completed_by(old)
            elif old:
                report = newer_of(old, given)
            elif downloaded and given.source is Source.GITHUB and not is_live and supersedes(downloaded, given):
                report = old = downloaded  # once stored, GitHub's copy would be trusted more
            else:
                report = given
            if report != old:
                counts[Saved.CHANGED if known else Saved.NEW] += 1
                put_report(store, report)
            else:
                differs = given.title != report.title or given.completed_by(report).state != report.state
                counts[Saved.SUPERSEDED if differs or given.body not in (None, report.body) else Saved.UNCHANGED] += 1
    return counts


def known_at(report: Report) -> str:
    """A time that this copy is no older than. Empty if nothing dates it."""
    times = (report.updated_at, report.closed_at, *(each.created_at for each in report.comments or ()))
    return max(filter(None, times), default="")


def supersedes(stored: Report, given: Report) -> bool:
    """A copy must prove to be newer to bring back a withdrawn issue, or to replace a dated copy without being dated."""
    if stored.withdrawn or (stored.updated_at and not given.updated_at):
        return known_at(stored) >= known_at(given)
    if stored.updated_at and stored.updated_at == given.updated_at:
        return False
    return known_at(stored) > known_at(given)


def newer_of(stored: Report, given: Report) -> Report:
    """Of two copies from one source the newer wins, and takes from the other what it doesn't say."""
    return stored.completed_by(given) if supersedes(stored, given) else given.completed_by(stored)


def spelling_of(store: Store, repo: str) -> str:
    """Letter case doesn't count in a repository's name. It keeps the spelling that the store first saw."""
    if repo.lower() == DEFAULT_REPO:
        return DEFAULT_REPO
    return store.value("SELECT repo FROM reports WHERE repo = ? COLLATE NOCASE LIMIT 1", (repo,)) or repo


def put_report(store: Store, report: Report) -> None:
    store.execute("REPLACE INTO reports VALUES (?,?,?,?)", (*report.key, report.source, msgpack.encode(report)))
    mark_unparsed(store, report.key)
    note_known_until(store, known_at(report) or report.created_at or "")


def note_known_until(store: Store, time: str) -> None:
    # Times are of one length, so they sort alike when they are encoded.
    store.execute(
        "INSERT INTO state VALUES (?,?) ON CONFLICT DO UPDATE SET value = excluded.value WHERE excluded.value > value",
        (_KNOWN_UNTIL, msgpack.encode(time)),
    )


def known_until(store: Store) -> str:
    """The latest change to any report. Unlike the issues of a dataset, it never goes back when one is excluded."""
    return stored_state(store, _KNOWN_UNTIL, str) or ""


def reports_of(store: Store, key: Key) -> list[Report]:
    rows = store.execute("SELECT report FROM reports WHERE repo = ? AND number = ? ORDER BY source", key)
    return [decode_report(report) for (report,) in rows]


def merged_report(store: Store, key: Key) -> Report:
    return merge_reports(reports_of(store, key))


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


def forget_links_refused_with(store: Store, words: str) -> None:
    for url, link in store.execute("SELECT url, link FROM links WHERE instr(link, ?)", (words.encode(),)).fetchall():
        if words in (msgpack.decode(link, type=Link).refusal or ""):
            store.execute("DELETE FROM links WHERE url = ?", (url,))


def stored_links(store: Store, urls: Iterable[str]) -> dict[str, Link]:
    return {url: link for url in urls if (link := stored_link(store, url))}


def stored_urls(store: Store) -> set[str]:
    return {url for (url,) in store.execute("SELECT url FROM links")}


def save_state(store: Store, name: str, value: object) -> None:
    store.execute("REPLACE INTO state VALUES (?,?)", (name, msgpack.encode(value)))


def stored_state(store: Store, name: str, kind: type[T]) -> T | None:
    value = store.value("SELECT value FROM state WHERE name = ?", (name,))
    return msgpack.decode(value, type=kind) if value else None
