import json
import os
import subprocess

import pandas as pd
import pytest
from reports import CRASHING, ROOT, VALID, body, cli, issue, write_issues
from tiny_llvm import BEHAVIOURS, PROGRAM, REPORT
from upstream import ADDRESS, SOURCE, TEST, Upstream, comment

from mlirbugs import jobs
from mlirbugs.datasets import load
from mlirbugs.triage.fixes.patches import MAX_PATCH


@pytest.fixture
def upstream(tmp_path, own_cache):
    return Upstream(tmp_path)


def plain(*numbers):
    return [issue(number, "It crashes.") for number in numbers]


def rows(dataset, *columns):
    def value(cell):
        return list(cell) if hasattr(cell, "__len__") and not isinstance(cell, str) else None if pd.isna(cell) else cell

    return [tuple(map(value, row)) for row in dataset.fixes[["number", *columns]].itertuples(index=False)]


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_each_way_to_name_a_fix(upstream):
    fixes = [
        upstream.commit(text) for text in ("A\n\nFixes #1", "B (#20)", "C (#30)", "D (#40)", "E (#5)\n\nSee also #5")
    ]
    upstream.git("checkout", "-b", "fork")
    forked = upstream.commit("F\n\nFixes #6")
    closed = {"state": "CLOSED", "timelineItems": [{"closer": {"oid": fixes[1]}}]}
    linked = {"timelineItems": [], "closedByPullRequestsReferences": [{"number": 30}, {"number": 31}]}
    dataset = upstream.read(
        [
            issue(1, "", comments=[comment(f"Fixed in {fixes[0][:9]}."), comment("I opened PR #99 to fix this.")]),
            issue(2, "", **closed),
            issue(3, "", **linked),
            issue(4, "", comments=[comment("I made [a fix PR](https://github.com/llvm/llvm-project/pull/40).")]),
            issue(5, ""),
            issue(6, "", comments=[comment(f"Fixed in {forked}.")]),
            issue(1, "", html_url="https://github.com/llvm/circt/issues/1"),
        ]
    )
    assert set(dataset.fixes.repo) == {"llvm/llvm-project"}
    assert rows(dataset, "commit", "pr", "found_by") == [
        (1, fixes[0], None, ["message", "comment"]),
        (2, fixes[1], 20, ["closer"]),
        (3, fixes[2], 30, ["pull_request"]),
        (4, fixes[3], 40, ["comment"]),
    ]
    named = dataset.issues.query("repo == 'llvm/llvm-project'").head(4)
    assert (list(named.fix_commit), list(named.fix_pr.fillna(0))) == (fixes[:4], [0, 20, 30, 40])


def test_reverts_and_relands(upstream):
    title = "[mlir] Check the rank of each operand"
    first = upstream.commit(f"{title} (#10)\n\nFixes #1")
    revert = upstream.commit(f'Revert "{title}" (#11)\n\nReverts llvm/llvm-project#10\nFixes #1')
    assert rows(dataset := upstream.read(plain(1)), "commit", "reverted_by") == [(1, first, revert)]
    assert dataset.issues.fix_commit.isna().all()
    second = upstream.commit(f'Reapply "{title}" (#11) (#12)\n\nThis reverts commit {revert}.')
    again = upstream.commit(f"Back it out\n\nThis reverts commit {second[:12]}.")
    third = upstream.commit(f"[Reland]{title} (#14)")
    assert rows(dataset := upstream.read(), "commit", "reverted_by", "found_by") == [
        (1, first, revert, ["message"]),
        (1, second, again, ["reland"]),
        (1, third, None, ["reland"]),
    ]
    assert (dataset.issues.fix_commit[0], dataset.issues.fix_pr[0]) == (third, 14)


def test_a_release_branch_adds_only_its_own_fixes(upstream):
    upstream.git("branch", "release/22.x")
    fix = upstream.commit("Check the rank (#10)\n\nFixes #1")
    upstream.git("checkout", "release/22.x")
    upstream.commit(f"Check the rank (#10)\n\nFixes #1\n\n(cherry picked from commit {fix})")
    upstream.commit(f'Revert "Check the rank (#10)"\n\nThis reverts commit {fix}.')
    own = upstream.commit("Guard the release\n\nFixes #2")
    assert rows(upstream.read(plain(1, 2)), "commit", "reverted_by") == [(1, fix, None), (2, own, None)]


def test_the_patch_and_the_tests_apply_to_the_parent(upstream):
    parent = upstream.commit("Before", {SOURCE: "a\r\n\r\n", TEST: "\n\n"})
    files = {SOURCE: "b\r\na\r\n\r\n", TEST: "x\n\n\n", "mlir/docs/é b.md": "no end", "mlir/test/a.bin": b"\0\xff"}
    fix = upstream.commit("Fixes #1", files)
    upstream.commit("Fixes #2", {"mlir/big.inc": "x\n" * MAX_PATCH, TEST: "y\n"})
    upstream.commit("Fixes #3", {"mlir/test/lib/Pass.cpp": "pass\n", TEST: "z\n", "mlir/Maintainers.md": ADDRESS})
    dataset = upstream.read(plain(1, 2, 3))
    one, big, of_a_test_pass = dataset.fixes.itertuples()
    assert (one.parent, list(one.files), str(one.committed_at.date())) == (parent, sorted(files), "2025-01-04")
    assert (TEST in one.patch, SOURCE in one.tests) == (False, False)
    assert (pd.isna(big.patch), "+y" in big.tests, list(big.files)) == (True, True, ["mlir/big.inc", TEST])
    assert ("+pass" in of_a_test_pass.patch, "+z" in of_a_test_pass.tests) == (True, True)
    assert ADDRESS not in dataset.fixes.to_csv()
    upstream.git("checkout", parent)
    for diff in (one.patch, one.tests):
        upstream.git("apply", "--index", input=diff.encode())
    assert upstream.git("write-tree") == upstream.git("rev-parse", f"{fix}^{{tree}}")


@pytest.mark.parametrize("partial", [None, "blob:none", "tree:0"])
def test_a_url_or_a_partial_clone_is_fetched_from_in_batches(upstream, tmp_path, monkeypatch, partial):
    for number in range(1, 13):
        upstream.commit(f"Fixes #{number}", {f"mlir/lib/D{number}/Ops.cpp": f"{number}\n"})
    source = upstream.clone.as_uri()
    if partial:
        upstream.git("clone", "--no-checkout", f"--filter={partial}", source, source := tmp_path / "partial")
    before = snapshot(source if partial else upstream.clone)
    monkeypatch.setenv("GIT_TRACE_PACKET", str(packets := tmp_path / "packets"))
    dataset = upstream.read(plain(*range(1, 13)), llvm_repo=source)
    assert [patch.endswith(f"\n+{n}\n") for n, patch in enumerate(dataset.fixes.patch, 1)] == [True] * 12
    assert snapshot(source if partial else upstream.clone) == before
    assert packets.read_text().count("fetch> command=fetch") <= 6
    assert upstream.git("rev-parse", "main:clang") not in packets.read_text()
    packets.write_text("")
    upstream.read(llvm_repo=source)
    assert "command=fetch" not in packets.read_text()


def test_a_refresh_follows_new_issues_and_a_rewritten_branch(upstream):
    old = upstream.commit("Fixes #2")
    upstream.commit("Fixes #1")
    upstream.read(plain(1))
    upstream.git("reset", "--hard", old)
    new = upstream.commit("Fixes #1")
    assert rows(upstream.read(plain(1, 2)), "commit") == [(1, new), (2, old)]


def test_a_shallow_clone_loses_nothing_and_invents_no_patch(upstream, tmp_path):
    upstream.commit("Fixes #1")
    upstream.commit("Fixes #2")
    upstream.read(plain(1))
    upstream.git("clone", "--depth=1", upstream.clone.as_uri(), tmp_path / "shallow")
    fixes = upstream.read(plain(1, 2), llvm_repo=tmp_path / "shallow").fixes
    assert (list(fixes.patch.notna()), list(fixes.parent.notna())) == ([True, False], [True, False])
    assert upstream.read().fixes.patch.notna().all()


def test_an_override_replaces_what_was_found(upstream):
    upstream.commit("Fixes #1, #2")
    right = upstream.commit("The real one (#30)")
    upstream.read(plain(1, 2))
    (upstream.data / "overrides.toml").write_text('[1]\nfix_pr = 30\n[2]\nfix_commit = ""\n')
    assert rows(upstream.read(), "commit", "found_by") == [(1, right, ["override"])]


def test_a_download_keeps_its_fixes_through_a_scrape(upstream, tmp_path):
    fix = upstream.commit("Unrelated words")
    published = upstream.read([issue(1, "", state="CLOSED", timelineItems=[{"closer": {"oid": fix}}])])
    jobs.download(upstream.data / "dataset", tmp_path / "other")
    upstream.data = tmp_path / "other"
    assert upstream.read().fixes.to_csv() == published.fixes.to_csv()


def test_the_fixs_test_stands_in_for_a_missing_reproducer(upstream):
    head = "// RUN: mlir-opt %s -split-input-file \\\n// RUN:   -verify-diagnostics | FileCheck %s\n\n"
    upstream.commit("Before", {TEST: f"{head}// CHECK: old\n{VALID}"})
    upstream.commit("Fixes #1, #2", {TEST: f"{head}// CHECK: new\n{VALID}\n// -----\n\n{CRASHING}"})
    dataset = upstream.read([*plain(1), issue(2, body("mlir-opt a.mlir --cse"))])
    assert dataset.reproducers[["number", "origin", "input", "command"]].values.tolist() == [
        [1, "fix", CRASHING, "mlir-opt input.mlir -split-input-file -verify-diagnostics"],
        [2, "body", VALID, "mlir-opt input.mlir --cse"],
    ]
    assert dataset.issues.no_reproducer_reason.isna().all()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["fixes"], "no issues to find fixes for"),
        (["ISSUES", "fixes", "--repo", "llvm/circt"], "name that with --llvm-repo"),
        (["ISSUES", "fixes", "--llvm-repo", "EMPTY"], "no branch `main`"),
    ],
)
def test_says_what_is_missing(tmp_path, own_cache, arguments, said):
    subprocess.run(["git", "init", "-q", tmp_path / "empty"], check=True)
    paths = {"ISSUES": write_issues(tmp_path / "a.jsonl", plain(1)), "EMPTY": tmp_path / "empty"}
    # The first two are refused before git is asked.
    default = {"MLIRBUGS_LLVM_REPO": "" if "--repo" in arguments else os.environ["MLIRBUGS_LLVM_REPO"]}
    closed = {"GIT_ALLOW_PROTOCOL": "file"}
    words = [paths.get(word, word) for word in arguments]
    done = cli("scrape", *words, "--data", tmp_path / "data", env=os.environ | default | closed)
    assert (done.returncode, said in done.stderr) == (1, True)


def test_llvm_fix_verifies_only_a_commit_that_mends(tiny_llvm, tmp_path, caplog):
    def commit(behaviour, message):
        return tiny_llvm.commit_files({"mlir/opt.c": PROGRAM % (BEHAVIOURS[behaviour], message)}, message)

    order = [commit("bug", "Start"), commit("bug", "Fixes #1"), commit("works", "Fixes #2")]
    file = write_issues(tmp_path / "a.jsonl", [issue(number, REPORT) for number in (1, 2, 3)])
    jobs.scrape([file, "fixes"], tmp_path, jobs.ScrapeOptions(llvm_repo=tiny_llvm.folder))
    planned = jobs.validate("fix", tmp_path, jobs.ValidateOptions(llvm_repo=tiny_llvm.folder, dry_run=True)).planned
    assert list(planned.items()) == list(zip(order, [1, 2, 1], strict=True))
    assert "2 of 3 issues have a fix, which takes 3 commits; 3 are not built yet" in caplog.text
    assert jobs.validate("fix", tmp_path, jobs.ValidateOptions(llvm_repo=tiny_llvm.folder)).problems == []
    assert rows(load(tmp_path), "verified") == [(1, False), (2, True)]


def test_the_notebook_runs_with_fixes_and_without(upstream, monkeypatch, capsys):
    cells = json.loads((ROOT / "notebooks/how-bugs-get-fixed.ipynb").read_text())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    monkeypatch.setenv("MLIRBUGS_DATASET", str(upstream.data))
    monkeypatch.setenv("MPLBACKEND", "template")
    upstream.read([issue(1, "", created_at="2025-01-01T00:00:00Z")])
    exec(code, {})
    assert capsys.readouterr().out.count("Nothing to draw") == 3
    upstream.commit("Fixes #1", {SOURCE: "a\nb\n", TEST: "c\n"})
    upstream.read()
    exec(code, found := {})
    assert (list(found["sizes"]), list(found["days"]), capsys.readouterr().out) == ([2], [2], "")
    assert found["folders"](found["commits"].files[0]) == ["mlir/lib/Dialect/Shape"]
