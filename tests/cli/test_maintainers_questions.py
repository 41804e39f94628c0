import json
import re

from markdown_it import MarkdownIt
from reports import body, cli, issue, write_issues

from mlirbugs import jobs
from mlirbugs.datasets import load


def listed(data, *options):
    return json.loads(cli("list", "--json", "--data", data, *options).stdout)


def test_which_open_issues_can_be_closed(validated_examples):
    states = {each.number: each.state for each in jobs.list_issues(validated_examples)}
    found = listed(validated_examples, "--status", "fixed", "--state", "open")
    assert [each["number"] for each in found] == [number for number in (4, 6, 8) if states[number] == "open"]
    assert "fixed on 22.1.8+assertions" in cli("list", "--status", "fixed", "--data", validated_examples).stdout


def test_orders(validated_examples):
    sizes = [each["tokens"] for each in listed(validated_examples, "--status", "live", "--sort", "size")]
    assert sizes == sorted(sizes) and len(set(sizes)) > 2
    assert [each["duplicates"] for each in listed(validated_examples, "--sort", "duplicates")[:2]] == [[9], [1]]
    days = [each.created_at for each in jobs.list_issues(validated_examples, sort="age") if each.created_at]
    assert days == sorted(days)


def test_a_date_filter_says_when_dates_are_missing(tmp_path):
    jobs.scrape(write_issues(tmp_path / "a.jsonl", [issue(1, "text")]), tmp_path)
    assert "left out 1 issues" in cli("list", "--since", "2020-01-01", "--data", tmp_path).stderr


def test_show_leads_with_the_status_and_names_duplicates(validated_examples):
    lines = cli("show", 1, "--data", validated_examples).stdout.split("\n")
    assert lines[1].split()[:2] == ["status", "live."] and lines[2].split() == ["duplicates", "#9"]


def test_a_comment_keeps_a_reports_text_as_text(tmp_path):
    program = 'module attributes {a.b = "``` @someone <img src=x> [a](b)"} {\n  "@someone.`x`"() : () -> ()\n}\n'
    text = body("mlir-opt a.mlir", program).replace("```mlir", "````mlir").replace("}\n```", "}\n````")
    jobs.run(write_issues(tmp_path / "a.jsonl", [issue(1, text, "@someone")]), "21.1.8", tmp_path)
    html = MarkdownIt().render(cli("show", 1, "--markdown", "--data", tmp_path).stdout)
    assert "@someone" in html
    assert not re.search("@|<img|<a ", re.sub(r"(?s)<code.*?</code>", "", html))


def test_bots_comments_are_marked(tmp_path):
    comments = [
        {"user": {"login": login}, "body": text, "created_at": f"{year}-01-01T00:00:00Z"}
        for login, text, year in [
            ("example", "I see it too", 2025),
            ("helper[bot]", "Thanks", 2025),
            ("renamed", "@llvm/issue-subscribers-mlir", 2025),
            ("llvmbot", "Written in Bugzilla by a person", 2020),
        ]
    ]
    jobs.run(write_issues(tmp_path / "a.jsonl", [issue(1, "text", comments=comments)]), data=tmp_path)
    marks = load(tmp_path).comments.set_index("author").is_bot.to_dict()
    assert marks == {"example": False, "helper": True, "renamed": True, "llvmbot": False}


def test_explain_names_the_text_behind_a_value(tmp_path):
    text = f"It still crashes at commit 4f2a9c1be07d.\n\n{body('mlir-opt a.mlir --cse')}"
    jobs.scrape(write_issues(tmp_path / "a.jsonl", [issue(1, text)]), tmp_path)
    printed = cli("show", 1, "--explain", "--data", tmp_path).stdout
    assert re.search(r"commit: 4f2a9c1be07d\n +cue: \w.*\n +text: .*at commit 4f2a9c1be07d", printed)


def test_a_release_names_the_one_stored_build_of_it(validated_examples):
    assert jobs.repro(4, "22", validated_examples).toolchain.label == "22.1.8+assertions"
    assert jobs.bisect(4, ["21", "22"], data=validated_examples).change == "fixed"
    assert jobs.diff("21", "22", validated_examples).after == "22.1.8+assertions"
