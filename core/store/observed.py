"""The store's toolchains and runs, and which issues were asked to be validated on what."""

import time
from collections.abc import Collection, Mapping

from msgspec import msgpack

from mlirbugs.core.reports import Key
from mlirbugs.core.results import Run, Settings, Toolchain, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import save_state, stored_state

_decode_run = msgpack.Decoder(Run).decode


def save_toolchain(store: Store, toolchain: Toolchain) -> None:
    store.execute(
        "REPLACE INTO toolchains VALUES (?,?,?)", (toolchain.toolchain_id, time.time(), msgpack.encode(toolchain))
    )


def stored_toolchains(store: Store) -> dict[str, Toolchain]:
    """Oldest build first."""
    toolchains = [msgpack.decode(row, type=Toolchain) for (row,) in store.execute("SELECT toolchain FROM toolchains")]
    return {toolchain.toolchain_id: toolchain for toolchain in sorted(toolchains, key=lambda each: each.age)}


def save_place(store: Store, toolchain_id: str, path: str) -> None:
    save_state(store, f"place of {toolchain_id}", path)


def stored_place(store: Store, toolchain_id: str) -> str | None:
    """Where one of its tools was when it was last validated on."""
    return stored_state(store, f"place of {toolchain_id}", str)


def stored_run(store: Store, toolchain_id: str, run_key: str) -> Run | None:
    run = store.value("SELECT run FROM runs WHERE toolchain_id = ? AND run_key = ?", (toolchain_id, run_key))
    return _decode_run(run) if run else None


def save_runs(store: Store, toolchain_id: str, runs: Mapping[str, Run]) -> None:
    for run_key, run in runs.items():
        store.execute("REPLACE INTO runs VALUES (?,?,?)", (toolchain_id, run_key, msgpack.encode(run)))


def save_request(store: Store, key: Key, toolchain_id: str, settings: Settings) -> None:
    store.execute("REPLACE INTO requests VALUES (?,?,?,?)", (*key, toolchain_id, msgpack.encode(settings)))


def _summary_name(toolchain_id: str) -> str:
    return f"verdicts on {toolchain_id}"


def save_summarized_verdicts(store: Store, toolchain_id: str, verdicts: dict[Key, Verdict]) -> None:
    save_state(store, _summary_name(toolchain_id), verdicts)


def summarized_verdicts(store: Store, toolchain_id: str) -> dict[Key, Verdict]:
    """As the last summary gave them. They outlast an edited report and a killed job, so no change goes untold."""
    return stored_state(store, _summary_name(toolchain_id), dict[Key, Verdict]) or {}


def toolchains_by_use(store: Store) -> list[Toolchain]:
    """Those validated on here go before downloaded ones; then the most recently used, or the newest."""
    query = "SELECT toolchain, used_at * (toolchain_id IN (SELECT toolchain_id FROM requests)) FROM toolchains"
    rows = [(msgpack.decode(row, type=Toolchain), used_at) for row, used_at in store.execute(query)]
    return [toolchain for toolchain, _ in sorted(rows, key=lambda row: (row[1], row[0].age), reverse=True)]


def forget_toolchain(store: Store, toolchain_id: str, spared: Collection[Key]) -> None:
    """The verdicts of the `spared` issues stay. Runs are shared between issues, so `forget_runs` takes those."""
    for table in ("requests", "verdicts", "downloaded_verdicts", "reductions"):
        keys = store.execute(f"SELECT repo, number FROM {table} WHERE toolchain_id = ?", (toolchain_id,)).fetchall()
        for key in set(keys).difference(spared):
            store.execute(
                f"DELETE FROM {table} WHERE repo = ? AND number = ? AND toolchain_id = ?", (*key, toolchain_id)
            )
    store.execute("DELETE FROM state WHERE name = ?", (_summary_name(toolchain_id),))
    if not spared:
        store.execute("DELETE FROM toolchains WHERE toolchain_id = ?", (toolchain_id,))


def forget_runs(store: Store, toolchain_id: str, spared: Collection[str]) -> None:
    for (key,) in store.execute("SELECT run_key FROM runs WHERE toolchain_id = ?", (toolchain_id,)).fetchall():
        if key not in spared:
            store.execute("DELETE FROM runs WHERE toolchain_id = ? AND run_key = ?", (toolchain_id, key))


def vacuum(store: Store) -> None:
    store.execute("VACUUM")


def change_mark(store: Store) -> str:
    """Differs once an issue, a verdict or a reduction has been written or removed."""
    tables = ("reports", "parsed", "verdicts", "downloaded_verdicts", "reductions")
    return str([store.value(f"SELECT {what} FROM {table}") for table in tables for what in ("count(*)", "max(rowid)")])
