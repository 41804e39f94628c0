"""Splits the issues into batches. Each becomes one row group of each table, and one piece of the page."""

import zlib
from collections.abc import Iterator

from msgspec import Struct, msgpack

from mlirbugs.core.fingerprint import digest
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import digests, issue_of
from mlirbugs.core.store.received import report_sizes
from mlirbugs.datasets.rows import Entry
from mlirbugs.triage.cluster_cache import duplicates
from mlirbugs.triage.dossier import Dossier, all_dossiers

# A batch is held in memory at once: about this many issues, or fewer where they are large.
USUAL_ISSUES, MAX_BYTES = 250, 24 << 20


class Batch(Struct, frozen=True):
    digest: str  # of all in the store that its rows depend on
    members: list[tuple[Dossier, int]]  # each with its cluster

    def entries(self, store: Store) -> list[Entry]:
        return [Entry(issue_of(store, dossier.key), dossier, cluster) for dossier, cluster in self.members]


def batches(store: Store) -> Iterator[Batch]:
    clusters, issue_digests, sizes = duplicates(store), digests(store), report_sizes(store)
    builds = list(stored_toolchains(store))
    members: list[tuple[Dossier, int]] = []
    parts: list[str | bytes] = []
    size = 0
    for dossier in all_dossiers(store):
        key = dossier.key
        cluster = min(clusters.get(key, [key[1]]))
        members.append((dossier, cluster))
        parts += [
            issue_digests[key],
            msgpack.encode([key, dossier.validations, dossier.reductions, dossier.fixes, cluster]),
        ]
        size += sizes[key] + len(parts[-1])
        # An issue's own number decides where a batch ends, so a new issue leaves the other batches as they were.
        if zlib.crc32(b"%d" % key[1]) % USUAL_ISSUES == 0 or size > MAX_BYTES:
            yield Batch(digest(*builds, *parts), members)
            members, parts, size = [], [], 0
    if members:
        yield Batch(digest(*builds, *parts), members)
