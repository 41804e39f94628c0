"""The store's reductions. `basis` says what one was made from, so that it is made once."""

from msgspec import msgpack

from mlirbugs.core.reductions import Reduction
from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store

_decode = msgpack.Decoder(Reduction).decode


def save_reduction(store: Store, key: Key, toolchain_id: str, basis: str, reduction: Reduction | None) -> None:
    """None records that there is none to be had, and keeps an earlier one."""
    store.execute(
        """REPLACE INTO reductions VALUES (?1,?2,?3,?4, coalesce(?5,
           (SELECT reduction FROM reductions WHERE repo = ?1 AND number = ?2 AND toolchain_id = ?3)))""",
        (*key, toolchain_id, basis, reduction and msgpack.encode(reduction)),
    )


def reduction_bases(store: Store, toolchain_id: str) -> dict[Key, str | None]:
    rows = store.execute("SELECT repo, number, basis FROM reductions WHERE toolchain_id = ?", (toolchain_id,))
    return {(repo, number): basis for repo, number, basis in rows}


def save_downloaded_reduction(store: Store, key: Key, reduction: Reduction) -> None:
    """It stands until we make our own."""
    store.execute(
        """INSERT INTO reductions VALUES (?,?,?,NULL,?)
           ON CONFLICT DO UPDATE SET reduction = excluded.reduction WHERE basis IS NULL""",
        (*key, reduction.toolchain_id, msgpack.encode(reduction)),
    )


def reductions_of(store: Store, key: Key) -> list[Reduction]:
    query = "SELECT reduction FROM reductions WHERE repo = ? AND number = ? AND reduction NOTNULL ORDER BY toolchain_id"
    return [_decode(row) for (row,) in store.execute(query, key)]
