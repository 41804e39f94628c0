"""Splits the issues into batches. Each becomes one row group of each table, and one piece of the page."""

import zlib
from collections.abc import Iterator

from msgspec import Struct, msgpack

from mlirbugs.core.fingerprint import digest
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Validation
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.judged import validations_of
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import all_findings, digests, issue_of
from mlirbugs.core.store.received import report_sizes
from mlirbugs.datasets.rows import Entry
from mlirbugs.triage.clusters import find_clusters
from mlirbugs.triage.evidence import all_evidence

# A batch is held in memory at once: about this many issues, or fewer where they are large.
USUAL_ISSUES, MAX_BYTES = 250, 24 << 20


class Batch(Struct, frozen=True):
    digest: str  # of all in the store that its rows depend on
    members: list[tuple[Key, list[Validation], int]]  # each with its cluster

    def entries(self, store: Store) -> list[Entry]:
        return [Entry(issue_of(store, key), validations, cluster) for key, validations, cluster in self.members]


def batches(store: Store) -> Iterator[Batch]:
    clusters, issue_digests, sizes = find_clusters(all_evidence(store)), digests(store), report_sizes(store)
    builds = list(stored_toolchains(store))
    members: list[tuple[Key, list[Validation], int]] = []
    parts: list[str | bytes] = []
    size = 0
    for key, findings in all_findings(store):
        validations = validations_of(store, key, findings)
        members.append((key, validations, clusters[key]))
        parts += [issue_digests[key], msgpack.encode(members[-1])]
        size += sizes[key] + len(parts[-1])
        # An issue's own number decides where a batch ends, so a new issue leaves the other batches as they were.
        if zlib.crc32(b"%d" % key[1]) % USUAL_ISSUES == 0 or size > MAX_BYTES:
            yield Batch(digest(*builds, *parts), members)
            members, parts, size = [], [], 0
    if members:
        yield Batch(digest(*builds, *parts), members)
