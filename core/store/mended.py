"""The store's fixes, oldest first."""

from collections.abc import Sequence

from msgspec import msgpack

from mlirbugs.core.fixes import Fix
from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import mark_unparsed

_decode = msgpack.Decoder(list[Fix]).decode


def save_fixes(store: Store, key: Key, fixes: Sequence[Fix], downloaded: bool = False) -> None:
    if list(fixes) != _stored(store, key, downloaded):
        store.execute("REPLACE INTO fixes VALUES (?,?,?,?)", (*key, downloaded, msgpack.encode(fixes)))
        mark_unparsed(store, key)


def fixes_of(store: Store, key: Key) -> list[Fix]:
    """Downloaded ones stand until we read our own from git."""
    fixes = store.value("SELECT fixes FROM fixes WHERE repo = ? AND number = ? ORDER BY downloaded", key)
    return _decode(fixes) if fixes else []


def own_fixes(store: Store, key: Key) -> list[Fix]:
    return _stored(store, key, downloaded=False)


def downloaded_fixes(store: Store, key: Key) -> list[Fix]:
    return _stored(store, key, downloaded=True)


def _stored(store: Store, key: Key, downloaded: bool) -> list[Fix]:
    query = "SELECT fixes FROM fixes WHERE repo = ? AND number = ? AND downloaded = ?"
    fixes = store.value(query, (*key, downloaded))
    return _decode(fixes) if fixes else []
