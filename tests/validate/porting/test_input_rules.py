"""Every rule's example, on real builds."""

import functools

import pytest

from mlirbugs.syntax.brackets import TOKEN
from mlirbugs.syntax.command import Command
from mlirbugs.syntax.ops import ScannedText
from mlirbugs.validate.porting.port import Attempt, is_known_drift, port
from mlirbugs.validate.porting.rule import in_function
from mlirbugs.validate.porting.rules.catalogue import INPUT_RULES
from mlirbugs.validate.porting.rules.removed import REMOVALS

EXAMPLES = [rule.example for rule in INPUT_RULES]
each_rule = pytest.mark.parametrize("rule", INPUT_RULES, ids=lambda rule: rule.name)

T = "tensor<2xf32>"
MALFORMED = [
    in_function(f"%t: {T}", f"%r = tosa.reshape %t : ({T}) -> {T}"),
    in_function(f"%t: {T}", f"%r = tosa.mul %t : ({T}) -> {T}"),
    in_function(f"%t: {T}", f"%r = tosa.transpose %t, %t, %t : ({T}, {T}, {T}) -> {T}"),
    in_function(f"%t: {T}", f"%r = tosa.reverse %t {{axis = 0.5 : f32}} : ({T}) -> {T}"),
    in_function(f"%t: {T}, %s: tensor<f32>", f"%r = tosa.add %t, %s : ({T}, tensor<f32>) -> {T}"),
    in_function("", f'%r = "tosa.const"() : () -> {T}'),
    in_function("%p: !llvm.ptr<nonsense>"),
    in_function("%m: memref<2xf32>", "%t = bufferization.to_tensor %m : i32"),
    in_function("%m: memref<2xf32>", "linalg.map outs(%m : memref<2xf32>) (%a: f32, %b: f32) { linalg.yield }"),
    in_function("%x: i8", "%r = arith.never_existed %x : i8"),
    # The old form is there, but the error is about another op.
    in_function("%c: tensor<i1>, %x: i8", "%y = arith.addi %x, %x i8", "", "tosa.cond_if %c { tosa.yield }"),
]


def attempt(text):
    return Attempt(Command.of(["mlir-opt"]), text)


@pytest.fixture(scope="module")
def complaints(build):
    return functools.cache(lambda release: build(release).complaints(EXAMPLES))


@pytest.fixture(scope="module")
def ports(build):
    return functools.cache(lambda release: build(release).port_all(EXAMPLES))


def test_names_are_unique():
    assert len({rule.name for rule in INPUT_RULES}) == len(INPUT_RULES)


@each_rule
def test_example_is_refused_and_then_ported(rule, builds_for, complaints, ports):
    target, origins = builds_for(rule)
    if target is None:
        pytest.skip("needs a build older than 17")
    assert not origins or any(complaints(origin)[rule.example] is None for origin in origins)
    complaint = complaints(target)[rule.example]
    assert complaint
    ported, last_complaint = ports(target)[rule.example]
    assert ported, last_complaint
    assert rule.name in ported.rules
    assert ported.lossy or not rule.lossy
    assert is_known_drift(attempt(rule.example), complaint, target) != rule.repair


@each_rule
def test_rule_fires_on_its_error_only(rule):
    stderr = "elsewhere.mlir:1:1: error: use of undeclared SSA value name\n"
    asked = []
    assert port(attempt(rule.example), rule.releases.start, lambda new: asked.append(new) or stderr) is None
    assert asked == [attempt(rule.example)]


@each_rule
def test_strings_and_comments_stay(rule):
    quoted = rule.example.replace("\n", " ").replace('"', '\\"')
    string = f'module attributes {{note.text = "{quoted}"}} {{}}'
    lines = rule.example.splitlines()
    comments = [f"// {number} {line}" for number, line in enumerate(lines)]
    text = "\n".join([*map(" ".join, zip(lines, comments, strict=True)), string])
    rewritten = rule.rewrite(ScannedText(text))
    assert all(kept in rewritten for kept in [string, *comments])
    code = ScannedText(rewritten).code.replace(string, "")
    assert unnumbered(code) == unnumbered(rule.rewrite(ScannedText(rule.example)))


def unnumbered(code):
    """The tokens, without the positions in the names of new values."""
    return [token.partition("_ported")[0] for token in TOKEN.findall(code)]


def test_removals_are_known_drift(build):
    complaints = build(22).complaints(removal.example for removal in REMOVALS)
    assert [text for text, stderr in complaints.items() if not is_known_drift(attempt(text), stderr, 22)] == []


@pytest.mark.parametrize("release", [21, 22])
def test_malformed_input_is_no_drift(build, release):
    complaints = build(release).complaints(MALFORMED)
    assert all(complaints.values())
    assert [text for text, stderr in complaints.items() if is_known_drift(attempt(text), stderr, release)] == []
