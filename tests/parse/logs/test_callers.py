import pytest

from mlirbugs.parse.logs.callers import CALLERS, part_of
from mlirbugs.parse.logs.tool_logs import parse_log


def trace(*functions):
    return "".join(f"#{index} 0x1 {name}\n" for index, name in enumerate(functions))


@pytest.mark.parametrize("row", CALLERS, ids=lambda row: row.example)
def test_each_row_reads_its_example(row):
    assert part_of(row.example) is row.part


def test_a_storage_wrapper_is_no_crash_function():
    log = trace(
        "mlir::StorageUniquer::getParametricStorageTypeImpl()",
        "mlir::VectorType mlir::detail::StorageUserBase<mlir::VectorType, mlir::Type>::get<int>(int)",
        "mlir::VectorType::get(int)",
    )
    assert parse_log(log).crash_function == "mlir::VectorType::get"


def test_the_function_that_printed_a_fatal_error_is_dropped_under_a_neighbours_name():
    frames = trace("(/lib/libc.so.6+0x1)", "llvm::install_handler() (.cold) E.cpp:0:0", "mlir::fold() F.cpp:0:0")
    assert parse_log(f"LLVM ERROR: no layout\n{frames}").stack == ("mlir::fold",)


def test_the_pass_is_the_outermost_however_deep_it_lies():
    adaptor = "mlir::detail::OpToOpPassAdaptor::runOnOperation(bool)"
    inner = [*(f"mlir::verify{n}()" for n in range(60)), "Canonicalizer::runOnOperation()", adaptor]
    assert (
        parse_log(trace(*inner, "(anonymous namespace)::InlinerPass::runOnOperation()", adaptor)).pass_class
        == "InlinerPass"
    )


def test_only_a_trace_without_an_end_is_a_recursion():
    cycle = ["mlir::a()", "mlir::b()"] * 120
    assert parse_log(trace("mlir::leaf()", *cycle) + "Segmentation fault").recursion == ("mlir::a", "mlir::b")
    assert parse_log(trace("mlir::leaf()", *cycle, "main") + "Segmentation fault").recursion == ()


@pytest.mark.parametrize(
    "line",
    ["a.mlir:8:11: error: CHECK-NEXT: expected string not found in input", "error: command failed with exit status: 1"],
)
def test_a_test_drivers_error_is_no_tools(line):
    assert parse_log(line) is None
