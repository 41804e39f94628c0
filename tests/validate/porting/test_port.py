import json
import random
import time
import timeit

import pytest

from mlirbugs.syntax.brackets import TOKEN
from mlirbugs.syntax.command import Command, Stage
from mlirbugs.syntax.ops import ScannedText
from mlirbugs.validate.porting.port import MAX_ROUNDS, Attempt, is_known_drift, port
from mlirbugs.validate.porting.rule import in_function
from mlirbugs.validate.porting.rules import command_lines
from mlirbugs.validate.porting.rules.catalogue import INPUT_RULES

RULES = {rule.name: rule for rule in INPUT_RULES}
T = "tensor<1x2x2xi8>"


def attempt(text, *args):
    return Attempt(Command.of(("mlir-opt", *args)), text)


def test_accepted_attempt_comes_back_as_it_is():
    assert port(attempt("module {}", "--cse"), 22, lambda _: None) == attempt("module {}", "--cse")


def test_rename_does_not_go_back_and_forth():
    asked = []

    def refusal(new):
        asked.append(new)
        return f"input.mlir:1:1: error: custom op '{new.input.split()[0]}' is unknown"

    assert port(attempt("tensor.pack %a"), 21, refusal) is None
    assert [new.input for new in asked] == ["tensor.pack %a", "linalg.pack %a"]


def test_rounds_are_bounded():
    asked = []
    stages = (("mlir-opt", "--mesh-spmdization"),) * 200

    def refusal(new):
        asked.append(new)
        return "Unknown command line argument '--mesh-spmdization'"

    assert port(Attempt(Command.of(*stages), ""), 22, refusal) is None
    assert len(asked) <= 2 * MAX_ROUNDS + 2


def test_error_quoted_in_the_input_is_not_the_error():
    text = "tensor.pack // input.mlir:1:1: error: custom op 'tensor.pack' is unknown"
    assert not is_known_drift(attempt(text), f"input.mlir:1:1: error: something else\n{text}\n^\n", 22)


def test_zero_points_keep_their_values(build):
    text = in_function(
        f"%t: {T}",
        '%r = "tosa.matmul"(%t, %t) <{quantization_info = #tosa.matmul_quant<a_zp = -3, b_zp = 5>}>',
        f'{{note.kept}} : ({T}, {T}) -> tensor<1x2x2xi32> loc("elsewhere.py":7:1)',
    )
    ported, _ = build(22).port_all([text])[text]
    printed = build(22).run(ported.input).stdout
    assert printed.index("dense<-3> : tensor<1xi8>") < printed.index("dense<5> : tensor<1xi8>")
    assert "note.kept" in printed
    assert not ported.lossy


def test_silently_dropped_attribute_makes_a_port_lossy(build):
    def example(mode):
        return in_function(
            "",
            '%c = "tosa.const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>',
            f'%r = tosa.maximum %c, %c {{nan_mode = "{mode}"}} : (tensor<f32>, tensor<f32>) -> tensor<f32>',
        )

    ports = build(22).port_all([example("PROPAGATE"), example("IGNORE")])
    assert [ports[example(mode)][0].lossy for mode in ("PROPAGATE", "IGNORE")] == [False, True]


def test_constant_of_another_function_is_not_used():
    transpose = "%r = tosa.transpose %t, %p : (tensor<2xi8>, tensor<1xi32>) -> tensor<2xi8>"
    text = in_function("", "%p = arith.constant dense<0> : tensor<1xi32>") + in_function("%p: tensor<1xi32>", transpose)
    assert RULES["tosa-permutation-attribute"].rewrite(ScannedText(text)) == text


def test_batched_answers_are_those_of_single_runs(build):
    texts = [in_function("", "", "first.unknown"), "module {}", in_function("", "second.unknown")]
    for release in (17, 22):
        batched = build(release).complaints(texts)
        places = [(batched[text] or "").split("error")[0] for text in texts]
        assert places == [
            "input.mlir:3:1: ",
            "",
            "input.mlir:2:1: ",
        ]


def test_ported_report_still_asserts(shared, build):
    lines = (shared / "corpus" / "seeds.expected.jsonl").read_text().splitlines()
    (reproducer,) = next(seed["reproducers"] for seed in map(json.loads, lines) if seed["number"] == 137342)
    ported, _ = build(22).port_all([reproducer["input"]])[reproducer["input"]]
    assert (ported.rules, ported.lossy) == (("bufferization.to_memref->bufferization.to_buffer",), False)
    assert "same parent block" in build(22).run(ported.input, *reproducer["args"]).stderr


HOSTILE = ["tosa.mul {", "!llvm.ptr<", "%a, ", '"\\"', "scf.parallel { scf.yield ", "#a = #a\n", " "]


def mutants(text, count):
    chance = random.Random(text)
    for _ in range(count):
        start, end = chance.choice([token.span() for token in TOKEN.finditer(text)])
        filler = chance.choice(["", "", "9" * 5000, "-1", "?", *'(){}[]<>,:="%', "//", text[:start], "\ud800"])
        yield text[:start] + filler + chance.choice([text[end:], text[end:], ""])


def test_no_rule_raises_on_damaged_text():
    rewritten = 0
    for rule in INPUT_RULES:
        rewritten += sum(rule.rewrite(ScannedText(text)) != text for text in mutants(rule.example, 40))
    assert rewritten > len(INPUT_RULES)  # enough mutants reach the rules' bodies
    for rule in command_lines.RULES:
        for arg in mutants(rule.example[-1], 20):
            assert isinstance(
                rule.rewrite(Stage("mlir-opt", (arg,)), lambda _: "Can't add pass restricted to 'a.b'"), Stage
            )


@pytest.mark.parametrize("piece", HOSTILE)
def test_time_grows_linearly_on_hostile_text(piece):
    def seconds(size):
        text = piece * (size // len(piece)) + "}>" * (size // 20)

        def rewrite():
            source = ScannedText(text)
            for name in ("tosa-shift-operand", "llvm-opaque-pointers", "scf-reduce-terminator"):
                RULES[name].rewrite(source)

        # timeit holds off the garbage collector, whose pauses would count.
        return min(timeit.repeat(rewrite, timer=time.process_time, repeat=3, number=1))

    assert seconds(16_000) < 24 * seconds(2_000) + 0.05
