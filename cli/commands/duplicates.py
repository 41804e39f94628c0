"""`match` and `clusters`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import (
    Action,
)
from mlirbugs.cli.terminal import issue_name, shortened
from mlirbugs.jobs.matching import Cluster
from mlirbugs.triage.match import MAX_LOG, Match


def match(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> list[Match]:
        log = sys.stdin.buffer.read(MAX_LOG + 1).decode(errors="replace") if given.log == "-" else Path(given.log)
        return jobs.match(log, given.data, given.limit)

    parser.add_argument("log", metavar="LOG", nargs="?", default="-", help="a file (default: standard input)")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="the most issues to list (default: 10)")
    return Action(call, _match_lines)


def clusters(_: ArgumentParser) -> Action:
    return Action(lambda given: jobs.clusters(given.data), _cluster_lines)


def _match_lines(found: list[Match]) -> list[str]:
    lines = []
    for each in found:
        lines += [
            f"{issue_name(each.repo, each.number)} ({each.state or 'state unknown'}) {shortened(each.title, 100)}"
        ]
        lines += [f"    score {each.score:.2f}: {each.reason}"]
    return lines or ["No issue matches this failure."]


def _cluster_lines(found: list[Cluster]) -> list[str]:
    lines = []
    for each in found:
        lines += [f"{issue_name(each.repo, each.cluster)} {shortened(each.signature or each.title, 140)}"]
        lines += [f"    {len(each.issues)} issues: {', '.join(map(str, each.issues))}"]
    return lines or ["No two issues report the same bug."]
