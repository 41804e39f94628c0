"""The toolchains that we installed into the user's cache, and the trees that they were built in."""

import fcntl
import itertools
import logging
import shutil
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

from mlirbugs.core.files import replacing_folder
from mlirbugs.core.fingerprint import digest
from mlirbugs.core.folders import cache_folder
from mlirbugs.validate.toolchains.installation import Installation, find_mlir_opt, inspect, version_of

log = logging.getLogger(__name__)

RECEIPT = "mlirbugs.json"
CONTENTS = "contents"
BUILD_TOOLS = "build-tools"


class Receipt(msgspec.Struct, frozen=True):
    origin: str
    commit: str | None = None
    committed_at: str | None = None
    commit_in_id: bool = False  # two commits may build the very same files, and must remain two toolchains


def install_once(name: str, install: Callable[[Path], Receipt]) -> Installation:
    """Calls `install` with an empty folder, unless the shelf has this name. It appears whole or not at all."""
    prefix = cache_folder("toolchains") / name
    if not prefix.exists():
        with locked(name):
            if not prefix.exists():
                with replacing_folder(prefix) as staging:
                    receipt = install(staging)
                    version_of(find_mlir_opt(staging))  # what doesn't run is not kept
                    (staging / RECEIPT).write_bytes(msgspec.json.encode(receipt))
    (prefix / RECEIPT).touch()  # for pruning
    return shelved(name)


def locked(name: str) -> FileLock:
    lock = FileLock(_lock_file(name))
    try:
        lock.acquire(blocking=False)
        lock.release()
    except Timeout:
        log.info("waiting for another process, which is installing %s", name)
    return lock


def shelved(name: str) -> Installation:
    prefix = cache_folder("toolchains") / name
    receipt = msgspec.json.decode((prefix / RECEIPT).read_bytes(), type=Receipt)
    found = inspect(prefix, receipt.origin, receipt.commit, receipt.committed_at)
    if not receipt.commit_in_id:
        return found
    identity = digest(found.toolchain.toolchain_id, receipt.commit or "")[:12]
    return replace(found, toolchain=replace(found.toolchain, toolchain_id=identity))


def shelved_names() -> list[str]:
    return sorted(path.parent.name for path in cache_folder("toolchains").glob(f"[!.]*/{RECEIPT}"))


def log_of(name: str) -> Path:
    return cache_folder("logs") / f"{name}.log"


def trees() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(cache_folder("builds").glob("*/*"))}


@contextmanager
def claimed_tree(name: str) -> Iterator[tuple[Path, IO[str]]]:
    """Waits for a builder on this machine. Where machines share a cache, each that builds gets a tree."""
    host = socket.gethostname()
    for number in itertools.count(1):
        slot = f"{name}-{number}" if number > 1 else name
        with _lock_file(slot).open("a+") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.seek(0)
                if lock.read() not in ("", host):
                    continue
                log.info("waiting for another process, which is building in %s", slot)
                fcntl.flock(lock, fcntl.LOCK_EX)
            lock.truncate(0)
            lock.write(host)
            lock.flush()
            yield cache_folder("builds", slot), lock
            return


def note_contents(tree: Path, name: str) -> None:
    (tree / CONTENTS).write_text(name)


def contents_of(tree: Path) -> str:
    """The name of the toolchain that was built in it last, or is still to be finished."""
    return (tree / CONTENTS).read_text() if (tree / CONTENTS).exists() else tree.name


def unfinished_names() -> list[str]:
    return [name for name, tree in trees().items() if contents_of(tree) not in shelved_names()]


def beyond(keep: int) -> list[str]:
    """All but the most recently used. A tree goes with its last toolchain, and counts as one if that is missing."""
    marks = {name: cache_folder("toolchains") / name / RECEIPT for name in shelved_names()}
    finished = {name: contents_of(tree) for name, tree in trees().items() if contents_of(tree) in marks}
    marks |= {name: tree / CONTENTS for name, tree in trees().items() if name not in finished}
    times = {name: (mark if mark.exists() else mark.parent).stat().st_mtime_ns for name, mark in marks.items()}
    names = sorted(times, key=lambda name: -times[name])[keep:]
    return names + [name for name, contents in finished.items() if contents in names]


def remove(name: str) -> None:
    """Takes a toolchain or a build tree, and waits for whoever is building it. Compilers go with the last tree."""
    is_tree = name in trees()
    folder = cache_folder("builds" if is_tree else "toolchains") / name
    leaving = cache_folder("toolchains") / f".{name}.old"
    with _lock_file(name).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        logs = {log_of(name)}
        if is_tree:  # also those of the commits that failed in it, whose names end as its own does
            logs |= set(cache_folder("logs").glob(f"*-{name.split('-')[1]}.log")) - set(map(log_of, shelved_names()))
        for stale in logs:
            stale.unlink(missing_ok=True)
        shutil.rmtree(leaving, ignore_errors=True)
        if folder.exists():
            shutil.move(folder, leaving)
        shutil.rmtree(leaving, ignore_errors=True)
        if is_tree and not trees():
            shutil.rmtree(cache_folder(BUILD_TOOLS))


def _lock_file(name: str) -> Path:
    return cache_folder("locks") / name
