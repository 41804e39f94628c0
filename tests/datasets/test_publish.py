import shutil
import tarfile
import zipfile

import pytest
from reports import ROOT, contents, issue

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.datasets import load
from mlirbugs.jobs import batch


@pytest.mark.parametrize("name", ["new/folder", "new/d.tar.gz", "d.tgz", "d.tar", "d.zip"])
def test_what_is_published_comes_back_byte_for_byte(examples, tmp_path, own_cache, name):
    batch.publish(tmp_path / name, examples)
    assert len(batch.download(tmp_path / name, tmp_path / "second").new_issues) == 10
    assert contents(tmp_path / "second/dataset") == contents(examples / "dataset")
    assert load(tmp_path / name).verdicts.equals(load(examples).verdicts)


@pytest.mark.parametrize("suffix", [".tar.gz", ".zip"])
def test_the_same_store_gives_the_same_archive(examples, tmp_path, suffix):
    archives = [tmp_path / f"{name}{suffix}" for name in ("first", "second")]
    for archive in archives:
        batch.publish(archive, examples)
    assert archives[0].read_bytes() == archives[1].read_bytes()


@pytest.mark.parametrize("name", ["thesis.tex", "README.md"])
def test_a_folder_with_other_files_is_left_alone(examples, tmp_path, name):
    (folder := tmp_path / "site").mkdir()
    (folder / name).write_text("mine")
    with pytest.raises(MlirbugsError, match=f"holds {name}"):
        batch.publish(folder, examples)
    assert contents(folder) == {name: b"mine"}


@pytest.mark.parametrize("target", ["s3://bucket/bugs", "hf://no-owner", "bugs.tar.xz"])
def test_an_unknown_kind_of_target_is_a_wrong_call(examples, target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="hf://OWNER/NAME"):
        batch.publish(target, examples)


@pytest.mark.parametrize("command", ["publish", "build"])
@pytest.mark.parametrize("mine", [["index.html", "README.md", "manifest.json"], ["issues.parquet"]])
def test_someones_own_files_with_our_names_are_left_alone(built, tmp_path, command, mine):
    data = built(issue(1, "Text"))
    shutil.rmtree(data / "dataset")
    (folder := data / "dataset" if command == "build" else tmp_path / "site").mkdir()
    for name in mine:
        (folder / name).write_text("{}")
    with pytest.raises(MlirbugsError, match="which a dataset would erase"):
        batch.build(data) if command == "build" else batch.publish(folder, data)
    assert contents(folder) == dict.fromkeys(mine, b"{}")


@pytest.mark.parametrize("name", ["README.md", "SHA256SUMS"])
def test_an_edited_file_of_a_dataset_is_left_alone(built, tmp_path, name):
    batch.publish(tmp_path / "out", data := built(issue(1, "Text")))
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(MlirbugsError, match=f"holds {name}, not as mlirbugs wrote it"):
        batch.publish(tmp_path / "out", data)
    (tmp_path / "out" / name).unlink()
    batch.publish(tmp_path / "out", data)


def test_someones_own_archive_is_left_alone(built, tmp_path):
    data = built(issue(1, "Text"))
    batch.publish(added_to := tmp_path / "added.zip", data)
    with zipfile.ZipFile(added_to, "a") as archive:
        archive.writestr("notes.txt", "mine")
    with tarfile.open(backup := tmp_path / "backup.tar.gz", "w:gz") as archive:
        archive.add(__file__, "README.md")
    (text := tmp_path / "text.tar").write_text("mine")
    for target in (added_to, backup, text):
        before = target.read_bytes()
        with pytest.raises(MlirbugsError, match="which a dataset would erase"):
            batch.publish(target, data)
        assert target.read_bytes() == before


def test_a_dataset_of_format_1_is_replaced(built, tmp_path, own_cache):
    archive = shutil.copy(ROOT / "tests/formats/dataset-1.tar.gz", tmp_path)
    shutil.unpack_archive(archive, tmp_path)
    for target in (archive, tmp_path / "dataset"):
        batch.publish(target, built(issue(1, "Text")))
        assert len(load(target).issues) == 1


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_pseudonyms_are_undone_only_on_purpose(built, tmp_path, own_cache, name):
    data, target = built(issue(1, "Text")), tmp_path / name
    for _ in range(2):
        batch.publish(target, data, pseudonymize=True)
    with pytest.raises(MlirbugsError, match="--reveal-logins"):
        batch.publish(target, data)
    assert load(target).manifest.pseudonymized
    batch.publish(target, data, reveal_logins=True)
    assert list(load(target).issues["author"]) == ["example"]
    with pytest.raises(UsageError, match="each build writes real logins"):
        batch.publish(data / "dataset", data, pseudonymize=True)
