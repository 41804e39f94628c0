"""`diff`."""

from argparse import ArgumentParser, Namespace

from msgspec.structs import asdict

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action
from mlirbugs.cli.terminal import issue_name, shortened, table
from mlirbugs.core.errors import MlirbugsError
from mlirbugs.triage.diff import Diff


def diff(parser: ArgumentParser) -> Action:
    parser.add_argument("specs", nargs=2, metavar="SPEC", help="as given to `validate`, or a label or an id")
    parser.add_argument("--check", action="store_true", help="exit 1 on a regression, for CI")
    return Action(_call, _lines, fails=lambda given, result: given.check and bool(result.regressed))


def _call(given: Namespace) -> Diff:
    result = jobs.diff(given.specs[0], given.specs[1], given.data)
    if given.check and not result.compared:
        raise MlirbugsError(
            f"no issue has a verdict on both {result.before} and {result.after}, so nothing was checked"
        )
    return result


def _lines(result: Diff) -> list[str]:
    lines = [f"From {result.before} to {result.after}: {result.compared} issues compared."]
    if not result.is_forward:
        lines.append("The second build is not newer than the first, so nothing counts as fixed or regressed.")
    for name, changes in asdict(result).items():
        if isinstance(changes, list):
            rows = [
                (issue_name(c.repo, c.number), c.state, f"{c.before or 'not run'} -> {c.after}", shortened(c.title))
                for c in changes
            ]
            lines += ["", f"{name.replace('_', ' ').capitalize()}: {len(changes)}", *table(rows, "  ")]
    return lines
