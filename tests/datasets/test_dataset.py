import json

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from reports import body, issue

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.results import Toolchain, distinct_labels
from mlirbugs.datasets import load


def test_columns_keep_their_types_despite_nulls(validated_examples):
    dataset = load(validated_examples)
    assert dataset.issues["fix_pr"].dtype == dataset.frames["line"].dtype == "Int64"
    assert dataset.validations["flaky"].dtype == "boolean"
    assert dataset.issues["closed_at"].dtype == pd.DatetimeTZDtype("ms", "UTC")
    assert dataset.issues["closed_at"].isna().any()


def test_the_overview_has_one_row_an_issue_and_a_column_a_build(validated_examples):
    overview = load(validated_examples / "dataset").overview.set_index("number")
    assert list(overview.index) == list(range(1, 11))
    assert list(overview.columns[-3:]) == ["20.1.8", "21.1.8", "22.1.8+assertions"]
    assert list(overview.loc[4].iloc[-3:]) == ["reproduced", "reproduced", "clean"]
    assert overview.loc[4, "command"].startswith("mlir-opt input.mlir --")
    assert overview.loc[10].iloc[-4:].isna().all()


def test_load_defaults_to_the_data_folder(validated_examples, monkeypatch):
    monkeypatch.setenv("MLIRBUGS_DATA", str(validated_examples))
    assert repr(load()).startswith("Dataset(10 issues, ")


def test_two_builds_of_one_release_get_distinct_names():
    builds = [Toolchain(name, version, None, False, False, "path") for name, version in ["a1", "b2", "c2"]]
    assert distinct_labels(builds) == {"a": "1", "b": "2 b", "c": "2 c"}


def test_a_dataset_and_an_issue_display_their_verdicts(validated_examples):
    dataset = load(validated_examples)
    assert "22.1.8+assertions" in dataset._repr_html_()
    shown = BeautifulSoup(dataset.issue(4)._repr_html_(), "html.parser")
    assert dataset.overview["input"][3] in [block.text for block in shown("pre")]
    assert [[cell.text for cell in row("td")[:2]] for row in shown("table")[1].tbody("tr")] == [
        ["20.1.8", "reproduced"],
        ["21.1.8", "reproduced"],
        ["22.1.8+assertions", "clean"],
    ]
    with pytest.raises(MlirbugsError, match="no issue 99"):
        dataset.issue(99)


def test_report_text_stays_text_in_a_notebook(built):
    markup = "<img src=x>"
    dataset = load(built(issue(1, body(f"mlir-opt a.mlir '--x={markup}'", log=f"LLVM ERROR: {markup}"), markup)))
    shown = BeautifulSoup(dataset.issue(1)._repr_html_() + dataset._repr_html_(), "html.parser")
    assert shown.text.count(markup) == 3
    assert not shown("img")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("frames.parquet", lambda content: content[:-1], "frames.parquet of .* is cut short"),
        ("issues.parquet", lambda content: content[::-1], "issues.parquet of .* is altered"),
        ("manifest.json", lambda content: content[:50], "manifest.json is broken"),
        ("manifest.json", lambda _: json.dumps({"schema_version": 3}).encode(), "schema version 3.*upgrade"),
        ("comments.parquet", None, "lacks comments.parquet"),
        ("manifest.json", None, "holds no dataset"),
    ],
)
def test_load_names_the_damage(examples, name, change, message):
    path = examples / "dataset" / name
    if change:
        path.write_bytes(change(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(MlirbugsError, match=message):
        load(examples)
