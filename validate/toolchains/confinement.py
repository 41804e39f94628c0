"""The programs of an archive are a stranger's code, so even asking for their version happens in the sandbox."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from mlirbugs.core.folders import cache_folder
from mlirbugs.validate.toolchains.bubblewrap import (
    ISOLATION,
    SYSTEM_FOLDERS,
    find_bubblewrap,
    is_system,
    proc_mounts,
    scratch_mounts,
    system_mounts,
)

# On the shelf: what we compiled, and what comes from the channel that gives us our compiler and the sandbox itself.
_TRUSTED = ("source-", "conda-forge-")

_is_wanted = ContextVar("sandbox", default=True)


@contextmanager
def confining(is_wanted: bool) -> Iterator[None]:
    """For --no-sandbox."""
    token = _is_wanted.set(is_wanted)
    try:
        yield
    finally:
        _is_wanted.reset(token)


def _archive_of(program: Path) -> Path | None:
    """The unpacked archive that holds it, also while that is being installed."""
    shelf = cache_folder("toolchains")
    folder = next((each for each in program.parents if each.parent == shelf), None)
    return None if folder is None or folder.name.lstrip(".").startswith(_TRUSTED) else folder


def confinement(program: Path, environment: Mapping[str, str] | None = None) -> list[str]:
    """The words to put before a command: it can then read its archive and the system's programs, and nothing else."""
    archive = _archive_of(program)
    if archive is None or not _is_wanted.get():
        return []
    # Without /proc, the loader needs to be told where `$ORIGIN` is.
    variables = {"PATH": "/usr/bin:/bin", "LD_ORIGIN_PATH": str(program.parent), **(environment or {})}
    return [
        *(find_bubblewrap(), *ISOLATION, "--new-session", "--clearenv", *proc_mounts(), *scratch_mounts(1 << 20)),
        *system_mounts((*SYSTEM_FOLDERS, "/usr/bin", "/bin")),  # ldd is a shell script
        *("--dev-bind", "/dev/null", "/dev/null", "--ro-bind-try", "/etc/ld.so.cache", "/etc/ld.so.cache"),
        *("--ro-bind", str(archive), str(archive), "--remount-ro", "/"),
        *(word for pair in variables.items() for word in ("--setenv", *pair)),
    ]


def may_load(program: Path, library: str) -> bool:
    """A run is shown whatever its tool links, so an archive may name only its own files and the system's."""
    archive, real = _archive_of(program), os.path.realpath(library)
    return archive is None or is_system(os.path.normpath(library)) or Path(real).is_relative_to(archive)
