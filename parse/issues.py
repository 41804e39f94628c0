"""Reads a whole report."""

from collections.abc import Mapping

from mlirbugs.core.findings import Findings, Trace
from mlirbugs.core.reports import Link, Report
from mlirbugs.parse.cleaning import normalize
from mlirbugs.parse.prose.builds import find_commit, find_version
from mlirbugs.parse.prose.posts import read_posts
from mlirbugs.parse.prose.reproducers import find_reproducers
from mlirbugs.parse.prose.resolution import find_closure
from mlirbugs.parse.prose.symptoms import find_failure
from mlirbugs.parse.prose.tables import find_tables
from mlirbugs.parse.topics import find_dialects, find_passes


def parse_report(report: Report, links: Mapping[str, Link] | None = None) -> tuple[Findings, tuple[Trace, ...]]:
    """`links` holds what the report's URLs led to."""
    title = normalize(report.title)
    posts = read_posts(report, links or {})
    failure = find_failure(title, report.labels or (), posts)
    reproducers, reason = find_reproducers(report, title, posts, failure)
    closure = find_closure(report, posts)
    findings = Findings(
        reproducers=reproducers,
        no_reproducer_reason=reason,
        failure=failure,
        commit=find_commit(report.repo, title, posts),
        version=find_version(title, posts[0]),
        passes=find_passes(reproducers),
        dialects=find_dialects(reproducers),
        tables=find_tables(posts[0].text),
        fix_commit=closure.fix_commit,
        fix_pr=closure.fix_pr,
        duplicate_of=closure.duplicate_of,
    )
    return findings, tuple(trace for post in posts for trace in post.traces)
