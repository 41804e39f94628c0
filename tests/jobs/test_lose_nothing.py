"""After a kill or a full disk, the same command ends with the dataset of an undisturbed one."""

import os
import random
import shutil
import signal
import subprocess
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pyarrow.parquet as pq
import pytest
from loopback import serve
from reports import MLIRBUGS, body, cli, example, issue, write_issues

from mlirbugs.jobs import batch
from mlirbugs.jobs.toolchains import install_toolchain, list_toolchains
from mlirbugs.validate.toolchains.bubblewrap import find_bubblewrap

KILLS = int(os.environ.get("KILLS", 3))


def tables(data):
    """Without the timings."""
    read = {path.stem: pq.read_table(path) for path in (data / "dataset").glob("*.parquet")}
    assert read["issues"].num_rows
    return read | {"validations": read["validations"].drop_columns("seconds")}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    def text(number):
        if number % 20:
            return f"A request, number {number}. " * 200
        if number % 40:
            return body("mlir-opt a.mlir --cse", f"func.func private @f{number}()\n")
        return example(6)["body"].replace("@flatten", f"@f{number}")

    issues = [issue(number, text(number)) for number in range(1, 600)]
    return write_issues(tmp_path_factory.mktemp("reports") / "a.jsonl", issues)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, reports):
    data = tmp_path_factory.mktemp("undisturbed")
    batch.run(reports, "21.1.8", data)
    return data


@pytest.fixture
def killed_then_finished(started):
    """Times a command in one folder. In another, it is cut short at random moments, then left to finish."""

    def disturb(command, folder):
        start = time.monotonic()
        assert command(folder / "timed").wait() == 0
        seconds, rng = time.monotonic() - start, random.Random(7)
        for moment in sorted(rng.uniform(0.1, 0.9) for _ in range(KILLS)):
            job = command(folder / "disturbed")
            time.sleep(moment * seconds)
            job.send_signal(rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
            job.wait()
        assert command(folder / "disturbed").wait() == 0
        return folder / "disturbed"

    return disturb


def test_a_killed_run(killed_then_finished, started, tmp_path, reports, undisturbed):
    data = killed_then_finished(partial(started, "run", reports, "--llvm", "21.1.8", "--data"), tmp_path)
    assert tables(data) == tables(undisturbed)


def test_a_killed_validation_keeps_its_finished_runs(started, wait_until, tmp_path, reports, undisturbed):
    batch.scrape(reports, tmp_path)
    job = started("validate", "--llvm", "21.1.8", "--jobs", 1, "--data", tmp_path)
    wait_until(lambda: any("input.mlir" in each.cmdline() for each in job.children()))
    wait_until(lambda: "reproduced" in cli("show", 40, "--data", tmp_path).stdout)
    job.kill()
    job.wait()
    resumed = batch.validate("21.1.8", tmp_path)
    assert resumed.toolchains[0].runs_started < resumed.rows["validations"]
    assert tables(tmp_path) == tables(undisturbed)


def test_a_killed_reduction(killed_then_finished, started, tmp_path, mlir_opt):
    texts = [example(3)["body"].replace("@nowhere", name) for name in ("@here", "@there")]
    file = write_issues(tmp_path / "a.jsonl", [issue(number, text) for number, text in enumerate(texts, 1)])
    command = partial(started, "run", file, "--llvm", mlir_opt(22), "--reduce", "--data")
    resumed = tables(killed_then_finished(command, tmp_path))
    assert resumed == tables(tmp_path / "timed") and resumed["reductions"].num_rows == 2


def test_a_killed_download(killed_then_finished, started, tmp_path, undisturbed):
    def download(folder):
        cache = {"MLIRBUGS_CACHE": str(folder / "cache")}
        return started("download", f"{url}/dataset", "--data", folder, env=os.environ | cache)

    with serve(partial(SimpleHTTPRequestHandler, directory=undisturbed)) as url:
        assert tables(killed_then_finished(download, tmp_path)) == tables(tmp_path / "timed")


def test_a_killed_toolchain_build(killed_then_finished, started, tmp_path, tiny_llvm, monkeypatch):
    def install(cache):
        arguments = ("toolchain", "install", commit, "--llvm-repo", tiny_llvm.url)
        return started(*arguments, env=os.environ | {"MLIRBUGS_CACHE": str(cache)})

    commit = tiny_llvm.commit("bug")
    monkeypatch.setenv("MLIRBUGS_CACHE", str(killed_then_finished(install, tmp_path)))
    assert [each.toolchain for each in list_toolchains() if each.name] == [install_toolchain(commit).toolchain]


def on_a_small_disk(folder, kilobytes, *arguments):
    """Runs the command with `folder` on a disk of this size, and leaves in `folder` what was written there."""
    kept = folder.with_name("kept")
    folder.mkdir(exist_ok=True)
    shutil.copytree(folder, kept)
    script = f'cp -a {kept}/. {folder} && rm -r {kept}; "$@"; status=$?; cp -a {folder} {kept}; exit $status'
    disk = [find_bubblewrap(), "--dev-bind", "/", "/", "--size", kilobytes << 10, "--tmpfs", folder]
    done = subprocess.run(list(map(str, [*disk, "sh", "-c", script, "sh", MLIRBUGS, *arguments])), capture_output=True)
    shutil.rmtree(folder)
    kept.rename(folder)
    assert done.returncode == 1, done.stderr
    assert b"Traceback" not in done.stderr
    assert b"disk is full" in done.stderr + done.stdout or b"No space left" in done.stderr + done.stdout, done.stderr


@pytest.mark.parametrize("share", [0.01, 0.5, 1])
def test_a_full_disk(tmp_path, reports, undisturbed, share):
    data, kilobytes = tmp_path / "data", int(share * (undisturbed / "store.sqlite").stat().st_size) >> 10
    on_a_small_disk(data, kilobytes, "run", reports, "--llvm", "21.1.8", "--data", data)
    batch.run(reports, "21.1.8", data)
    assert tables(data) == tables(undisturbed)


def test_a_full_disk_leaves_the_earlier_dataset_whole(tmp_path, undisturbed):
    data = shutil.copytree(undisturbed, tmp_path / "data")
    (data / "overrides.toml").write_text("[1]\nexclude = true\n")
    used = sum(path.stat().st_size + 4096 for path in data.rglob("*")) >> 10
    on_a_small_disk(data, used + 150, "build", "--data", data)
    assert tables(data) == tables(undisturbed)


def test_of_two_jobs_at_once_one_is_refused_or_both_finish(started, tmp_path, reports, undisturbed):
    jobs = [started("run", reports, "--llvm", "21.1.8", "--data", tmp_path, stderr=subprocess.PIPE) for _ in range(2)]
    endings = sorted((job.stderr.read(), job.wait())[::-1] for job in jobs)
    assert endings[0][0] == 0
    assert endings[1][0] == 0 or b"another mlirbugs job holds the lock" in endings[1][1]
    assert tables(tmp_path) == tables(undisturbed)
