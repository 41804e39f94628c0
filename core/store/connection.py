"""The SQLite file that keeps what was received and what was observed."""

import os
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
CREATE INDEX reports_by_repo ON reports (repo COLLATE NOCASE);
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


def _connect(name: str, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(name, timeout=60, isolation_level=None, check_same_thread=False, uri=uri)


def _connect_to_read(path: Path) -> sqlite3.Connection:
    """SQLite would create its log and the log's index beside the file, even to read."""
    uri = f"{path.absolute().as_uri()}?mode=ro"
    if not Path(f"{path}-wal").exists():
        return _connect(f"{uri}&immutable=1", uri=True)
    if Path(f"{path}-shm").exists():
        return _connect(uri, uri=True)
    connection = _connect(f"{uri}&vfs=unix-none", uri=True)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # which keeps the index in memory
    return connection


class Store:
    """The connection. The files beside this one read and write the tables."""

    def __init__(self, data: Path, create: bool = False, only_reads: bool = False) -> None:
        """With `only_reads`, a read-only folder will do: what would be cached in it goes to a temporary copy."""
        self.data = data
        path = data / "store.sqlite"
        if create:
            data.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise MlirbugsError(f"{data} holds no store; run `mlirbugs scrape` or `mlirbugs download`, or set --data")
        try:
            self._is_read_only = only_reads and not (os.access(data, os.W_OK) and os.access(path, os.W_OK))
            self._connection = _connect_to_read(path) if self._is_read_only else _connect(str(path))
            self._connections = [self._connection]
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
            version = self.value("PRAGMA user_version")
            for step in _STEPS[version:]:
                for statement in step.split(";"):
                    self.execute(statement)
            if version == 1:
                from mlirbugs.core.store.upgrading import finish_format_2  # which imports this file

                finish_format_2(self)
            self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections:
            connection.close()

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> sqlite3.Cursor:
        if self._is_read_only and not sql.lstrip().startswith(("SELECT", "PRAGMA")):
            self._go_on_in_a_copy()
        return self._connection.execute(sql, parameters)

    def _go_on_in_a_copy(self) -> None:
        copy = _connect("")  # a temporary file, which SQLite removes
        self._connection.backup(copy)
        self._connections.append(copy)  # the first stays open, as a query on it may be under way
        self._connection, self._is_read_only = copy, False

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
