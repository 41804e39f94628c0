"""Runs the programs of a build, keeps their output in a log, and shows how much time is left."""

import logging
import os
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.progress import progress_bar

log = logging.getLogger(__name__)

NINJA_STEP = re.compile(r"\[(\d+)/(\d+)\] ")
SECONDS_BETWEEN_NOTES = 300


class StepFailed(MlirbugsError):
    output = ""


class Steps:
    """One count across all the runs of Ninja that make a build."""

    def __init__(self, folder: Path, log_file: Path, lock: IO[str]) -> None:
        self._folder, self._log_file, self._lock = folder, log_file, lock
        self._bar = progress_bar("building", unit="step")
        self._bar.smoothing = 0  # steps differ a hundredfold, so only their mean foretells anything
        self.expect(0)

    def expect(self, steps: int) -> None:
        self._done, self._total = 0, steps
        self._started = self._noted = time.monotonic()
        self._bar.total, self._bar.n = steps, 0

    def close(self) -> None:
        self._bar.close()

    def run(self, command: Sequence[str], is_last: bool = False) -> None:
        said = []
        with (
            self._log_file.open("a", buffering=1, encoding="utf-8") as kept,
            subprocess.Popen(
                command,
                cwd=self._folder,
                env=os.environ | {"NINJA_STATUS": "[%f/%t] "},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                # Compilers inherit the lock, so a new builder waits for those that a killed one left running.
                pass_fds=[self._lock.fileno()],
            ) as process,
        ):
            for line in process.stdout or ():
                kept.write(line)
                if step := NINJA_STEP.match(line):
                    # Ninja's total falls when a generated file turns out the same as before.
                    self._count_step(int(step[2]) - int(step[1]) if is_last else None)
                else:
                    said.append(line)
        if process.returncode:
            error = StepFailed(f"{Path(command[0]).name} failed with status {process.returncode}; see {self._log_file}")
            error.output = "".join(said)
            raise error

    def _count_step(self, left: int | None) -> None:
        self._done += 1
        self._bar.total = self._total = max(self._total, self._done) if left is None else self._done + left
        self._bar.update()
        if self._bar.disable and (now := time.monotonic()) - self._noted > SECONDS_BETWEEN_NOTES:
            self._noted = now
            minutes = (now - self._started) / self._done * (self._total - self._done) / 60
            log.info("built %d of %d steps; about %.0f minutes are left", self._done, self._total, minutes)
