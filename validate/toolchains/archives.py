"""A toolchain from an archive, by its path or URL."""

import hashlib
import logging
import os
import shutil
import subprocess
import zipfile
import zlib
from pathlib import Path
from urllib.parse import unquote

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.fingerprint import digest
from mlirbugs.core.folders import cache_folder
from mlirbugs.core.http import Client, UnavailableError
from mlirbugs.validate.toolchains.installation import Installation, files_in_use
from mlirbugs.validate.toolchains.shelf import Receipt, install_once

log = logging.getLogger(__name__)

# What mlir-tblgen and mlir-pdll include, and the commit.
_DATA_FILES = (".td", ".pdll", "VCSRevision.h")


class GoneError(MlirbugsError):
    """The host answers, but not with this archive."""


def from_file(archive: Path) -> Installation:
    return install_once(f"archive-{_sha256(archive)[:12]}", lambda prefix: _unpack(archive, prefix, Receipt("archive")))


def from_url(
    url: str, name: str | None = None, receipt: Receipt | None = None, sha256: str | None = None
) -> Installation:
    name = name or f"archive-{digest(url)[:12]}"

    def install(prefix: Path) -> Receipt:
        archive = cache_folder("builds", name) / (unquote(url.partition("?")[0]).rpartition("/")[2] or "archive")
        try:
            _download(url, archive)
            if sha256 and _sha256(archive) != sha256.lower():
                raise MlirbugsError(f"{archive.name} does not have its published SHA-256, and is not used")
            return _unpack(archive, prefix, receipt or Receipt("archive"))
        finally:
            if not Path(f"{archive}.part").exists():  # which the next call continues
                shutil.rmtree(archive.parent)

    return install_once(name, install)


def _download(url: str, archive: Path) -> None:
    log.info("downloading %s", archive.name)
    try:
        Client().download(url, archive)
    except UnavailableError:
        raise
    except MlirbugsError as error:
        raise GoneError(str(error)) from error


def _sha256(archive: Path) -> str:
    with archive.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _unpack(archive: Path, prefix: Path, receipt: Receipt) -> Receipt:
    """Static libraries, which are most of an archive, are not even written."""
    try:
        if archive.suffix in (".zip", ".whl"):
            with zipfile.ZipFile(archive) as zipped:
                for name in zipped.namelist():
                    if not name.endswith(".a"):
                        os.chmod(zipped.extract(name, prefix), 0o755)  # zipfile drops the modes
        else:
            # tarfile keeps members inside the folder only from Python 3.11.4, which Debian 12 lacks.
            command = ["tar", "--no-same-owner", "--exclude=*.a", "-C", str(prefix), "-xf", str(archive.absolute())]
            if archive.suffix in (".zst", ".tzst"):
                command.append("--use-compress-program=zstd --long=31")  # LLVM's have a window of 1 GB
            subprocess.run(command, capture_output=True, errors="replace", check=True)
    except (subprocess.CalledProcessError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        cause = str(getattr(error, "stderr", error)).strip().partition("\n")[0]
        raise MlirbugsError(f"cannot unpack {archive.name}: {cause}") from error
    _thin_out(prefix)
    return receipt


def _thin_out(prefix: Path) -> None:
    """Keeps what a run can use."""
    for folder, folders, names in os.walk(prefix):
        os.chmod(folder, 0o755)  # some archives' are read-only
        for path in (Path(folder, name) for name in folders + names):
            # A link that leads outside would make one of the user's files a part of the toolchain.
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(prefix):
                path.unlink()
    used = set(map(os.path.realpath, files_in_use(prefix)))
    for folder, _, names in os.walk(prefix):
        for name in names:
            if not name.endswith(_DATA_FILES) and os.path.realpath(Path(folder, name)) not in used:
                os.unlink(Path(folder, name))
