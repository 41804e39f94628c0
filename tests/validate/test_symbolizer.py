import shutil

import pytest
from reports import CRASHING

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.results import Settings
from mlirbugs.syntax.command import Case, Command
from mlirbugs.validate.running.runner import open_runner
from mlirbugs.validate.running.symbolizer import find_symbolizer
from mlirbugs.validate.toolchains.installation import inspect


def test_the_newest_versioned_one_is_found(tmp_path, monkeypatch):
    for name in ("llvm-symbolizer-9", "llvm-symbolizer-18", "llvm-symbolizer-wrapper"):
        (tmp_path / name).symlink_to(shutil.which("true"))
    (tmp_path / "llvm-symbolizer-20").symlink_to("removed")
    monkeypatch.setenv("PATH", f"{tmp_path}/absent:{tmp_path}")
    assert find_symbolizer() == str(tmp_path / "llvm-symbolizer-18")


def test_where_none_can_be_had_the_error_says_so(tmp_path, own_cache, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("MLIRBUGS_CONDA_CHANNEL", tmp_path.as_uri())
    with pytest.raises(MlirbugsError, match="without llvm-symbolizer; put one on PATH"):
        find_symbolizer()


def test_one_that_has_ended_is_started_again(mlir_opt):
    with open_runner(inspect(mlir_opt(22), "path"), Settings()) as runner:
        case = Case(Command.of(("mlir-opt",)), CRASHING)
        first = runner.observe(case).failure
        symbolizer = runner._executor._symbolizer
        symbolizer._process.kill()
        symbolizer._names.clear()
        assert runner.observe(case, turn=1).failure.stack == first.stack != ()
