import pytest
from msgspec.structs import replace
from reports import body, cli, example, issue, write_issues

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.results import Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.judged import save_verdicts
from mlirbugs.core.store.observed import save_toolchain, stored_toolchains
from mlirbugs.jobs import batch, show
from mlirbugs.jobs.questions import diff
from mlirbugs.validate.verdicts import judge_version


def numbers(changes):
    return [change.number for change in changes]


def test_fixed_regressed_and_stale(validated_examples, mlir_opt):
    forward = diff("20", mlir_opt(22), validated_examples)
    assert (numbers(forward.fixed), numbers(forward.went_stale), forward.regressed) == ([4, 6, 8], [2], [])
    backward = diff("22.1.8+assertions", "21.1.8", validated_examples)
    assert (backward.regressed, backward.fixed, backward.is_forward, backward.compared) == ([], [], False, 9)


def test_where_the_tracker_disagrees(tmp_path, mlir_opt):
    def closed(number, when, reason="completed"):
        return example(3) | {"number": number, "state": "closed", "state_reason": reason, "closed_at": when}

    issues = [
        example(4) | {"number": 1, "state": "open", "closed_at": None},
        closed(2, "2024-03-01T00:00:00Z"),
        closed(3, "2026-11-01T00:00:00Z"),  # after 22 was branched
        closed(4, "2024-03-01T00:00:00Z", "not_planned"),
        issue(5, body("mlir-opt a.mlir"), created_at="2024-03-01T00:00:00Z"),
        issue(6, body("mlir-opt a.mlir"), created_at="2026-11-01T00:00:00Z"),  # never reproduced
    ]
    batch.run(write_issues(tmp_path / "a.jsonl", issues), ["21.1.8", mlir_opt(22)], tmp_path)
    result = diff("21", "22", tmp_path)
    assert (numbers(result.open_but_not_reproducing), numbers(result.closed_but_reproducing)) == ([1], [2])


def test_a_build_that_was_not_validated_is_named(validated_examples):
    with pytest.raises(MlirbugsError, match="run `mlirbugs validate --llvm 17`"):
        diff("17", "21", validated_examples)


def test_two_builds_of_one_age_show_no_change_of_llvm(examples, tmp_path):
    """The second is the first under another id, on which issue 3 is said to be clean."""
    with Store(examples) as store:
        first = next(each for each in stored_toolchains(store).values() if each.version == "21.1.8")
        save_toolchain(store, replace(first, toolchain_id="0" * 12))
        ran = next(each for each in show(3, examples).validations if each.toolchain_id == first.toolchain_id)
        save_verdicts(store, ("example/mlir", 3), "0" * 12, "", [replace(ran, toolchain_id="0" * 12, verdict="clean")])
    for specs in [(first.toolchain_id, "0" * 12), ("0" * 12, first.toolchain_id)]:
        result = diff(*specs, examples)
        assert (result.fixed, result.regressed, numbers(result.other_changes)) == ([], [], [3])
        assert result.before != result.after


def test_check_fails_on_a_regression(tmp_path, mlir_opt):
    batch.run(write_issues(tmp_path / "a.jsonl", [example(4)]), ["21.1.8", mlir_opt(22)], tmp_path)
    assert cli("diff", "21", "22", "--check", "--data", tmp_path).returncode == 0
    with Store(tmp_path) as store:  # as if the build that crashes were the newer
        first = next(iter(stored_toolchains(store).values()))
        save_toolchain(store, replace(first, version="23.1.0"))
    done = cli("diff", "22", "23", "--check", "--data", tmp_path)
    assert (done.returncode, "Regressed: 1" in done.stdout, "1 issues compared" in done.stdout) == (1, True, True)
    assert cli("diff", "22", "23", "--data", tmp_path).returncode == 0


def test_an_error_that_may_be_no_fix_starts_no_regression(examples):
    builds = {label: name for name, label in show(3, examples).labels.items()}
    (run,) = [each for each in show(3, examples).validations if each.toolchain_id == builds["20.1.8"]]
    for lacks_a_run, regressed in (True, []), (False, [3]):
        with Store(examples) as store, store.transaction():
            rejected = replace(run, verdict=Verdict.REJECTED, outdated=lacks_a_run)
            save_verdicts(store, ("example/mlir", 3), run.toolchain_id, judge_version(), [rejected])
        assert numbers(diff("20", "21", examples).regressed) == regressed
