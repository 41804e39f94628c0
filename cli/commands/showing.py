"""`show`."""

from argparse import ArgumentParser
from typing import Any

from msgspec.structs import asdict

import mlirbugs.jobs as jobs
from mlirbugs.cli.comment import comment_lines
from mlirbugs.cli.options import Action, add_issue
from mlirbugs.cli.terminal import evidence_of, indented, issue_name, table
from mlirbugs.core.results import Validation
from mlirbugs.jobs.show import Shown
from mlirbugs.triage.dossier import fix_state


def show(parser: ArgumentParser) -> Action:
    add_issue(parser)
    parser.add_argument("--explain", action="store_true", help="name the cue and the text behind each value")
    parser.add_argument("--markdown", action="store_true", help="as a comment to paste into the issue")
    return Action(
        lambda given: (jobs.show(given.issue, given.data, given.explain), given),
        lambda result: (comment_lines if result[1].markdown else _lines)(result[0]),
        lambda result: _flat(result[0]),
    )


def _lines(shown: Shown) -> list[str]:
    report, findings, failure = shown.issue.report, shown.issue.findings, shown.issue.findings.failure
    labels, reduction = shown.labels, shown.reduction
    facts = {
        "status": f"{shown.standing.status or 'not validated'}. {shown.standing.explained(labels)}",
        "duplicates": ", ".join(f"#{number}" for number in shown.duplicates),
        "guilty pass": reduction and reduction.guilty_pass,
        "component": reduction and reduction.component,
        "url": report.url,
        "state": report.state and " ".join(filter(None, (report.state, report.state_reason))),
        "author": report.author,
        "opened": report.created_at,
        "labels": ", ".join(report.labels or ()),
        "commit": findings.commit,
        "version": findings.version,
        "failure": failure and ": ".join(filter(None, (failure.kind, failure.message))),
        "crash function": failure and failure.crash_function,
        "frames": ", ".join(str(len(trace)) for trace in shown.issue.traces),
        "passes": ", ".join(findings.passes),
        "dialects": ", ".join(findings.dialects),
        "fix": " ".join(filter(None, (f"#{findings.fix_pr}" if findings.fix_pr else None, findings.fix_commit))),
        "fixes": ", ".join(f"{fix.commit[:12]} ({fix_state(fix)})" for fix in shown.fixes),
        "duplicate of": findings.duplicate_of,
        "no reproducer": findings.no_reproducer_reason,
    }
    lines = [f"{issue_name(*report.key)} {report.title}", *table([item for item in facts.items() if item[1]], "  ")]
    for reproducer in findings.reproducers:
        lines += ["", f"Reproducer {reproducer.rank} ({reproducer.origin}): {reproducer.command or ''}"]
        lines += indented(reproducer.input or reproducer.link or "")
        lines += _verdict_rows(
            [run for run in shown.validations if run.reproducer_id == reproducer.reproducer_id], labels
        )
    current = {each.reproducer_id for each in findings.reproducers}
    if former := [run for run in shown.validations if run.reproducer_id not in current]:
        lines += ["", "Reproducers that the report no longer gives:", *_verdict_rows(former, labels)]
    if reduction:
        lines += ["", f"Reduced on {labels[reduction.toolchain_id]}: {reduction.command}", *indented(reduction.input)]
    if shown.explanations is not None:
        lines += ["", "As the parser reads it, before any override:"]
        for each in shown.explanations:
            lines += [f"  {each['field']}: {each['value'] or '(none)'}", f"      cue: {each['cue']}"]
            lines += [f"      text: {each['text']}"] if each["text"] else []
    return lines


def _verdict_rows(runs: list[Validation], labels: dict[str, str]) -> list[str]:
    rows = [
        (label, run.verdict + " (outdated)" * run.outdated, evidence_of(run))
        for name, label in labels.items()
        for run in runs
        if run.toolchain_id == name
    ]
    return ["", *table(rows, "  ")] if rows else []


def _flat(result: Shown) -> dict[str, Any]:
    """One flat object, with the dataset's column names."""
    issue, failure = result.issue, result.issue.findings.failure
    report = {
        name: value
        for name, value in asdict(issue.report).items()
        if name not in ("source", "closure", "withdrawn", "copied_from")
    }
    return (
        report
        | asdict(issue.findings)
        | {
            **asdict(result.standing),
            "duplicates": result.duplicates,
            "guilty_pass": result.reduction and result.reduction.guilty_pass,
            "component": result.reduction and result.reduction.component,
            "reductions": result.reductions,
            "fixes": result.fixes,
            "comments": issue.report.comments
            and [asdict(each) | {"is_bot": each.is_bot} for each in issue.report.comments],
            "explanations": result.explanations,
            "sources": issue.sources,
            "failure_kind": failure and failure.kind,
            "failure_message": failure and failure.message,
            "crash_function": failure and failure.crash_function,
            "signature": failure and failure.signature,
            "reproducers": [asdict(each) | {"command": each.command} for each in issue.findings.reproducers],
            "frames": [{"trace": index} | asdict(frame) for index, trace in enumerate(issue.traces) for frame in trace],
            "validations": [
                asdict(each) | {"toolchain": result.toolchains[each.toolchain_id].label} for each in result.validations
            ],
        }
    )
