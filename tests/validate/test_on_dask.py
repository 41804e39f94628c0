"""A real scheduler and two workers, each with a cache of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from reports import HANGING, body, cli, example, issue, write_issues
from tiny_llvm import REPORT

from mlirbugs.datasets import load
from mlirbugs.jobs import batch
from mlirbugs.jobs.validation import ValidateOptions

DASK = Path(sys.executable).parent / "dask"


@pytest.fixture
def cluster(tmp_path, started, wait_until):
    file = tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    started("scheduler", *common, "--port", 0, program=DASK, cwd=tmp_path)
    wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
    workers = [
        started(
            *("worker", *common, "--no-nanny", "--nthreads", 1),
            program=DASK,
            cwd=tmp_path,
            env=os.environ | {"MLIRBUGS_CACHE": str(tmp_path / f"worker-{number}")},
        )
        for number in range(2)
    ]
    address = json.loads(file.read_text())["address"]
    from distributed import Client

    with Client(address) as client:
        client.wait_for_workers(2)
    return address, workers


def test_a_cluster_builds_each_commit_once_and_outlives_a_worker(
    cluster, tmp_path, mlir_opt, tiny_llvm, started, wait_until
):
    address, workers = cluster
    commits = [tiny_llvm.commit("bug"), tiny_llvm.commit("works")]
    tiny = write_issues(tmp_path / "tiny.jsonl", [issue(n, REPORT.replace("nothing", f"f{n}")) for n in range(1, 40)])
    options = ValidateOptions(scheduler=address, llvm_repo=tiny_llvm.url)
    summary = batch.run(tiny, commits, tmp_path / "tiny", validating=options)
    assert {each.toolchain.commit: each.verdicts for each in summary.toolchains} == {
        commits[0]: {"reproduced": 39},
        commits[1]: {"clean": 39},
    }
    assert len(list(tmp_path.glob("worker-*/logs/*"))) == 2
    assert not list(tmp_path.glob("cache/logs/*"))
    assert {each.runs_started for each in batch.validate(commits, tmp_path / "tiny", options).toolchains} == {0}

    hanging = body("mlir-opt a.mlir --convert-arith-to-emitc", HANGING)
    bodies = [hanging if n == 20 else example(3 + n % 4)["body"] for n in range(40)]
    reports = write_issues(tmp_path / "real.jsonl", [issue(n, text) for n, text in enumerate(bodies, 1)])
    arguments = ["run", reports, "--llvm", mlir_opt(22), "--timeout", 1, "--data"]
    job = started(*arguments, tmp_path / "shared", "--scheduler", address, stderr=subprocess.PIPE)

    def kill_the_worker_that_hangs():
        for worker in workers:
            if any("--convert-arith-to-emitc" in each.cmdline() for each in worker.children(recursive=True)):
                worker.kill()
                return True

    wait_until(kill_the_worker_that_hangs)
    assert job.wait() == 0, job.stderr.read()
    assert cli(*arguments, tmp_path / "local").returncode == 0
    here, there = (load(tmp_path / name).validations[["number", "verdict", "evidence"]] for name in ("local", "shared"))
    assert len(here) == 40 and here.equals(there)
