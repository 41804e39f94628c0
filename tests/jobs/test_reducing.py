import json

import pytest
from distributed import LocalCluster
from failing import HARMLESS, POWER
from reports import CRASHING, body, cli, issue, write_issues

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.datasets import load
from mlirbugs.jobs import batch, reduce
from mlirbugs.jobs.validation import ValidateOptions

LOG = 'mlir-opt: APInt.h:1: llvm::APInt::APInt(): Assertion `llvm::isIntN(BitWidth, val) && "Value is not an N-bit signed value"\' failed.'  # noqa: E501
EMBEDDED = '{-# external_resources: { mlir_reproducer: { pipeline: "builtin.module(cse, sccp)" } } #-}\n'


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_test_file_as_people_save_it_needs_no_flags_and_no_store(tmp_path, mlir_opt, newline):
    runs = (
        "// RUN: mlir-opt %s -split-input-file -cse\n// RUN: mlir-opt %s -split-input-file -cse -sccp | FileCheck %s\n"
    )
    content = f"\ufeff{runs}{HARMLESS}// -----\n{POWER}".replace("\n", newline).encode()
    (tmp_path / "crash.mlir").write_bytes(content)
    done = cli("reduce", "crash.mlir", "--llvm", mlir_opt(22), "-o", "small.mlir", "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (done.returncode, result["args"], result["guilty_pass"]) == (0, ["--sccp"], "sccp")
    assert result["input"] == (tmp_path / "small.mlir").read_text()
    assert "passes left: 1" in done.stderr
    assert (tmp_path / "crash.mlir").read_bytes() == content
    assert sorted(path.name for path in tmp_path.iterdir()) == ["crash.mlir", "small.mlir"]


def test_an_embedded_pipeline_becomes_flags_in_a_run_line(tmp_path, mlir_opt):
    (tmp_path / "crash.mlir").write_text(POWER + EMBEDDED)
    printed = cli("reduce", tmp_path / "crash.mlir", "--llvm", mlir_opt(22)).stdout
    assert printed.startswith("// RUN: mlir-opt %s --sccp\n") and printed.endswith("math.ipowi %true, %true : i1\n")


def test_a_pasted_command_may_name_its_files(tmp_path, mlir_opt):
    (tmp_path / "a.mlir").write_text(POWER)
    pasted = ("build/bin/mlir-opt", "./a.mlir", "--sccp", "-o", "out.mlir")
    assert "Guilty pass: sccp" in cli("reduce", "a.mlir", "--llvm", mlir_opt(22), "--", *pasted, cwd=tmp_path).stdout
    assert "go after `--`" in cli("reduce", "a.mlir", "--llvm", mlir_opt(22), "--sccp", cwd=tmp_path).stderr


def test_a_run_line_that_the_build_refuses_hides_no_error_of_the_next(tmp_path, mlir_opt):
    runs = "// RUN: mlir-opt %s --no-such-pass\n// RUN: mlir-opt %s --convert-func-to-emitc\n"
    (tmp_path / "a.mlir").write_text(runs + HARMLESS)
    assert reduce(tmp_path / "a.mlir", mlir_opt(22)).reduction.guilty_pass == "convert-func-to-emitc"


def test_the_input_is_never_overwritten(tmp_path, mlir_opt):
    (file := tmp_path / "crash.mlir").write_text(POWER)
    (tmp_path / "link.mlir").symlink_to(file)
    with pytest.raises(UsageError, match="never overwritten"):
        reduce(file, mlir_opt(22), "--sccp", output=tmp_path / "link.mlir")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"ML\xefR\x0b", "bytecode"), (POWER.encode("utf-16"), "not UTF-8"), (b" " * (17 << 20), "larger than")],
    ids=["bytecode", "utf-16", "large"],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, mlir_opt, content, cause):
    (tmp_path / "bad.mlir").write_bytes(content)
    with pytest.raises(MlirbugsError, match=cause):
        reduce(tmp_path / "bad.mlir", mlir_opt(22))


def test_issues_are_reduced_once_and_an_edit_silences_the_reduction(tmp_path, mlir_opt):
    data, file, reducing = tmp_path / "data", tmp_path / "issues.jsonl", ValidateOptions(reduce=True)
    passing = issue(2, body("mlir-opt --cse in.mlir", HARMLESS))
    write_issues(file, [issue(1, body("mlir-opt --cse --sccp in.mlir", POWER, LOG)), passing])
    assert not batch.run(file, mlir_opt(22), data, validating=reducing).problems
    dataset = load(data)
    (row,) = dataset.reductions.itertuples()
    assert (row.number, list(row.args), row.tokens_after) == (1, ["--sccp"], 10)
    assert dataset.issues[["guilty_pass", "component"]].dropna().to_numpy().tolist() == [["sccp", "math"]]
    assert batch.validate(mlir_opt(22), data, reducing).toolchains[0].runs_started == 0
    assert reduce(1, mlir_opt(22), data=data).reduction.input == row.input
    with pytest.raises(MlirbugsError, match="does not reproduce"):
        reduce(2, mlir_opt(22), data=data)

    edited = issue(1, body("mlir-opt in.mlir", CRASHING), updated_at="2030-01-01T00:00:00Z")
    batch.run(write_issues(file, [edited, passing]), data=data)
    assert load(data).reductions.empty and load(data).issues.guilty_pass.isna().all()


def test_a_cluster_reduces_too(tmp_path, mlir_opt):
    file = write_issues(tmp_path / "issues.jsonl", [issue(1, body("mlir-opt --sccp in.mlir", POWER, LOG))])
    where = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **where) as cluster:
        options = ValidateOptions(reduce=True, scheduler=cluster.scheduler_address)
        assert not batch.run(file, mlir_opt(22), tmp_path / "data", validating=options).problems
    assert list(load(tmp_path / "data").reductions.tokens_after) == [10]
