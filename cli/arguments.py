"""The table of commands. Only the chosen one's code is imported, so that each starts quickly."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module

EXAMPLE = """examples:
  mlirbugs run github --llvm 21               scrape, validate and build the dataset
  mlirbugs list --status fixed --state open   which issues can be closed?
  mlirbugs show 107806                        one issue, with its verdicts
  mlirbugs match crash.log                    is this crash already reported?"""

# Each with its file in `commands/`, and its purpose.
COMMANDS = {
    "run": ("storing", "the whole job: scrape, validate if asked, and build"),
    "scrape": ("storing", "add reports to the store"),
    "build": ("storing", "write the dataset from the store"),
    "validate": ("storing", "run the reproducers, then build"),
    "list": ("issue_list", "the issues that pass some filters, with their status"),
    "show": ("showing", "one issue as parsed, with its status and verdicts"),
    "repro": ("rerunning", "run one reproducer, and print its command and output"),
    "diff": ("comparing", "what was fixed, regressed or went stale between two validated toolchains"),
    "bisect": ("rerunning", "the first toolchain on which an issue's verdict changes"),
    "match": ("duplicates", "is this crash already reported?"),
    "clusters": ("duplicates", "the bugs that have more than one report"),
    "check": ("own_crashes", "group your own crashes by bug, and name the issues that report each"),
    "reduce": ("shrinking", "the smallest input and pipeline with the same failure"),
    "export": ("exporting", "write reproducers as files, or as a lit suite"),
    "publish": ("publishing", "build, and copy the dataset out"),
    "download": ("publishing", "add a published dataset to the store"),
    "prune": ("storing", "forget the runs and verdicts of older toolchains"),
    "toolchain": ("", "install, list and remove toolchains"),
    "toolchain install": ("installing", "fetch or build a toolchain"),
    "toolchain list": ("installing", "the toolchains in the cache and on the machine"),
    "toolchain remove": ("installing", "remove a toolchain from the cache"),
    "toolchain prune": ("installing", "remove older toolchains from the cache"),
}


def make_parser(argv: Sequence[str]) -> ArgumentParser:
    parser = ArgumentParser(
        prog="mlirbugs",
        description="MLIR bug reports as a dataset, re-validated on any LLVM commit.",
        epilog=EXAMPLE,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    groups = {"": parser.add_subparsers(dest="command", metavar="COMMAND")}
    for name, (file, purpose) in COMMANDS.items():
        group, _, word = name.rpartition(" ")
        command = groups[group].add_parser(word, help=purpose, description=purpose)
        if not file:
            groups[name] = command.add_subparsers(dest="subcommand", required=True)
        elif list(argv[: len(name.split())]) == name.split():
            add = command.add_argument
            add("--data", metavar="DIR", help="the data folder (default: $MLIRBUGS_DATA, or ./mlirbugs-data)")
            add("--json", action="store_true", help="print the result as JSON")
            add("--quiet", "-q", action="store_true", help="log only warnings and errors")
            define = getattr(
                import_module(f"mlirbugs.cli.commands.{file}"), "list_" if name == "list" else name.replace(" ", "_")
            )
            command.set_defaults(action=define(command))
    return parser
