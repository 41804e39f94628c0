import pytest
from cases import report_in
from msgspec.structs import replace

from mlirbugs.core.findings import FailureKind
from mlirbugs.parse.issues import parse_report

INPUT = "```mlir\nfunc.func @f(%a: i8) -> i8 {\n  %0 = arith.addi %a, %a : i8\n  return %0 : i8\n}\n```"
OUTPUT = "```mlir\nfunc.func @f(%a: i8) -> i8 {\n  return %a : i8\n}\n```"
BOTH = f"{INPUT}\n`mlir-opt --cse a.mlir` gives\n{OUTPUT}"
VERILOG = "```\ncircuit Top :\n  module Top :\n```\nThen:\n```\nmodule Top();\nendmodule\n```"


def kind_of(title, body, *labels):
    failure = parse_report(replace(report_in(f"# {title}\n{body}"), labels=labels))[0].failure
    return failure and failure.kind


@pytest.mark.parametrize(
    ("title", "body", "labels"),
    [
        ("Doubling", f"{BOTH}\nThe sum is gone.", ()),
        ("Doubling", BOTH, ("bug",)),
        ("Order of ports", VERILOG, ("bug 🐞",)),
        ("cse ignores the overflow flags", INPUT, ()),
        ("Wires come after their uses", "It happens with cycles.", ("bug", "ExportVerilog")),
        ("Doubling", f"{INPUT}\nWith the pass I get\n```\n3\n```\nWithout it I get\n```\n6\n```", ()),
        ("Doubling", f"{INPUT}\nOur harness prints\n```\nerror: sums differ\n```", ("miscompilation",)),
    ],
)
def test_signs_that_agree_tell_of_a_wrong_output(title, body, labels):
    assert kind_of(title, body, *labels) is FailureKind.MISCOMPILE


@pytest.mark.parametrize(
    ("title", "body", "labels"),
    [
        ("Doubling", BOTH, ()),
        ("Doubling", f"{INPUT}\nThe sum is gone.", ()),
        ("Doubling", INPUT, ("bug",)),
        ("Doubling", f"{BOTH}\nThat is unexpected.", ()),
        ("The flags are ignored in the Python bindings", INPUT, ()),
        ("Wires come after their uses", "It happens with cycles.", ("ExportVerilog",)),
        ("Doubling", f"{INPUT}\nWith the pass I get\n```\n6\n```\nWithout it I get\n```\n6\n```", ()),
        ("Doubling", f"{BOTH}\nThe call is not inlined, which is a bug.", ()),
        ("Doubling", f"{BOTH}\nThis input is invalid, and should be rejected.", ("bug",)),
        ("Doubling", f"{BOTH}\nThe sum is gone.", ("question",)),
        ("Doubling", f"{BOTH}\nThe sum was lost. Fixes #12.", ("bug",)),
        ("Doubling", f"{BOTH}\nThe sum was lost.\nFixes https://github.com/llvm/circt/issues/12", ("bug",)),
        ("[cse] Define the order of the output", BOTH, ("bug",)),
    ],
)
def test_one_sign_or_another_topic_tells_of_no_failure(title, body, labels):
    assert kind_of(title, body, *labels) is None
