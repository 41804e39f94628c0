"""Writes the dataset of a store. The same store gives the same bytes."""

import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import replace

from mlirbugs.core.files import replacing_folder
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.results import Toolchain
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import digests
from mlirbugs.core.store.received import known_until, report_keys, reports_of, save_state, stored_state
from mlirbugs.datasets.batches import batches
from mlirbugs.datasets.card import write_card
from mlirbugs.datasets.croissant import write_croissant
from mlirbugs.datasets.earlier import BuiltBatch, Earlier, Layout, Place
from mlirbugs.datasets.manifest import (
    CARD,
    CROISSANT,
    FILES,
    PAGE,
    SCHEMA_VERSION,
    Manifest,
    measure,
    write_manifest,
)
from mlirbugs.datasets.masking import Mask
from mlirbugs.datasets.page import page_ends, page_piece
from mlirbugs.datasets.pseudonyms import Pseudonyms
from mlirbugs.datasets.replacing import replaceable_folder
from mlirbugs.datasets.rows import Entry, rows_of, to_arrow
from mlirbugs.datasets.schema import TABLES
from mlirbugs.datasets.totals import Totals


def build_dataset(store: Store, folder: Path, pseudonymize: bool = False) -> tuple[Manifest, Totals]:
    present = replaceable_folder(folder, is_derived=Layout.was_saved(store))
    toolchains = list(stored_toolchains(store).values())
    with replacing_folder(folder) as staging, closing(Earlier(store, folder, present)) as earlier:
        pieces = _pieces(store, earlier, toolchains, _pseudonyms(store) if pseudonymize else None)
        places = _write(staging, toolchains, pieces)
        totals = Totals.of_all([place.totals for place in places.values()])
        rows = {name: pq.read_metadata(staging / f"{name}.parquet").num_rows for name in TABLES}
        files = {name: measure(staging / name) for name in FILES if name not in (CARD, CROISSANT)}
        manifest = Manifest(SCHEMA_VERSION, rows, files, toolchains, pseudonymize, known_until(store))
        write_card(staging / CARD, manifest, totals)
        write_croissant(staging / CROISSANT, manifest)
        manifest.files.update({name: measure(staging / name) for name in (CARD, CROISSANT)})
        write_manifest(staging, manifest)
    if not pseudonymize:
        Layout(manifest.files, places).save(store)
    return manifest, totals


def _pieces(
    store: Store, earlier: Earlier, toolchains: list[Toolchain], pseudonyms: Pseudonyms | None
) -> Iterator[tuple[str, BuiltBatch]]:
    mask = Mask(pseudonyms)
    with progress_bar("building", len(digests(store))) as bar:
        for batch in batches(store):
            kept = None if pseudonyms else earlier.piece(batch.digest)
            yield batch.digest, kept or _piece([_masked(each, mask) for each in batch.entries(store)], toolchains)
            bar.update(len(batch.members))


def _masked(entry: Entry, mask: Mask) -> Entry:
    issue = mask.issue(entry.issue)
    return replace(entry, issue=issue, dossier=mask.dossier(entry.dossier, issue.findings))


def _piece(entries: list[Entry], toolchains: list[Toolchain]) -> BuiltBatch:
    tables = {name: to_arrow(name, rows) for name, rows in rows_of(entries).items() if rows}
    return BuiltBatch(tables, page_piece(entries, toolchains), Totals.of_entries(entries))


def _write(folder: Path, toolchains: list[Toolchain], pieces: Iterable[tuple[str, BuiltBatch]]) -> dict[str, Place]:
    places: dict[str, Place] = {}
    row_groups: Counter[str] = Counter()
    with ExitStack() as files:
        writers = {}
        for name, table in TABLES.items():
            file = files.enter_context((folder / f"{name}.parquet").open("wb"))
            writers[name] = files.enter_context(pq.ParquetWriter(file, table.schema, compression="zstd"))

        def write(tables: dict[str, pa.Table]) -> None:
            for name, table in tables.items():
                writers[name].write_table(table, row_group_size=len(table))

        page = files.enter_context((folder / PAGE).open("wb"))
        head, tail = page_ends(toolchains)
        page.write(head)
        # Compressing one piece overlaps with preparing the next.
        background = files.enter_context(ThreadPoolExecutor(1))
        writing = background.submit(write, {"toolchains": to_arrow("toolchains", toolchains)} if toolchains else {})
        for digest, piece in pieces:
            writing.result()
            writing = background.submit(write, piece.tables)
            groups = {name: row_groups[name] for name in piece.tables}
            places[digest] = Place(groups, page.tell(), len(piece.page), piece.totals)
            row_groups.update(list(groups))
            page.write(piece.page)
        writing.result()
        page.write(tail)
    return places


def _pseudonyms(store: Store) -> Pseudonyms:
    key = stored_state(store, "pseudonym key", bytes)
    if key is None:
        save_state(store, "pseudonym key", key := secrets.token_bytes(32))
    logins: set[str | None] = set()
    for issue in report_keys(store):
        for report in reports_of(store, issue):
            logins.update((report.author, *(report.assignees or ()), *(each.author for each in report.comments or ())))
    return Pseudonyms(key, filter(None, logins))
