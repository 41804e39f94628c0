"""A downloaded dataset is enough, with no scrape."""

import json
import os
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reports import body, contents, example, issue, write_issues

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.datasets import load
from mlirbugs.datasets.manifest import measure
from mlirbugs.jobs import batch
from mlirbugs.jobs.questions import export
from mlirbugs.jobs.show import show
from mlirbugs.jobs.single import repro
from mlirbugs.jobs.validation import ValidateOptions


@pytest.fixture
def downloaded(validated_examples, tmp_path):
    batch.download(validated_examples / "dataset", tmp_path / "second")
    return tmp_path / "second"


def test_show_repro_and_export_work_on_it(validated_examples, downloaded, tmp_path):
    for number in range(1, 11):
        ours, theirs = show(number, downloaded), show(number, validated_examples)
        assert (ours.issue.findings, ours.issue.traces) == (theirs.issue.findings, theirs.issue.traces)
        assert [each.evidence for each in ours.validations] == [each.evidence for each in theirs.validations]
    assert repro(4, "21.1.8", downloaded).validation.verdict == "reproduced"
    for name, data in ("ours", downloaded), ("theirs", validated_examples):
        assert export("seeds", tmp_path / name, data).written == 9
    assert contents(tmp_path / "ours") == contents(tmp_path / "theirs")


def test_validating_adds_verdicts_and_erases_none(validated_examples, downloaded, mlir_opt):
    summary = batch.validate([mlir_opt(22)], downloaded)
    assert summary.toolchains[0].runs_started > 0
    assert summary.changed_verdicts == []
    batch.validate("19.1.7", downloaded, ValidateOptions(issues=[4]))
    verdicts = load(downloaded).verdicts
    assert verdicts.drop(columns="19.1.7").equals(load(validated_examples).verdicts)
    assert list(verdicts["19.1.7"].dropna()) == ["reproduced"]


def test_downloading_twice_changes_nothing(validated_examples, downloaded):
    assert batch.download(validated_examples, downloaded).new_issues == []
    assert contents(downloaded / "dataset") == contents(validated_examples / "dataset")


def test_what_was_scraped_here_stays_and_wins(built):
    theirs = built(issue(1, "Text", "Their title"), issue(2, "Text", "Only theirs"), name="theirs")
    ours = built(issue(1, "Text", "Our title"), issue(3, "Text", "Only ours"))
    batch.download(theirs, ours)
    assert list(load(ours).issues["title"]) == ["Our title", "Only theirs", "Only ours"]


def test_an_issue_that_its_publisher_excluded_goes_with_the_next_download(built, tmp_path):
    first = built(*(issue(number, body("mlir-opt a.mlir")) for number in (1, 2, 3, 4)), name="first")
    second = built(issue(2, "Text"), name="second")
    data = tmp_path / "data"
    batch.scrape(write_issues(tmp_path / "own.jsonl", [issue(3, "Text")]), data)
    for source in (first, second):
        batch.download(source, data)
    (first / "overrides.toml").write_text("".join(f"[{number}]\nexclude = true\n" for number in (1, 2, 3)))
    batch.build(first)
    batch.download(first, data)
    assert list(load(data).issues["number"]) == [2, 3, 4]


def dated(number, title, day, **fields):
    return issue(number, "Text", title, updated_at=f"2025-01-0{day}T00:00:00Z", **fields)


@pytest.mark.parametrize("is_same_source", [False, True])
def test_an_older_download_takes_nothing_back(built, tmp_path, is_same_source):
    data, source = tmp_path / "data", tmp_path / "source"
    theirs = built(dated(1, "Old", 1), dated(2, "Excluded later", 1))
    batch.publish(tmp_path / "old", theirs)
    batch.download(shutil.copytree(tmp_path / "old", source), data)
    (theirs / "overrides.toml").write_text("[2]\nexclude = true\n")
    batch.publish(source, built(dated(1, "New", 2, state="closed"), dated(3, "Added", 3)))
    batch.download(source, data)
    if is_same_source:
        shutil.copytree(tmp_path / "old", source, dirs_exist_ok=True)
    batch.download(source if is_same_source else tmp_path / "old", data)
    assert load(data).issues[["title", "state"]].values.tolist() == [["New", "closed"], ["Added", "open"]]


def test_excluding_the_newest_issue_makes_a_dataset_no_older(built, tmp_path):
    batch.download(theirs := built(dated(1, "Kept", 1), dated(2, "Newest", 2)), data := tmp_path / "data")
    (theirs / "overrides.toml").write_text("[2]\nexclude = true\n")
    batch.build(theirs)
    batch.download(theirs, data)
    assert list(load(data).issues["title"]) == ["Kept"]


@pytest.mark.parametrize("is_downloaded", [False, True])
def test_an_older_or_undated_import_takes_nothing_back(built, tmp_path, caplog, is_downloaded):
    data = built(dated(1, "New", 2, state="closed"))
    if is_downloaded:
        batch.download(data, data := tmp_path / "second")
    copies = [dated(1, "Old", 1), issue(1, "Other text", "Undated")]
    batch.run(write_issues(tmp_path / "copies.jsonl", copies), data=data)
    assert load(data).issues[["title", "body", "state"]].values.tolist() == [["New", "Text", "closed"]]
    assert "2 left as stored" in caplog.text
    later = issue(1, "Text", "Later", comments=[{"body": "Reopened.", "created_at": "2025-01-03T00:00:00Z"}])
    batch.run(write_issues(tmp_path / "later.jsonl", [later]), data=data)
    assert load(data).issues[["title", "state"]].values.tolist() == [["Later", "open"]]


def all_set_to(column, value):
    return lambda table: table.set_column(table.schema.get_field_index(column), column, pa.array([value] * len(table)))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("validations", lambda table: table.drop_columns("verdict")),
        ("validations", lambda table: table.sort_by([("number", "descending")])),
        ("validations", all_set_to("toolchain_id", "unlisted")),
        ("validations", all_set_to("run_command", "mlir-opt 'unclosed")),
        ("validations", all_set_to("failure_detail", "{")),
        ("issues", all_set_to("created_at", "yesterday")),
        ("issues", all_set_to("closed_at", 2**62)),
        ("issues", all_set_to("commit", "--upload-pack=x")),
        ("reproducers", all_set_to("later_stages", [[]])),
        ("frames", all_set_to("line", "one")),
        ("manifest", lambda manifest: manifest["toolchains"][0].update(committed_at="yesterday")),
        ("manifest", lambda manifest: manifest.update(known_until="tomorrow")),
    ],
)
def test_a_malformed_dataset_with_right_checksums_changes_nothing(examples, built, name, change):
    table, manifest = examples / f"dataset/{name}.parquet", examples / "dataset/manifest.json"
    described = json.loads(manifest.read_text())
    if name == "manifest":
        change(described)
    else:
        pq.write_table(change(pq.read_table(table)), table)
        described["files"][table.name] = {"bytes": measure(table).bytes, "sha256": measure(table).sha256}
    manifest.write_text(json.dumps(described))
    data = built(issue(1, "Text"))
    with pytest.raises(MlirbugsError, match="do not follow schema version"):
        batch.download(examples, data)
    assert batch.build(data).rows["issues"] == 1
    assert load(data).toolchains.empty


@pytest.mark.parametrize("name", ["frames.parquet", "index.html"])
def test_a_link_to_something_endless_is_refused(built, tmp_path, name):
    folder = built(issue(1, "Text")) / "dataset"
    os.mkfifo(tmp_path / "pipe")
    (folder / name).unlink()
    (folder / name).symlink_to(tmp_path / "pipe")
    with pytest.raises(MlirbugsError, match=f"{name} of .* is no ordinary file"):
        batch.download(folder, tmp_path / "second")


def test_a_downloaded_verdict_of_a_former_input_goes_with_a_run_on_its_build(downloaded, tmp_path):
    edited = example(4) | {"body": body("mlir-opt a.mlir --cse"), "updated_at": "2030-01-01T00:00:00Z"}
    batch.run(write_issues(tmp_path / "a.jsonl", [edited]), "21.1.8", downloaded, validating=ValidateOptions(issues=4))
    shown = show(4, downloaded)
    assert sorted((shown.labels[each.toolchain_id], each.outdated) for each in shown.validations) == [
        ("20.1.8", True),
        ("21.1.8", False),
        ("22.1.8+assertions", True),
    ]


@pytest.mark.parametrize(("added", "is_outdated"), [("", False), ("out of cheese\n", True)])
def test_a_downloaded_verdict_is_outdated_once_another_failure_is_reported(downloaded, tmp_path, added, is_outdated):
    text = "Edited.\n\n" + example(4)["body"].replace("LLVM ERROR: ", f"LLVM ERROR: {added}")
    edited = example(4) | {"body": text, "updated_at": "2030-01-01T00:00:00Z"}
    batch.scrape(write_issues(tmp_path / "a.jsonl", [edited]), downloaded)
    assert [each.outdated for each in show(4, downloaded).validations] == [is_outdated] * 3
