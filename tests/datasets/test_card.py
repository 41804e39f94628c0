"""Other people's readers take the dataset as it is."""

import json
import subprocess
import sys

import duckdb
import mlcroissant
import pandas as pd
import polars
import pyarrow.parquet as pq
import pytest
import yaml
from fake_hub import hub_environment

from mlirbugs.datasets.schema import TABLES


@pytest.fixture
def folder(validated_examples):
    return validated_examples / "dataset"


def rows(folder, name):
    return pq.read_table(folder / f"{name}.parquet").to_pylist()


@pytest.mark.parametrize("name", TABLES)
def test_pandas_duckdb_and_polars_read_each_table(folder, name):
    path, expected = folder / f"{name}.parquet", rows(folder, name)
    assert pd.read_parquet(path).shape == (len(expected), len(TABLES[name].columns))
    assert polars.read_parquet(path).to_dicts() == expected
    assert duckdb.read_parquet(str(path)).to_arrow_table().to_pylist() == expected


def test_hugging_face_reads_a_config_for_each_table_with_rows(folder, tmp_path):
    program = """
import json, sys
from datasets import load_dataset
import mlirbugs.datasets
tables = [load_dataset(sys.argv[1], name, split="train").to_list() for name in [None, *sys.argv[2:]]]
print(json.dumps(tables, default=str))
"""
    names = [name for name in TABLES if rows(folder, name)]
    assert "config_name: fixes" not in (folder / "README.md").read_text()
    command = [sys.executable, "-c", program, folder, *names]
    environment = hub_environment(tmp_path, HF_HUB_OFFLINE="1")
    printed = subprocess.run(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed) == json.loads(json.dumps([rows(folder, n) for n in ["issues", *names]], default=str))


def test_mlcroissant_accepts_the_metadata_and_loads_each_table(folder, caplog):
    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert "not standard" not in caplog.text
    records = {name: list(dataset.records(name)) for name in TABLES}
    assert {name: len(each) for name, each in records.items()} == {name: len(rows(folder, name)) for name in TABLES}
    for record, row in zip(records["reproducers"], rows(folder, "reproducers"), strict=True):
        assert record["reproducers/input"].decode() == row["input"]
        assert [each.decode() for each in record["reproducers/args"] or ()] == row["args"]
    assert [each["frames/line"] for each in records["frames"]] == [row["line"] for row in rows(folder, "frames")]


def test_the_card_describes_the_dataset(folder):
    _, header, text = (folder / "README.md").read_text().split("---\n", 2)
    assert [config["config_name"] for config in yaml.safe_load(header)["configs"]] == [
        name for name in TABLES if rows(folder, name)
    ]
    for fact in ("| `issues` | 10 |", "| 20.1.8 | conda-forge | no | 9 |", "example/mlir through llvm-bugs | 2 |"):
        assert fact in text
    assert "remain their authors' text" in text
    assert all(column.description in text for table in TABLES.values() for column in table.columns)


def test_the_card_counts_issues_by_status(folder):
    card, statuses = (folder / "README.md").read_text(), [row["status"] for row in rows(folder, "issues")]
    assert "live" in statuses
    for status in ("live", "fixed", "unknown", "unconfirmed"):
        assert f"| `{status}` | {statuses.count(status)} |" in card
