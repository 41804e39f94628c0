"""`check`."""

from argparse import SUPPRESS, ArgumentParser, Namespace

import mlirbugs.jobs.checking as checking
from mlirbugs.cli.commands.duplicates import match_line
from mlirbugs.cli.options import Action, add_running, options_of
from mlirbugs.cli.terminal import shortened
from mlirbugs.jobs.checking import BugGroup, Checked
from mlirbugs.jobs.validation import ValidateOptions

FILES_SHOWN = 5


def check(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> Checked:
        options = options_of(ValidateOptions, given)
        return checking.check(
            given.paths, given.llvm, given.tool_flags, given.data, options, given.reduce, given.output
        )

    add = parser.add_argument
    parser.usage = "%(prog)s PATH [PATH ...] [--llvm SPEC] [options] [-- FLAGS]"
    parser.epilog = "FLAGS are mlir-opt's, for every input. Without them, an input runs by its own `// RUN:` line."
    add("paths", nargs="+", metavar="PATH", help="an input, a log, a report in Markdown, or a folder of them")
    add("--llvm", metavar="SPEC", help="the toolchain that runs the inputs; logs need none")
    add("--jobs", "-j", type=int, default=SUPPRESS, metavar="N", help="runs at once (default: one for each core)")
    add("--reduce", action="store_true", help="add each new bug's smallest case, and a report that is ready to file")
    add("--output", "-o", metavar="DIR", help="write those to this folder (default: print the reports)")
    add_running(parser)
    return Action(call, _checked_lines)


def _checked_lines(result: Checked) -> list[str]:
    lines = [line for group in result.groups for line in (*_group_lines(group), "")]
    if result.errors:
        lines += ["Ending in an error, which is no crash:"]
        lines += [*_first_few([f"{file}: {shortened(error, 100)}" for file, error in result.errors.items()]), ""]
    if result.problems:
        lines += ["Not checked:", *(f"    {problem}" for problem in result.problems), ""]
    return [*lines, _totals(result)]


def _group_lines(group: BugGroup) -> list[str]:
    label = "Known" if group.issues else "New" if group.is_new else "Bug"
    lines = [f"{label}, {_counted(len(group.files), 'file')}: {shortened(group.signature, 240)}"]
    for each in group.matches:
        lines += [f"    {'reported in' if each.reported else 'also met by'} {match_line(each)}"]
    lines += [f"    similar to {match_line(each)}" for each in group.similar] + _first_few(group.files)
    if group.saved:
        return [*lines, f"    reduced to {group.saved[0]}, with the report {group.saved[1]}"]
    return [*lines, "", *group.report.splitlines()] if group.report else lines


def _first_few(names: list[str]) -> list[str]:
    more = len(names) - FILES_SHOWN
    return [f"    {name}" for name in (*names[:FILES_SHOWN], *[f"and {more} more; --json lists all"] * (more > 0))]


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _totals(result: Checked) -> str:
    files = len({file for group in result.groups for file in group.files})
    said = f"{_counted(len(result.groups), 'bug')} in {_counted(files, 'file')}"
    if result.new is not None and result.groups:
        known = sum(bool(group.issues) for group in result.groups)
        vague = len(result.groups) - known - result.new
        said += f": {result.new} new, {known} known" + f", {vague} with too little in the log to tell" * bool(vague)
    rest = {"with no failure": result.passed, "with an error": result.errors, "not checked": result.problems}
    return " ".join([f"{said}.", *(f"{_counted(len(each), 'file')} {name}." for name, each in rest.items() if each)])
