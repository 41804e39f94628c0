import pytest
from reports import VALID, body, example, issue, write_issues

from mlirbugs import jobs
from mlirbugs.core.results import Toolchain, Validation, Verdict
from mlirbugs.datasets import load
from mlirbugs.triage.status import standing_of


def build(name):
    version, _, day = name.rstrip("+").partition("@")
    return Toolchain(name, version, None, name.endswith("+"), False, "path", committed_at=day and f"{day}T00:00:00Z")


@pytest.mark.parametrize(
    ("runs", "version", "expected"),
    [
        ("", None, (None, None, None)),
        ("21.1.8=clean 22.1.8=rejected", None, ("unconfirmed", None, None)),
        ("21.1.8=other_crash 22.1.8=clean", None, ("unconfirmed", None, None)),
        ("21.1.8=clean 22.1.8=reproduced", None, ("live", "22.1.8", None)),
        ("22.1.8=reproduced 22.1.8+=clean", None, ("live", "22.1.8", None)),
        ("20.1.8=reproduced 21.1.8=stale 22.1.8=clean 23.1.0=stale", None, ("fixed", "20.1.8", "22.1.8")),
        ("20.1.8=reproduced 21.1.8=clean 22.1.8=reproduced 23.1.0=stale", None, ("unknown", "22.1.8", None)),
        ("20.1.8=reproduced 21.1.8=other_crash", None, ("unknown", "20.1.8", None)),
        ("20.1.8=reproduced 21.1.8=clean", "22.0.0git", ("unknown", "20.1.8", None)),
        ("20.1.8=reproduced 21.1.8=clean", "21", ("fixed", "20.1.8", "21.1.8")),
        (
            "24.0.0@2026-09-01=reproduced 24.0.0git@2026-10-01=clean",
            None,
            ("fixed", "24.0.0@2026-09-01", "24.0.0git@2026-10-01"),
        ),
        ("24.0.0git=reproduced 24.0.0git@2026-10-01=clean", None, ("live", "24.0.0git", None)),
    ],
)
def test_status(runs, version, expected):
    verdicts = dict(each.split("=") for each in runs.split())
    builds = {each.toolchain_id: each for each in sorted(map(build, verdicts), key=lambda each: each.age)}
    validations = [Validation("a", name, Verdict(verdict), "", reason="x") for name, verdict in verdicts.items()]
    standing = standing_of(validations, builds, version)
    assert (standing.status, standing.last_reproduced_on, standing.fixed_on) == expected


@pytest.mark.parametrize(
    "later",
    [
        [Validation("a", "22.1.8", Verdict.CLEAN, ""), Validation("b", "22.1.8", Verdict.STALE, "")],  # another case
        [Validation("b", "22.1.8", Verdict.REJECTED, "")],  # as format 1 judged it
    ],
)
def test_what_shows_no_fix(later):
    runs = [Validation("a", "21.1.8", Verdict.CLEAN, ""), Validation("b", "21.1.8", Verdict.REPRODUCED, ""), *later]
    assert standing_of(runs, {name: build(name) for name in ("21.1.8", "22.1.8")}, None).status == "unknown"


def test_the_examples(validated_examples):
    dataset = load(validated_examples)
    issues = dataset.issues.set_index("number")
    assert issues.status.fillna("").to_dict() == {
        **dict.fromkeys([1, 3, 5, 7, 9], "live"),
        **dict.fromkeys([4, 6, 8], "fixed"),
        **{2: "unknown", 10: ""},
    }
    assert [dataset.labels[issues.loc[4, name]] for name in ("last_reproduced_on", "fixed_on")] == [
        "21.1.8",
        "22.1.8+assertions",
    ]


def test_a_first_reproducer_that_cannot_run_does_not_speak(tmp_path):
    report = issue(1, body("mlir-opt a.mlir --test-absent"), comments=[{"body": body("mlir-opt a.mlir --cse", VALID)}])
    jobs.run(write_issues(tmp_path / "a.jsonl", [report]), "21.1.8", tmp_path)
    assert load(tmp_path).validations[["verdict", "decides"]].values.tolist() == [
        ["unsupported", False],
        ["clean", True],
    ]


@pytest.mark.parametrize(("edit", "status"), [(" \n", "fixed"), (" // other\n", "unknown")])
def test_a_witness_holds_across_an_edit_of_white_space_only(tmp_path, mlir_opt, edit, status):
    report = example(4)
    jobs.run(write_issues(tmp_path / "a.jsonl", [report]), "21.1.8", tmp_path)
    ran = load(tmp_path).reproducers.input[0]
    edited = report | {"body": report["body"].replace(ran, ran.replace("\n", edit, 1))}
    summary = jobs.run(write_issues(tmp_path / "a.jsonl", [edited]), mlir_opt(22), tmp_path)
    dataset = load(tmp_path)
    (old,) = dataset.validations.query("outdated").itertuples()
    assert (old.verdict, old.run_input, old.reproducer_id) == ("reproduced", ran, dataset.reproducers.reproducer_id[0])
    assert (summary.outdated_verdicts, dataset.issues.status[0]) == (1, status)
    assert jobs.validate("21.1.8", tmp_path).outdated_verdicts == 0
    assert load(tmp_path).issues.status[0] == "fixed"


@pytest.mark.parametrize(("last", "status"), [("stale", "unknown"), ("clean", "fixed")])
def test_a_case_that_went_earlier_shows_no_fix_for_one_that_outlived_it(last, status):
    verdicts = {"a": ["reproduced", "clean", "clean"], "b": ["reproduced", "reproduced", last]}
    builds = {name: build(name) for name in ("20.1.8", "21.1.8", "22.1.8")}
    runs = [
        Validation(case, name, Verdict(verdict), "", reason="x")
        for case in verdicts
        for name, verdict in zip(builds, verdicts[case], strict=True)
    ]
    assert standing_of(runs, builds, None).status == status
