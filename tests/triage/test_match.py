import json
import subprocess

import pytest
from reports import CRASHING, EXAMPLES, cli

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.datasets import load
from mlirbugs.jobs import batch
from mlirbugs.jobs.questions import match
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
    assert (found["number"], found["state"]) == (3, "open")
    assert "message" in found["reason"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_saved_log(validated_examples, tmp_path, encoding):
    log = load(validated_examples).validations.query("number == 4").stderr.max()
    (tmp_path / "log").write_text(log.partition("\n")[0] + "\n", encoding=encoding, newline="\r\n")
    assert cli("match", tmp_path / "log", "--data", validated_examples).stdout.startswith("example/mlir#4 ")


def test_an_unreported_crash_matches_nothing(reports_only):
    said = cli("match", "--data", reports_only, input="LLVM ERROR: never seen before\n")
    assert (said.returncode, said.stdout) == (0, "No issue matches this failure.\n")


def test_a_log_without_a_failure_is_refused(reports_only):
    with pytest.raises(MlirbugsError, match="holds no crash"):
        match("all is well", reports_only)


def test_a_comment_that_an_error_echoes_is_no_crash():
    log = "a.mlir:1:1: error: custom op 'x.y' is unknown\nx.y // LLVM ERROR: boom\n^\n"
    assert parse_log(log).kind == "diagnostic"
