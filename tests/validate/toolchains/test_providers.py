import json
import shutil

import pytest
from fake_providers import commit_on, serving_providers  # noqa: F401
from reports import cli, issue, write_issues
from tiny_llvm import REPORT

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.datasets import load
from mlirbugs.jobs import batch
from mlirbugs.jobs.toolchains import install_toolchain
from mlirbugs.validate.toolchains import providers as table
from mlirbugs.validate.toolchains.specs import BuildOptions, resolve


def taken(spec):
    build = install_toolchain(spec).toolchain
    return build.origin, build.commit


def test_a_date_takes_the_nearest_build_of_an_upstream_commit(providers, tiny_llvm, caplog):
    first, second, third, fourth = (commit_on(tiny_llvm, f"2025-0{month}-10", "bug") for month in range(1, 5))
    tiny_llvm.git("checkout", "-b", "fork")
    providers.triton(commit_on(tiny_llvm, "2025-05-10", "works"), "works")
    providers.triton(first, "bug")
    providers.xilinx(second, "bug")
    providers.triton(third, "bug", build_number=2)
    providers.eudsl(fourth, "2025-04-11", "bug")

    assert taken("2025-02-09") == ("triton", first)
    assert taken("2025-02-10") == ("xilinx", second)
    assert "Xilinx/mlir-aie's build of 2025-02-10" in caplog.text
    assert taken("2025-4-1") == taken(f"triton@{third[:8]}") == ("triton", third)
    assert taken("2026-01-01") == ("eudsl", fourth)
    assert len(providers.downloads) == 4
    build = install_toolchain("2025-02-28").toolchain
    assert (build.version, build.committed_at) == ("23.0.0git", "2025-02-10T12:00:00Z")
    with pytest.raises(MlirbugsError, match="the first is of 2025-01-10"):
        taken("2024-12-31")

    shutil.rmtree(providers.site)
    assert taken("2026-01-01") == ("eudsl", fourth)


def test_what_is_gone_or_altered_is_passed_over(providers, tiny_llvm, own_cache, caplog):
    good, altered, missummed, gone = (commit_on(tiny_llvm, f"2025-01-1{day}", "bug") for day in range(4))
    wheel = providers.xilinx(good, "bug").read_bytes()
    providers.xilinx(altered, "works").write_bytes(wheel)
    providers.triton(missummed, "bug", build_number=1, sha256="0" * 64)
    providers.triton(gone, None)
    assert taken("2025-02-01") == ("xilinx", good)
    assert (caplog.text.count("published SHA-256"), caplog.text.count("HTTP 404")) == (2, 1)
    assert not list((own_cache / "builds").iterdir())


def test_wrong_names_and_no_sandbox_are_refused(providers):
    with pytest.raises(UsageError, match="2025-02-30 is no date"):
        taken("2025-02-30")
    with pytest.raises(UsageError, match="no provider"):
        taken("nobody@0123abcd")
    with pytest.raises(UsageError, match="only in the sandbox"):
        resolve("2025-02-01", BuildOptions(sandbox=False))
    assert not providers.requests


def test_a_long_release_is_read_page_by_page(providers):
    providers.xilinx("a" * 40, "bug")
    release = providers.site / "api.github.com/repos/Xilinx/mlir-aie/releases/tags/mlir-distro"
    assets = json.loads(release.read_text())["assets"]
    (providers.site / "api.github.com/assets").write_text(json.dumps(assets))
    release.write_text(json.dumps({"assets": assets[:1] * 1000, "assets_url": "https://api.github.com/assets"}))
    assert [offer.commit for offer in table.PROVIDERS["xilinx"].offers()] == ["a" * 8]


def test_nightly_sends_the_scrapers_token_only_to_its_host(providers, monkeypatch):
    providers.eudsl("a" * 40, "2026-12-30", "bug")
    monkeypatch.setenv("GH_TOKEN", "made-up")
    assert install_toolchain("nightly").toolchain.label == "23.0.0git@aaaaaaaaa+assertions"
    monkeypatch.setenv("MLIRBUGS_API_URL", providers.url)
    install_toolchain("nightly")
    assert [headers.get("Authorization") for _, headers in providers.requests] == [None, None, "Bearer made-up"]


def test_history_gives_witnesses_with_one_build_a_month(providers, tiny_llvm, tmp_path):
    days = {"01-05": "bug", "02-03": "bug", "02-10": "bug", "02-20": "bug", "03-15": "works", "09-01": "works"}
    commits = {day: commit_on(tiny_llvm, f"2025-{day}", behaviour) for day, behaviour in days.items()}
    for day, behaviour in days.items():
        providers.xilinx(commits[day], behaviour)
    providers.triton(commits["02-10"], None)
    providers.triton(commits["02-20"], "bug")
    filed = ["2025-02-25", "2025-02-08", "2021-01-01"]
    reports = [issue(number, REPORT, created_at=f"{day}T08:00:00Z") for number, day in enumerate(filed, 1)]
    reports += [issue(4, REPORT), issue(5, f"git version: {commits['03-15']}\n\n{REPORT}")]
    data = tmp_path / "data"
    batch.scrape(write_issues(tmp_path / "a.jsonl", reports), data)
    january, february = f"xilinx@{commits['01-05'][:12]}", f"triton@{commits['02-20'][:12]}"
    march = f"xilinx@{commits['03-15'][:12]}"

    dry = cli("validate", "--llvm", "history", "--dry-run", "--data", data, "--json")
    assert json.loads(dry.stdout)["planned"] == {january: 1, february: 2, march: 2}
    assert "3 of 3 builds are to be downloaded" in dry.stderr
    assert not providers.downloads

    assert not batch.validate("history", data).problems
    assert list(load(data).issues.status.fillna("")) == ["fixed", "live", "", "", "unconfirmed"]
    again = batch.validate("history", data)
    assert [(each.toolchain.commit, each.runs_started) for each in again.toolchains] == [(commits["03-15"], 0)]
    assert len(providers.downloads) == 3
