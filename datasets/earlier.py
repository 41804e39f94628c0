"""The dataset that a build replaces, as a source of the batches that have not changed."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct, msgpack

from mlirbugs.core.fingerprint import code_version
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import save_state, stored_state
from mlirbugs.datasets.manifest import PAGE, File, Manifest
from mlirbugs.datasets.schema import TABLES
from mlirbugs.datasets.totals import Totals

_STATE, _CODE = "layout of the dataset", ("syntax", "core", "datasets", "triage", "validate")


class BuiltBatch(Struct, frozen=True):
    """One batch, built."""

    tables: dict[str, pa.Table]
    page: bytes
    totals: Totals


class Place(Struct, frozen=True):
    """Where a piece was written."""

    row_groups: dict[str, int]  # by table; one without rows has none
    page_start: int
    page_length: int
    totals: Totals


class Layout(Struct, frozen=True):
    files: dict[str, File]
    places: dict[str, Place]  # by the batch's digest

    def save(self, store: Store) -> None:
        save_state(store, _STATE, {code_version(*_CODE): msgpack.encode(self)})

    @staticmethod
    def was_saved(store: Store) -> bool:
        return stored_state(store, _STATE, dict[str, bytes]) is not None

    @staticmethod
    def stored(store: Store) -> "Layout":
        """Empty if other code wrote it."""
        encoded = (stored_state(store, _STATE, dict[str, bytes]) or {}).get(code_version(*_CODE))
        return msgpack.decode(encoded, type=Layout) if encoded else Layout({}, {})


class Earlier:
    """It offers nothing unless each file is exactly as this store's last build left it."""

    def __init__(self, store: Store, folder: Path, verified: Manifest | None) -> None:
        layout = Layout.stored(store)
        is_whole = (
            verified and verified.files == layout.files and all((folder / name).exists() for name in layout.files)
        )
        self._folder, self._places = folder, layout.places if is_whole else {}
        self._files = {name: pq.ParquetFile(folder / f"{name}.parquet") for name in TABLES if self._places}

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def piece(self, digest: str) -> BuiltBatch | None:
        if not (place := self._places.get(digest)):
            return None
        with (self._folder / PAGE).open("rb") as page:
            page.seek(place.page_start)
            tables = {name: self._files[name].read_row_group(index) for name, index in place.row_groups.items()}
            return BuiltBatch(tables, page.read(place.page_length), place.totals)
