"""Finds a bubblewrap that works, and says how it is to isolate a run."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.validate.toolchains.fetched import from_conda_forge

SYSTEM_FOLDERS = ("/usr/lib", "/usr/lib64", "/lib", "/lib64")
SCRATCH = "/scratch"
ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--hostname", "sandbox")
WAY_OUT = (
    "On Ubuntu 24.04, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; in Docker, add "
    "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined`, "
    "or use --no-sandbox in a throw-away container."
)


def is_system(path: str) -> bool:
    return path.startswith(tuple(f"{folder}/" for folder in SYSTEM_FOLDERS))


def system_mounts(folders: tuple[str, ...] = SYSTEM_FOLDERS) -> list[str]:
    arguments = []
    for folder in map(Path, folders):
        if folder.is_symlink():
            arguments += ["--symlink", os.readlink(folder), str(folder)]
        elif folder.is_dir():
            arguments += ["--ro-bind", str(folder), str(folder)]
    return arguments


def scratch_mounts(size: int) -> list[str]:
    return ["--size", str(size), "--tmpfs", SCRATCH, "--chdir", SCRATCH]


@cache
def find_bubblewrap() -> str:
    if sys.platform != "linux":
        raise MlirbugsError("validation needs Linux, for its sandbox; `download` gives published verdicts anywhere")
    own = shutil.which("bwrap")
    if own and not (complaint := _complaint(own)):
        return own
    # Only a missing or an old bubblewrap is worth replacing: another copy meets the same kernel.
    if not own or "Unknown option" in complaint:
        own = from_conda_forge("bubblewrap", "bwrap")
        if not (complaint := _complaint(own)):
            return own
    raise MlirbugsError(f"no sandbox works here ({complaint}).\n{WAY_OUT}")


@cache
def proc_mounts() -> tuple[str, ...]:
    """None where a container forbids it."""
    return () if _complaint(find_bubblewrap(), "--proc", "/proc") else ("--proc", "/proc")


def _complaint(bubblewrap: str, *more: str) -> str:
    true = shutil.which("true") or "/bin/true"
    arguments = [*ISOLATION, *system_mounts(), *scratch_mounts(1 << 20), "--ro-bind", true, "/true", "/true"]
    done = subprocess.run([bubblewrap, *more, *arguments], capture_output=True, errors="replace")
    return (done.stderr.strip() or f"exit {done.returncode}") if done.returncode else ""
