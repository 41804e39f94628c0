"""`show`."""

from argparse import ArgumentParser
from typing import Any

from msgspec.structs import asdict

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action, add_issue
from mlirbugs.cli.terminal import evidence_of, indented, issue_name, table
from mlirbugs.jobs.show import Shown


def show(parser: ArgumentParser) -> Action:
    add_issue(parser)
    return Action(lambda given: jobs.show(given.issue, given.data), _lines, _flat)


def _lines(shown: Shown) -> list[str]:
    report, findings, failure = shown.issue.report, shown.issue.findings, shown.issue.findings.failure
    facts = {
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
        "duplicate of": findings.duplicate_of,
        "no reproducer": findings.no_reproducer_reason,
    }
    lines = [f"{issue_name(*report.key)} {report.title}", *table([item for item in facts.items() if item[1]], "  ")]
    for reproducer in findings.reproducers:
        lines += ["", f"Reproducer {reproducer.rank} ({reproducer.origin}): {reproducer.command or ''}"]
        lines += indented(reproducer.input or reproducer.link or "")
        runs = {each.toolchain_id: each for each in shown.validations if each.reproducer_id == reproducer.reproducer_id}
        rows = [
            (build.label, runs[name].verdict, evidence_of(runs[name]))
            for name, build in shown.toolchains.items()
            if name in runs
        ]
        lines += ["", *table(rows, "  ")] if rows else []
    return lines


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
