import base64
import gzip
import html
import json
import os
import zlib

import pytest
from reports import CRASHING, EXAMPLES, body, cli, contents, issue, write_issues

from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import Saved, report_keys, reports_of
from mlirbugs.datasets import load
from mlirbugs.jobs import batch
from mlirbugs.scrape import github_json, saved_files
from mlirbugs.scrape.intake import Intake
from mlirbugs.scrape.mail_page import MAX_PAGE, MAX_TOKEN_BYTES, read_page
from mlirbugs.scrape.sources import ScrapeOptions, scrape_sources

OFFLINE = ScrapeOptions(links=False)
BODY = 'Zoë: 崩溃 &\n```\n  func.func private @f(tensor<f32>, tensor<4x?xi1>) attributes {a = "b"}\n```\n'
ISSUES = [issue(1, BODY, labels=[{"name": "mlir"}]), issue(2, "Two", labels=[]), issue(3, "Three")]
LINES = [json.dumps(each, ensure_ascii=False) for each in ISSUES]


def token(query):
    return base64.urlsafe_b64encode(zlib.compress(query.encode())).decode().rstrip("=")


def mail(text=BODY, number=7, query="e=1700000000&r=list%40example.org"):
    rows = {
        "Issue": f"<a href=https://github.com/llvm/llvm-project/issues/{number}>{number}</a>",
        "Summary": "Crash on tensor<f32>",
        "Labels": "new issue,\n  mlir",
        "Assignees": "",
        "Reporter": "kim",
    }
    table = "".join(f"<tr>\n  <th>{name}</th>\n  <td>\n  {value}\n  </td>\n</tr>\n" for name, value in rows.items())
    image = f'<img alt="" src="http://127.0.0.1:9/o/{token(query)}">'
    return f'<table border="1">\n{table}</table>\n\n<pre>\n    {text}</pre>\n{image}\n'


def served(page):
    return "<tt>\n" + html.escape(page).replace(" ", "&nbsp;").replace("\n", "<br>\n") + "</tt>"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "data", create=True) as opened:
        yield opened


def scraped(store, path):
    intake = Intake(store)
    scrape_sources(intake, [path], OFFLINE)
    return intake


@pytest.fixture
def imported(store, tmp_path):
    """Takes a file's content, and returns the stored reports and the problems."""

    def run(content, name="saved"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        problems = scraped(store, tmp_path / name).problems
        return [report for key in report_keys(store) for report in reports_of(store, key)], problems

    return run


PAGES = {
    "as mailed": lambda page: page,
    "with no-break spaces": lambda page: page.replace(" ", "\xa0"),
    "as served": served,
    "as served, with CRLF": lambda page: served(page).replace("\n", "\r\n"),
    "with CR and a byte-order mark": lambda page: "\ufeff" + page.replace("\n", "\r"),
    "with an escaped body": lambda page: page.replace(BODY, html.escape(BODY)),
}


@pytest.mark.parametrize("form", PAGES)
def test_every_form_of_a_page_gives_the_same_report(imported, form):
    (report,), problems = imported(PAGES[form](mail()))
    assert not problems
    assert (report.key, report.title, report.body) == (("llvm/llvm-project", 7), "Crash on tensor<f32>", BODY)
    assert (report.author, report.labels, report.assignees) == ("kim", ("mlir", "new issue"), ())
    assert report.created_at == "2023-11-14T22:13:20Z"


def test_pages_that_a_browser_saved(imported, browser):
    tab = browser.new_context(offline=True).new_page()

    def saved(page):
        tab.set_content(page)
        return tab.content()

    assert imported(saved(served(mail()))) == ([read_page(mail())], [])
    reports, problems = imported(saved(mail("a -> vector<4xf32>", number=8)))
    assert (reports[1].body, problems) == ("a -> vector<4xf32>", [])
    reports, (problem,) = imported(saved(mail(number=9)))
    assert len(reports) == 2
    assert "HTML only" in problem


def test_the_real_pages(shared, tmp_path):
    assert not batch.run(shared / "seeds", data=tmp_path, scraping=OFFLINE).problems
    dataset = load(tmp_path)
    assert (len(dataset.frames), (dataset.reproducers["rank"] == 0).sum()) == (126, 5)
    assert dataset.issues[["commit", "created_at"]].notna().all(axis=None)


@pytest.mark.parametrize(
    "query",
    ["r=nobody", "e=soon", "e=" + "9" * 30, "b=" + "x" * (MAX_TOKEN_BYTES - 8) + "&e=1700000000"],
    ids=["no time", "no number", "far off", "past the cap"],
)
def test_a_token_without_a_whole_time_gives_no_date(query):
    report = read_page(mail(query=query))
    assert (report.created_at, report.body) == (None, BODY)


def test_the_token_is_not_kept(imported, store):
    imported(mail())
    (stored,) = store.execute("SELECT report FROM reports").fetchone()
    assert b"/o/" not in stored
    assert b"example.org" not in stored


JSON_FORMS = {
    "lines": "\n".join(LINES),
    "lines with CRLF, gaps and byte-order marks": "".join(f"\ufeff{line}\r\n\r\n" for line in LINES),
    "a page": json.dumps(ISSUES),
    "a pretty page": "\n  " + json.dumps(ISSUES, indent=2),
    "a page with no indentation": json.dumps(ISSUES, indent=0),
    "a page with an issue a line": "[" + ",\n".join(LINES) + "\n]",
    "a page with leading commas": "[" + "\n,".join(LINES) + "]",
    "pages run together": json.dumps(ISSUES[:2]) + json.dumps(ISSUES[2:]) + "[]",
    "a plain page, then a pretty one": json.dumps(ISSUES[:2]) + "\n" + json.dumps(ISSUES[2:], indent=4),
    "pretty issues": "\n".join(json.dumps(each, indent="\t") for each in ISSUES),
    "a list of pages": json.dumps([ISSUES[:1], ISSUES[1:]]),
    "a search reply": json.dumps({"total_count": 3, "items": ISSUES}),
    "with a pull request": json.dumps([*ISSUES, issue(4, "", pull_request={"url": "x"})]),
    "numbers from a spreadsheet": json.dumps([ISSUES[0] | {"number": "1"}, ISSUES[1] | {"number": 2.0}, ISSUES[2]]),
}


@pytest.mark.parametrize("form", JSON_FORMS)
def test_every_form_of_json_gives_the_same_reports(imported, form):
    reports, problems = imported(JSON_FORMS[form])
    assert not problems
    assert [(each.number, each.body, each.labels) for each in reports] == [
        (1, BODY, ("mlir",)),
        (2, "Two", ()),
        (3, "Three", None),
    ]


def test_the_output_of_gh(imported):
    listed = {
        "number": 5,
        "title": "T",
        "url": "https://github.com/llvm/circt/issues/5",
        "author": {"login": "kim"},
        "state": "OPEN",
        "stateReason": "",
        "createdAt": "2024-01-02T05:04:05+02:00",
        "closedAt": "0001-01-01T00:00:00Z",
        "comments": [{"author": {"login": "lee"}, "body": "Same here", "createdAt": "2024-01-03T00:00:00Z"}],
    }
    (report,), _ = imported(gzip.compress(json.dumps([listed]).encode()), "issues.json.gz")
    assert (report.key, report.author, report.state, report.state_reason) == (("llvm/circt", 5), "kim", "open", None)
    assert (report.created_at, report.closed_at, report.body) == ("2024-01-02T03:04:05Z", None, None)
    assert [(comment.author, comment.body) for comment in report.comments] == [("lee", "Same here")]


def test_null_fields_and_half_a_character(imported):
    nulls = dict.fromkeys(["body", "user", "labels", "assignees", "state", "comments", "created_at", "html_url"])
    (report,), problems = imported(json.dumps({"number": 1, "title": "\ud83d!"} | nulls))
    assert (report.title, report.body, report.author, report.labels, problems) == ("?!", "", None, None, [])


def test_a_url_cannot_name_a_path_as_the_repository(imported):
    (report,), _ = imported(json.dumps(issue(1, "", html_url="https://example.org/../../issues/1")))
    assert report.repo == "llvm/llvm-project"


CLOSED = {"state": "CLOSED", "timelineItems": [{"closer": {"oid": 5}}]}
BAD_FILES = {
    "it is empty": " \n",
    "neither GitHub's JSON": "Notes for later",
    "save it as UTF-8": json.dumps(ISSUES).encode("utf-16"),
    "is cut off": mail()[:-150],
    "line 3: broken JSON": '[\n  {"number": 1,\n   "title": }\n]',
    "lacks `number` or `title`": '{"name": "package"}',
    "'-1' is not an issue's number": json.dumps(issue(-1, "")),
    "['a'] is not text": json.dumps(issue(1, ["a"])),
    "5 is not text": json.dumps(issue(1, "", **CLOSED)),
    "Invalid isoformat": json.dumps(issue(1, "", created_at="Monday")),
    "out of range": json.dumps(issue(1, "", created_at="9999-12-31T23:59:59-05:00")),
    "API rate limit exceeded": '{"message": "API rate limit exceeded", "documentation_url": ""}',
    "recursion": "[" * 100_000,
    "2,000,001 characters is past the limit": json.dumps(issue(1, "x" * (github_json.MAX_TEXT + 1))),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_the_cause(imported, cause):
    reports, (problem,) = imported(BAD_FILES[cause], "bad.txt")
    assert not reports
    assert "bad.txt" in problem
    assert cause in problem


@pytest.mark.parametrize("cut", [20, LINES[1].index(",") + 1, LINES[1].index("[") + 1])
def test_a_broken_line_costs_only_itself(imported, cut):
    reports, (problem,) = imported("\n".join([LINES[0], LINES[1][:cut], LINES[2]]))
    assert [report.number for report in reports] == [1, 3]
    assert "line 2: broken JSON" in problem


def test_a_cut_archive_keeps_what_came_before_the_cut(imported):
    lines = "".join(json.dumps(issue(number, os.urandom(2000).hex())) + "\n" for number in range(1, 100))
    reports, (problem,) = imported(gzip.compress(lines.encode())[:-20_000], "issues.jsonl.gz")
    assert len(reports) > 50
    assert "ended before" in problem


def test_a_file_of_other_json_is_given_up_on(imported):
    _, problems = imported(json.dumps(list(range(100_000))))
    assert len(problems) == saved_files.MAX_FAULTS + 1


def test_a_report_past_the_limit_costs_only_itself(imported):
    comments = [{"body": "x" * github_json.MAX_TEXT}] * 8
    reports, (problem,) = imported(json.dumps([issue(1, "x", comments=comments), ISSUES[1]]))
    assert [report.number for report in reports] == [2]
    assert "issue 1 is past the limit of 16,000,000" in problem


@pytest.mark.parametrize("start", [b"<table>", b"[", b"From "])
def test_a_huge_file_is_refused_without_being_read(store, tmp_path, monkeypatch, start):
    monkeypatch.setattr(saved_files, "MAX_DOCUMENT", MAX_PAGE)
    with (tmp_path / "huge").open("wb") as file:
        file.write(start)
        file.truncate(100 << 30)  # a hole, which takes no space
    (problem,) = scraped(store, tmp_path / "huge").problems
    assert "past the limit of 16 MB" in problem


def test_a_folder_may_mix_forms_and_hold_odd_names(store, tmp_path):
    folder = tmp_path / "saved"
    for number, name in enumerate(["-a b.html", "ü*[1].TXT", "deep/er/no-suffix", os.fsdecode(b"\xff.txt")], 10):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(mail(number=number))
    write_issues(folder / "issues.html", ISSUES)
    for skipped in (".DS_Store", ".git/HEAD", "issues_files/style.css"):
        (folder / skipped).parent.mkdir(exist_ok=True)
        (folder / skipped).write_text("junk")
    assert not scraped(store, folder).problems
    assert [number for _, number in report_keys(store)] == [1, 2, 3, 10, 11, 12, 13]


def test_the_data_folder_is_no_source(tmp_path):
    with Store(tmp_path / "saved/data", create=True) as store:
        assert scraped(store, tmp_path / "saved").problems == [f"{tmp_path / 'saved'}: the folder holds no file"]


def test_importing_twice_changes_nothing(store):
    first, second = (scraped(store, EXAMPLES).counts for _ in range(2))
    assert first == {Saved.NEW: len(report_keys(store))}
    assert second == {Saved.UNCHANGED: len(report_keys(store))}


def test_an_older_copy_never_replaces_a_newer_one(imported):
    imported(json.dumps(issue(1, "New", updated_at="2025-01-01T00:00:00Z")))
    (report,), _ = imported(json.dumps(issue(1, "Old", updated_at="2024-01-01T00:00:00Z")))
    assert report.body == "New"


def test_two_sources_give_one_row_with_githubs_text_in_either_order(tmp_path):
    (tmp_path / "page").write_text(mail())
    sources = [tmp_path / "page", write_issues(tmp_path / "json", [issue(7, body("mlir-opt a.mlir", CRASHING))])]
    for name, order in (("a", sources), ("b", sources[::-1])):
        batch.run(order, data=tmp_path / name, scraping=OFFLINE)
    (row,) = load(tmp_path / "a").issues.itertuples()
    assert (row.title, list(row.sources), row.created_at.year) == ("A report", ["github", "llvm-bugs"], 2023)
    assert CRASHING in row.body
    assert contents(tmp_path / "a" / "dataset") == contents(tmp_path / "b" / "dataset")


def test_the_command_imports_the_rest_and_exits_1(tmp_path):
    (saved := tmp_path / "saved").mkdir()
    write_issues(saved / "issues.jsonl", [issue(1, "")])
    (saved / os.fsdecode(b"a\xff.png")).write_bytes(b"\x89PNG")
    result = cli("run", saved, "--no-links", "--data", tmp_path / "data")
    assert result.returncode == 1
    assert "a\\xff.png: it is not UTF-8" in result.stderr
    assert list(load(tmp_path / "data").issues.no_reproducer_reason) == ["its body is empty"]
