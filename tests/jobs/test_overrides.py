import pytest
from reports import CRASHING, VALID, body, cli, issue, write_issues

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import FailureKind
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.datasets import load
from mlirbugs.jobs import batch
from mlirbugs.jobs.parse_cache import refresh
from mlirbugs.scrape.sources import ScrapeOptions

ISSUES = [
    issue(1, "Commit: 3fa91c07d2be\n" + body("mlir-opt a.mlir --cse\nmlir-opt a.mlir --inline")),
    issue(2, "Nothing to run"),
    issue(3, "Here"),
    issue(3, "There", html_url="https://github.com/llvm/circt/issues/3"),
]


def scrape(data, issues):
    batch.scrape(write_issues(data.parent / "issues.jsonl", issues), data, ScrapeOptions(links=False))


@pytest.fixture
def data(tmp_path):
    scrape(tmp_path / "data", ISSUES)
    return tmp_path / "data"


def overridden(data, toml, number=1):
    (data / "overrides.toml").write_text(toml)
    with Store(data) as store:
        refresh(store)
        return findings_of(store, ("llvm/llvm-project", number))


@pytest.mark.parametrize(
    ("name", "value"),
    [("commit", "b81d44e"), ("version", "18.1.8"), ("fix_commit", "b81d44e"), ("fix_pr", 7), ("duplicate_of", 2)],
)
def test_a_field_is_corrected_alone(data, name, value):
    before, after = overridden(data, ""), overridden(data, f"[1]\n{name} = {value!r}")
    changes = {
        field: new for field in after.__struct_fields__ if (new := getattr(after, field)) != getattr(before, field)
    }
    assert changes == {name: value}


def test_an_empty_value_takes_a_finding_away(data):
    assert overridden(data, "").commit == "3fa91c07d2be"
    assert overridden(data, '[1]\ncommit = ""').commit is None


def test_a_command_replaces_that_of_the_primary_reproducer(data):
    before = overridden(data, "")
    after = overridden(data, "[1]\ncommand = 'mlir-opt x.mlir --sccp | mlir-translate --mlir-to-llvmir'")
    primary, second = after.reproducers
    assert primary.pipe.words == (("mlir-opt", "--sccp"), ("mlir-translate", "--mlir-to-llvmir"))
    assert (primary.origin, primary.input, after.passes) == ("override", VALID, ("sccp", "inline"))
    assert primary.reproducer_id != before.reproducers[0].reproducer_id
    assert second == before.reproducers[1]


def test_promoting_a_reproducer_leaves_no_copy(data):
    assert [each.args for each in overridden(data, "[1]\ncommand = 'mlir-opt --inline'").reproducers] == [("--inline",)]


def test_no_break_spaces_are_spaces(data):
    text = f"[1]\ncommand = 'mlir-opt --sccp'\ninput = '''\n{CRASHING}'''"
    assert overridden(data, text.replace(" ", "\xa0")) == overridden(data, text)


def test_a_wrong_kind_is_answered_with_the_right_ones(data):
    with pytest.raises(MlirbugsError, match="one of assertion, unreachable"):
        overridden(data, "[1]\nfailure_kind = 'Crash'")


def test_an_input_keeps_the_command(data):
    primary = overridden(data, f"[1]\ninput = '''\n{CRASHING}'''").reproducers[0]
    assert (primary.args, primary.input) == (("--cse",), CRASHING)


def test_a_report_without_a_reproducer_gets_one(data):
    findings = overridden(data, f"[2]\ncommand = 'mlir-opt --cse'\ninput = '''\n{VALID}'''", 2)
    assert (len(findings.reproducers), findings.no_reproducer_reason, findings.dialects) == (1, None, ("func",))


@pytest.mark.parametrize(
    ("toml", "kind", "message"),
    [
        ("log = 'LLVM ERROR: no layout'", FailureKind.FATAL_ERROR, "no layout"),
        ("failure_kind = 'hang'", FailureKind.HANG, None),
        ("failure_kind = 'assertion'\nfailure_message = 'x > 0'", FailureKind.ASSERTION, "x > 0"),
        ("log = 'LLVM ERROR: no lay'\nfailure_message = 'no layout'", FailureKind.FATAL_ERROR, "no layout"),
    ],
)
def test_the_failure_is_corrected(data, toml, kind, message):
    failure = overridden(data, f"[1]\n{toml}").failure
    assert (failure.kind, failure.message) == (kind, message)


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[1\n", "line 1"),
        ("[1]\ncomand = 'x'", "unknown field `comand`"),
        ("[1]\nexclude = 'yes'", "$.exclude"),
        ("[1]\nfailure_kind = 'boom'", "'boom'"),
        ("[1]\ncommit = '--upload-pack=x'", "$.commit"),
        ("[1]\nfix_pr = -4", "$.fix_pr"),
        ("exclude = true", "[exclude]"),
        ("[first]\nexclude = true", "is no issue"),
        ("[3]\nexclude = true", "llvm/circt#3"),
        ("[1]\ncommand = 'rm -r x'", "runs an MLIR tool"),
        ("[2]\ncommand = 'mlir-opt --cse'", "needs an `input`"),
        ("[2]\nlog = 'all is well'", "shows a failure"),
    ],
)
def test_a_bad_value_is_named_and_loses_nothing(data, toml, cause):
    before = overridden(data, "")
    with pytest.raises(MlirbugsError, match=r"overrides\.toml") as error:
        overridden(data, toml)
    assert cause in str(error.value)
    assert overridden(data, "") == before


def test_the_command_line_prints_a_bad_value_and_exits_1(data):
    (data / "overrides.toml").write_text("[1]\nexclude = 1")
    result = cli("build", "--data", data)
    assert result.returncode == 1
    assert "overrides.toml, [1]" in result.stderr
    assert "Traceback" not in result.stderr


def test_an_issue_that_the_store_lacks_is_only_a_warning(data, caplog):
    assert overridden(data, "\ufeff[99]\r\nexclude = true\r\n").commit
    assert "issue 99" in caplog.text


def test_a_correction_survives_an_edit_of_the_issue(data):
    toml = "[1]\ncommit = 'b81d44e'"
    overridden(data, toml)
    scrape(data, [issue(1, "Commit: 0a1b2c3d\n" + body("mlir-opt a.mlir --sccp"))])
    findings = overridden(data, toml)
    assert (findings.commit, findings.passes) == ("b81d44e", ("sccp",))


def test_an_excluded_issue_leaves_every_table_until_it_is_let_back(data):
    (data / "overrides.toml").write_text("[1]\nexclude = true\n['llvm/circt#3']\nexclude = true")
    scrape(data, ISSUES)
    batch.build(data)
    assert list(load(data).issues.body) == ["Nothing to run", "Here"]
    assert load(data).reproducers.empty
    (data / "overrides.toml").unlink()
    assert batch.build(data).rows["issues"] == 4


@pytest.mark.parametrize(
    "text",
    [
        '[5]\nexclude = true\n["example/mlir#5"]\nversion = "18"\n',
        '["example/mlir#5"]\nexclude = true\n[5]\nexclude = false\n',
        '["Example/MLIR#5"]\nexclude = true\n',
    ],
)
def test_an_exclusion_holds_however_the_issue_is_named(examples, text):
    (examples / "overrides.toml").write_text(text)
    assert batch.build(examples).rows["issues"] == 9


def test_two_sections_of_one_issue_may_not_disagree(examples):
    (examples / "overrides.toml").write_text('[5]\nversion = "17"\n["example/mlir#5"]\nversion = "18"\n')
    with pytest.raises(MlirbugsError, match="another `version`"):
        batch.build(examples)
