"""Validates issues on this machine, saving each as it ends, so that a killed validation resumes."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Run, Settings, Toolchain
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import save_place, save_request, save_runs, save_toolchain, stored_run
from mlirbugs.validate.judging.judge import Judged, judge_issue
from mlirbugs.validate.running.runner import open_runner
from mlirbugs.validate.toolchains.installation import Installation
from mlirbugs.validate.verdicts import record_verdicts, to_judge, unsettled


class Done(NamedTuple):
    toolchain: Toolchain
    runs_started: int


def save_judged(store: Store, key: Key, toolchain_id: str, settings: Settings, judged: Judged) -> None:
    with store.transaction():
        save_runs(store, toolchain_id, judged.new_runs)
        save_request(store, key, toolchain_id, settings)
        record_verdicts(store, key, toolchain_id, judged.validations, is_replay=False)


def validate_locally(
    store: Store, keys: Sequence[Key], installation: Installation, settings: Settings, jobs: int
) -> Done:
    toolchain = installation.toolchain
    keys = unsettled(store, keys, toolchain.toolchain_id, settings)
    store_lock = threading.Lock()

    def cached(run_key: str) -> Run | None:
        with store_lock:
            return stored_run(store, toolchain.toolchain_id, run_key)

    def validate(key: Key) -> None:
        with store_lock:
            findings, witnesses = to_judge(store, key, toolchain.toolchain_id)
        judged = judge_issue(findings, runner, witnesses)
        if not runner.is_cancelled:
            with store_lock:
                save_judged(store, key, toolchain.toolchain_id, settings, judged)

    with open_runner(installation, settings, jobs, cached) as runner, progress_bar(toolchain.label, len(keys)) as bar:
        save_toolchain(store, toolchain)
        save_place(
            store,
            toolchain.toolchain_id,
            installation.tools.get("mlir-opt") or min(installation.tools.values()),
        )
        for _ in runner.map(validate, keys):
            bar.update()
    return Done(toolchain, runner.runs_started)
