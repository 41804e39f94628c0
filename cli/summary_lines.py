"""What a job did, as lines of text."""

from mlirbugs.cli.terminal import issue_name, table
from mlirbugs.core.reports import DEFAULT_REPO
from mlirbugs.core.results import Verdict
from mlirbugs.jobs.summary import Summary

LISTED_CHANGES, LISTED_ISSUES, LISTED_BUILDS = 20, 25, 6


def summary_lines(result: Summary) -> list[str]:
    lines = []
    if result.statuses:
        lines.append(f"Status: {', '.join(f'{count} {status}' for status, count in result.statuses.items())}.")
    if result.outdated_verdicts:
        lines.append(
            f"Outdated verdicts: {result.outdated_verdicts}; each stays until you validate on its build again."
        )
    if result.new_issues or result.updated_issues or not (result.dataset or result.planned is not None):
        lines.append(f"Issues: {len(result.new_issues)} new, {result.updated_issues} updated.")
    if result.dataset:
        rows = result.rows
        lines.append(
            f"Dataset: {result.dataset} has {rows['issues']} issues, "
            f"{result.issues_with_reproducer} with a reproducer; "
            f"{rows['frames']} frames and {rows['validations']} validations."
        )
    if result.planned is not None:
        lines += [f"Would validate {count} issues on {spec}." for spec, count in result.planned.items()]
    if result.toolchains:
        lines += ["", *_verdict_tables(result)]
    if result.changed_verdicts:
        changes = [
            (issue_name(c.repo, c.number), c.toolchain, f"{c.before} -> {c.after}") for c in result.changed_verdicts
        ]
        lines += ["", f"Changed verdicts: {len(changes)}", *table(changes[:LISTED_CHANGES], "  ")]
    # Each problem was logged when it arose, which is enough unless the log went on for long.
    if result.problems and (result.toolchains or result.new_issues or result.updated_issues):
        lines += ["", f"Problems: {len(result.problems)}", *(f"  {each}" for each in result.problems[:LISTED_CHANGES])]
    return lines


def _verdict_tables(result: Summary) -> list[str]:
    builds, lines = result.toolchains, []
    issues = dict.fromkeys(name for each in builds for name in each.issues)
    if len(issues) <= LISTED_ISSUES and len(builds) <= LISTED_BUILDS:
        rows = [
            [
                name.removeprefix(DEFAULT_REPO),
                result.issue_statuses.get(name),
                *(each.issues.get(name) for each in builds),
            ]
            for name in issues
        ]
        lines += [*table([["Issue", "Status", *(each.label for each in builds)], *rows]), ""]
    verdicts = [verdict for verdict in Verdict if any(verdict in each.verdicts for each in builds)]
    counts = [
        [each.label, *(each.verdicts.get(verdict, 0) for verdict in verdicts), each.runs_started] for each in builds
    ]
    lines += [*table([["Build", *verdicts, "new runs"], *counts]), ""]
    if any(Verdict.INCONCLUSIVE in each.verdicts and not each.toolchain.assertions for each in builds):
        lines.append("A build without assertions cannot show assertion bugs; `--llvm nightly` or a commit has them.")
    if any(Verdict.UNSUPPORTED in each.verdicts and not each.toolchain.test_passes for each in builds):
        lines.append("Reports that use test passes need a build that has them, such as `--llvm main`.")
    return [
        *lines,
        "`mlirbugs list` and `mlirbugs show N` give the details, and the dataset's index.html has all of them.",
    ]
