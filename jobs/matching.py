"""`match` and `clusters`."""

from pathlib import Path

from msgspec import Struct

from mlirbugs.core.reports import merge_reports
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.core.store.received import reports_of
from mlirbugs.core.values import at_least, checked
from mlirbugs.jobs.access import Data, reading
from mlirbugs.triage.clusters import find_clusters, members
from mlirbugs.triage.evidence import all_evidence
from mlirbugs.triage.match import MAX_LOG, Match, find_matches


class Cluster(Struct, frozen=True):
    repo: str
    cluster: int
    issues: list[int]
    title: str
    signature: str | None


def match(log: str | Path, data: Data = None, limit: int = 10) -> list[Match]:
    """The issues that report the failure in this text or file, best first."""
    if isinstance(log, Path):
        with log.open(encoding="utf-8", errors="replace") as file:
            log = file.read(MAX_LOG + 1)
    with reading(data) as store:
        return find_matches(store, checked("log", log, str), at_least(1, "limit", limit))


def clusters(data: Data = None) -> list[Cluster]:
    """The bugs that have more than one report."""
    found = []
    with reading(data) as store:
        for key, numbers in members(find_clusters(all_evidence(store))).items():
            failure = findings_of(store, key).failure
            found.append(
                Cluster(
                    *key, numbers, merge_reports(reports_of(store, key)).title, failure.signature if failure else None
                )
            )
    return found
