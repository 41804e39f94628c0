"""Turns a case into an observation, by a cached run or a new one. Every command that runs a tool comes through here."""

import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from mlirbugs.core.fingerprint import digest
from mlirbugs.core.results import Run, Settings, Toolchain
from mlirbugs.syntax.command import Case
from mlirbugs.validate.running.executor import Executor
from mlirbugs.validate.running.observation import Observation, observe
from mlirbugs.validate.toolchains.installation import Installation

# Raise it when the same case may end otherwise than it did.
RUN_VERSION = 1
# An unoptimized build gets this many times the time limit, so that a slow run is not taken for a hang.
# Canonicalizing and converting 8,000 ops take 15 to 20 times as long at -O0.
UNOPTIMIZED_SLOWDOWN = 20

Item = TypeVar("Item")
Made = TypeVar("Made")
RunCache = Callable[[str], Run | None]  # by a run's key


class NotRunError(Exception):
    """The cache lacks a run, and this runner starts none."""


class Runner:
    """Threads may share one. Without an executor, it only replays its cache."""

    def __init__(
        self, toolchain: Toolchain, settings: Settings, cache: RunCache | None = None, executor: Executor | None = None
    ) -> None:
        self.toolchain, self.settings, self._cache, self._executor = toolchain, settings, cache, executor
        self.new_runs: dict[str, Run] = {}

    def fork(self) -> "Runner":
        """One that collects its own `new_runs`."""
        return Runner(self.toolchain, self.settings, self._cache, self._executor)

    def map(self, work: Callable[[Item], Made], items: Iterable[Item]) -> Iterator[Made]:
        """On every job at once, in order. Leaving early cancels the runner."""
        assert self._executor
        with ThreadPoolExecutor(self._executor.threads) as pool:
            try:
                yield from pool.map(work, items)
            except BaseException:
                self._executor.cancelled.set()
                pool.shutdown(cancel_futures=True)
                raise

    @property
    def is_cancelled(self) -> bool:
        return bool(self._executor and self._executor.cancelled.is_set())

    @property
    def time_limit(self) -> float:
        return self.settings.limits.seconds * (1 if self.toolchain.optimized else UNOPTIMIZED_SLOWDOWN)

    @property
    def runs_started(self) -> int:
        return self._executor.started if self._executor else 0

    def observe(self, case: Case, turn: int = 0) -> Observation:
        """`turn` tells repetitions apart. Raises OSError where the fault is ours or the machine's."""
        key = self._key(case, turn)
        run = self.new_runs.get(key) or (self._cache(key) if self._cache else None)
        if run is None:
            if self._executor is None:
                raise NotRunError
            run = self.new_runs[key] = self._executor.run(case, self.time_limit)
        return observe(run, case.input)

    def run_whole(self, case: Case, seconds: float) -> Run:
        """For runs whose output is the point: nothing is cut from it, and nothing is cached."""
        assert self._executor
        return self._executor.run(case, min(seconds, self.time_limit), whole=True)

    def _key(self, case: Case, turn: int) -> str:
        limits, sandbox = self.settings.limits, self.settings.sandbox
        context = [case.command.words, float(self.time_limit), limits.memory_bytes, limits.output_bytes, sandbox, turn]
        return digest(json.dumps(context + [RUN_VERSION] * (RUN_VERSION > 1)), case.input)


@contextmanager
def open_runner(
    installation: Installation, settings: Settings, jobs: int = 1, cache: RunCache | None = None
) -> Iterator[Runner]:
    """At most `jobs` runs go on at once."""
    with Executor(installation, settings, jobs) as executor:
        yield Runner(installation.toolchain, settings, cache, executor)
