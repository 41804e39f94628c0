import random
import shlex

import pytest

from mlirbugs.parse.shell.pipes import read_commands, read_dump


@pytest.mark.parametrize(
    ("line", "stages"),
    [
        ("mlir-opt a.mlir -o b.mlir --cse", "mlir-opt --cse"),
        ("X=1 timeout 5 ./bin/mlir-opt-18 -cse <a.mlir 2>&1 | tee log", "mlir-opt -cse"),
        ("cat a.mlir | mlir-opt - --cse | mlir-runner -e main", "mlir-opt --cse | mlir-runner -e main"),
        ("mlir-opt --x=\"a b\" '--y=c|d' a.mlir", "mlir-opt '--x=a b' '--y=c|d'"),
        ("mlir-opt —cse –x=“a b” a.mlir", "mlir-opt --cse '--x=a b'"),
        (r"mlir-opt --p=m\(cse\) a.mlir", "mlir-opt '--p=m(cse)'"),
        (r"bin\mlir-opt.exe C:\tmp\a.mlir --cse", "mlir-opt --cse"),
        ("iree-compile a.mlir --x=1 -o=a.vmfb", "iree-compile --x=1"),
    ],
)
def test_a_command_keeps_its_flags_and_loses_its_files(line, stages):
    (command,) = read_commands(line)
    assert " | ".join(map(shlex.join, command.words)) == stages


@pytest.mark.parametrize("line", ["mlir-opt --version", "clang -O2 a.c", "ninja check-mlir", ""])
def test_other_lines_are_no_commands(line):
    assert read_commands(line) == []


def test_a_dump_is_read_without_a_shells_rules():
    command = read_dump('/b/mlir-opt "--x=a b" --p=m(a{b=1 c=2}) a.mlir')
    assert command.words == (("mlir-opt", "--x=a b", "--p=m(a{b=1 c=2})"),)


def test_any_quoted_value_survives():
    chance = random.Random(1)
    for _ in range(500):
        flag = "--x=" + "".join(chance.choices("ab \\'\"|;&<>$#=,{}", k=chance.randint(1, 12)))
        assert read_commands(f"mlir-opt a.mlir {shlex.quote(flag)}")[0].words == (("mlir-opt", flag),)
