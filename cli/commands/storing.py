"""The commands that fill and prune a data folder."""

from argparse import ArgumentParser, Namespace

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action, add_llvm_repo, add_scraping, add_validating, options_of
from mlirbugs.cli.summary_lines import summary_lines
from mlirbugs.cli.terminal import removed_lines
from mlirbugs.core.errors import UsageError
from mlirbugs.jobs.summary import Summary


def run(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> Summary:
        if not given.llvm and ("issues" in given or "dry_run" in given):
            raise UsageError("--issue and --dry-run choose what is validated, so they go with --llvm")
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
    return Action(lambda given: [each.label for each in jobs.prune(given.keep, given.data)], removed_lines)
