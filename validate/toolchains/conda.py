"""Installs packages from conda-forge, with no conda on the machine."""

import asyncio
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rattler import Gateway, RepoDataRecord, VirtualPackage, install, solve

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.folders import cache_folder

# Headers and static libraries, which running never needs.
UNNEEDED = frozenset({"llvmdev"})


def solve_packages(*specs: str) -> list[RepoDataRecord]:
    channel = os.environ.get("MLIRBUGS_CONDA_CHANNEL", "conda-forge")
    gateway = Gateway(cache_dir=cache_folder("conda"))
    solving = solve([channel], list(specs), gateway=gateway, virtual_packages=VirtualPackage.detect())
    try:
        # In a thread of its own, since Jupyter's already has an event loop.
        with ThreadPoolExecutor(1) as pool:
            records = pool.submit(asyncio.run, solving).result()
    except Exception as error:  # rattler's errors share no base class
        raise MlirbugsError(f"conda-forge cannot provide {specs[0]}: {_first_lines(error)}") from error
    return [record for record in records if record.name.normalized not in UNNEEDED]


def install_packages(records: list[RepoDataRecord], prefix: Path) -> None:
    packages = prefix / ".packages"
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, install(records, prefix, cache_dir=packages, show_progress=False)).result()
    except Exception as error:
        raise MlirbugsError(f"cannot install from conda-forge: {_first_lines(error)}") from error
    if packages.exists():  # not where all was installed already
        shutil.rmtree(packages)
    for library in prefix.glob("lib/*.a"):
        library.unlink()


def _first_lines(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
