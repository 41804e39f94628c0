"""Reads a dataset's files against its manifest, all of one build."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from stat import S_ISREG
from typing import TypeVar

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.datasets.manifest import (
    MANIFEST,
    MAX_MANIFEST_BYTES,
    DamagedError,
    File,
    Manifest,
    measure,
    read_manifest,
)

T = TypeVar("T")


class Reader:
    """`where` names the folder's source in messages."""

    def __init__(self, folder: Path, where: object) -> None:
        self._folder, self._where = folder, where
        self.manifest: Manifest = read_manifest(self._file(MANIFEST, MAX_MANIFEST_BYTES).read_bytes(), where)

    def parquet(self, table: str) -> bytes | None:
        """None for a table that its version lacks."""
        if f"{table}.parquet" not in self.manifest.names:
            return None
        content = self._listed(f"{table}.parquet").read_bytes()
        self.manifest.check(f"{table}.parquet", File(len(content), hashlib.sha256(content).hexdigest()), self._where)
        return content

    def check_all(self) -> None:
        self.check(self.manifest.names)

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            self.manifest.check(name, measure(self._listed(name)), self._where)

    def _listed(self, name: str) -> Path:
        return self._file(name, self.manifest.files[name].bytes)

    def _file(self, name: str, most_bytes: int) -> Path:
        """A link may lead to a device or a pipe, which has no size and no end."""
        status = (path := self._folder / name).stat()
        if not S_ISREG(status.st_mode):
            raise DamagedError(f"{name} of {self._where} is no ordinary file")
        if not 0 < status.st_size <= most_bytes:
            problem = "altered: it is too long" if status.st_size else "cut short: it is empty"
            raise DamagedError(f"{name} of {self._where} is {problem}; get it again")
        return path


def read_verified(folder: Path, where: object, read: Callable[[Reader], T]) -> T:
    """Starts again if a build replaces the folder meanwhile."""
    while True:
        before = _identity(folder)
        try:
            return read(Reader(folder, where))
        except FileNotFoundError as error:
            if _identity(folder) == before:
                raise MlirbugsError(f"{where} is no whole dataset: it lacks {Path(error.filename).name}") from error
        except MlirbugsError:
            if _identity(folder) == before:
                raise


def _identity(folder: Path) -> tuple[int, int]:
    status = folder.stat()
    return status.st_ino, status.st_mtime_ns
