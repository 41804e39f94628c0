"""`export`."""

from argparse import ArgumentParser, Namespace

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action, add_filters, options_of
from mlirbugs.core.errors import UsageError
from mlirbugs.datasets.exports.folder import Exported


def export(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> Exported:
        if given.flat and given.form != "files":
            raise UsageError("--flat goes with `export files`")
        return jobs.export(
            "seeds" if given.flat else given.form,
            given.folder,
            given.data,
            options_of(jobs.Selection, given),
            given.accepted,
        )

    parser.add_argument("form", choices=["files", "lit"])
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--flat", action="store_true", help="with `files`: only the inputs, as seeds for a fuzzer")
    parser.add_argument("--accepted", action="store_true", help="only inputs that the build of --llvm accepts")
    add_filters(parser)
    return Action(call, _lines)


def _lines(result: Exported) -> list[str]:
    parts = [f"Exported {result.written} reproducers"]
    if result.left_out:
        parts.append(f"left out {result.left_out} that load code, name a file, run other programs or cannot be checked")
    if result.refused:
        parts.append(f"left out {result.refused} that the build does not accept")
    return ["; ".join(parts) + "."]
