import shutil
import socket
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from loopback import serve
from reports import cli, issue, write_issues
from tiny_llvm import REPORT

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.datasets import load
from mlirbugs.jobs.toolchains import install_toolchain, list_toolchains, prune_toolchains, remove_toolchain
from mlirbugs.validate.toolchains import shelf, source
from mlirbugs.validate.toolchains.options import BuildOptions


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("location", ["folder", "url"])
def test_a_hash_a_tag_and_a_branch_name_one_build(tiny_llvm, own_cache, location):
    commit = tiny_llvm.commit("bug")
    tiny_llvm.git("tag", "-a", "llvmorg-23-init", "-m", "tag")
    tiny_llvm.git("branch", "release/23.x")
    tiny_llvm.commit("broken")
    before = files(tiny_llvm.folder)

    names = [commit[:8], commit, "llvmorg-23-init", "release/23.x"]
    (built,) = {install_toolchain(name, str(getattr(tiny_llvm, location))) for name in names}

    assert (built.toolchain.commit, built.toolchain.assertions, built.toolchain.test_passes) == (commit, True, True)
    assert sorted(path.name for path in files(own_cache / "toolchains")) == ["mlir-opt", "mlirbugs.json"]
    assert files(tiny_llvm.folder) == before


def test_cmake_options_make_another_build(tiny_llvm):
    tiny_llvm.commit("bug")
    plain = install_toolchain("main", tiny_llvm.url)
    unchecked = install_toolchain("main", tiny_llvm.url, ["-DLLVM_ENABLE_ASSERTIONS=OFF"])
    assert (plain.toolchain.assertions, unchecked.toolchain.assertions) == (True, False)
    assert prune_toolchains(keep=1) == [plain.name, BuildOptions().tree_name]
    assert remove_toolchain(unchecked.name) == [unchecked.name]
    assert len(prune_toolchains(keep=0)) == 1
    assert not [each for each in list_toolchains() if each.name]


def test_the_tree_moves_past_a_broken_commit_and_stays_until_it_is_pruned(tiny_llvm, own_cache):
    first = install_toolchain(tiny_llvm.commit("bug"), tiny_llvm.url)
    with pytest.raises(MlirbugsError, match="ninja failed"):
        install_toolchain(tiny_llvm.commit("broken"), tiny_llvm.url)
    second = install_toolchain(tiny_llvm.commit("works"), tiny_llvm.url)
    third = install_toolchain(tiny_llvm.commit_files({"mlir/README": "only words"}), tiny_llvm.url)

    assert [subprocess.run([each.path, "a", "b"]).returncode for each in (first, second, third)] == [-6, 0, 0]
    assert Path(second.path).samefile(third.path)
    assert second.toolchain.toolchain_id != third.toolchain.toolchain_id
    assert "Configuring" not in shelf.log_of(third.name).read_text()

    assert prune_toolchains(keep=1) == [second.name, first.name]
    assert files(own_cache / "builds")
    assert prune_toolchains(keep=0) == [third.name, BuildOptions().tree_name]
    assert not files(own_cache / "builds") | files(own_cache / "logs")


def test_machines_that_share_a_cache_build_side_by_side(tiny_llvm, own_cache, monkeypatch):
    with shelf.claimed_tree(BuildOptions().tree_name):
        monkeypatch.setattr(socket, "gethostname", lambda: "another")
        install_toolchain(tiny_llvm.commit("bug"), tiny_llvm.url)
    assert list(shelf.trees()) == [f"{BuildOptions().tree_name}-2"]


def test_a_broken_off_build_resumes_from_only_the_folders_it_needs(tiny_llvm, own_cache, tmp_path):
    commit = tiny_llvm.commit("bug")
    gate = tmp_path / "closed"
    gate.touch()
    arguments = (commit, tiny_llvm.url, [f"-DGATE={gate}"])
    with pytest.raises(MlirbugsError, match="ninja failed") as failure:
        install_toolchain(*arguments)
    log = Path(str(failure.value).rpartition("see ")[2])
    assert "FAILED" in log.read_text()
    assert [each.toolchain for each in list_toolchains() if each.name] == [None]
    assert sorted(path.name for path in own_cache.glob("builds/*/source/[a-z]*")) == ["llvm", "mlir"]

    gate.unlink()
    shutil.rmtree(tiny_llvm.folder)
    assert install_toolchain(*arguments).toolchain.commit == commit
    assert log.read_text().count("Configuring done") == 1


def test_two_builders_build_once(tiny_llvm, own_cache, started):
    tiny_llvm.commit("bug")
    builders = [started("toolchain", "install", "main", "--llvm-repo", tiny_llvm.url) for _ in range(2)]
    assert [each.wait() for each in builders] == [0, 0]
    (log,) = own_cache.glob("logs/*")
    assert log.read_text().count("Linking") == 1


def test_a_missing_compiler_and_a_full_disk_are_named_before_anything_is_fetched(tiny_llvm, own_cache, monkeypatch):
    tiny_llvm.commit("bug")
    with pytest.raises(MlirbugsError, match=r"needs a C\+\+ compiler \(absent\+\+\)"):
        install_toolchain("main", tiny_llvm.url, ["-DCMAKE_CXX_COMPILER=absent++"])
    monkeypatch.setattr(source, "TREE_GIGABYTES", 10**9)
    with pytest.raises(MlirbugsError, match="GB free"):
        install_toolchain("main", tiny_llvm.url)
    assert not files(own_cache / "builds")
    assert not [each for each in list_toolchains() if each.name]


@pytest.mark.parametrize("name", ["no-such-branch", "abcdef123", "f" * 40])
def test_an_unknown_commit_is_named(tiny_llvm, name):
    tiny_llvm.commit("bug")
    with pytest.raises(MlirbugsError, match=name):
        install_toolchain(name, tiny_llvm.url)


def test_reported_builds_each_upstream_commit_and_no_other(tiny_llvm, own_cache, tmp_path):
    buggy, fixed = tiny_llvm.commit("bug"), tiny_llvm.commit("works")
    tiny_llvm.git("checkout", "-b", "someones-fork")
    commits = [buggy, buggy[:10], fixed, tiny_llvm.commit("other bug")]
    issues = [issue(n, f"git version: {commit}\n\n{REPORT}") for n, commit in enumerate(commits, 1)]
    reports = write_issues(tmp_path / "a.jsonl", [*issues, issue(5, REPORT)])
    arguments = ["run", reports, "--llvm", "reported", "--llvm-repo", tiny_llvm.url, "--data", tmp_path / "data"]

    planned = cli(*arguments, "--dry-run")
    assert "3 of 5 issues name 2 upstream commits; 2 are not built yet" in planned.stderr
    assert not (own_cache / "logs").exists()

    assert cli(*arguments).returncode == 0
    dataset = load(tmp_path / "data")
    rows = dataset.validations.merge(dataset.toolchains, on="toolchain_id")
    assert list(zip(rows.number, rows.commit, rows.verdict, strict=True)) == [
        (1, buggy, "reproduced"),
        (2, buggy, "reproduced"),
        (3, fixed, "clean"),
    ]


def test_history_from_a_plain_file_server(tiny_llvm, tmp_path):
    """A filtered fetch can start itself without end there, so `timeout` ends its process group."""
    commit = tiny_llvm.commit("works")
    tiny_llvm.git("update-server-info")
    program = "import sys; from mlirbugs.validate.toolchains.repository import Repository\n"
    program += "print(Repository(sys.argv[1]).resolve(sys.argv[2]))"
    with serve(partial(SimpleHTTPRequestHandler, directory=tmp_path / "llvm-project")) as url:
        command = ["timeout", "-sKILL", "20", sys.executable, "-c", program, f"{url}/.git", commit[:10]]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.strip() == commit
