"""Reports of our own, on real builds."""

import re

import pytest
from reports import CRASHING, HANGING, VALID, body, example, validated

from mlirbugs.datasets import load
from mlirbugs.jobs import batch

CAST = 'mlir-opt: /s/llvm/include/llvm/Support/Casting.h:662: decltype(auto) llvm::dyn_cast(From*) [with To = {}; From = mlir::Operation]: Assertion `detail::isPresent(Val) && "dyn_cast on a non-existent value"\' failed.'  # noqa: E501
ASSERTION = "mlir-opt: /s/mlir/lib/IR/Value.cpp:9: void mlir::Value::drop(): Assertion `use_empty()' failed."
SANITIZER = "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010"
BAD_RETURN = "func.func @f(%a: i32) -> i64 {\n  return %a : i32\n}\n"
UNLOWERED = (
    "func.func @f(%a: i32) -> i64 {\n  %b = builtin.unrealized_conversion_cast %a : i32 to i64\n  return %b : i64\n}\n"
)
SUM = "func.func @sum() -> i32 {\n  %a = arith.constant 2 : i32\n  %b = arith.addi %a, %a : i32\n  return %b : i32\n}\n"
# With two edges to one block, `--llvm-legalize-for-export` adds a branch that cannot carry a memref.
TWO_EDGES = """func.func @f(%c: i1, %a: memref<f32>, %b: memref<f32>) {
  cf.cond_br %c, ^next(%a : memref<f32>), ^next(%b : memref<f32>)
^next(%x: memref<f32>):
  return
}
"""
RUN = "--convert-to-llvm | mlir-cpu-runner -e sum --entry-point-result=i32"


def trace(*functions):
    frames = ["llvm::sys::PrintStackTrace(llvm::raw_ostream&, int)", "SignalHandler(int)", *functions]
    return "\n".join(f"#{n} 0x000055d0c0de{n:04x} {name} (/b/bin/mlir-opt+0x{n}0)" for n, name in enumerate(frames))


def folded(value):
    return f"func.func @sum() -> i32 {{\n  %c = arith.constant {value} : i32\n  return %c : i32\n}}\n"


def outputs(actual, expected):
    return (
        f"`mlir-opt --canonicalize a.mlir` gives a wrong result for\n```mlir\n{SUM}```\n"
        f"Actual output:\n```mlir\n{folded(actual)}```\nExpected output:\n```mlir\n{folded(expected)}```\n"
    )


def with_log_of(number, other):
    log = re.search(r"(?:mlir-opt: /src|LLVM ERROR).*?(?=```)", example(other)["body"], re.S)[0]
    log = re.sub(r"(?m)^0\.\tProgram arguments.*\n", "", log)
    return re.sub(r"(?:mlir-opt: /src|LLVM ERROR).*?(?=```)", lambda _: log, example(number)["body"], flags=re.S)


def after(earlier):
    return example(5)["body"].replace(
        "`mlir-opt --nvgpu-optimize-shared-memory shared.mlir`",
        f"`mlir-opt shared.mlir {earlier} --nvgpu-optimize-shared-memory`",
    )


def stopping(crashed_pass):
    pipeline = "builtin.module(func.func(sccp),transform-interpreter,func.func(cse))"
    log = trace(f"(anonymous namespace)::{crashed_pass}::runOnOperation()") + "\nSegmentation fault"
    return body(f"mlir-opt a.mlir --pass-pipeline='{pipeline}'", log=log)


def reported_error(message):
    return body("mlir-opt a.mlir --transform-interpreter", log=f"a.mlir:2:3: error: {message}")


IN_A_PASS = trace("mlir::arith::AddIOp::fold(mlir::Value)", "mlir::PassManager::run(mlir::Operation*)")
IN_THE_VERIFIER = trace("mlir::func::ReturnOp::verify()", "mlir::verify(mlir::Operation*)", "mlir::parseSourceFile()")

# A report, its verdict on 22 with assertions, and on 21 without.
CASES = {
    "the reported assertion": (example(5)["body"], "reproduced", "reproduced"),
    "a segfault in the function that asserted, with other callers named": (
        example(6)["body"].replace("verifyTensorReshapeOp", "renamed").replace("getReassociationMaps", "moved"),
        "rejected",
        "reproduced",
    ),
    "the trace of another bug": (with_log_of(5, 6), "other_crash", "other_crash"),
    "the fatal error of another bug": (with_log_of(3, 4), "other_crash", "other_crash"),
    "a segfault in other frames": (body("mlir-opt a.mlir", CRASHING, IN_A_PASS), "other_crash", "other_crash"),
    "the same cast to the same type": (
        body("mlir-opt a.mlir", CRASHING, CAST.format("mlir::shape::FunctionLibraryOp")),
        "reproduced",
        "other_crash",
    ),
    "the same cast to another type": (
        body("mlir-opt a.mlir", CRASHING, CAST.format("mlir::gpu::LaunchOp")),
        "other_crash",
        "other_crash",
    ),
    "a segfault that is gone": (body("mlir-opt a.mlir --cse"), "clean", "clean"),
    "an assertion that is gone": (body("mlir-opt a.mlir --cse", log=ASSERTION), "clean", "inconclusive"),
    "a fatal error that needs assertions": (
        body("mlir-opt a.mlir --cse", log="LLVM ERROR: operation destroyed but still has uses"),
        "clean",
        "inconclusive",
    ),
    "a fatal error that needs the pattern checks": (
        body("mlir-opt a.mlir --cse", log="LLVM ERROR: pattern returned success but IR did not change"),
        "inconclusive",
        "inconclusive",
    ),
    "a crash that may need --debug": (body("mlir-opt a.mlir --cse --debug"), "clean", "inconclusive"),
    "an error before the stage that crashed": (
        body(
            "mlir-opt a.mlir --transform-interpreter | mlir-translate --mlir-to-llvmir",
            log="Stack dump:\n0.\tProgram arguments: mlir-translate --mlir-to-llvmir\nSegmentation fault",
        ),
        "inconclusive",
        "inconclusive",
    ),
    "an error in place of a crash in a pass": (
        body("mlir-opt a.mlir --transform-interpreter", log=IN_A_PASS),
        "rejected",
        "rejected",
    ),
    "a pass that leaves invalid IR": (
        body("mlir-opt a.mlir --llvm-legalize-for-export", TWO_EDGES, IN_A_PASS),
        "inconclusive",
        "inconclusive",
    ),
    "a nested pipeline that stops before the pass that crashed": (stopping("CSE"), "inconclusive", "inconclusive"),
    "a nested pipeline that stops in the pass that crashed": (stopping("InterpreterPass"), "rejected", "rejected"),
    "a sanitizer's finding": (body("mlir-opt a.mlir --cse", log=SANITIZER), "inconclusive", "inconclusive"),
    "an error in place of a verifier crash": (
        body("mlir-opt a.mlir", BAD_RETURN, IN_THE_VERIFIER),
        "rejected",
        "rejected",
    ),
    "input that no longer reaches the pass": (body("mlir-opt a.mlir --cse", BAD_RETURN, IN_A_PASS), "stale", "stale"),
    "an unknown op": (body("mlir-opt a.mlir --cse", VALID.replace("return", "arith.never_existed")), "stale", "stale"),
    "an unknown flag": (body("mlir-opt a.mlir --never-existed"), "stale", "stale"),
    "an unknown pass in a pipeline": (body("mlir-opt a.mlir -pass-pipeline='builtin.module(gone)'"), "stale", "stale"),
    "a test pass": (body("mlir-opt a.mlir --test-loop-unrolling"), "unsupported", "unsupported"),
    "a test pass in a pipeline": (
        body("mlir-opt a.mlir --pass-pipeline='any(test-loop-unrolling)'"),
        "unsupported",
        "unsupported",
    ),
    "a test pass that every build has": (body("mlir-opt a.mlir --test-arm-sme-tile-allocation"), "clean", "clean"),
    "the test dialect": (body("mlir-opt a.mlir", '"test.op"() : () -> ()\n'), "unsupported", "unsupported"),
    "a downstream tool": (body("circt-opt a.mlir --cse"), "unsupported", "unsupported"),
    "a variable of lit's": (body("mlir-opt a.mlir --snapshot-op-locations=filename=%t"), "unsupported", "unsupported"),
    "a folder of the reporter's": (
        body("mlir-opt a.mlir --snapshot-op-locations=filename=logs/ir"),
        "unsupported",
        "unsupported",
    ),
    "input that the runner cannot read": (body("mlir-runner a.mlir -e nothing"), "stale", "stale"),
    "a plugin": (body("mlir-opt a.mlir --load-pass-plugin=libmine.so"), "unsupported", "unsupported"),
    "the reported error": (
        body(
            "mlir-opt a.mlir --cse",
            BAD_RETURN,
            "a.mlir:2:3: error: type of return operand 0 ('i32') doesn't match function result type ('i64') "
            "in function @f",
        ),
        "reproduced",
        "reproduced",
    ),
    "a crash message inside the input": (
        body("mlir-opt a.mlir", f'arith.nothing "LLVM ERROR: out of luck" // {ASSERTION}\n', "LLVM ERROR: out of luck"),
        "stale",
        "stale",
    ),
    "a crash in a later stage": (after("| mlir-opt"), "reproduced", "reproduced"),
    "a later stage that gets unlowered input": (
        body("mlir-opt a.mlir --cse | mlir-translate --mlir-to-llvmir", UNLOWERED),
        "stale",
        "stale",
    ),
    "a flag that would hide the crash": (
        example(3)["body"].replace(
            "$ mlir-opt sym.mlir", "$ mlir-opt sym.mlir --mlir-pass-pipeline-crash-reproducer=r"
        ),
        "reproduced",
        "reproduced",
    ),
    "the wrong output": (outputs(actual=4, expected=5), "reproduced", "reproduced"),
    "the expected output": (outputs(actual=5, expected=4), "clean", "clean"),
    "neither output": (outputs(actual=5, expected=6), "inconclusive", "inconclusive"),
    "two pipelines that differ": (example(7)["body"], "reproduced", "reproduced"),
    "two pipelines that agree": (
        f"The results are inconsistent.\n```mlir\n{SUM}```\n"
        f"```\nmlir-opt a.mlir --canonicalize {RUN}\n```\nprints 5, but\n```\nmlir-opt a.mlir {RUN}\n```\nprints 4.",
        "clean",
        "clean",
    ),
    "two pipelines that run different functions": (
        f"The results are inconsistent.\n```mlir\n{SUM}{folded(9).replace('sum', 'nine')}```\n"
        f"```\nmlir-opt a.mlir {RUN}\n```\n```\nmlir-opt a.mlir {RUN.replace('sum', 'nine')}\n```\n",
        "inconclusive",
        "inconclusive",
    ),
    "two pipelines that both give the wrong result": (
        f"A miscompilation.\n```mlir\n{SUM}```\n```\nmlir-opt a.mlir {RUN}\n```\nActual output:\n```\n4\n```\n"
        f"Expected output:\n```\n5\n```\nIt is the same with\n```\nmlir-opt a.mlir --cse {RUN}\n```\n",
        "reproduced",
        "reproduced",
    ),
    "a test op that this build takes for an unknown one": (
        body("mlir-opt a.mlir --allow-unregistered-dialect --canonicalize", '"test.op_in_place_fold"() : () -> ()\n'),
        "inconclusive",
        "inconclusive",
    ),
    "an earlier pass that fails": (after("--transform-interpreter"), "inconclusive", "inconclusive"),
    "an earlier stage that fails": (after("--transform-interpreter | mlir-opt"), "inconclusive", "inconclusive"),
    "an error that has grown": (
        reported_error("could not find a nested named sequence with name"),
        "reproduced",
        "reproduced",
    ),
    "an error in other words": (
        reported_error("no nested named sequence with name: __transform_main"),
        "inconclusive",
        "inconclusive",
    ),
    "another error": (reported_error("operand does not dominate this use"), "rejected", "rejected"),
    "old syntax": (example(9)["body"], "reproduced", "reproduced"),
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory, mlir_opt):
    bodies = [text for text, *_ in CASES.values()]
    on = [validated(tmp_path_factory.mktemp("verdicts"), bodies, mlir_opt(release)) for release in (22, 21)]
    return dict(zip(CASES, zip(*on, strict=True), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_verdict(rows, case):
    assert tuple(row.verdict for row in rows[case]) == CASES[case][1:], [row.evidence for row in rows[case]]


def test_a_crash_is_recorded_with_named_frames_and_no_path_of_this_machine(rows, mlir_opt):
    row, _ = rows["the reported assertion"]
    assert (row.outcome, row.signal) == ("crash", 6)
    assert "mlir::nvgpu::optimizeSharedMemoryReadsAndWrites" in row.stderr
    assert "only integers and floats have a bitwidth" in row.evidence
    assert str(mlir_opt(22).parents[1]) not in row.stderr


def test_a_port_is_named_and_kept(rows):
    row, _ = rows["old syntax"]
    assert list(row.ported_by) == ["vector-extract-result"]
    assert "f32 from vector<4xf32>" in row.ported_input


def test_without_porting_old_syntax_is_stale(tmp_path, mlir_opt):
    (row,) = validated(tmp_path, [example(9)["body"]], mlir_opt(22), port=False)
    assert (row.verdict, list(row.ported_by)) == ("stale", [])


def test_running_out_of_time_reproduces_only_a_reported_hang(tmp_path, mlir_opt):
    command = "mlir-opt a.mlir --convert-arith-to-emitc"
    bodies = [f"`{command}` hangs forever on\n```mlir\n{HANGING}```", body(command, HANGING)]
    rows = validated(tmp_path, bodies, mlir_opt(22), timeout=0.5)
    assert [(row.verdict, row.outcome) for row in rows] == [("reproduced", "timeout"), ("timeout", "timeout")]


def test_every_reproducer_of_an_issue_is_tried(tmp_path, mlir_opt):
    text = f"```mlir\n{VALID}```\n`mlir-opt a.mlir --cse`\n\nSorry, this is the one:\n{example(3)['body']}"
    validated(tmp_path, [text], mlir_opt(22))
    assert list(load(tmp_path / "data").validations.verdict) == ["clean", "reproduced"]


def test_repeating_finds_a_flaky_result(tmp_path, mlir_opt):
    # Crashes on half of all runs, by a random byte.
    program = """llvm.func @getrandom(!llvm.ptr, i64, i32) -> i64
llvm.func @raise(i32) -> i32
llvm.func @main() {
  %one = llvm.mlir.constant(1 : i64) : i64
  %zero = llvm.mlir.constant(0 : i32) : i32
  %segv = llvm.mlir.constant(11 : i32) : i32
  %byte = llvm.alloca %one x i8 : (i64) -> !llvm.ptr
  %n = llvm.call @getrandom(%byte, %one, %zero) : (!llvm.ptr, i64, i32) -> i64
  %value = llvm.load %byte : !llvm.ptr -> i8
  %coin = llvm.trunc %value : i8 to i1
  %signal = llvm.select %coin, %segv, %zero : i1, i32
  %r = llvm.call @raise(%signal) : (i32) -> i32
  llvm.return
}
"""
    bodies = [body("mlir-runner a.mlir --entry-point-result=void", program), body("mlir-opt a.mlir")]
    flaky, steady = validated(tmp_path, bodies, mlir_opt(21), repeat=24)
    assert (flaky.verdict, flaky.flaky) == ("reproduced", True)
    assert (steady.verdict, steady.flaky) == ("clean", False)


def test_the_seeds(shared, tmp_path):
    summary = batch.run(shared / "seeds", ["20.1.8", "21.1.8"], tmp_path)
    assert (summary.issues_with_reproducer, summary.rows["frames"]) == (5, 126)
    assert [list(each.issues.values()) for each in summary.toolchains] == [
        ["inconclusive", "reproduced", "inconclusive", "reproduced", "inconclusive"],
        ["inconclusive", "stale", "inconclusive", "reproduced", "inconclusive"],
    ]
