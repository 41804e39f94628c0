"""The hub's client reads its settings at import, so each call is a process of its own."""

import subprocess
import sys

import pytest
from fake_hub import REPO, TOKEN, Hub, hub_environment
from loopback import serve
from reports import cli, contents


@pytest.fixture
def hub(tmp_path):
    hub = Hub()
    with serve(hub.handler) as url:
        hub.environment = hub_environment(tmp_path / "hf", url)
        yield hub


def test_publish_is_one_commit_that_download_and_load_read(hub, examples, tmp_path):
    published = cli("publish", f"hf://{REPO}", "--data", examples, env=hub.environment | {"HF_TOKEN": TOKEN})
    assert published.returncode == 0, published.stderr
    assert hub.created["visibility"] == "private"
    assert list(hub.commits.values()) == [contents(examples / "dataset")]

    downloaded = cli("download", f"hf://{REPO}", "--data", tmp_path / "second", env=hub.environment)
    assert downloaded.returncode == 0, downloaded.stderr
    assert contents(tmp_path / "second/dataset") == contents(examples / "dataset")
    assert "%|" not in published.stderr + downloaded.stderr  # no progress bar off a terminal

    first = hub.head
    hub.commit({})
    hub.fetched.clear()
    program = f"from mlirbugs.datasets import load; print(load('hf://datasets/{REPO}@{first}'))"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=hub.environment, text=True)
    assert loaded.startswith("Dataset(10 issues")
    assert hub.fetched == []


def test_an_altered_file_is_refused_and_does_not_stay_in_the_cache(hub, validated_examples, tmp_path):
    hub.commit(contents(validated_examples / "dataset"))
    hub.garbled.add("frames.parquet")
    refused = cli("download", f"hf://{REPO}", "--data", tmp_path / "second", env=hub.environment)
    assert refused.returncode == 1
    assert f"frames.parquet of hf://{REPO} is altered" in refused.stderr
    assert not (tmp_path / "second").exists()
    hub.garbled.clear()
    assert cli("download", f"hf://{REPO}", "--data", tmp_path / "second", env=hub.environment).returncode == 0


def test_publishing_without_a_token_says_how_to_get_one(hub, examples):
    refused = cli("publish", f"hf://{REPO}", "--data", examples, env=hub.environment)
    assert refused.returncode == 1
    assert "HF_TOKEN" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert not hub.commits


def test_a_repository_is_public_and_loses_its_pseudonyms_only_on_purpose(hub, examples):
    def publish(*options):
        return cli("publish", f"hf://{REPO}", *options, "--data", examples, env=hub.environment | {"HF_TOKEN": TOKEN})

    assert publish("--public", "--pseudonymize").returncode == 0
    assert hub.created["visibility"] == "public"
    assert "--reveal-logins" in publish().stderr
    hub.commit({"index.html": b"mine"})
    assert "holds index.html" in publish().stderr
    assert len(hub.commits) == 2
