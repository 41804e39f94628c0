"""The builds that a store was validated on and that this machine still has. Nothing is installed."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.results import Settings, Toolchain
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_place, stored_run
from mlirbugs.validate.running.runner import Runner, open_runner
from mlirbugs.validate.toolchains.installation import Installation, inspect
from mlirbugs.validate.toolchains.shelf import shelved, shelved_names

log = logging.getLogger(__name__)


class AtHand(NamedTuple):
    runner: Runner
    can_run: bool  # else the build or the sandbox is missing, and it only replays the store's runs


class RunnersAtHand(ExitStack):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._runners: dict[str, AtHand] = {}

    def of(self, toolchain: Toolchain) -> AtHand:
        if toolchain.toolchain_id not in self._runners:
            self._runners[toolchain.toolchain_id] = self._opened(toolchain)
        runner, can_run = self._runners[toolchain.toolchain_id]
        return AtHand(runner.fork(), can_run)

    def _opened(self, toolchain: Toolchain) -> AtHand:
        cache = partial(stored_run, self._store, toolchain.toolchain_id)
        cause = "it is not on this machine"
        for found in self._installations(toolchain):
            if found.toolchain.toolchain_id == toolchain.toolchain_id:
                try:
                    return AtHand(self.enter_context(open_runner(found, Settings(), 1, cache)), can_run=True)
                except MlirbugsError as error:
                    cause = str(error)
        log.warning("only the stored runs of %s are used: %s", toolchain.label, cause)
        return AtHand(Runner(toolchain, Settings(), cache), can_run=False)

    def _installations(self, toolchain: Toolchain) -> Iterator[Installation]:
        if place := stored_place(self._store, toolchain.toolchain_id):
            with suppress(MlirbugsError, OSError):
                yield inspect(Path(place), toolchain.origin, toolchain.commit, toolchain.committed_at)
        for name in shelved_names():
            with suppress(MlirbugsError, OSError):
                yield shelved(name)
