"""`diff`."""

from argparse import ArgumentParser

from msgspec.structs import asdict

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action
from mlirbugs.cli.terminal import issue_name, shortened, table
from mlirbugs.triage.diff import Diff


def diff(parser: ArgumentParser) -> Action:
    parser.add_argument("specs", nargs=2, metavar="SPEC", help="as given to `validate`, or a label or an id")
    return Action(lambda given: jobs.diff(given.specs[0], given.specs[1], given.data), _lines)


def _lines(result: Diff) -> list[str]:
    lines = [f"From {result.before} to {result.after}"]
    for name, changes in asdict(result).items():
        if isinstance(changes, list):
            rows = [
                (issue_name(c.repo, c.number), c.state, f"{c.before or 'not run'} -> {c.after}", shortened(c.title))
                for c in changes
            ]
            lines += ["", f"{name.replace('_', ' ').capitalize()}: {len(changes)}", *table(rows, "  ")]
    return lines
