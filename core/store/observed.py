"""The store's toolchains and runs, and which issues were asked to be validated on what."""

import time
from collections.abc import Iterable, Mapping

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


def least_used_toolchains(store: Store, keep: int) -> list[Toolchain]:
    rows = store.execute("SELECT toolchain FROM toolchains ORDER BY used_at DESC LIMIT -1 OFFSET ?", (keep,))
    return [msgpack.decode(row, type=Toolchain) for (row,) in rows]


def forget_toolchains(store: Store, toolchains: Iterable[Toolchain]) -> None:
    with store.transaction():
        for toolchain in toolchains:
            for table in ("runs", "requests", "verdicts", "downloaded_verdicts", "reductions", "toolchains"):
                store.execute(f"DELETE FROM {table} WHERE toolchain_id = ?", (toolchain.toolchain_id,))
            store.execute("DELETE FROM state WHERE name = ?", (_summary_name(toolchain.toolchain_id),))
    store.execute("VACUUM")
