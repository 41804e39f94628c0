"""`repro` and `bisect`."""

from argparse import ArgumentParser, Namespace

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import SPEC_HELP, Action, add_issue, add_running, options_of
from mlirbugs.cli.terminal import evidence_of, indented, table
from mlirbugs.jobs.single import Reproduction
from mlirbugs.triage.bisection import Bisection


def repro(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> Reproduction:
        return jobs.repro(given.issue, given.llvm, given.data, given.rank, options_of(jobs.ValidateOptions, given))

    add_issue(parser)
    parser.add_argument("--llvm", required=True, metavar="SPEC", help=SPEC_HELP)
    parser.add_argument("--rank", type=int, help="which reproducer (default: the first with an input)")
    add_running(parser)
    return Action(call, _reproduction_lines)


def bisect(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> Bisection:
        options = options_of(jobs.ValidateOptions, given)
        return jobs.bisect(given.issue, given.llvm, given.good, given.bad, given.data, options)

    add_issue(parser)
    parser.add_argument("--good", metavar="SPEC", help="a commit, date or release without the failure")
    parser.add_argument("--bad", metavar="SPEC", help="a commit, date or release with it")
    parser.add_argument("--llvm", action="extend", nargs="+", default=[], metavar="SPEC", help="builds, oldest first")
    add_running(parser)
    return Action(call, _bisection_lines)


def _reproduction_lines(result: Reproduction) -> list[str]:
    validation = result.validation
    ending = f"signal {validation.signal}" if validation.signal else f"exit {validation.exit_code}"
    lines = [
        f"$ {result.command}",
        *filter(None, (text.rstrip("\n") for text in (result.stdout, validation.stderr or ""))),
    ]
    lines += [f"[{ending}]"] if validation.signal or validation.exit_code is not None else []
    if validation.ported_input:
        lines += ["", "The input, as ported:", *indented(validation.ported_input)]
    return [*lines, "", f"{validation.verdict} on {result.toolchain.label}: {evidence_of(validation)}"]


def _bisection_lines(result: Bisection) -> list[str]:
    lines = [*table((step.spec, step.verdict, "skipped" if step.fails is None else "") for step in result.steps), ""]
    if not result.change:
        return [
            *lines,
            "No change: these builds do not include both one with the reported failure "
            "and one of another age that is surely without.",
        ]
    for name, change in (("introduced", result.introduced), ("fixed", result.fixed)):
        if change:
            lines.append(
                f"The failure was {name} in {change.first_after}; the last build before it is {change.last_before}."
            )
        if change and change.skipped:
            lines.append(f"It may also be any of these, which were skipped: {', '.join(change.skipped)}")
    return lines
