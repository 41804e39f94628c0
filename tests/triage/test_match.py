import json
import subprocess

import pytest
from crash_logs import FOLD, failed_cast, segfault
from reports import CRASHING, EXAMPLES, MLIRBUGS, body, cli, issue, write_issues

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.datasets import load
from mlirbugs.jobs import batch, match
from mlirbugs.parse.logs.tool_logs import parse_log


@pytest.fixture(scope="module")
def reports_only(tmp_path_factory):
    data = tmp_path_factory.mktemp("reports")
    batch.scrape(EXAMPLES, data)
    return data


def test_a_log_of_ours_finds_the_cluster_of_its_report(validated_examples, reports_only):
    dataset = load(validated_examples)
    cluster = dict(zip(dataset.issues.number, dataset.issues.cluster, strict=True))
    crashes = dataset.validations.query("verdict == 'reproduced' and outcome == 'crash'")
    assert len(crashes) > 15
    for run in crashes.itertuples():
        assert cluster[match(run.stderr, reports_only)[0].number] == cluster[run.number]


def test_a_users_own_crash_on_standard_input(reports_only, mlir_opt):
    log = subprocess.run([mlir_opt(22)], input=CRASHING, capture_output=True, text=True).stderr
    (found,) = json.loads(cli("match", "--data", reports_only, "--json", input=log).stdout)
    assert (found["number"], found["state"], found["status"]) == (3, "open", None)
    assert "message" in found["reason"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_saved_log(validated_examples, tmp_path, encoding):
    log = load(validated_examples).validations.query("number == 4").stderr.max()
    (tmp_path / "log").write_text(log.partition("\n")[0] + "\n", encoding=encoding, newline="\r\n")
    assert cli("match", tmp_path / "log", "--data", validated_examples).stdout.startswith("example/mlir#4 ")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(reports_only, tmp_path, encoding):
    (tmp_path / "log").write_text("LLVM ERROR: no layout\n", encoding=encoding)
    for given in (tmp_path / "log", "-"):
        with (tmp_path / "log").open() as log:
            said = subprocess.run([MLIRBUGS, "match", given, "--data", reports_only], stdin=log, capture_output=True)
        assert (said.returncode, said.stderr) == (1, b"mlirbugs: error: the log is in UTF-16; save it as UTF-8\n")


def test_the_similar_are_listed_on_request_and_apart(tmp_path):
    pad, tile = (failed_cast("ShapedType", f"mlir::tosa::{op}Op::fold(int)", *FOLD) for op in ("Pad", "Tile"))
    comment = {"user": {"login": "example"}, "body": "Duplicate of #1"}
    issues = [issue(1, "It breaks."), issue(2, f"```\n{pad}\n```", comments=[comment]), issue(3, f"```\n{tile}\n```")]
    batch.scrape(write_issues(tmp_path / "a.jsonl", issues), tmp_path)
    assert [each.number for each in match(pad, tmp_path)] == [2, 1]
    assert [(each.number, each.same_bug) for each in match(pad, tmp_path, similar=True)][2:] == [(3, False)]
    same, similar = cli("match", "--similar", "--data", tmp_path, input=pad).stdout.split("Similar")
    assert "#2 (open, not validated)" in same and "#3 " in similar


def test_a_log_that_says_little_finds_the_one_issue_that_has_it(tmp_path):
    log = failed_cast("ShapedType", flags="--canonicalize")
    for number, expected in ((1, [1]), (2, [])):
        report = issue(number, body("mlir-opt a.mlir --canonicalize", log=log))
        batch.scrape(write_issues(tmp_path / "a.jsonl", [report]), tmp_path)
        assert [each.number for each in match(log, tmp_path)] == expected


def test_a_crash_that_only_a_rerun_met(tmp_path, mlir_opt):
    report = body("mlir-opt a.mlir", CRASHING, segfault("mlir::tosa::PadOp::fold(int)", *FOLD))
    batch.run(write_issues(tmp_path / "a.jsonl", [issue(1, report)]), mlir_opt(22), tmp_path)
    log = subprocess.run([mlir_opt(22)], input=CRASHING, capture_output=True, text=True).stderr
    (found,) = match(log, tmp_path)
    assert (found.number, found.reported, found.status) == (1, False, "unconfirmed")


def test_an_unreported_crash_matches_nothing(reports_only):
    said = cli("match", "--data", reports_only, input="LLVM ERROR: never seen before\n")
    assert (said.returncode, said.stdout) == (0, "No issue matches this failure.\n")


def test_a_log_without_a_failure_is_refused(reports_only):
    with pytest.raises(MlirbugsError, match="holds no crash"):
        match("all is well", reports_only)


def test_a_comment_that_an_error_echoes_is_no_crash():
    log = "a.mlir:1:1: error: custom op 'x.y' is unknown\nx.y // LLVM ERROR: boom\n^\n"
    assert parse_log(log).kind == "diagnostic"
