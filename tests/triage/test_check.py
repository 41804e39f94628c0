import json
import os
import re
import sqlite3
from pathlib import Path

import pytest
from crash_logs import FOLD, failed_cast, failed_check, segfault
from failing import CALLED_POWER, POWER
from reports import CRASHING, HANGING, VALID, body, cli, issue, write_issues

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.jobs import ValidateOptions, check, run

FOLDS_POISON = """func.func @f() -> !shape.shape {
  %unused = arith.constant 4 : i32
  %0 = ub.poison : index
  %1 = shape.from_extents %0 : index
  return %1 : !shape.shape
}
"""
PAD, TILE = (f"mlir::tosa::{op}Op::fold(int)" for op in ("Pad", "Tile"))


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_files(files):
        (tmp_path / "mine").mkdir()
        for name, content in files.items():
            (tmp_path / "mine" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return "mine"

    return write_files


def names(files):
    return [os.path.basename(file) for file in files]


def dump(data):
    with sqlite3.connect(data / "store.sqlite") as store:
        return list(store.iterdump())


def test_inputs_logs_and_reports_are_grouped_and_traced(write, validated_examples, mlir_opt):
    folder = write(
        {
            "a.mlir": CRASHING,
            "id:000001,sig:06": CRASHING.replace("nowhere", "elsewhere"),
            "told.md": body("mlir-opt a.mlir", CRASHING, log=""),
            "b.log": failed_cast("VectorType", PAD, *FOLD),
            "b.md": f"# It crashes\n```\n{failed_cast('VectorType', PAD, *FOLD, home='/b')}\n```",
            "fine.mlir": VALID,
            "invalid.mlir": "no.such_op",
            "latin.mlir": b"// caf\xe9\n",
            "notes.json": "{}",
        }
    )
    before = dump(validated_examples)
    said = cli("check", folder, "gone.mlir", "--llvm", mlir_opt(22), "--data", validated_examples, "--json")
    result = json.loads(said.stdout)
    known, new = result["groups"]
    assert (names(known["files"]), known["issues"]) == (["a.mlir", "id:000001,sig:06", "told.md"], [3])
    assert known["matches"][0]["status"] == "live"
    assert (names(new["files"]), new["issues"], result["new"]) == (["b.log", "b.md"], [], 1)
    assert "PadOp::fold" in new["signature"]
    assert (names(result["passed"]), names(result["errors"])) == (["fine.mlir"], ["invalid.mlir"])
    assert [problem.split()[0] for problem in result["problems"]] == ["mine/latin.mlir", "gone.mlir"]
    assert said.returncode == 1
    assert dump(validated_examples) == before


def test_flags_go_before_a_run_line(write, mlir_opt):
    folder = write({"a.mlir": f"// RUN: mlir-opt %s --canonicalize | FileCheck %s\n{FOLDS_POISON}"})
    assert "FromExtentsOp::fold" in cli("check", folder, "--llvm", mlir_opt(22)).stdout
    assert cli("check", folder, "--llvm", mlir_opt(22), "--", "--symbol-dce").stdout.startswith("0 bugs")
    with pytest.raises(MlirbugsError, match=r"take the flags.*no-such-pass"):
        check(folder, mlir_opt(22), "--no-such-pass")


def test_logs_need_no_store_and_no_toolchain(write, tmp_path):
    logs = {f"{n}.log": failed_cast("ShapedType", (PAD, TILE)[n % 2], *FOLD, home="/a" * n) for n in range(1, 6)}
    said = cli("check", write(logs | {"quiet.log": "", "wide.log": "Aborted".encode("utf-16"), "a.mlir": VALID}))
    assert said.stdout.endswith("2 bugs in 5 files. 1 file with no failure. 2 files not checked.\n")
    assert "wide.log: the log is in UTF-16" in said.stdout and "a.mlir: it has to be run; give --llvm" in said.stdout
    assert "holds no store" in said.stderr
    assert os.listdir(tmp_path) == ["mine"]


def test_what_says_too_little_is_not_called_new(write, validated_examples, mlir_opt):
    folder = write({"1.log": segfault(flags="--cse"), "2.log": segfault(flags="--cse"), "3.mlir": HANGING + "!a = i1"})
    result = check(folder, mlir_opt(22), "--convert-arith-to-emitc", validated_examples, ValidateOptions(timeout=0.5))
    assert [(names(each.files), each.signature) for each in result.groups] == [
        (["1.log", "2.log"], "segfault, under cse"),
        (["3.mlir"], "hang, under convert-arith-to-emitc"),
    ]
    assert (result.new, result.groups[0].is_new) == (0, None)


def test_a_name_that_is_no_utf_8(write):
    said = cli("check", write({os.fsdecode(b"caf\xe9.log"): "LLVM ERROR: no layout"}), "--json")
    assert json.loads(said.stdout)["groups"][0]["files"] == ["mine/caf\\xe9.log"]


def test_wrong_calls(write):
    folder = write({"a.mlir": VALID})
    with pytest.raises(UsageError, match="give --llvm"):
        check(folder)
    with pytest.raises(UsageError, match="needs --llvm"):
        check(folder, reduce=True)
    with pytest.raises(MlirbugsError, match="typo holds no store"):
        check(folder, data="typo")
    os.mkdir("empty")
    with pytest.raises(MlirbugsError, match="no file in empty"):
        check("empty")


def test_a_new_bug_gets_a_report_that_reproduces_it(write, validated_examples, mlir_opt, tmp_path):
    noted = FOLDS_POISON.replace("4 : i32", '4 : i32 loc("/home/someone/```.py":1:1)')
    folder = write({"new.mlir": noted, "known.mlir": CRASHING})
    flags = ["--symbol-dce", "--canonicalize"]
    known, new = check(folder, mlir_opt(22), flags, validated_examples, reduce=True, output="out").groups
    assert (known.issues, known.report) == ([3], None)
    assert (new.reduction.guilty_pass, "arith" in new.reduction.input) == ("canonicalize", False)
    assert new.report.startswith("# [mlir][shape] `--canonicalize` fails in `shape::FromExtentsOp::fold`\n")
    assert not re.search(r"[\s(]/\w", new.report)
    assert [Path(file).read_text() for file in new.saved] == [new.reduction.input, new.report]

    filed = write_issues(tmp_path / "filed.jsonl", [issue(1, new.report)])
    run(filed, mlir_opt(22), tmp_path / "data")
    (found,) = check("mine/new.mlir", mlir_opt(22), flags, tmp_path / "data").groups[0].matches
    assert found.status == "live"


def test_an_issues_input_is_that_issue_only_under_its_passes(write, mlir_opt, tmp_path):
    report = body("mlir-opt a.mlir --canonicalize", FOLDS_POISON, "It crashes.")
    run(write_issues(tmp_path / "a.jsonl", [issue(1, report)]), data=tmp_path / "data")
    folder = write({"seed.mlir": f"// A comment.\n{FOLDS_POISON}"})
    for flags, issues in (("--canonicalize", [1]), ("--sccp", [])):
        assert [each.issues for each in check(folder, mlir_opt(22), flags, tmp_path / "data").groups] == [issues]


def test_no_crash_is_lost_to_the_rest_of_its_file(write, mlir_opt):
    inlining = "// RUN: mlir-opt %s --inline=default-pipeline= -o %t\n// RUN: mlir-opt %t --canonicalize\n"
    files = {
        "refused.mlir": "// RUN: mlir-opt %s --sccp\n// RUN: mlir-opt %s --nope\n// RUN: my-opt %s\n" + POWER,
        "commented.txt": "// RUN: mlir-opt %s --sccp\n// a.mlir:3:4: error: as it once was\n" + POWER,
        "two-steps.mlir": inlining + CALLED_POWER,
    }
    result = check(write(files), mlir_opt(22))
    assert [names(group.files) for group in result.groups] == [sorted(files)]
    assert not result.problems


def test_a_crash_counts_wherever_it_stands_in_a_long_log(write):
    crash, passing = failed_cast("VectorType", PAD, *FOLD), "\nPASS: MLIR :: a.mlir\n" * 200_000
    (group,) = check(write({"first.log": crash + passing, "last.log": passing + crash})).groups
    assert len(group.files) == 2 and "incompatible type" in group.signature


def test_a_file_in_another_language_is_read_by_its_own_tool(write, mlir_opt):
    result = check(write({"a.ll": "define void @f() {\n  ret void\n}\n", "b.td": "def Empty;\n"}), mlir_opt(22))
    assert names(result.passed) == ["a.ll", "b.td"]


def test_a_crash_that_fits_two_known_bugs_is_not_called_new(write, tmp_path):
    def log(*frames):
        return failed_check("TosaOps.cpp", "void mlir::tosa::check(int)", "rank > 0", *frames)

    told = [issue(number, f"```\n{log(site, *FOLD)}\n```") for number, site in enumerate((PAD, TILE), 1)]
    run(write_issues(tmp_path / "issues.jsonl", told), data=tmp_path / "data")
    (group,) = check(write({"a.log": log()}), data=tmp_path / "data").groups
    assert (group.is_new, group.issues, [each.number for each in group.similar]) == (None, [], [1, 2])
