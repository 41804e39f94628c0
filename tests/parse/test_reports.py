import json

import pytest
from cases import CASES, EXPECTED, described, report_in, written
from msgspec.structs import replace

from mlirbugs.core.findings import FailureKind
from mlirbugs.core.reports import Closure, Link, LinkedFile
from mlirbugs.parse.issues import parse_report
from mlirbugs.parse.prose.reproducers import MAX_REPRODUCERS
from mlirbugs.scrape.github_json import read_issue
from mlirbugs.syntax.command import Command

PROGRAM = "func.func @f() {\n  return\n}\n"


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_report(path, request):
    text = written(path)
    found = described(*parse_report(report_in(text)))
    if request.config.getoption("--update"):
        path.write_text(text.rstrip("\n") + EXPECTED + found)
    assert found == path.read_text().partition(EXPECTED)[2]


@pytest.mark.parametrize(
    ("label", "kind"),
    [
        ("miscompilation", FailureKind.MISCOMPILE),
        ("llvm:hang", FailureKind.HANG),
        ("crash", FailureKind.OTHER),
        ("rejects-valid", FailureKind.DIAGNOSTIC),
    ],
)
def test_a_label_names_the_failure_where_the_words_do_not(label, kind):
    report = report_in(f"# Folding\n`mlir-opt --cse`\n```\n{PROGRAM}```")
    assert parse_report(report)[0].failure is None
    assert parse_report(replace(report, labels=("mlir", label)))[0].failure.kind is kind


def test_a_pass_goes_to_the_tool_of_the_trackers_project():
    report = report_in(f"# Crash\nThe `--lower-lanes` pass crashes on\n```\n{PROGRAM}```")
    tools = [parse_report(replace(report, repo=repo))[0].reproducers[0].tool for repo in (report.repo, "llvm/circt")]
    assert tools == ["mlir-opt", "circt-opt"]


def test_a_hash_is_the_build_only_in_its_own_projects_tracker():
    report = report_in("# Crash\nfirtool version: 3fa91c07d2be")
    commits = [parse_report(replace(report, repo=repo))[0].commit for repo in (report.repo, "llvm/circt")]
    assert commits == [None, "3fa91c07d2be"]


def test_the_command_of_an_unfamiliar_tool_does_nothing_when_pasted():
    report = report_in(f"# Crash\n```\n{PROGRAM}```\n```\n0. Program arguments: rm a.mlir -f\n```")
    (reproducer,) = parse_report(report)[0].reproducers
    assert reproducer.command == "# an unknown program: rm input.mlir -f"
    assert Command.of_line(reproducer.command) == reproducer.pipe


def test_a_fetched_link_gives_the_input_and_its_command():
    url = "https://godbolt.org/z/aaaaaaaaa"
    links = {url: Link(url, (LinkedFile("example.mlir", PROGRAM, "mlir-opt --cse"),))}
    (reproducer,) = parse_report(report_in(f"# Crash\nSee {url}"), links)[0].reproducers
    assert (reproducer.origin, reproducer.link) == ("link", url)
    assert (reproducer.pipe.words, reproducer.input) == ((("mlir-opt", "--cse"),), PROGRAM)


def test_an_attachment_is_run_with_the_command_of_the_body():
    url = "https://github.com/user-attachments/files/1/a.mlir.txt"
    links = {url: Link(url, (LinkedFile("a.mlir.txt", PROGRAM),))}
    (reproducer,) = parse_report(report_in(f"# Crash\n`mlir-opt --cse a.mlir`\n[a]({url})"), links)[0].reproducers
    assert (reproducer.args, reproducer.input) == (("--cse",), PROGRAM)


def test_the_trackers_record_of_the_fix_outranks_a_comment():
    report = report_in("# Crash\nText\n==== comment by kim\nFixed by #7.")
    assert parse_report(report)[0].fix_pr == 7
    assert parse_report(replace(report, closure=Closure(fix_pr=9)))[0].fix_pr == 9


def test_reproducers_are_capped_and_ranked_in_order():
    commands = "".join(f"mlir-opt a.mlir --pass-{number}\n" for number in range(50))
    reproducers = parse_report(report_in(f"# Many\n```\n{PROGRAM}```\n```\n{commands}```"))[0].reproducers
    assert [(each.rank, each.args) for each in reproducers] == [(n, (f"--pass-{n}",)) for n in range(MAX_REPRODUCERS)]


@pytest.mark.parametrize("name", ["issues", "forms", "misread"])
def test_real_reports_are_read_as_labelled(shared, name):
    issues, labels = (
        [json.loads(line) for line in (shared / "corpus" / f"{name}{suffix}.jsonl").read_bytes().splitlines()]
        for suffix in ("", ".expected")
    )
    parsed = {issue["number"]: parse_report(read_issue(issue, "llvm/llvm-project")) for issue in issues}

    def words(text):
        return (text or "").split()

    misses = {"reproducer": 0, "commit": 0, "kind": 0, "frames": 0}
    for label in labels:
        findings, traces = parsed[label["number"]]
        for found, wanted in zip([*findings.reproducers, None], label["reproducers"][:1], strict=False):
            same_command = found and [found.tool, *found.args] == [wanted["tool"], *wanted["args"]]
            misses["reproducer"] += not (same_command and words(found.input) == words(wanted.get("input", found.input)))
        misses["commit"] += (findings.commit or "")[:7] != (label["commit"] or "")[:7]
        misses["kind"] += (
            "failure_kind" in label and (findings.failure and findings.failure.kind) != label["failure_kind"]
        )
        misses["frames"] += len(traces[0] if traces else ()) != label["frame_count"]
    assert max(misses.values()) <= max(1, 0.03 * len(labels)), misses
