import os
import shutil
import subprocess
import time
from contextlib import suppress
from functools import cache

import psutil
import pytest
from prepare import RELEASES, assertion_build, use_tools
from reports import EXAMPLES, MLIRBUGS, ROOT
from tiny_llvm import TinyLlvm

from mlirbugs.jobs import batch
from mlirbugs.validate.toolchains.installation import find_mlir_opt
from mlirbugs.validate.toolchains.specs import BuildOptions, resolve

# No test may reach a real service, through a default or with the developer's token.
for name in ("API_URL", "ARCHIVE_URL", "LLVM_REPO", "NIGHTLY_URL", "LINKS_URL", "PREBUILT_URL"):
    os.environ[f"MLIRBUGS_{name}"] = "http://127.0.0.1:9"
os.environ["HF_ENDPOINT"] = "http://127.0.0.1:9"
# `gh` is asked for the API's host, and for loopback it knows only the Enterprise variables.
for name in ("GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN", "HF_TOKEN", "MLIRBUGS_DATA"):
    os.environ.pop(name, None)
use_tools()


def pytest_addoption(parser):
    parser.addoption("--update", action="store_true", help="rewrite the parser's expected fields")


@pytest.fixture(scope="session")
def shared():
    """Real reports, which are not ours to ship."""
    folder = ROOT.parent / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip("no corpus of real reports beside the checkout")
    return folder


@pytest.fixture(scope="session")
def mlir_opt():
    """Takes a major version. Only 22 has assertions."""

    @cache
    def find(release):
        if release == 22:
            return find_mlir_opt(assertion_build(22))
        return find_mlir_opt(ROOT / resolve(RELEASES[release], BuildOptions()).tools["mlir-opt"])

    return find


@pytest.fixture(scope="session")
def validated_examples(tmp_path_factory, mlir_opt):
    """A data folder that tests only read."""
    data = tmp_path_factory.mktemp("examples")
    assert not batch.run(EXAMPLES, ["20.1.8", "21.1.8", mlir_opt(22)], data).problems
    return data


@pytest.fixture
def examples(validated_examples, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(validated_examples, tmp_path / "data")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MLIRBUGS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def started():
    """Starts a command in the background, and ends it with the test."""
    jobs = []

    def start(*arguments, program=MLIRBUGS, **options):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        jobs.append(psutil.Popen([program, *map(str, arguments)], **options))
        return jobs[-1]

    yield start
    for job in jobs:
        with suppress(psutil.NoSuchProcess):
            job.kill()
        job.wait()


@pytest.fixture
def wait_until():
    def wait(holds):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            with suppress(psutil.NoSuchProcess):
                if holds():
                    return
            time.sleep(0.01)
        pytest.fail("it never happened")

    return wait


@pytest.fixture
def tiny_llvm(tmp_path, own_cache):
    return TinyLlvm(tmp_path / "llvm-project")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on PATH")
    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)
