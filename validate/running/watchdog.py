"""Ends a run that passes its limit on time or memory, or that outlives us."""

import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mlirbugs.core.results import Exceeded, Limits

if TYPE_CHECKING:
    import psutil

POLL_SECONDS = 0.25
# On a busy machine a run may wait this many times its limit to get its time on a processor.
PATIENCE = 10
# A run past its limit that has used no processor time for this long is stuck, not starved.
STUCK_SECONDS = 2.0


def start_reaper() -> "subprocess.Popen[bytes]":
    """Leads a process group, and kills it once its standard input closes, as it does when we are killed.

    Bubblewrap's --die-with-parent holds only once the sandbox is set up, which takes milliseconds.
    """
    return subprocess.Popen(["/bin/sh", "-c", "read -r _; kill -KILL 0"], stdin=subprocess.PIPE, process_group=0)


class Watchdog(threading.Thread):
    def __init__(self, pid: int, limits: Limits, cancelled: threading.Event) -> None:
        super().__init__(daemon=True)
        self._pid, self._limits, self._cancelled = pid, limits, cancelled
        self.finished = threading.Event()
        self.exceeded: Exceeded | None = None

    def run(self) -> None:
        start = last_progress = time.monotonic()
        used = 0.0
        while not self.finished.wait(POLL_SECONDS):
            now = time.monotonic()
            processor_seconds, memory = self._usage()
            if processor_seconds > used:
                used, last_progress = processor_seconds, now
            limit = self._limits.seconds
            if memory > self._limits.memory_bytes:
                self.exceeded = Exceeded.MEMORY
            elif now - start > limit and (used > 0.9 * limit or now - last_progress > STUCK_SECONDS):
                self.exceeded = Exceeded.TIME
            elif now - start > PATIENCE * limit:
                self.exceeded = Exceeded.PATIENCE
            if self.exceeded or self._cancelled.is_set():
                with suppress(ProcessLookupError):
                    os.kill(self._pid, signal.SIGKILL)
                return

    def _usage(self) -> tuple[float, int]:
        import psutil  # most runs end before the first poll

        seconds, memory = 0.0, 0
        with suppress(psutil.Error, OSError):
            for process in _tree(psutil.Process(self._pid)):
                seconds += sum(process.cpu_times()[:2])
                memory += process.memory_info().rss
        return seconds, memory


def _tree(root: "psutil.Process") -> "list[psutil.Process]":
    """Asks Linux for the children where it tells, since psutil reads every process of the machine to find them."""
    import psutil

    listings = list(Path(f"/proc/{root.pid}/task").glob("*/children"))
    if not listings:
        return [root, *root.children(recursive=True)]
    children = (psutil.Process(int(pid)) for listing in listings for pid in listing.read_text().split())
    return [root, *(process for child in children for process in _tree(child))]
