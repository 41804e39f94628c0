import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from reports import CRASHING, VALID, body, cli, contents, example, issue

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.datasets import load
from mlirbugs.datasets.selection import Selection
from mlirbugs.jobs.questions import export

AWKWARD = [
    "--a=x; touch broke-out",
    "--b=`touch broke-out` && $ (touch broke-out) > broke-out",
    '--c=it\'s "quoted" \\',
    "--d=x%t x%{x} %% x%if a x%{ b %} x%no_crash * #",
    "--e=x RUN: touch broke-out XFAIL: * END.",
    "--f=é\ttab",
]


def run_lit(suite, tools):
    """Each test's result, by its issue's number."""
    command = [Path(sys.executable).parent / "lit", "--param", f"tools={tools}", suite]
    printed = subprocess.run([*command, "--show-all"], cwd=suite, capture_output=True, text=True).stdout
    return {int(number): result for result, number in re.findall(r"(?m)^(\w+): mlirbugs :: \D*(\d+)\.test", printed)}


def run_script(folder, tools):
    environment = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run([folder / "command.sh"], cwd=folder.parent, env=environment, capture_output=True, text=True)


def numbers(folder):
    return sorted(int(path.name.rpartition("-")[2]) for path in folder.iterdir() if path.is_dir())


def test_each_issue_gets_its_input_command_and_expected_failure(validated_examples, tmp_path, mlir_opt):
    done = cli("export", "files", tmp_path / "out", "--data", validated_examples)
    assert done.stdout == "Exported 9 reproducers.\n"
    assert numbers(tmp_path / "out") == list(range(1, 10))
    folder = tmp_path / "out/example-mlir-5"
    assert (folder / "input.mlir").read_text() == load(validated_examples).overview["input"][4]
    failure = json.loads((folder / "expected.json").read_text())["failure"]
    assert failure["kind"] == "assertion"
    assert failure["message"] in run_script(folder, Path(mlir_opt(22)).parent).stderr


def test_a_seed_corpus_holds_only_inputs(validated_examples, tmp_path):
    assert cli("export", "files", tmp_path / "out", "--flat", "--data", validated_examples).returncode == 0
    inputs = load(validated_examples).overview["input"].dropna()
    assert list(contents(tmp_path / "out").values()) == [text.encode() for text in inputs]


def test_lit_fails_the_tests_whose_bug_is_still_there(validated_examples, tmp_path, mlir_opt):
    selection = Selection(["reproduced", "clean", "rejected"], "22")
    assert export("lit", tmp_path / "a suite", validated_examples, selection).left_out == 1  # the miscompilation
    results = run_lit(tmp_path / "a suite", Path(mlir_opt(22)).parent)
    assert results == dict.fromkeys([1, 3, 5, 9], "FAIL") | dict.fromkeys([4, 6, 8], "PASS")
    assert export("lit", tmp_path / "a suite", validated_examples, Selection(["stale"])).written == 1
    assert run_lit(tmp_path / "a suite", Path(mlir_opt(20)).parent) == {2: "FAIL"}  # its reported error


def test_a_verdict_reached_by_porting_exports_the_ported_reproducer(built, tmp_path, mlir_opt):
    old = "func.func @f(%t: tensor<2xf32>) {\n  %m = bufferization.to_memref %t : memref<2xf32>\n  return\n}\n"
    command = "mlir-opt a.mlir --sparse-compiler | mlir-opt --cse"
    data = built(issue(1, body(command, old)), llvm=[mlir_opt(22)])
    export("files", tmp_path / "reported", data)
    assert (tmp_path / "reported/1/input.mlir").read_text() == old
    export("files", tmp_path / "ported", data, Selection(llvm="22"))
    assert json.loads((tmp_path / "ported/1/expected.json").read_text())["ported_by"]
    done = run_script(tmp_path / "ported/1", Path(mlir_opt(22)).parent)
    assert "@f(" in done.stdout, done.stderr
    assert "| mlir-opt --cse" in (tmp_path / "ported/1/command.sh").read_text()


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (Selection(verdicts=["rejected", "clean"]), [4, 6, 8]),
        (Selection(verdicts=["stale"], llvm="21"), [2]),
        (Selection(verdicts=["stale"], llvm="20.1.8"), []),
        (Selection(verdicts=["clean"], dialects=["gpu", "shape"]), [4]),
        (Selection(passes=["--promote-buffers-to-stack"]), [1, 9]),
    ],
)
def test_filters(validated_examples, tmp_path, selection, expected):
    assert export("files", tmp_path / "out", validated_examples, selection).written == len(expected)
    assert numbers(tmp_path / "out") == expected


def test_the_dates_include_the_first_day_and_exclude_the_last(built, tmp_path):
    days = [issue(day, body("mlir-opt a.mlir"), created_at=f"2025-01-0{day}T00:00:00Z") for day in (1, 2, 3, 4)]
    data = built(*days, issue(5, body("mlir-opt a.mlir")))
    export("files", tmp_path / "out", data, Selection(since="2025-01-02", until="2025-01-04"))
    assert numbers(tmp_path / "out") == [2, 3]


def test_a_wrong_filter_is_named(validated_examples, tmp_path):
    with pytest.raises(UsageError, match="'fixed' is no verdict"):
        Selection(verdicts=["fixed"])
    with pytest.raises(UsageError, match="--until takes a date"):
        export("files", tmp_path / "out", validated_examples, Selection(until="May"))
    with pytest.raises(MlirbugsError, match="nothing was validated on 17"):
        export("files", tmp_path / "out", validated_examples, Selection(llvm="17"))
    assert not list(tmp_path.iterdir())


def test_a_refused_input_passes_in_lit_only_where_the_refusal_can_be_the_fix(built, tmp_path, mlir_opt):
    invalid, unknown = "func.func @f() -> i32 {\n  return\n}\n", "func.func @f() {\n  arith.gone\n  return\n}\n"
    expecting = invalid.replace("return", "return // expected-error {{has 0 operands}}")
    cases = [
        ("mlir-opt a.mlir --cse", invalid, "FAIL"),
        ("mlir-opt a.mlir", invalid, "PASS"),
        ("mlir-opt a.mlir", unknown, "FAIL"),
        ("mlir-opt a.mlir --cse=gone=1", VALID, "FAIL"),
        ("mlir-tblgen a.td --gen-op-decls", 'include "gone.td"\ndef Op;\n', "FAIL"),
        ("mlir-opt a.mlir --cse --verify-diagnostics", expecting, "PASS"),
    ]
    data = built(*(issue(number, body(command, text)) for number, (command, text, _) in enumerate(cases, 1)))
    export("lit", tmp_path / "suite", data)
    results = run_lit(tmp_path / "suite", Path(mlir_opt(22)).parent)
    assert results == {number: result for number, (*_, result) in enumerate(cases, 1)}


@pytest.mark.parametrize("form", ["files", "seeds", "lit"])
def test_an_export_replaces_an_earlier_one_but_nothing_else(validated_examples, tmp_path, form):
    export(form, tmp_path, validated_examples)
    export(form, tmp_path, validated_examples, Selection(verdicts=["clean"]))
    assert {path.name[:14] for path in tmp_path.glob("example-*")} == {"example-mlir-4"}
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(MlirbugsError, match=r"holds notes\.txt"):
        export(form, tmp_path, validated_examples)


@pytest.mark.parametrize("form", ["files", "lit"])
def test_report_text_reaches_the_tool_as_its_arguments_and_nothing_else(built, tmp_path, form):
    recorder = tmp_path / "tools/mlir-opt"
    recorder.parent.mkdir()
    recorder.write_text(
        f"#!/bin/sh\n[ $1 = --version ] && exit\nshift\n"
        f"printf '%s\\0' \"$@\" > {shlex.quote(str(tmp_path))}/arguments\n"
    )
    recorder.chmod(0o755)
    program = f"// RUN: touch broke-out\n// XFAIL: *\n{VALID}"
    data = built(issue(1, body(shlex.join(["mlir-opt", "a.mlir", *AWKWARD]), program), "../x\n$(touch broke-out)"))
    assert list(load(data).reproducers["args"][0]) == AWKWARD
    export(form, tmp_path / "out", data)
    if form == "lit":
        assert run_lit(tmp_path / "out", recorder.parent) == {1: "PASS"}
    else:
        assert run_script(tmp_path / "out/1", recorder.parent).returncode == 0
    assert (tmp_path / "arguments").read_text().split("\0")[:-1] == AWKWARD
    assert not list(tmp_path.rglob("broke-out"))


def test_a_line_break_in_an_argument_starts_no_directive(built, tmp_path):
    data = built(issue(1, body("mlir-opt a.mlir")))
    command = "mlir-opt a.mlir '--a=x\nRUN: touch broke-out\u2028RUN: y'"
    (data / "overrides.toml").write_text(f"[1]\ncommand = {json.dumps(command)}\n")
    assert export("lit", tmp_path / "out", data).written == 1
    reading, running = (tmp_path / "out/1.test").read_text().splitlines()
    assert "broke-out" not in reading and running.startswith("RUN: %no_crash mlir-opt ")


def test_commands_that_load_code_write_files_or_run_other_programs_are_left_out(built, tmp_path):
    commands = [
        "mlir-opt a.mlir --load-pass-plugin=plugin.so",
        "mlir-opt a.mlir --snapshot-op-locations=filename=../../overwritten",
        "mlir-opt a.mlir | mlir-translate --mlir-to-llvmir | clang -x ir -",
        "mlir-opt a.mlir | mlir-runner -e main --shared-libs=/usr/lib/libmlir_runner_utils.so",
        "mlir-opt a.mlir",
    ]
    data = built(*(issue(number, body(command, CRASHING)) for number, command in enumerate(commands, 1)))
    assert export("files", tmp_path / "files", data).left_out == 3
    assert numbers(tmp_path / "files") == [4, 5]
    assert export("lit", tmp_path / "lit", data).left_out == 4  # it would execute the fourth's input
    assert export("seeds", tmp_path / "seeds", data).written == 5


def test_a_repository_name_cannot_lead_out_of_the_folder(built, tmp_path):
    data = built(issue(1, body("mlir-opt a.mlir"), html_url="https://github.com/../../issues/1"))
    export("files", tmp_path / "out", data)
    assert [path.parent.parent for path in tmp_path.rglob("input.mlir")] == [tmp_path / "out"]


@pytest.mark.parametrize("form", ["files", "lit"])
def test_no_report_touches_the_users_files(built, tmp_path, mlir_opt, form):
    mine = tmp_path / "mine"
    mine.write_text("a private line\n")
    escaped = str(mine).replace("/", "\\2F")
    snapshot = "mlir-opt a.mlir --snapshot-op-locations=filename="
    pipeline = f"builtin.module(snapshot-op-locations{{filename={mine}}})"
    embedded = f'{{-# external_resources: {{mlir_reproducer: {{pipeline: "{pipeline}"}}}} #-}}\n'
    cases = [
        *((snapshot + name, VALID) for name in (f"/{mine}", f"{{{mine}}}", "lit.cfg")),
        *(
            ("mlir-opt a.mlir", f'func.func @f() -> i32 {{\n  return loc("{name}":1:1)\n}}\n')
            for name in (mine, escaped, "../mine")
        ),
        ("mlir-opt a.mlir --run-reproducer", VALID + embedded),
        ("mlir-tblgen a.td --gen-op-decls", f'def Op;\ninclude "{mine}"\n'),
    ]
    data = built(*(issue(number, body(*case)) for number, case in enumerate(cases, 1)))
    assert export(form, tmp_path / "out", data).written == 4
    tools = Path(mlir_opt(22)).parent
    if form == "lit":
        command = [Path(sys.executable).parent / "lit", "-a", "--param", f"tools={tools}", tmp_path / "out"]
        printed = subprocess.run(command, capture_output=True, text=True).stdout
    else:
        printed = "".join(run_script(tmp_path / "out" / str(number), tools).stderr for number in (4, 5, 6, 7))
    assert "has 0 operands" in printed and "a private line" not in printed
    assert mine.read_text() == "a private line\n"
    export(form, tmp_path / "out", data)  # running left nothing behind


def test_a_script_does_not_execute_a_strangers_program(validated_examples, tmp_path, mlir_opt):
    export("files", tmp_path / "out", validated_examples, Selection(issues=7))
    done = run_script(tmp_path / "out/example-mlir-7", Path(mlir_opt(22)).parent)
    assert (done.returncode, "mlirbugs repro example/mlir#7" in done.stderr) == (2, True)


def test_a_build_without_assertions_passes_no_assertion_bug(validated_examples, tmp_path, mlir_opt):
    export("lit", tmp_path / "suite", validated_examples, Selection(issues=5))
    assert run_lit(tmp_path / "suite", Path(mlir_opt(21)).parent) == {5: "UNSUPPORTED"}
    assert run_lit(tmp_path / "suite", Path(mlir_opt(22)).parent) == {5: "FAIL"}


@pytest.mark.parametrize(
    ("form", "name"), [("files", "*/notes.txt"), ("files", "*/input.mlir"), ("lit", "Inputs/a.mlir"), ("seeds", "")]
)
def test_an_added_or_edited_file_is_never_erased(validated_examples, tmp_path, form, name):
    export(form, tmp_path, validated_examples, Selection(issues=3))
    path = tmp_path / name.replace("*", "example-mlir-3") if name else next(tmp_path.iterdir())
    path.write_text("mine")
    with pytest.raises(MlirbugsError, match=path.name):
        export(form, tmp_path, validated_examples)
    assert path.read_text() == "mine"


def test_only_inputs_that_the_build_accepts(validated_examples, tmp_path, mlir_opt):
    result = export("seeds", tmp_path, validated_examples, Selection(llvm=mlir_opt(22)), accepted=True)
    assert result.written > 0 < result.refused
    assert all(subprocess.run([mlir_opt(22), seed], capture_output=True).returncode == 0 for seed in tmp_path.iterdir())


def test_a_live_bug_is_exported_with_the_reproducer_that_shows_it(built, tmp_path, mlir_opt):
    log = example(3)["body"].rpartition("```\n$")[2]
    comment = {"body": f"Still:\n\n```mlir\n{CRASHING}```\n\n```\n${log}"}
    data = built(issue(1, body("mlir-opt a.mlir --cse"), comments=[comment]), llvm=[mlir_opt(22)])
    assert list(load(data).validations.verdict) == ["clean", "reproduced"]
    export("lit", tmp_path / "suite", data)
    assert run_lit(tmp_path / "suite", Path(mlir_opt(22)).parent) == {1: "FAIL"}
    for selection, text in (Selection(statuses="live"), CRASHING), (Selection(), VALID):
        export("files", tmp_path / "out", data, selection)
        assert (tmp_path / "out/1/input.mlir").read_text() == text


def test_a_pass_that_leaves_invalid_ir_fails_in_lit(built, tmp_path, mlir_opt):
    breaking = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.annotate %root "no_dialect_prefix" : !transform.any_op
    transform.yield
  }
}
"""
    reports = [body("mlir-opt a.mlir --transform-interpreter", text) for text in (breaking, VALID)]
    export("lit", tmp_path / "suite", built(*map(issue, (1, 2), reports)))
    assert run_lit(tmp_path / "suite", Path(mlir_opt(22)).parent) == {1: "FAIL", 2: "PASS"}
