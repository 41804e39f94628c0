"""Opening a data folder, to change it or to ask about it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.folders import data_folder
from mlirbugs.core.store.connection import Store, cause_of
from mlirbugs.core.store.parsed import find_key
from mlirbugs.jobs.parse_cache import refresh
from mlirbugs.validate.verdicts import refresh_verdicts

Data = str | Path | None


@contextmanager
def _opened(data: Data, create: bool = False, only_reads: bool = False) -> Iterator[Store]:
    try:
        with Store(data_folder(data), create, only_reads) as store:
            yield store
    except sqlite3.DatabaseError as error:
        raise MlirbugsError(
            f"the store in {data_folder(data)} failed: {cause_of(error)}; what was saved before is kept"
        ) from error


@contextmanager
def changing(data: Data, create: bool = False) -> Iterator[Store]:
    """One job at a time. The system releases the lock if the job is killed."""
    from filelock import FileLock, Timeout

    folder = data_folder(data)
    if create:
        folder.mkdir(parents=True, exist_ok=True)
    elif not folder.is_dir():
        Store(folder)  # says what is missing
    if not os.access(folder, os.W_OK):
        raise MlirbugsError(f"{folder} is read-only, and this command changes it; copy it, or set --data")
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise MlirbugsError(f"another mlirbugs job holds the lock on {folder}; wait for it, or set --data") from None
    try:
        with _opened(data, create) as store:
            yield store
    finally:
        lock.release()


@contextmanager
def reading(data: Data, issue: int | str | None = None) -> Iterator[Store]:
    """With the parsed records and the verdicts up to date, for one issue or for all."""
    with _opened(data, only_reads=True) as store:
        key = None if issue is None else find_key(store, issue)
        refresh(store, key)
        refresh_verdicts(store, key)
        yield store
