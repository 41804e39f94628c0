"""The SQLite file that keeps what was received and what was observed."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from mlirbugs.core.errors import MlirbugsError

_FORMAT_1 = """
-- Received.
CREATE TABLE reports (repo TEXT, number INTEGER, source TEXT, report BLOB, PRIMARY KEY (repo, number, source));
CREATE INDEX reports_by_number ON reports (number);
CREATE TABLE links (url TEXT PRIMARY KEY, link BLOB);
CREATE TABLE state (name TEXT PRIMARY KEY, value BLOB);
CREATE TABLE downloaded_findings (repo TEXT, number INTEGER, findings BLOB, traces BLOB, PRIMARY KEY (repo, number));
CREATE TABLE downloaded_verdicts (
    repo TEXT, number INTEGER, toolchain_id TEXT, validations BLOB, PRIMARY KEY (repo, number, toolchain_id));
-- Observed.
CREATE TABLE toolchains (toolchain_id TEXT PRIMARY KEY, used_at REAL, toolchain BLOB);
CREATE TABLE runs (toolchain_id TEXT, run_key TEXT, run BLOB, PRIMARY KEY (toolchain_id, run_key));
CREATE TABLE requests (
    repo TEXT, number INTEGER, toolchain_id TEXT, settings BLOB, PRIMARY KEY (repo, number, toolchain_id));
-- Derived.
CREATE TABLE parsed (
    repo TEXT, number INTEGER, basis TEXT, digest TEXT, findings BLOB, traces BLOB, PRIMARY KEY (repo, number));
CREATE TABLE verdicts (
    repo TEXT, number INTEGER, toolchain_id TEXT, basis TEXT, validations BLOB,
    PRIMARY KEY (repo, number, toolchain_id));
"""
_FORMAT_2 = """
CREATE TABLE reductions (
    repo TEXT, number INTEGER, toolchain_id TEXT, basis TEXT, reduction BLOB, PRIMARY KEY (repo, number, toolchain_id));
CREATE TABLE fixes (repo TEXT, number INTEGER, downloaded INTEGER, fixes BLOB, PRIMARY KEY (repo, number, downloaded));
-- Each issue as it stood when it was judged, so that a verdict that outlives an edit can say what was run.
CREATE TABLE judged_findings (
    repo TEXT, number INTEGER, digest TEXT, findings BLOB, PRIMARY KEY (repo, number, digest));
INSERT INTO judged_findings SELECT repo, number, digest, findings FROM parsed
    WHERE digest IS NOT NULL AND (repo, number) IN (SELECT repo, number FROM verdicts);
INSERT INTO judged_findings SELECT repo, number, 'downloaded', findings FROM downloaded_findings;
"""
# Each makes its format of the one before.
_STEPS = (_FORMAT_1, _FORMAT_2)
FORMAT_VERSION = len(_STEPS)


def cause_of(error: sqlite3.DatabaseError) -> str:
    # SQLite calls it an I/O error when its shared-memory file has no room to grow.
    return "the disk is full" if getattr(error, "sqlite_errorname", "") == "SQLITE_IOERR_SHMSIZE" else str(error)


class Store:
    """The connection. The files beside this one read and write the tables."""

    def __init__(self, data: Path, create: bool = False) -> None:
        self.data = data
        path = data / "store.sqlite"
        if create:
            data.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise MlirbugsError(f"{data} holds no store; run `mlirbugs scrape` or `mlirbugs download`, or set --data")
        try:
            self._connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            self._prepare(path)
        except sqlite3.DatabaseError as error:
            raise MlirbugsError(f"cannot open {path}: {cause_of(error)}") from error

    def _prepare(self, path: Path) -> None:
        version = self.value("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise MlirbugsError(f"{path} has format {version}, and this mlirbugs reads {FORMAT_VERSION}; upgrade it")
        if version == 0:
            if self.value("SELECT count(*) FROM sqlite_master"):
                raise MlirbugsError(f"{path} is some other program's database; choose another --data folder")
            self._connection.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")
        if version < FORMAT_VERSION:
            self._upgrade()
        self.execute("PRAGMA synchronous = NORMAL")

    def _upgrade(self) -> None:
        with self.transaction():
            # Read again, since another process may have been first.
            for step in _STEPS[self.value("PRAGMA user_version") :]:
                for statement in step.split(";"):
                    self.execute(statement)
            self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes inside, or none. An inner transaction is part of the outer one."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield
