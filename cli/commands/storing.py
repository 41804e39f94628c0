"""The commands that fill and prune a data folder."""

from argparse import ArgumentParser, Namespace

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action, add_llvm_repo, add_scraping, add_validating, options_of
from mlirbugs.cli.summary_lines import summary_lines
from mlirbugs.core.errors import UsageError
from mlirbugs.jobs.pruning import Pruned
from mlirbugs.jobs.summary import Summary


def run(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> Summary:
        if not given.llvm and any(name in given for name in ("issues", "dry_run", "reduce")):
            raise UsageError("--issue, --reduce and --dry-run are about validating, so they go with --llvm")
        validating = options_of(jobs.ValidateOptions, given) if given.llvm else None
        return jobs.run(given.sources, given.llvm, given.data, options_of(jobs.ScrapeOptions, given), validating)

    add_scraping(parser)
    add_validating(parser, required=False)
    return Action(call, summary_lines)


def scrape(parser: ArgumentParser) -> Action:
    add_scraping(parser)
    add_llvm_repo(parser.add_argument)
    return Action(
        lambda given: jobs.scrape(given.sources, given.data, options_of(jobs.ScrapeOptions, given)), summary_lines
    )


def build(_: ArgumentParser) -> Action:
    return Action(lambda given: jobs.build(given.data), summary_lines)


def validate(parser: ArgumentParser) -> Action:
    add_validating(parser, required=True)
    return Action(
        lambda given: jobs.validate(given.llvm, given.data, options_of(jobs.ValidateOptions, given)), summary_lines
    )


def prune(parser: ArgumentParser) -> Action:
    parser.add_argument("--keep", type=int, required=True, metavar="N", help="keep the N validated on most recently")
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and change nothing")
    return Action(
        lambda given: (jobs.prune(given.keep, given.data, given.dry_run), given.dry_run),
        lambda result: _pruned_lines(*result),
        lambda result: [each.label for each in result[0]],
    )


def _pruned_lines(pruned: list[Pruned], is_dry: bool) -> list[str]:
    verb = "Would remove" if is_dry else "Removed"
    return [
        f"{verb} {each.label}"
        + (f", but for {each.issues_kept} issues whose status rests on it." if each.issues_kept else ".")
        for each in pruned
    ] or ["Nothing to remove."]
