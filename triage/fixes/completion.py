"""What an issue's fixes add to what its report says."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mlirbugs.core.findings import Findings, Reproducer, reproducer_id
from mlirbugs.core.fixes import FIX_ORIGIN, Fix
from mlirbugs.core.reports import Closure, Key, Report
from mlirbugs.parse.shell.embedded import embedded_commands
from mlirbugs.parse.topics import with_reproducers
from mlirbugs.syntax.command import Case, Command

MAX_REPRODUCERS = 8


def with_fixes(findings: Findings, report: Report, fixes: Sequence[Fix]) -> Findings:
    standing = [fix for fix in fixes if not fix.reverted_by]
    if standing:
        findings = _with_names(findings, report.closure or Closure(), standing)
    if not any(each.input and each.tool for each in findings.reproducers):
        findings = _with_tests(findings, report.key, standing or fixes)
    return findings


def _with_names(findings: Findings, recorded: Closure, standing: Sequence[Fix]) -> Findings:
    """Both name one change. What the tracker records stays; a comment gives way if its fix is not upstream."""
    named = [
        fix
        for fix in standing
        if (fix.commit.startswith(findings.fix_commit) if findings.fix_commit else fix.pr and fix.pr == findings.fix_pr)
    ]
    if named:
        return replace(findings, fix_commit=named[0].commit, fix_pr=recorded.fix_pr or named[0].pr or findings.fix_pr)
    if recorded.fix_commit or recorded.fix_pr:
        return findings
    return replace(findings, fix_commit=standing[-1].commit, fix_pr=standing[-1].pr)


def _with_tests(findings: Findings, key: Key, fixes: Sequence[Fix]) -> Findings:
    cases = list(dict.fromkeys(case for fix in fixes for case in _cases(fix)))[:MAX_REPRODUCERS]
    if not cases:
        return findings
    added = [
        Reproducer(reproducer_id(*key, case.command, case.input), 0, FIX_ORIGIN, None, (), case.input).running(
            case.command
        )
        for case in cases
    ]
    return with_reproducers(findings, [*added, *findings.reproducers])


def _cases(fix: Fix) -> Iterator[Case]:
    for test in fix.added_tests:
        for written in embedded_commands(test.script, []):
            yield Case(Command(written.stages), test.input)
