import functools
import re

import pytest

from mlirbugs.syntax.command import Command, Stage
from mlirbugs.validate.porting.port import Attempt, port
from mlirbugs.validate.porting.rules.command_lines import RULES

PASS_RULES = [rule for rule in RULES if rule.name.startswith("--")]
OTHER_RULES = [rule for rule in RULES if rule not in PASS_RULES]


@pytest.fixture(scope="module")
def complaint(build):
    @functools.cache
    def ask(release, args):
        run = build(release).run("module {}", *args)
        return run.stderr if run.returncode else None

    return ask


@pytest.fixture(scope="module")
def ported(complaint):
    def run(release, *stages):
        def refusal(attempt):
            return next(filter(None, (complaint(release, stage.args) for stage in attempt.command.stages)), None)

        return port(Attempt(Command.of(*(("mlir-opt", *args) for args in stages)), ""), release, refusal)

    return run


@pytest.mark.parametrize("release", [17, 19, 20, 21, 22])
def test_pass_rules(release, builds_for, complaint, ported):
    """One run names all unknown flags, so the rules share it. These builds have no test passes."""
    rules = [rule for rule in PASS_RULES if "test-" not in rule.name and builds_for(rule)[0] == release]
    args = tuple(arg for rule in rules for arg in rule.example)
    stderr = complaint(release, args) or ""
    assert [rule.name for rule in rules if not re.search(rule.error, stderr)] == []
    for rule in rules:
        args = rule.rewrite(Stage("mlir-opt", args), None).args
        assert rule.example[0] not in args
    assert ported(release, args)


def test_passes_exist_on_the_other_side(builds_for, build):
    listed = functools.cache(lambda release: build(release).run("", "--help").stdout.split())
    origins = {rule.example[0]: builds_for(rule)[1] for rule in PASS_RULES if "test-" not in rule.name}
    missing = {flag for flag, old in origins.items() if old and not any(flag in listed(release) for release in old)}
    assert missing <= {"--gpu-to-hsaco"}  # only builds for AMD's GPUs had it


@pytest.mark.parametrize("rule", OTHER_RULES, ids=lambda rule: rule.name)
def test_option_and_pipeline_rules(rule, builds_for, ported):
    target, _ = builds_for(rule)
    if target is None:
        pytest.skip("needs a build older than 17")
    result = ported(target, rule.example)
    assert (result.rules[0], result.lossy) == (rule.name, rule.lossy)


def test_rename_inside_a_pipeline_keeps_the_rest(ported):
    pipeline = "builtin.module(func.func({}, cse),canonicalize{{top-down=false}})"
    result = ported(22, ("--pass-pipeline", pipeline.format("linalg-named-op-conversion")))
    assert result.command.words == (("mlir-opt", "--pass-pipeline=" + pipeline.format("simplify-depthwise-conv")),)


def test_removed_pass_leaves_no_comma(ported):
    result = ported(22, ("--pass-pipeline=builtin.module(finalizing-bufferize,cse,finalizing-bufferize)",))
    assert (result.command.words, result.lossy) == ((("mlir-opt", "--pass-pipeline=builtin.module(cse)"),), True)


def test_nesting_keeps_order_and_other_flags(ported):
    result = ported(22, ("--cse",), ("-symbol-dce", "--verify-each=0", "--affine-loop-unroll=unroll-factor=3"))
    pipeline = "--pass-pipeline=builtin.module(symbol-dce,func.func(affine-loop-unroll{unroll-factor=3}))"
    assert result.command.words == (("mlir-opt", "--cse"), ("mlir-opt", "--verify-each=0", pipeline))


def test_pass_without_successor_is_not_dropped(ported):
    assert ported(22, ("--cse", "--linalg-tile")) is None


@pytest.mark.parametrize("option", ["--disable-symbolication", "--run-reproducer"])
def test_an_option_beside_a_pipeline_is_no_pass(ported, option):
    result = ported(21, (option, "--pass-pipeline=func.func(cse)"))
    assert result.command.first.args == (option, "--pass-pipeline=builtin.module(func.func(cse))")
