"""Reads a whole report."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from mlirbugs.core.findings import Failure, Findings, Trace
from mlirbugs.core.reports import Link, Report
from mlirbugs.parse.cleaning import normalize
from mlirbugs.parse.logs.remarks import find_remarks
from mlirbugs.parse.prose.builds import find_commit, find_version
from mlirbugs.parse.prose.cues import Claim
from mlirbugs.parse.prose.failure_cues import EXIT_CUES
from mlirbugs.parse.prose.posts import Post, read_posts
from mlirbugs.parse.prose.reproducers import Grounded, find_reproducers
from mlirbugs.parse.prose.resolution import find_closure
from mlirbugs.parse.prose.symptoms import find_failure
from mlirbugs.parse.prose.tables import find_tables
from mlirbugs.parse.topics import find_dialects, find_passes

MAX_QUOTE = 160


class Explanation(NamedTuple):
    field: str
    value: str | None  # None where a candidate was refused
    cue: str
    text: str  # of the report, on one line. It is untrusted


class _Reading(NamedTuple):
    title: str
    posts: list[Post]
    failure: Claim[Failure]
    reproducers: list[Grounded]
    no_reproducer_reason: str | None
    commit: Claim[str]
    version: Claim[str]


def _read(report: Report, links: Mapping[str, Link] | None) -> _Reading:
    title = normalize(report.title)
    posts = read_posts(report, links or {})
    failure = find_failure(title, report.labels or (), posts)
    reproducers, reason = find_reproducers(report, title, posts, failure.value)
    commit, version = find_commit(report.repo, title, posts), find_version(report.repo, title, posts[0])
    return _Reading(title, posts, failure, reproducers, reason, commit, version)


def parse_report(report: Report, links: Mapping[str, Link] | None = None) -> tuple[Findings, tuple[Trace, ...]]:
    """`links` holds what the report's URLs led to."""
    reading = _read(report, links)
    reproducers = tuple(each.reproducer for each in reading.reproducers)
    closure = find_closure(report, reading.posts)
    exits_zero = reading.failure.cue in [row.name for row in EXIT_CUES.rows]
    findings = Findings(
        reproducers=reproducers,
        no_reproducer_reason=reading.no_reproducer_reason,
        failure=reading.failure.value,
        commit=reading.commit.value,
        version=reading.version.value,
        passes=find_passes(reproducers),
        dialects=find_dialects(reproducers),
        tables=find_tables(reading.posts[0].text),
        fix_commit=closure.fix_commit,
        fix_pr=closure.fix_pr,
        duplicate_of=closure.duplicate_of,
        remarks=find_remarks(reading.title, reading.posts[0].text, reading.failure.value, exits_zero),
    )
    return findings, tuple(trace for post in reading.posts for trace in post.traces)


def explain_report(report: Report, links: Mapping[str, Link] | None = None) -> list[Explanation]:
    """The cue and the text behind each value that `parse_report` gives, and behind each that it refuses."""
    reading = _read(report, links)
    failure, cue, text = reading.failure
    claims = {
        "failure_kind": Claim(str(failure.kind) if failure else None, cue, text),
        "commit": reading.commit,
        "version": reading.version,
    }
    for reproducer, grounds, command in reading.reproducers:
        rank = f" (rank {reproducer.rank})" if reproducer.rank else ""
        claims[("input" if reproducer.input else "link") + rank] = grounds
        if command:
            claims[f"command{rank}"] = Claim(reproducer.command, command.cue, command.text)
    if reading.no_reproducer_reason:
        claims["input"] = Claim(None, reading.no_reproducer_reason)
    written = " ".join(" ".join([report.title, *(post.text for post in reading.posts)]).split())
    return [
        Explanation(field, value and _one_line(value), cue, _as_written(_one_line(text), written))
        for field, (value, cue, text) in claims.items()
        if cue
    ]


def _as_written(quote: str, written: str) -> str:
    """Cues see lower case."""
    match = quote not in written and re.search(re.escape(quote), written, re.I)
    return match[0] if match else quote


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= MAX_QUOTE else line[:MAX_QUOTE] + "…"
