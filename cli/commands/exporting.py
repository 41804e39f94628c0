"""`export`."""

from argparse import ArgumentParser, Namespace

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action, add_filters, options_of
from mlirbugs.core.errors import UsageError
from mlirbugs.datasets.exports.folder import Exported


def export(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> tuple[str, Exported]:
        if given.flat and given.form != "files":
            raise UsageError("--flat goes with `export files`")
        return given.form, jobs.export(
            "seeds" if given.flat else given.form,
            given.folder,
            given.data,
            options_of(jobs.Selection, given),
            given.accepted,
        )

    parser.add_argument("form", choices=["files", "lit", "tests", "benchmark"])
    parser.add_argument("folder", metavar="DIR", help="for `benchmark`, a file")
    parser.add_argument("--flat", action="store_true", help="with `files`: only the inputs, as seeds for a fuzzer")
    parser.add_argument("--accepted", action="store_true", help="only inputs that the build of --llvm accepts")
    add_filters(parser)
    return Action(call, lambda done: _lines(*done), lambda done: done[1])


def _lines(form: str, result: Exported) -> list[str]:
    if form == "benchmark":
        return [f"Exported {result.written} fixes{'' if result.written else '; `mlirbugs scrape fixes` finds them'}."]
    if form == "tests":
        left_out = f"; left out {result.left_out} issues that are neither live nor fixed, or do not suit lit"
        return [f"Exported {result.written} tests{left_out if result.left_out else ''}."]
    parts = [f"Exported {result.written} reproducers"]
    if result.left_out:
        parts.append(f"left out {result.left_out} that load code, name a file, run other programs or cannot be checked")
    if result.refused:
        parts.append(f"left out {result.refused} that the build does not accept")
    return ["; ".join(parts) + "."]
