"""`publish` and `download`."""

from argparse import ArgumentParser

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import Action
from mlirbugs.cli.summary_lines import summary_lines


def publish(parser: ArgumentParser) -> Action:
    parser.add_argument("target", metavar="TARGET", help="a folder, a .tar.gz or .zip file, or hf://OWNER/NAME")
    parser.add_argument("--pseudonymize", action="store_true", help="replace logins and home folders")
    parser.add_argument("--reveal-logins", action="store_true", help="replace a pseudonymized TARGET with real logins")
    parser.add_argument("--public", action="store_true", help="make a new hf:// repository public (default: private)")
    return Action(
        lambda given: jobs.publish(given.target, given.data, given.pseudonymize, given.public, given.reveal_logins),
        summary_lines,
    )


def download(parser: ArgumentParser) -> Action:
    parser.add_argument("source", metavar="SOURCE", help="a folder, an archive, a URL or hf://OWNER/NAME")
    return Action(lambda given: jobs.download(given.source, given.data), summary_lines)
