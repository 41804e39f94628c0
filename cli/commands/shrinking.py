"""`reduce`."""

import shlex
from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import Any

from msgspec.structs import asdict

from mlirbugs.cli.options import SPEC_HELP, Action, add_running, options_of
from mlirbugs.cli.terminal import shortened
from mlirbugs.core.findings import Failure, FailureKind
from mlirbugs.jobs import reducing
from mlirbugs.jobs.validation import ValidateOptions
from mlirbugs.reduce.reduction import BUDGET_SECONDS, Reduced
from mlirbugs.reduce.search import Stop
from mlirbugs.syntax.command import Command

INTERRUPTED = 130
_STOPS = {
    Stop.BUDGET: "The time budget ran out, so this is the best so far; --budget gives more.",
    Stop.INTERRUPTED: "It was interrupted, so this is the best so far.",
}


def reduce(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> Reduced:
        options = options_of(ValidateOptions, given)
        return reducing.reduce(
            given.target, given.llvm, given.tool_flags, given.output, given.data, given.budget, options
        )

    parser.usage = "%(prog)s N|FILE --llvm SPEC [-o FILE] [options] [-- FLAGS]"
    parser.epilog = "FLAGS are the tool's. Without them, a file's RUN line or embedded pipeline gives them."
    add = parser.add_argument
    add("target", metavar="N|FILE", help="an issue's number, OWNER/REPO#NUMBER, or a file")
    add("--llvm", required=True, metavar="SPEC", help=SPEC_HELP)
    add("--output", "-o", metavar="FILE", help="also write the reduced input there")
    add("--budget", type=float, default=BUDGET_SECONDS, metavar="SECONDS", help="stop then (default: %(default)g)")
    add("--jobs", "-j", type=int, default=SUPPRESS, metavar="N", help="runs at once (default: one for each core)")
    add_running(parser)
    return Action(call, _lines, _as_json, lambda _, result: INTERRUPTED * (result.stopped is Stop.INTERRUPTED))


def _named(failure: Failure) -> str:
    is_error = failure.kind is FailureKind.DIAGNOSTIC
    return " ".join((f"error: {failure.message}" if is_error else failure.signature or failure.kind).split())


def _lines(result: Reduced) -> list[str]:
    """Comments and then the input, so that what is printed can be saved and run."""
    reduction = result.reduction
    command, needed = Command.of_line(reduction.command), reduction.passes_needed
    guilty = reduction.guilty_pass or ("not found" if needed else "none, it fails without passes")
    first, *later = command.words
    notes = [
        f"RUN: {' | '.join(map(shlex.join, ((first[0], '%s', *first[1:]), *later)))}",
        shortened(_named(result.failure), 200),
        f"Guilty pass: {guilty}"
        + (f", after {', '.join(needed[:-1])}" if reduction.guilty_pass and needed[1:] else ""),
        *([f"Component: {reduction.component}"] if reduction.component else []),
        f"Tokens: {reduction.tokens_after}, from {reduction.tokens_before}",
        *(
            f"Also met, not followed (see --json): {shortened(_named(each.failure), 160)}"
            for each in result.other_crashes
        ),
        *([_STOPS[result.stopped]] if result.stopped else []),
    ]
    comment = ";" if command.input_name.endswith(".ll") else "//"
    return [*(f"{comment} {note}" for note in notes), reduction.input.rstrip("\n")]


def _as_json(result: Reduced) -> dict[str, Any]:
    others = [
        {"signature": _named(failure), "input": case.input, "args": case.command.first.args}
        for failure, case in result.other_crashes
    ]
    return asdict(result.reduction) | {
        "signature": _named(result.failure),
        "other_crashes": others,
        "stopped": result.stopped,
    }
