import sqlite3

from reports import VALID, body, contents, example, issue, write_issues

from mlirbugs.datasets import load
from mlirbugs.jobs import batch
from mlirbugs.jobs.validation import ValidateOptions
from mlirbugs.validate.running.executor import Executor


def test_a_repeat_starts_no_run_and_changes_no_byte(examples, mlir_opt):
    before = contents(examples / "dataset")
    summary = batch.validate(["21.1.8", mlir_opt(22)], examples)
    assert [each.runs_started for each in summary.toolchains] == [0, 0]
    assert contents(examples / "dataset") == before


def test_other_limits_call_for_a_new_run(examples):
    summary = batch.validate("21.1.8", examples, ValidateOptions(issues=[3], timeout=20))
    assert summary.toolchains[0].runs_started == 1


def test_verdicts_are_derived_again_from_the_stored_runs(examples):
    before = contents(examples / "dataset")
    with sqlite3.connect(examples / "store.sqlite") as store:
        store.executescript("DELETE FROM verdicts; DELETE FROM parsed")
    batch.build(examples)
    assert contents(examples / "dataset") == before


def test_an_edited_report_is_judged_again_and_an_edited_input_keeps_its_verdict(tmp_path, mlir_opt):
    def verdicts(text, llvm=()):
        batch.run(write_issues(tmp_path / "a.jsonl", [issue(1, text)]), llvm, tmp_path)
        return list(load(tmp_path).validations.verdict)

    reported = example(5)["body"]
    assert verdicts(reported, mlir_opt(22)) == ["reproduced"]
    assert verdicts(reported.replace('isIntOrFloat() && "only integers and floats', '"no other types')) == [
        "other_crash"
    ]
    assert verdicts(body("mlir-opt a.mlir")) == ["other_crash"]
    assert verdicts(body("mlir-opt a.mlir"), mlir_opt(22)) == ["clean"]


def test_a_variant_that_passes_does_not_speak_for_an_edited_report(tmp_path, mlir_opt):
    def run(text, llvm=()):
        comment = {"body": f"Reduced:\n```mlir\n{VALID}```"}
        batch.run(write_issues(tmp_path / "a.jsonl", [issue(1, text, comments=[comment])]), llvm, tmp_path)
        return load(tmp_path).validations[["verdict", "decides"]].values.tolist()

    assert run(example(3)["body"], mlir_opt(22)) == [["reproduced", True], ["clean", False]]
    assert run(example(3)["body"].replace("@nowhere", "@renamed")) == [["reproduced", True], ["clean", False]]


def test_an_error_is_tried_again(examples, monkeypatch):
    def failing(*_):
        raise OSError("the machine is out of processes")

    options = ValidateOptions(issues=[3], timeout=20)
    with monkeypatch.context() as patch:
        patch.setattr(Executor, "run", failing)
        assert batch.validate("21.1.8", examples, options).problems
    summary = batch.validate("21.1.8", examples, options)
    assert (summary.problems, summary.toolchains[0].issues["example/mlir#3"]) == ([], "reproduced")
