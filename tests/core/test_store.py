import sqlite3

import pytest

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.store.connection import FORMAT_VERSION, Store


@pytest.mark.parametrize(
    ("statement", "cause"),
    [(f"PRAGMA user_version = {FORMAT_VERSION + 1}", "upgrade it"), ("CREATE TABLE mine (x)", "other program's")],
)
def test_a_database_that_is_not_ours_to_change_is_left_alone(tmp_path, statement, cause):
    path = tmp_path / "store.sqlite"
    sqlite3.connect(path).execute(statement)
    before = path.read_bytes()
    with pytest.raises(MlirbugsError, match=cause):
        Store(tmp_path, create=True)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "store.sqlite").write_text("Some notes.\n" * 100)
    with pytest.raises(MlirbugsError, match=r"store\.sqlite: file is not a database"):
        Store(tmp_path)
