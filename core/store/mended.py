"""The store's fixes."""

from collections.abc import Sequence

from msgspec import msgpack

from mlirbugs.core.fixes import Fix
from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store

_decode = msgpack.Decoder(list[Fix]).decode


def save_fixes(store: Store, key: Key, fixes: Sequence[Fix], downloaded: bool = False) -> None:
    store.execute("REPLACE INTO fixes VALUES (?,?,?,?)", (*key, downloaded, msgpack.encode(fixes)))


def fixes_of(store: Store, key: Key) -> list[Fix]:
    """Oldest first. Downloaded ones stand until we read our own from git."""
    fixes = store.value("SELECT fixes FROM fixes WHERE repo = ? AND number = ? ORDER BY downloaded", key)
    return _decode(fixes) if fixes else []
