"""`match` and `clusters`."""

import logging
import os
from pathlib import Path

from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.core.store.received import merged_report
from mlirbugs.core.values import at_least, checked
from mlirbugs.jobs.access import Data, reading
from mlirbugs.triage.cluster_cache import duplicates
from mlirbugs.triage.evidence import all_evidence
from mlirbugs.triage.match import Match, described, trace
from mlirbugs.triage.saved_logs import log_text, sighting_in


class Cluster(Struct, frozen=True):
    repo: str
    cluster: int
    issues: list[int]
    title: str
    signature: str | None


def match(log: str | Path, data: Data = None, limit: int = 10, similar: bool = False) -> list[Match]:
    """The issues that report the bug in this text or file, best first. `similar` adds those that only resemble it."""
    limit, similar = at_least(1, "limit", limit), checked("similar", similar, bool)
    if isinstance(log, Path):
        with log.expanduser().open("rb") as file:
            log = log_text(file)
    sighting = sighting_in(checked("log", log, str))
    if not (sighting and any(failure.message or failure.stack for failure in sighting.failures)):
        remedy = "from Python, a file is given as a Path" if os.path.isfile(log) else "give the tool's standard error"
        raise MlirbugsError(f"the log holds no crash message, named frame or error; {remedy}")
    with reading(data) as store:
        (bug,) = trace([sighting], all_evidence(store))
        if bug.leads and not similar and not any(lead.same_bug for lead in bug.leads):
            logging.getLogger(__name__).warning("none is surely the same bug; --similar lists %d", len(bug.leads))
        return described(store, [lead for lead in bug.leads if lead.same_bug or similar][:limit])


def clusters(data: Data = None) -> list[Cluster]:
    """The bugs that have more than one report."""
    found = []
    with reading(data) as store:
        for key, numbers in duplicates(store).items():
            if key[1] != numbers[0]:
                continue
            failure = findings_of(store, key).failure
            found.append(
                Cluster(*key, numbers, merged_report(store, key).title, failure.signature if failure else None)
            )
    return found
