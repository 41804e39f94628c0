from reports import EXAMPLES, cli, contents

from mlirbugs import jobs
from mlirbugs.datasets import load


def builds(data):
    dataset = load(data)
    return dataset.validations.query("decides").toolchain_id.map(dataset.labels).value_counts().to_dict()


def standings(data):
    return load(data).issues[["status", "last_reproduced_on", "fixed_on"]]


def test_a_status_survives_any_pruning(examples):
    before = standings(examples)
    jobs.prune(0, examples)
    assert standings(examples).equals(before)
    assert builds(examples) == {"20.1.8": 1, "21.1.8": 3, "22.1.8+assertions": 9}
    assert jobs.prune(0, examples) == []
    again = jobs.validate("21.1.8", examples, jobs.ValidateOptions(issues=4))
    assert (again.toolchains[0].runs_started, again.outdated_verdicts) == (0, 0)


def test_a_dry_run_changes_nothing(examples):
    before = contents(examples / "dataset")
    assert cli("prune", "--keep", 1, "--dry-run", "--data", examples).stdout.startswith(
        "Would remove 21.1.8, but for 3"
    )
    jobs.build(examples)
    assert contents(examples / "dataset") == before


def test_a_build_with_one_issue_goes_before_full_ones(examples):
    jobs.validate("19.1.7", examples, jobs.ValidateOptions(issues=3))
    assert [each.label for each in jobs.prune(3, examples)] == ["19.1.7"]


def test_downloaded_builds_go_before_ones_own(validated_examples, tmp_path):
    jobs.run(EXAMPLES, "19.1.7", tmp_path)
    jobs.download(validated_examples / "dataset", tmp_path)
    assert [each.label for each in jobs.prune(3, tmp_path)] == ["20.1.8"]


def test_an_excluded_issue_keeps_its_witness(examples):
    (examples / "overrides.toml").write_text("[4]\nexclude = true\n")
    jobs.prune(0, examples)
    (examples / "overrides.toml").unlink()
    assert jobs.show(4, examples).standing.status == "fixed"
