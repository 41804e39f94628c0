import json

import pytest
from fake_providers import commit_on, compiled, serving_providers  # noqa: F401
from reports import cli, issue, write_issues
from tiny_llvm import PROGRAM, REPORT

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.results import Toolchain, Validation, Verdict
from mlirbugs.jobs import batch
from mlirbugs.jobs.single import bisect
from mlirbugs.jobs.toolchains import install_toolchain
from mlirbugs.jobs.validation import ValidateOptions
from mlirbugs.triage.bisection import Change, Search, Trial
from mlirbugs.validate.toolchains.shelf import shelved_names


@pytest.fixture
def data(tmp_path):
    batch.scrape(write_issues(tmp_path / "a.jsonl", [issue(1, REPORT)]), tmp_path / "data")
    return tmp_path / "data"


def test_the_planted_bug_is_found_past_another_crash_and_a_failed_build(tiny_llvm, providers, data):
    history = ["works", "works", "works", "bug", "bug", "other bug", "broken", "bug", "bug", "bug", "works"]
    commits = [tiny_llvm.commit(behaviour) for behaviour in history]
    ends = ["--good", commits[1][:9], "--bad", commits[9]]
    result = json.loads(cli("bisect", 1, *ends, "--llvm-repo", tiny_llvm.url, "--data", data, "--json").stdout)
    assert (result["change"], result["first_after"], result["skipped"]) == ("introduced", commits[3], [])
    assert {step["verdict"] for step in result["steps"]} == {"clean", "reproduced", "other_crash", "error"}

    options = ValidateOptions(llvm_repo=tiny_llvm.url)
    unsure = bisect(1, good=commits[10], bad=commits[8], data=data, options=options)
    assert (unsure.change, unsure.first_after) == ("fixed", commits[10])
    with pytest.raises(MlirbugsError, match=f"--bad {commits[5]} is other_crash"):
        bisect(1, good=commits[1], bad=commits[5], data=data, options=options)


def test_skipped_commits_beside_the_change_are_named(tiny_llvm, providers, data):
    commits = [tiny_llvm.commit(behaviour) for behaviour in ("works", "broken", "bug")]
    result = bisect(1, good=commits[0], bad="main", data=data, options=ValidateOptions(llvm_repo=tiny_llvm.url))
    assert (result.first_after, result.skipped) == (commits[2], [commits[1]])


def test_across_releases(validated_examples, mlir_opt):
    stored = bisect(4, data=validated_examples)
    assert (stored.change, stored.last_before, stored.first_after) == ("fixed", "21.1.8", "22.1.8+assertions")
    assert bisect(4, ["20", "21", mlir_opt(22)], data=validated_examples).last_before == "21"


def test_going_stale_is_no_fix(validated_examples):
    result = bisect(2, data=validated_examples)
    assert result.change is None
    assert [step.verdict for step in result.steps] == ["reproduced", "stale", "stale"]


def test_stored_builds_of_unknown_order_are_not_guessed(tiny_llvm, data):
    built = [install_toolchain(tiny_llvm.commit(behaviour), tiny_llvm.url).path for behaviour in ("works", "bug")]
    batch.validate(built, data)
    with pytest.raises(MlirbugsError, match="give --llvm with the builds, oldest first"):
        bisect(1, data=data)
    assert bisect(1, built, data=data).change == "introduced"


def compiled_commits(commits):
    built = [name.split("-")[1] for name in shelved_names() if name.startswith("source-")]
    return [index for index, commit in enumerate(commits) if commit[:12] in built]


def test_prebuilt_builds_narrow_the_range_before_anything_is_compiled(tiny_llvm, providers, data):
    history = ["works"] * 11 + ["bug"] * 13
    commits = [commit_on(tiny_llvm, f"2025-01-{day:02}", each) for day, each in enumerate(history, 1)]
    for index in (0, 4, 9, 13, 23):
        providers.xilinx(commits[index], history[index])
    providers.triton(commits[12], None)
    result = bisect(1, good="2025-01-02", bad="main", data=data)
    assert result.introduced == Change(commits[10], commits[11], [])
    assert compiled_commits(commits) == [10, 11]


def test_a_difference_between_recipes_is_not_blamed_on_a_commit(tiny_llvm, providers, data):
    commits = [tiny_llvm.commit(behaviour) for behaviour in ("works", "bug", "bug", "bug")]
    providers.xilinx(commits[2], "works")
    assert bisect(1, good=commits[0], bad=commits[3], data=data).first_after == commits[1]


def test_the_arrival_and_the_fix_are_both_given(tmp_path, own_cache, data):
    history = {"18.1.0": "works", "19.1.0": "bug", "20.1.0": "bug", "21.1.0": "works"}
    builds = [str(compiled(tmp_path / v, each, PROGRAM.replace("23.0.0git", v))) for v, each in history.items()]
    result = bisect(1, builds, data=data)
    assert (result.introduced, result.fixed) == (Change(*builds[:2], []), Change(*builds[2:], []))
    assert (result.change, result.first_after) == ("introduced", builds[1])
    with pytest.raises(UsageError, match="oldest first"):
        bisect(1, builds[::-1], data=data)
    twin = compiled(tmp_path / "twin", "works", PROGRAM.replace("23.0.0git", "20.1.0"))
    assert bisect(1, [builds[2], twin], data=data).change is None

    batch.validate([*builds, twin], data)
    said = cli("bisect", 1, "--data", data).stdout
    assert "introduced in 19.1.0" in said and "fixed in 21.1.0" in said


@pytest.mark.parametrize(
    ("verdicts", "reported", "introduced", "fixed"),
    [
        (["reproduced", "clean", "reproduced"], None, "21", None),  # it came back
        (["reproduced", "clean", "stale"], None, None, "20"),
        (["reproduced", "clean", "stale"], "21.1.0", None, None),  # the reporter has seen it since
        (["reproduced", "clean", "clean"], "21.1.0", None, "21"),
        (["reproduced", "clean stale", "stale clean"], None, None, "20"),
        (["clean reproduced", "clean stale", "clean stale"], None, None, None),  # only a variant passes
    ],
)
def test_a_fix_is_what_the_status_calls_one(verdicts, reported, introduced, fixed):
    names = ["19", "20", "21"]
    search = Search(names, Toolchain.is_older_than, reported)
    for index, name in enumerate(names):
        own = [Validation(str(rank), name, Verdict(each), "") for rank, each in enumerate(verdicts[index].split())]
        search.record(index, Trial(Toolchain(name, f"{name}.1.0", None, True, True, "path"), own))
    result = search.result()
    assert [change and change.first_after for change in (result.introduced, result.fixed)] == [introduced, fixed]
