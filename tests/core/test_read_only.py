"""Commands that only read work on a folder that nobody can write to, not even root."""

import gzip
import json
import shutil
import subprocess

import pytest
from reports import MLIRBUGS, ROOT, example, write_issues

from mlirbugs.core.store.connection import Store
from mlirbugs.jobs import batch
from mlirbugs.validate.toolchains.bubblewrap import find_bubblewrap


def read_only(data, *arguments):
    mounts = ["--dev-bind", "/", "/", "--ro-bind", data, data]
    return subprocess.run([find_bubblewrap(), *mounts, MLIRBUGS, *arguments, "--data", data], capture_output=True)


def test_a_store_of_format_1_with_stale_caches(tmp_path):
    (data := tmp_path / "my data?").mkdir()
    (data / "store.sqlite").write_bytes(gzip.decompress((ROOT / "tests/formats/store-1.sqlite.gz").read_bytes()))
    assert b"reproduced" in read_only(data, "show", "4").stdout
    assert len(json.loads(read_only(data, "list", "--json").stdout)) == 10
    refused = read_only(data, "build")
    assert (refused.returncode, b"is read-only" in refused.stderr) == (1, True)


@pytest.mark.parametrize("left", [[], ["-wal"], ["-wal", "-shm"]])
def test_a_store_with_what_a_killed_job_left(examples, tmp_path, left):
    (copy := tmp_path / "copy").mkdir()
    with Store(examples) as holding:  # keeps the log from being folded into the file
        holding.value("SELECT count(*) FROM reports")
        if left:
            batch.scrape(write_issues(tmp_path / "new.jsonl", [example(4) | {"title": "Renamed"}]), examples)
        for suffix in ("", *left):
            shutil.copy(examples / f"store.sqlite{suffix}", copy)
    shown = read_only(copy, "show", "4")
    assert (b"Renamed" if left else b"reproduced") in shown.stdout, shown.stderr
