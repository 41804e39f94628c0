"""`list`."""

from argparse import ArgumentParser

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action, add_filters, options_of
from mlirbugs.cli.terminal import issue_name, shortened, table
from mlirbugs.jobs.listing import ORDERS, ListedIssue

_HEADER = ("Issue", "Status", "State", "Opened", "Tokens", "Duplicates", "Guilty pass", "Title")


def list_(parser: ArgumentParser) -> Action:
    sort_help = "first the smallest, the oldest, or the most reported (default: by number)"
    parser.add_argument("--sort", choices=list(ORDERS), default="number", help=sort_help)
    add_filters(parser)
    return Action(lambda given: jobs.list_issues(given.data, options_of(jobs.Selection, given), given.sort), _lines)


def _lines(found: list[ListedIssue]) -> list[str]:
    rows = [
        (
            issue_name(each.repo, each.number),
            f"fixed on {each.fixed_on_label}" if each.fixed_on else each.status,
            each.state,
            (each.created_at or "")[:10],
            each.tokens,
            len(each.duplicates) or None,
            each.guilty_pass,
            shortened(each.title, 70),
        )
        for each in found
    ]
    known = [column for column in zip(_HEADER, *rows, strict=True) if any(column[1:])]
    return table(zip(*known, strict=True)) if rows else ["No issue passes these filters."]
