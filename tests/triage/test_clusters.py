from crash_logs import failed_cast as failed_cast_log
from reports import CRASHING, VALID, body, issue, write_issues

from mlirbugs.jobs import ValidateOptions, batch, clusters


def failed_cast(*details, **more):
    return body("mlir-opt a.mlir --canonicalize", log=failed_cast_log(*details, **more))


def groups(folder, issues):
    batch.scrape(write_issues(folder / "a.jsonl", issues), folder)
    return [each.issues for each in clusters(folder)]


def test_a_generic_assertion_alone_joins_nothing(tmp_path):
    fold, verify = "mlir::tosa::PadOp::fold(int)", "mlir::gpu::LaunchOp::verify()"
    issues = [
        issue(10, failed_cast("ShapedType", fold)),
        issue(11, failed_cast("ShapedType", verify)),
        issue(12, failed_cast("IntegerType", fold)),
        issue(13, failed_cast("ShapedType", fold, home="/somewhere/else")),
    ]
    assert groups(tmp_path, issues) == [[10, 13]]
    assert groups(tmp_path, [issue(14, failed_cast("ShapedType", fold))]) == [[10, 13, 14]]
    assert clusters(tmp_path)[0].cluster == 10


def test_a_cut_trace_joins_only_while_one_bug_agrees_with_it(tmp_path):
    helper, pad, tile = "mlir::tosa::foldShapes(int)", "mlir::tosa::PadOp::fold(int)", "mlir::tosa::TileOp::fold(int)"
    cut, in_pad, in_tile = (failed_cast("ShapedType", helper, *caller) for caller in ([], [pad], [tile]))
    assert groups(tmp_path, [issue(1, in_pad), issue(2, cut)]) == [[1, 2]]
    assert groups(tmp_path, [issue(3, in_tile)]) == []


def test_what_is_clean_where_the_other_reproduces_is_another_bug(tmp_path, mlir_opt):
    log = failed_cast_log("ShapedType", "mlir::shape::ShapeDialect::verifyOperationAttribute(int)")
    log = "\n".join(line for line in log.split("\n") if "ssert" not in line and "abort" not in line)
    reports = [issue(n, body("mlir-opt a.mlir", text, log)) for n, text in enumerate((CRASHING, VALID), 1)]
    assert groups(tmp_path, reports) == [[1, 2]]
    batch.validate(mlir_opt(22), tmp_path)
    assert clusters(tmp_path) == []


def test_a_named_duplicate_joins_its_target(tmp_path):
    comment = {"user": {"login": "example"}, "body": "Duplicate of #1"}
    assert groups(tmp_path, [issue(1, "It breaks."), issue(2, "So does this.", comments=[comment])]) == [[1, 2]]


def test_reruns_join_reports_whose_own_logs_say_too_little(tmp_path, mlir_opt):
    reports = [
        issue(number, f"`mlir-opt a.mlir` crashes on\n```mlir\nmodule attributes {{shape.lib = [@{name}]}} {{\n}}\n```")
        for number, name in enumerate(("this", "that"), 1)
    ]
    assert groups(tmp_path, reports) == []
    batch.validate(mlir_opt(22), tmp_path)
    assert [each.issues for each in clusters(tmp_path)] == [[1, 2]]


def test_a_reduction_shows_which_pass_of_a_pipeline_counts(tmp_path, mlir_opt):
    program = "func.func @f() -> !shape.shape {\n  %0 = ub.poison : index\n  %1 = shape.from_extents %0 : index\n"
    program += "  return %1 : !shape.shape\n}\n"
    log = failed_cast_log("IntegerAttr")
    reports = [
        issue(1, body("mlir-opt a.mlir --symbol-dce --convert-math-to-libm", program, log)),
        issue(2, body("mlir-opt a.mlir --convert-math-to-libm --strip-debuginfo", VALID, log)),
    ]
    assert groups(tmp_path, reports) == []
    batch.validate(mlir_opt(22), tmp_path, ValidateOptions(issues=[1]))
    assert clusters(tmp_path) == []
    batch.validate(mlir_opt(22), tmp_path, ValidateOptions(issues=[1], reduce=True))
    assert [each.issues for each in clusters(tmp_path)] == [[1, 2]]
