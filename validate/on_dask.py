"""Validates on a Dask cluster. Workers get their toolchains themselves and send back runs; the store stays here."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Findings
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Settings, Toolchain
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import save_toolchain, stored_run, stored_toolchains
from mlirbugs.validate.judging.judge import Judged, judge_issue
from mlirbugs.validate.judging.witnesses import Witnesses
from mlirbugs.validate.locally import Done, save_judged
from mlirbugs.validate.running.runner import Runner, open_runner
from mlirbugs.validate.toolchains.specs import BuildOptions, names_a_commit, resolve
from mlirbugs.validate.verdicts import judge_version, to_judge, unsettled

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)

ISSUES_A_TASK = 16

Task = tuple[Findings, Witnesses]


def _identify(spec: str, options: BuildOptions) -> Toolchain:
    return resolve(spec, options).toolchain


def _work(
    version: str, spec: str, options: BuildOptions, settings: Settings, jobs: int, issues: dict[Key, Task]
) -> tuple[Toolchain, dict[Key, Judged], int]:
    if version != judge_version():
        raise MlirbugsError("a worker has another version of mlirbugs; install the same one on every machine")
    with open_runner(resolve(spec, options), settings, jobs) as runner:
        judged = list(runner.map(lambda task: judge_issue(task[0], runner, task[1]), issues.values()))
    return runner.toolchain, dict(zip(issues, judged, strict=True)), runner.runs_started


def validate_on_dask(
    store: Store, plan: Mapping[str, Sequence[Key]], options: BuildOptions, settings: Settings, jobs: int, address: str
) -> Iterator[tuple[str, Done | MlirbugsError]]:
    """A commit is one task, so it is built once. Dask gives a lost worker's tasks to another."""
    with connect(address) as client:
        from distributed import KilledWorker, as_completed

        if not client.nthreads():
            log.warning("the cluster has no worker yet; waiting for one")
        tasks = {}
        for spec, keys in plan.items():
            try:
                is_commit = names_a_commit(spec)
                # Resolved here, so that a branch that moves meanwhile is the same for all.
                exact = options.repository.resolve(spec) if is_commit else spec
                known = (
                    _stored_build(store, exact, options)
                    if is_commit
                    else client.submit(_identify, spec, options, pure=False).result()
                )
            except MlirbugsError as error:
                yield spec, error
                continue
            pending = [
                (key, task)
                for key in (unsettled(store, keys, known.toolchain_id, settings) if known else keys)
                if not _is_cached(
                    store, key, task := to_judge(store, key, known.toolchain_id if known else ""), known, settings
                )
            ]
            if known:
                save_toolchain(store, known)
                yield spec, Done(known, 0)
            size = max(len(pending), 1) if is_commit else ISSUES_A_TASK
            for start in range(0, len(pending), size):
                # Inside the partial, Dask does not take our keys for its own.
                issues = dict(pending[start : start + size])
                work = partial(_work, judge_version(), exact, options, settings, jobs if is_commit else 1, issues)
                tasks[client.submit(work, pure=False)] = spec
        with progress_bar("cluster", len(tasks), "task") as bar:
            for task in as_completed(list(tasks)):
                spec = tasks.pop(task)
                try:
                    toolchain, results, started = task.result()
                except (MlirbugsError, KilledWorker, OSError) as error:
                    yield spec, MlirbugsError(str(error))
                    continue
                save_toolchain(store, toolchain)
                for key, judged in results.items():
                    save_judged(store, key, toolchain.toolchain_id, settings, judged)
                bar.update()
                yield spec, Done(toolchain, started)


def connect(address: str) -> "Client":
    try:
        from distributed import Client

        return Client(address, timeout=10)
    except ImportError as error:
        raise MlirbugsError(
            "--scheduler needs Dask's `distributed`; install it, or mlirbugs with its `cluster` extra"
        ) from error
    except (OSError, ValueError) as error:
        raise MlirbugsError(f"no Dask scheduler answers at {address}: {error}") from error


def _stored_build(store: Store, commit: str, options: BuildOptions) -> Toolchain | None:
    return next(
        (each for each in stored_toolchains(store).values() if (each.commit, each.origin) == (commit, options.origin)),
        None,
    )


def _is_cached(store: Store, key: Key, task: Task, toolchain: Toolchain | None, settings: Settings) -> bool:
    if toolchain is None:
        return False
    findings, witnesses = task
    judged = judge_issue(
        findings, Runner(toolchain, settings, partial(stored_run, store, toolchain.toolchain_id)), witnesses
    )
    if len(judged.validations) < len(findings.reproducers):
        return False
    save_judged(store, key, toolchain.toolchain_id, settings, judged)
    return True
