"""The step behind `--reduce`: each issue that reproduces is reduced once for each build, here or on a cluster."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.fingerprint import code_version
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Settings, Toolchain, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.judged import own_validations
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.core.store.reduced import reduction_bases, save_reduction
from mlirbugs.reduce.issues import Start, reduce_from, start_of
from mlirbugs.reduce.reduction import NotReducibleError
from mlirbugs.validate.running.runner import Runner, open_runner
from mlirbugs.validate.toolchains.shelf import shelved, shelved_names
from mlirbugs.validate.toolchains.specs import BuildOptions, names_a_commit, resolve

log = logging.getLogger(__name__)

ISSUES_A_TASK = 8

# An issue, what its reduction was made from, and the reduction. The second is None where it is to be tried again.
Made = tuple[Key, str | None, Reduction | None]


def reduce_step(
    store: Store,
    keys: Sequence[Key],
    spec: str,
    toolchain: Toolchain,
    options: BuildOptions,
    settings: Settings,
    jobs: int,
    scheduler: str | None,
) -> int:
    """Saves each reduction as it ends, so that a killed job resumes. Returns the number of runs started."""
    name, bases = toolchain.toolchain_id, reduction_bases(store, toolchain.toolchain_id)
    starts = {
        key: start
        for key in keys
        if (start := start_of(findings_of(store, key), own_validations(store, key, name), Verdict.REPRODUCED))
        and bases.get(key) != start.basis
    }
    if not starts:
        return 0
    log.info("reducing %d issues on %s", len(starts), toolchain.label)
    is_commit = names_a_commit(spec)
    exact = toolchain.commit if is_commit and toolchain.commit else spec  # a branch may have moved meanwhile
    work = partial(_reduce_all, code_version("reduce"), exact, name, options, settings)
    started = 0
    with progress_bar(f"reducing on {toolchain.label}", len(starts)) as bar:
        for (key, basis, reduction), runs in (
            _on_dask(work, starts, name, scheduler, is_commit, jobs) if scheduler else work(jobs, starts)
        ):
            if basis:
                save_reduction(store, key, name, basis, reduction)
            started += runs
            bar.update()
    return started


def _reduce_all(
    version: str,
    spec: str,
    toolchain_id: str,
    options: BuildOptions,
    settings: Settings,
    jobs: int,
    starts: Mapping[Key, Start],
) -> Iterator[tuple[Made, int]]:
    """With the number of runs started since the one before."""
    if version != code_version("reduce"):
        raise MlirbugsError("a worker has another version of mlirbugs; install the same one on every machine")
    installation = resolve(spec, options)
    if installation.toolchain.toolchain_id != toolchain_id:
        raise MlirbugsError("it is no longer the build that was validated, so nothing was reduced; run this again")
    counted = 0
    with open_runner(installation, settings, jobs) as runner:
        for made in runner.map(lambda key: _reduce_one(key, starts[key], runner), starts):
            runs = runner.runs_started - counted
            counted += runs
            yield made, runs


def _reduce_one(key: Key, start: Start, runner: Runner) -> Made:
    try:
        return key, start.basis, reduce_from(start, runner).reduction
    except NotReducibleError as refusal:
        log.warning("issue %s#%d was not reduced: %s", *key, refusal)
        return key, start.basis, None
    except OSError as fault:
        if not runner.is_cancelled:
            log.warning("issue %s#%d was not reduced, through no fault of its own: %s", *key, fault)
        return key, None, None


def _as_list(work: "partial[Iterator[tuple[Made, int]]]") -> list[tuple[Made, int]]:
    return list(work())


def _has_build(toolchain_id: str) -> bool:
    return any(shelved(name).toolchain.toolchain_id == toolchain_id for name in shelved_names())


def _on_dask(
    work: "partial[Iterator[tuple[Made, int]]]",
    starts: Mapping[Key, Start],
    toolchain_id: str,
    address: str,
    is_commit: bool,
    jobs: int,
) -> Iterator[tuple[Made, int]]:
    """A commit's issues are one task, which goes to a worker that has built it."""
    from mlirbugs.validate.on_dask import connect

    with connect(address) as client:
        from distributed import KilledWorker, as_completed

        builders = [worker for worker, has in client.run(_has_build, toolchain_id).items() if has] if is_commit else []
        where = {"workers": builders, "allow_other_workers": True} if builders else {}
        pairs, size = list(starts.items()), len(starts) if is_commit else ISSUES_A_TASK
        tasks = [
            # Inside the partial, Dask does not take our keys for its own.
            client.submit(
                partial(_as_list, partial(work, jobs if is_commit else 1, dict(pairs[at : at + size]))),
                pure=False,
                **where,
            )
            for at in range(0, len(pairs), size)
        ]
        faults = []
        for task in as_completed(tasks):
            try:
                yield from task.result()
            except (MlirbugsError, KilledWorker, OSError) as fault:
                faults.append(str(fault))
    if faults:
        raise MlirbugsError(faults[0])
