import pytest
from burial import among_passes, buried
from failing import CALLED_POWER, HARMLESS, KERNEL, LIBRARY, POWER, SHUFFLE
from reports import HANGING

from mlirbugs.core.results import Limits, Outcome, Settings
from mlirbugs.reduce.reduction import NotReducibleError, reduce_case
from mlirbugs.reduce.search import Stop
from mlirbugs.syntax.command import Case, Command
from mlirbugs.validate.judging.likeness import compare_crashes
from mlirbugs.validate.running.runner import open_runner
from mlirbugs.validate.toolchains.specs import BuildOptions, resolve

SMALLEST_POWER = "%true = arith.constant true\nmath.ipowi %true, %true : i1\n"


@pytest.fixture(scope="module")
def build(mlir_opt):
    return resolve(str(mlir_opt(22)), BuildOptions())


@pytest.fixture(scope="module")
def runner(build):
    with open_runner(build, Settings(), 2) as opened:
        yield opened


def case_of(text, *flags):
    return Case(Command.of(("mlir-opt", *flags)), text)


def reduced(runner, case, **options):
    """Whatever else a test asks, the result fails as the case did, and is no larger."""
    result = reduce_case(case, runner, **{"seconds": 600} | options)
    reduction = result.reduction
    before, after = runner.observe(case), runner.observe(Case(Command.of_line(reduction.command), reduction.input))
    assert after.outcome is before.outcome
    assert (
        compare_crashes(before.failure, after.failure).same if not before.errors else before.errors[0] in after.errors
    )
    assert reduction.tokens_after <= reduction.tokens_before
    return result


def is_valid(runner, text):
    return runner.observe(case_of(text)).outcome is Outcome.CLEAN


def test_a_buried_crash_comes_back_with_the_first_pass_that_has_it_in_few_processes(runner):
    before = runner.runs_started
    reduction = reduced(runner, case_of(buried(POWER, 2000), *among_passes(["--sccp"]))).reduction
    assert (reduction.input, reduction.args) == (SMALLEST_POWER, ("--sccp",))
    assert (reduction.guilty_pass, reduction.passes_needed, reduction.component) == ("sccp", ("sccp",), "math")
    assert reduction.ops == ("arith.constant", "math.ipowi")
    assert reduction.tokens_after == 10
    assert runner.runs_started - before < 30


def test_a_nested_pipeline_loses_its_nesting_and_options_alike_on_any_number_of_jobs(runner):
    case = case_of(POWER, "--pass-pipeline=builtin.module(func.func(cse,canonicalize{top-down=false}),symbol-dce)")
    one, many = (reduced(runner, case, jobs=jobs).reduction for jobs in (1, 4))
    assert one == many
    assert one.args == ("--canonicalize",)
    assert one.ops == ("arith.constant", "func.func", "func.return", "math.ipowi")
    assert is_valid(runner, one.input)


def test_a_named_pipeline_gives_up_the_guilty_pass_and_the_one_that_sets_it_off(runner):
    result = reduced(runner, case_of(KERNEL, "--gpu-lower-to-xevm-pipeline"))
    reduction = result.reduction
    assert reduction.passes_needed == ("xevm-attach-target", "xegpu-subgroup-distribute")
    assert reduction.guilty_pass == "xegpu-subgroup-distribute"
    assert reduction.input.count("^bb1") == 2 and reduction.tokens_after < 20
    # Without a target the same pass crashes otherwise, with fewer passes.
    assert "uArch" in result.other_crashes[0].failure.message
    for failure, case in result.other_crashes:
        again = runner.observe(case).failure
        assert again.message == failure.message and not compare_crashes(result.failure, again).same


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (SHUFFLE, "vector.shuffle %yes, %yes [] : i1, i1\n"),
        (LIBRARY, "module attributes {shape.lib = [@nowhere]} {\n}\n"),
    ],
    ids=["parser", "verifier"],
)
def test_a_crash_on_reading_has_no_guilty_pass(runner, text, left):
    reduction = reduced(runner, case_of(text, "--cse", "--allow-unregistered-dialect")).reduction
    assert (reduction.input, reduction.args, reduction.guilty_pass, reduction.passes_needed) == (left, (), None, ())


def test_an_error_of_a_pass_keeps_its_input_valid(runner):
    reduction = reduced(runner, case_of(HARMLESS, "--cse", "--convert-func-to-emitc")).reduction
    assert (reduction.guilty_pass, reduction.ops) == ("convert-func-to-emitc", ("func.func",))
    assert is_valid(runner, reduction.input)


def test_a_pass_is_not_blamed_for_what_it_would_do_without_its_options(runner):
    case = case_of(CALLED_POWER, "--inline=default-pipeline=", "--canonicalize", "--cse")
    assert reduced(runner, case).reduction.guilty_pass == "canonicalize"


def test_only_the_op_that_needs_the_generic_form_keeps_it(runner):
    text = """func.func @f(%a: i32, %b: i64) -> i32 {
      %1 = arith.muli %a, %a : i32
      %0 = "arith.addi"(%1, %b) : (i32, i64) -> i32
      return %0 : i32
    }"""
    reduction = reduced(runner, case_of(text)).reduction
    assert reduction.ops == ("arith.addi", "func.func") and reduction.input.count('"') == 2


@pytest.mark.parametrize("flag", ["--cse", "--emit-bytecode"])
def test_a_pipe_is_reduced_to_the_stage_that_fails(runner, flag):
    command = Command.of(("mlir-opt", flag), ("mlir-opt", "--sccp"), ("mlir-translate", "--mlir-to-llvmir"))
    assert reduced(runner, Case(command, POWER)).reduction.command == "mlir-opt input.mlir --sccp"


def test_ctrl_c_leaves_the_best_so_far_in_the_custom_form(runner):
    def interrupt(progress):
        if progress.startswith("ops"):
            raise KeyboardInterrupt

    result = reduced(runner, case_of(POWER, "--cse", "--canonicalize"), on_progress=interrupt)
    assert result.stopped is Stop.INTERRUPTED
    assert result.reduction.tokens_after < 50 and '"' not in result.reduction.input
    assert result.reduction.guilty_pass == "canonicalize"


def test_a_budget_that_ends_before_the_passes_are_known_blames_none(runner):
    result = reduced(runner, case_of(POWER, "--canonicalize", "--cse"), seconds=1e-9)
    assert (result.stopped, result.reduction.guilty_pass) == (Stop.BUDGET, None)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (case_of(HARMLESS, "--cse"), "does not fail"),
        (case_of(POWER, "--no-such-pass"), "does not take the flags"),
        (case_of(HANGING, "--convert-arith-to-emitc"), "a hang cannot be reduced"),
    ],
)
def test_what_cannot_be_reduced_is_refused(build, case, cause):
    with open_runner(build, Settings(Limits(0.5))) as hasty, pytest.raises(NotReducibleError, match=cause):
        reduce_case(case, hasty)
