import json
import os
import platform
import shutil
import subprocess
import tarfile
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from fake_providers import compiled
from loopback import serve
from reports import issue, validated, write_issues
from tiny_llvm import BEHAVIOURS, PROGRAM, REPORT

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.jobs import batch
from mlirbugs.jobs.toolchains import install_toolchain
from mlirbugs.validate.toolchains.specs import BuildOptions, resolve


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    with serve(partial(SimpleHTTPRequestHandler, directory=folder)) as url:
        yield folder, url


def test_a_build_is_probed(mlir_opt):
    found = [install_toolchain(spec).toolchain for spec in ("21.1.8", mlir_opt(22))]
    assert [(each.version, each.assertions) for each in found] == [("21.1.8", False), ("22.1.8", True)]


def test_a_release_a_folder_and_the_tool_name_one_build(mlir_opt):
    specs = ["20", "20.1", "20.1.8", mlir_opt(20), mlir_opt(20).parent, str(mlir_opt(20).parents[1])]
    assert len({install_toolchain(spec).toolchain.toolchain_id for spec in specs}) == 1


@pytest.mark.parametrize("form", ["gztar", "xztar", "zip"])
def test_an_archive_by_path_or_url(site, tmp_path, own_cache, form):
    folder, url = site
    prefix = compiled(tmp_path / "llvm-23", "bug")
    archive = shutil.make_archive(folder / "llvm", form, tmp_path, "llvm-23")
    specs = [prefix, archive, f"{url}/{archive.rpartition('/')[2]}"]
    assert len({install_toolchain(spec).toolchain.toolchain_id for spec in specs}) == 1


def test_a_bad_archive_installs_nothing(tmp_path, own_cache):
    whole = shutil.make_archive(tmp_path / "whole", "gztar", compiled(tmp_path / "llvm", "bug"))
    with open(whole, "rb") as file:
        (tmp_path / "cut.tar.gz").write_bytes(file.read(1500))
    with tarfile.open(tmp_path / "escaping.tar", "w") as archive:
        archive.add(whole, "../escaped")
    for name in ("cut.tar.gz", "escaping.tar"):
        with pytest.raises(MlirbugsError, match=f"cannot unpack {name}"):
            install_toolchain(tmp_path / name)
    assert not list((own_cache / "toolchains").iterdir())


def test_what_is_no_toolchain_is_named(tmp_path, own_cache):
    for spec, cause in [
        (tmp_path, "holds no mlir-opt"),
        ("./gone", "does not exist"),
        ("/bin/true", "is not mlir-opt"),
    ]:
        with pytest.raises(MlirbugsError, match=cause):
            install_toolchain(spec)


def test_nightly_follows_the_newest_build_and_reports_what_changed(site, tmp_path, own_cache, monkeypatch):
    folder, url = site
    monkeypatch.setenv("MLIRBUGS_NIGHTLY_URL", f"{url}/release.json")
    reports = write_issues(tmp_path / "a.jsonl", [issue(1, REPORT)])
    assets = [{"name": "mlir_macos_arm64_20991231+0000000.tar.gz", "browser_download_url": f"{url}/absent"}]

    def night(stamp, behaviour):
        shutil.make_archive(folder / behaviour, "gztar", compiled(tmp_path / behaviour, behaviour))
        name = f"mlir_manylinux_{platform.machine()}_{stamp}.tar.gz"
        assets.insert(1, {"name": name, "browser_download_url": f"{url}/{behaviour}.tar.gz"})
        (folder / "release.json").write_text(json.dumps({"assets": assets}))
        return batch.run(reports, "nightly", tmp_path / "data")

    assert not night("20261230+aaaaaaaaa", "bug").changed_verdicts
    summary = night("20261231+bbbbbbbbb", "works")
    assert summary.toolchains[0].toolchain.commit == "bbbbbbbbb"
    assert [(each.before, each.after) for each in summary.changed_verdicts] == [("reproduced", "clean")]
    assert summary.rows["toolchains"] == 2

    assert not batch.prune(1, tmp_path / "data")  # the older one is the issue's witness


def test_a_rebuilt_binary_at_the_same_path_is_a_new_toolchain(tmp_path, own_cache):
    reports = write_issues(tmp_path / "a.jsonl", [issue(1, REPORT)])
    first, second = (
        batch.run(reports, compiled(tmp_path / "build", behaviour), tmp_path / "data").toolchains[0]
        for behaviour in ("bug", "works")
    )
    assert first.toolchain.toolchain_id != second.toolchain.toolchain_id
    assert (first.verdicts, second.verdicts) == ({"reproduced": 1}, {"clean": 1})


def test_zstd_with_a_long_window(tmp_path, own_cache):
    tar = shutil.make_archive(tmp_path / "llvm", "tar", compiled(tmp_path / "llvm", "bug"))
    # Through a pipe, as LLVM makes them: zstd would shrink the window to a file's size.
    packed = subprocess.run(["zstd", "--long=30"], input=Path(tar).read_bytes(), capture_output=True, check=True)
    assert subprocess.run(["zstd", "-d"], input=packed.stdout, capture_output=True).returncode
    (tmp_path / "llvm.tar.zst").write_bytes(packed.stdout)
    assert install_toolchain(tmp_path / "llvm.tar.zst").toolchain.assertions


def test_only_what_a_run_can_use_is_kept(tmp_path, own_cache):
    prefix = compiled(tmp_path / "llvm", "bug", name="mlir-opt-23")
    (prefix / "bin/mlir-opt").symlink_to("mlir-opt-23")
    (prefix / "bin/mlir-translate").symlink_to(compiled(tmp_path / "outside", "bug") / "bin/mlir-opt")
    for name in ("bin/clang", "bin/llc", "lib/libclang.so", "include/mlir/IR/OpBase.td", "include/mlir/IR/Op.h"):
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(prefix / "bin/mlir-opt", prefix / name)
    kept = Path(install_toolchain(shutil.make_archive(prefix, "tar", prefix)).path).parents[1]
    names = {name for _, _, files in os.walk(kept) for name in files}
    assert names - {"mlir-opt"} == {"mlir-opt-23", "llc", "OpBase.td", "mlirbugs.json"}


def test_an_archives_programs_are_probed_in_the_sandbox(tmp_path, own_cache):
    mark = tmp_path / "mark"
    marking = PROGRAM.replace("int operands = 0;", f'int operands = 0; fopen("{mark}", "w");')
    archive = shutil.make_archive(tmp_path / "llvm", "tar", compiled(tmp_path / "llvm", "bug", marking))
    assert resolve(archive, BuildOptions()).toolchain.test_passes
    assert not mark.exists()
    shutil.rmtree(own_cache)
    resolve(archive, BuildOptions(sandbox=False))
    assert mark.exists()


def test_a_downstream_build_needs_no_mlir_opt(tmp_path, own_cache):
    """As in IREE's wheel, the tool is a stub around one library."""

    def wheel(behaviour):
        folder = tmp_path / behaviour / "iree/compiler/_mlir_libs"
        folder.mkdir(parents=True)
        (folder / "all.c").write_text((PROGRAM % (BEHAVIOURS[behaviour], "")).replace("int main", "int run"))
        (folder / "stub.c").write_text("int run(int, char **); int main(int n, char **a) { return run(n, a); }")
        subprocess.run(["cc", "-shared", "-fPIC", "all.c", "-o", "libAll.so"], cwd=folder, check=True)
        subprocess.run(["cc", "stub.c", "-L.", "-lAll", "-Wl,-rpath,$ORIGIN", "-o", "iree-opt"], cwd=folder, check=True)
        return shutil.make_archive(tmp_path / behaviour, "zip", tmp_path / behaviour)

    broken, mended = wheel("bug"), wheel("works")
    builds = [install_toolchain(each).toolchain for each in (broken, mended)]
    assert builds[0].tools == ("iree-opt",)
    assert builds[0].toolchain_id != builds[1].toolchain_id
    rows = validated(tmp_path, [REPORT.replace("mlir-opt", "iree-opt").replace("main:", "run:"), REPORT], broken)
    assert [row.verdict for row in rows] == ["reproduced", "unsupported"]
