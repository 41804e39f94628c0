"""`--no-sandbox` changes what a run may touch, and not its verdict."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from reports import body, validated
from tiny_llvm import PROGRAM

from mlirbugs.validate.running.sandbox_view import stand_in

LEAKING = "void *malloc(size_t); for (int i = 0; i < 100; i++) operands = !malloc(7);"


def test_threads_that_meet_an_empty_cache_all_get_a_whole_stand_in(tmp_path, monkeypatch):
    with ThreadPoolExecutor(4) as pool:
        for turn in range(100):
            monkeypatch.setenv("MLIRBUGS_CACHE", str(tmp_path / str(turn)))
            scripts = pool.map(lambda shell: Path(stand_in(shell)).read_text(), ["/bin/sh"] * 4)
            assert all(script.endswith("done\n") for script in list(scripts))


@pytest.mark.parametrize("sandbox", [True, False])
def test_a_leak_on_a_sanitizer_build_is_no_crash(tmp_path, sandbox):
    program = tmp_path / "bin/mlir-opt"
    program.parent.mkdir()
    compiler = ["cc", "-fsanitize=address", "-no-pie", "-x", "c", "-", "-o", program]
    subprocess.run(compiler, input=PROGRAM % (LEAKING, ""), text=True, check=True)
    (row,) = validated(tmp_path, [body("mlir-opt a.mlir --cse")], program, sandbox=sandbox)
    assert row.verdict == "clean", row.evidence
