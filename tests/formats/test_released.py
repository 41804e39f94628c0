"""What a release wrote opens whole. Each file is the examples, validated on 21.1.8. Never write one again."""

import gzip
from pathlib import Path

import pytest

from mlirbugs.core.store.connection import FORMAT_VERSION
from mlirbugs.datasets import load
from mlirbugs.datasets.manifest import SCHEMA_VERSION
from mlirbugs.jobs import batch

HERE = Path(__file__).parent


def assert_whole(dataset, version):
    assert len(dataset.reductions) == {1: 0, 2: 7}[version]
    assert list(dataset.issues.number) == list(range(1, 11))
    assert dataset.issues.body.str.contains("example report").all()
    assert len(dataset.frames) == 145
    assert list(dataset.validations.verdict) == ["reproduced", "stale", *["reproduced"] * 8]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_store(tmp_path, version):
    (tmp_path / "store.sqlite").write_bytes(gzip.decompress((HERE / f"store-{version}.sqlite.gz").read_bytes()))
    batch.build(tmp_path)
    assert_whole(load(tmp_path), version)


@pytest.mark.parametrize("version", range(1, SCHEMA_VERSION + 1))
def test_a_dataset(tmp_path, own_cache, version):
    assert_whole(load(HERE / f"dataset-{version}.tar.gz"), version)
    batch.download(HERE / f"dataset-{version}.tar.gz", tmp_path / "data")
    assert_whole(load(tmp_path / "data"), version)
