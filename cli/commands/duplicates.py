"""`match` and `clusters`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action
from mlirbugs.cli.terminal import issue_name, shortened
from mlirbugs.jobs.matching import Cluster
from mlirbugs.triage.match import Match
from mlirbugs.triage.saved_logs import log_text


def match(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> list[Match]:
        log = log_text(sys.stdin.buffer) if given.log == "-" else Path(given.log)
        return jobs.match(log, given.data, given.limit, given.similar)

    parser.add_argument("log", metavar="LOG", nargs="?", default="-", help="a file (default: standard input)")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="the most issues to list (default: 10)")
    parser.add_argument("--similar", action="store_true", help="also list the issues that only resemble it")
    return Action(call, _match_lines)


def clusters(_: ArgumentParser) -> Action:
    return Action(lambda given: jobs.clusters(given.data), _cluster_lines)


def match_line(found: Match) -> str:
    standing = f"{found.state or 'state unknown'}, {found.status or 'not validated'}"
    return f"{issue_name(found.repo, found.number)} ({standing}) {shortened(found.title, 100)}"


def _match_lines(found: list[Match]) -> list[str]:
    def lines(same_bug: bool) -> list[str]:
        chosen = [each for each in found if each.same_bug is same_bug]
        return [line for each in chosen for line in (match_line(each), f"    score {each.score:.2f}: {each.reason}")]

    same, similar = lines(True) or ["No issue matches this failure."], lines(False)
    return [*same, "", "Similar, but not shown to be the same bug:", *similar] if similar else same


def _cluster_lines(found: list[Cluster]) -> list[str]:
    lines = []
    for each in found:
        lines += [f"{issue_name(each.repo, each.cluster)} {shortened(each.signature or each.title, 140)}"]
        lines += [f"    {len(each.issues)} issues: {', '.join(map(str, each.issues))}"]
    return lines or ["No two issues report the same bug."]
