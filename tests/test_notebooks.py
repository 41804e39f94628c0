import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from reports import ROOT, issue, write_issues

from mlirbugs.jobs import ValidateOptions, batch

PLOTS = {"where-mlir-breaks": 4, "what-reproduces": 2, "seeds-for-a-fuzzer": 2}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """A dataset with no reproducer, failure, date or verdict."""
    data = tmp_path_factory.mktemp("bare")
    batch.run(write_issues(data / "issues.jsonl", [issue(1, "A question.")]), (), data)
    return data


@pytest.fixture(scope="module")
def reduced(validated_examples, tmp_path_factory):
    data = shutil.copytree(validated_examples, tmp_path_factory.mktemp("reduced") / "data")
    batch.validate("21.1.8", data, ValidateOptions(issues=[4, 5], reduce=True))
    return data


@pytest.mark.parametrize("name", PLOTS)
def test_a_notebook_runs_on_the_examples_and_on_a_bare_dataset(name, reduced, bare, tmp_path, monkeypatch):
    monkeypatch.setenv("MLIRBUGS_DATASET", str(reduced))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    first = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
    second = [new_code_cell(cell.source) for cell in first if cell.cell_type == "code"]
    assert not any(cell.get("outputs") for cell in first)
    switch = new_code_cell(f"%reset -f\n%env MLIRBUGS_DATASET={bare}")  # saves starting a second kernel
    notebook = new_notebook(cells=[*first, switch, *second])
    NotebookClient(notebook, kernel_name="python3", resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells[: len(first)] for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == PLOTS[name]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
