import hashlib
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import pyarrow.parquet as pq
import pytest
from reports import ROOT, body, cli, contents, example, issue, write_issues

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.files import replacing_folder
from mlirbugs.core.store.parsed import issue_of
from mlirbugs.datasets import batches, builder, load
from mlirbugs.datasets.card import describe_tables
from mlirbugs.datasets.manifest import NAMES
from mlirbugs.datasets.restore import fetch_published
from mlirbugs.datasets.schema import TABLES
from mlirbugs.jobs import batch
from mlirbugs.jobs.validation import ValidateOptions


def test_the_same_store_gives_the_same_bytes_in_another_process_and_folder(validated_examples, examples, monkeypatch):
    shutil.rmtree(examples / "dataset")
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert cli("build", "--data", examples).returncode == 0
    assert contents(examples / "dataset") == contents(validated_examples / "dataset")


def test_the_order_of_import_does_not_matter(built):
    issues = [issue(number, body(f"mlir-opt a.mlir --{name}")) for number, name in enumerate(["cse", "sccp"], 9)]
    assert contents(built(*issues) / "dataset") == contents(built(*issues[::-1], name="other") / "dataset")


def test_the_manifest_describes_every_file(validated_examples):
    folder = validated_examples / "dataset"
    files, manifest = contents(folder), json.loads((folder / "manifest.json").read_text())
    assert set(files) == set(NAMES)
    assert manifest["schema_version"] == 2
    assert manifest["rows"] == {name: pq.read_metadata(folder / f"{name}.parquet").num_rows for name in TABLES}
    assert manifest["files"] == {
        name: {"bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        for name, content in files.items()
        if name not in ("manifest.json", "SHA256SUMS")
    }
    assert [(each["version"], each["assertions"]) for each in manifest["toolchains"]] == [
        ("20.1.8", False),
        ("21.1.8", False),
        ("22.1.8", True),
    ]
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=folder, check=True)


def test_empty_tables_have_the_same_described_schema(validated_examples, built):
    data = built(issue(1, "A question."))
    for name in TABLES:
        empty, full = (pq.read_schema(each / f"dataset/{name}.parquet") for each in (data, validated_examples))
        assert empty == full
        assert all(field.metadata[b"description"] for field in empty)
    assert load(data).overview["no_reproducer_reason"].notna().all()


def test_the_size_of_a_batch_changes_no_row(validated_examples, examples, monkeypatch):
    monkeypatch.setattr(batches, "USUAL_ISSUES", 1)
    batch.build(examples)
    assert pq.read_metadata(examples / "dataset/issues.parquet").num_row_groups == 10
    for name in TABLES:
        assert pq.read_table(examples / f"dataset/{name}.parquet") == pq.read_table(
            validated_examples / f"dataset/{name}.parquet"
        )


def test_a_rebuild_reads_only_the_batches_that_changed_and_gives_the_same_bytes(examples, tmp_path, monkeypatch):
    def rebuilt():
        """The issues that were read."""
        read.clear()
        batch.build(examples)
        numbers, files = list(read), contents(examples / "dataset")
        shutil.rmtree(examples / "dataset")
        batch.build(examples)
        assert contents(examples / "dataset") == files
        return numbers

    read = []
    monkeypatch.setattr(batches, "issue_of", lambda store, key: read.append(key[1]) or issue_of(store, key))
    monkeypatch.setattr(batches, "USUAL_ISSUES", 1)
    batch.build(examples)
    assert rebuilt() == []
    batch.publish(tmp_path / "out", examples, pseudonymize=True)
    assert rebuilt() == []
    (examples / "overrides.toml").write_text("[2]\nexclude = true\n[5]\nversion = '18'\n[10]\nduplicate_of = 7\n")
    assert rebuilt() == [5, 10]
    with (examples / "overrides.toml").open("a") as overrides:
        overrides.write("[7]\nduplicate_of = 3\n")
    assert rebuilt() == [7, 10]  # the second for its cluster
    batch.scrape(write_issues(tmp_path / "new.jsonl", [example(4) | {"title": "Renamed"}]), examples)
    assert rebuilt() == [4]
    read.clear()
    batch.validate("21.1.8", examples, ValidateOptions(issues=[6], repeat=2))
    assert read == [6]
    assert rebuilt() == []


def test_a_reader_never_sees_a_mix(validated_examples, built):
    data = built(issue(1, body("mlir-opt a.mlir")))
    versions = [contents(each / "dataset") for each in (validated_examples, data)]

    def swap():
        for files in islice(cycle(versions), 20_000):
            with replacing_folder(data / "dataset") as staging:
                for name, content in files.items():
                    (staging / name).write_bytes(content)
            if len(seen) >= 20 and len(set(seen)) == 2:
                return

    seen = []
    with ThreadPoolExecutor(1) as pool:
        swapping = pool.submit(swap)
        while not swapping.done():
            loaded, published = load(data), fetch_published(data)
            seen.append((len(loaded.issues), len(loaded.reproducers), len(loaded.toolchains)))
            assert {f"{name}.parquet": each for name, each in published.parquet.items()}.items() <= versions[
                published.manifest.rows["issues"] == 1
            ].items()
        swapping.result()
    assert set(seen) == {(10, 10, 3), (1, 1, 0)}


def test_a_build_that_fails_leaves_the_earlier_dataset(examples, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    before = contents(examples / "dataset")
    (examples / "overrides.toml").write_text("[3]\nexclude = true\n")
    monkeypatch.setattr(builder, "write_manifest", full_disk)
    with pytest.raises(OSError, match="No space"):
        batch.build(examples)
    assert contents(examples / "dataset") == before
    assert not list(examples.glob(".dataset*"))


def test_a_build_erases_no_file_of_the_users(examples):
    (examples / "dataset/notes.txt").write_text("mine")
    with pytest.raises(MlirbugsError, match=r"holds notes\.txt"):
        batch.build(examples)
    assert (examples / "dataset/notes.txt").read_text() == "mine"


def test_a_build_mends_a_damaged_dataset(validated_examples, examples):
    (examples / "dataset/manifest.json").unlink()
    (examples / "dataset/frames.parquet").write_bytes(b"")
    batch.build(examples)
    assert contents(examples / "dataset") == contents(validated_examples / "dataset")


def test_the_manual_lists_the_current_columns(request):
    page, heading = ROOT / "docs/tables.md", "## Tables\n\n"
    current = f"{page.read_text().partition(heading)[0]}{heading}{describe_tables('###')}\n"
    if request.config.getoption("--update"):
        page.write_text(current)
    assert page.read_text() == current, "run this test with --update"
