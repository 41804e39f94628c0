"""What a first scrape of GitHub finds."""

import pytest
from fake_graphql import execute
from fake_tracker import START, Issue, commit, iso, pull
from reports import body, cli
from scraped import problems, scrape, tables

from mlirbugs.core.reports import Closure
from mlirbugs.datasets import load

RUNS_MLIR_OPT = body("mlir-opt --cse input.mlir")
CIRCT = "llvm/circt"


def test_the_command_line_scrapes_and_builds(github, data):
    github.issues = [Issue(7, "[mlir] cse crashes", RUNS_MLIR_OPT, comments=["Same here."], assignees=["fixer"])]
    result = cli("run", "github", "--data", data)
    assert result.returncode == 0, result.stderr
    dataset = load(data)
    (issue,) = dataset.issues.itertuples()
    assert (issue.url, issue.title, issue.body) == (github[7].url, "[mlir] cse crashes", RUNS_MLIR_OPT)
    assert (issue.author, list(issue.assignees), list(issue.labels)) == ("reporter", ["fixer"], ["mlir"])
    assert dataset.comments[["author", "body"]].values.tolist() == [["commenter", "Same here."]]
    assert list(dataset.reproducers.args[0]) == ["--cse"]


def test_the_stand_in_refuses_what_github_would(github):
    github.issues = [Issue(1)]
    query = '{ repository(owner: "llvm", name: "llvm-project") { issue(number: 1) { %s } } }'
    assert execute(github, query % "title", {})[0] == {"data": {"repository": {"issue": {"title": "A crash"}}}}
    for wrong in ("titel", "comments { nodes { body } }", "comments(first: 101) { nodes { body } }"):
        assert list(execute(github, query % wrong, {})[0]) == ["errors"]


def test_finds_every_mlir_issue_and_nothing_else(github, either_way, data):
    sub_labelled = [Issue(100 + n, labels=[f"mlir:dialect-{n}", "crash"]) for n in range(105)]
    wanted = [
        Issue(1),
        Issue(2, labels=["mlir", "mlir:dialect-1"], reason="completed"),
        Issue(3, labels=["MLIR:Shouted"], body=None, author=None),
        Issue(4, "mlir-opt crashes", labels=["new issue"]),
        Issue(5, body=RUNS_MLIR_OPT, labels=[]),
        Issue(6, labels=["mlir", "bugzilla"], created="2004-02-01T00:00:00Z"),
        *sub_labelled,
    ]
    github.issues = [
        *wanted,
        Issue(10, "[mlir] Fix the crash", is_pull=True),
        Issue(11, body="I configured with clang;mlir", labels=["clang"]),
        Issue(12, labels=["flang:ir", "not-mlir"]),
        Issue(13, repo=CIRCT),
    ]
    assert set(scrape(data)) == {issue.number for issue in wanted}
    assert github.refusals == 0


def test_a_search_is_split_to_stay_under_the_cap(github, either_way, data):
    github.issues = [Issue(n, "mlir-opt crashes", labels=[], created=iso(START + n // 3)) for n in range(1, 1101)]
    assert len(scrape(data)) == 1100
    assert github.refusals == 0


def test_the_search_does_not_fetch_common_labels_again(github, data):
    labels = ["mlir:gpu", "mlir:scf", "mlir:" + "long" * 11]
    github.issues = [Issue(n, "[mlir] A crash", labels=[labels[n % 3]]) for n in range(1, 151)]
    github.issues += [Issue(200, "[mlir] A crash", labels=["mlir:" + "rare" * 11]), Issue(201, "mlir-opt", labels=[])]
    assert len(scrape(data, since="2020-01-01")) == 152
    assert len(github.requests) == 5  # two of them for the labels


def test_more_issues_in_one_second_than_a_page_holds(github, data):
    github.issues = [Issue(n, updated=iso(START + (n > 20) + (n > 240))) for n in range(1, 261)]
    assert len(scrape(data)) == 260
    assert len(github.requests) <= 7


def test_follows_nested_lists(github, data):
    many = [f"item {n:03}" for n in range(230)]
    github.issues = [Issue(1, comments=many, labels=[*many[:101], "mlir"], assignees=many[:101]), Issue(2)]
    report = scrape(data)[1]
    assert [comment.body for comment in report.comments] == many
    assert (report.labels, report.assignees) == ((*many[:101], "mlir"), tuple(many[:101]))


def test_records_how_an_issue_ended(github, data):
    github.issues = [
        Issue(1, reason="completed", closer=commit("a" * 40)),
        Issue(2, reason="completed", closer=pull(20, "b" * 40)),
        Issue(3, reason="completed", linked_pulls=[pull(30, "c" * 40), pull(31, None)]),
        Issue(4, reason="duplicate", duplicate_of=1),
        Issue(5, reason="not_planned", closer={"__typename": "ProjectV2"}),
        Issue(6, linked_pulls=[pull(60, "d" * 40)]),
    ]
    assert [(report.state, report.state_reason, report.closure) for report in scrape(data).values()] == [
        ("closed", "completed", Closure("a" * 40)),
        ("closed", "completed", Closure("b" * 40, 20)),
        ("closed", "completed", Closure("c" * 40, 30, closing_prs=(30, 31))),
        ("closed", "duplicate", Closure(duplicate_of=1)),
        ("closed", "not_planned", Closure()),
        ("open", None, Closure(closing_prs=(60,))),
    ]


def test_a_token_fills_in_what_an_anonymous_run_left(github, data, tmp_path, monkeypatch, caplog):
    github.issues = [
        Issue(1, comments=["Same here."], reason="completed", closer=commit("a" * 40)),
        Issue(2, "mlir-opt crashes", None, labels=[], comments=["Me too."], author=None),
        Issue(3),
    ]
    with monkeypatch.context() as patch:
        patch.delenv("GITHUB_TOKEN")
        first = scrape(data)[1]
    assert (first.state, first.comments, first.closure) == ("closed", None, None)
    assert "GITHUB_TOKEN would add comments" in caplog.text
    assert scrape(data) == scrape(tmp_path / "direct")
    monkeypatch.delenv("GITHUB_TOKEN")
    scrape(data, full=True)
    assert tables(data) == tables(tmp_path / "direct")


def test_another_repository_whole_or_by_label(github, either_way, data):
    labels = [["bug"], ["good first issue"], [], ["bug", "good first issue"]]
    github.issues = [Issue(n, labels=each, repo=CIRCT) for n, each in enumerate(labels, 1)] + [Issue(9)]
    assert set(scrape(data, repo=CIRCT, labels=["Bug"])) == {1, 4}
    assert set(scrape(data, repo=CIRCT, labels=["bug", "good first issue"])) == {1, 2, 4}
    assert [report.key for report in scrape(data, repo="LLVM/Circt").values()] == [(CIRCT, n) for n in (1, 2, 3, 4)]


def test_since_narrows_one_run_and_not_the_next(github, either_way, data):
    recent = "2024-06-01T00:00:00Z"
    github.issues = [Issue(1), Issue(2, updated=recent), Issue(3, "mlir-opt", labels=[])]
    github.issues += [Issue(4, "mlir-opt", labels=[], updated=recent)]
    assert set(scrape(data, since="2024-06-01")) == {2, 4}
    assert set(scrape(data)) == {1, 2, 3, 4}


def test_github_enterprise_has_its_own_paths(github, either_way, data):
    github.issues = [Issue(1)]
    assert set(scrape(data, api_url=f"{github.url}/api/v3/")) == {1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repo": "llvm/nothing"}, "check --repo"),
        ({"repo": "llvm/nothing", "labels": ["bug"]}, "check --repo"),
        ({"labels": ["mlir", "mlir:nothing"]}, "has no label 'mlir:nothing'"),
    ],
)
def test_a_wrong_name_is_named(github, either_way, data, options, message):
    github.issues = [Issue(1)]
    (problem,) = problems(data, **options)
    assert message in problem


@pytest.mark.parametrize(
    "option",
    [("--repo", "circt"), ("--since", "yesterday"), ("--api-url", "api.example"), ("--archive-url", "http://[")],
)
def test_a_wrong_option_is_a_wrong_call(data, option):
    result = cli("scrape", "github", "--data", data, *option)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert option[0] in result.stderr
