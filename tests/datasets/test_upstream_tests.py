import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from prepare import assertion_build
from reports import CRASHING, HANGING, body, example, issue, write_issues

from mlirbugs import jobs
from mlirbugs.datasets import load
from mlirbugs.datasets.exports import lit_text

LIT = Path(sys.executable).parent / "lit"
LIVE, LOWERED, REFUSED, HOSTILE, NEVER_FAILED, WRITES = 3, 4, 6, 20, 21, 22
DIRECTIVES = """// XFAIL: *
// CHECK: never
func.func private @f(%RUN: i1, %CHECK: i1) attributes {
  a = "RUN: touch pwned", b = "CHECK-NOT: f", c = "expected-error {{x}}"} {
  return
}
"""


def own(number, old="", new=""):
    return issue(number, example(REFUSED if number > 10 else number)["body"].replace(old, new, 1))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixed")
    issues = [
        own(LIVE),
        own(LOWERED),
        own(REFUSED),
        own(HOSTILE, "func.func", f"{DIRECTIVES}func.func"),
        issue(NEVER_FAILED, body("mlir-opt a.mlir --cse", HANGING)),
        issue(WRITES, body("mlir-opt a.mlir --snapshot-op-locations=filename=//tmp/x", CRASHING)),
    ]
    jobs.run(write_issues(folder / "a.jsonl", issues), [assertion_build(21), assertion_build(22)], folder)
    jobs.validate(assertion_build(21), folder, jobs.ValidateOptions(issues=REFUSED, reduce=True))
    return folder


def results(suite, release):
    tools = os.pathsep.join([str(assertion_build(release) / "mlir/bin"), str(assertion_build(22) / "llvm/bin")])
    lines = subprocess.run([LIT, "--param", f"tools={tools}", suite], capture_output=True, text=True).stdout.split("\n")
    return {int(Path(words[3]).stem): words[0] for words in map(str.split, lines) if words[2:3] == ["::"]}


def check_both_builds(suite):
    assert results(suite, 22) == {LIVE: "XFAIL:", LOWERED: "PASS:", REFUSED: "PASS:", HOSTILE: "PASS:"}
    assert results(suite, 21) == {LIVE: "XFAIL:", LOWERED: "FAIL:", REFUSED: "FAIL:", HOSTILE: "FAIL:"}
    assert not list(suite.rglob("pwned"))


def test_they_pass_on_the_fixed_build_and_fail_before(data, tmp_path):
    done = jobs.export("tests", tmp_path, data)
    assert (done.written, done.left_out) == (4, 2)
    check_both_builds(tmp_path)
    live, lowered, refused, hostile = ((tmp_path / f"{n}.mlir").read_text() for n in (LIVE, LOWERED, REFUSED, HOSTILE))
    assert live.startswith(
        "// RUN: mlir-opt %s\n// REQUIRES: asserts\n// XFAIL: *\n\n// https://github.com/llvm/llvm-project/issues/3\n"
    )
    assert "| FileCheck %s\n" in lowered
    assert "nvvm.read.ptx.sreg" in lowered
    (reduced,) = load(data).reductions.input
    assert "// expected-error @below {{" in refused
    assert re.sub("//.*", "", refused).split() == reduced.split()
    assert hostile.count("RUN:") == 1


def test_without_the_builds_they_check_the_datasets_runs(data, tmp_path, own_cache):
    jobs.download(data / "dataset", tmp_path / "data")
    jobs.export("tests", suite := tmp_path / "suite", tmp_path / "data")
    check_both_builds(suite)
    assert (suite / f"{REFUSED}.mlir").read_text().startswith("// RUN: not mlir-opt %s 2>&1 | FileCheck %s\n")


def test_checks_match_their_output_under_other_names_but_no_other_flow(tmp_path):
    output = 'func.func @f(%a: i1, %b: i1) {\n  %0:2 = "x.y"(%a) [[0, 1]] {{s = "%a [[x]]"}}\n  return %0#1, %b\n}\n'
    (tmp_path / "checks").write_text("\n".join(lit_text.output_checks(output, whole=True)))

    def matches(text):
        command = [assertion_build(22) / "llvm/bin/FileCheck", tmp_path / "checks"]
        return subprocess.run(command, input=text, text=True, capture_output=True).returncode == 0

    assert matches(output)
    assert matches(output.replace("%b", "%arg1").replace("%0", "%7"))
    assert not matches(output.replace(", %b\n", ", %a\n"))
