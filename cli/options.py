"""The options that several commands share."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from mlirbugs.core.values import Options

SPEC_HELP = (
    "a path to a build, a release such as 21, an archive's path or URL, `nightly`, a date, a commit, "
    "`reported`, `history` or `fix`"
)
Chosen = TypeVar("Chosen", bound=Options)


class Action(NamedTuple):
    """What a command does with its options, and how it prints the result."""

    call: Callable[[Namespace], Any]
    as_lines: Callable[[Any], list[str]]
    as_json: Callable[[Any], Any] = lambda result: result
    fails: Callable[[Namespace, Any], int] = lambda _, result: bool(getattr(result, "problems", None))


def options_of(kind: type[Chosen], given: Namespace) -> Chosen:
    """Options that were not given are absent, so the defaults stand in one place."""
    return kind(**{name: value for name, value in vars(given).items() if name in kind.__struct_fields__})


def add_issue(parser: ArgumentParser) -> None:
    parser.add_argument("issue", metavar="N", help="an issue's number, or OWNER/REPO#NUMBER")


def add_scraping(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="`github`, `llvm-bugs`, `fixes`, a file or a folder"
    )
    add = parser.add_argument_group("scraping", argument_default=SUPPRESS).add_argument
    add("--repo", metavar="OWNER/NAME", help="the repository (default: llvm/llvm-project)")
    add("--label", dest="labels", action="append", metavar="LABEL", help="only issues with this label; may be repeated")
    add("--since", metavar="DATE", help="only what changed since this date")
    add("--full", action="store_true", help="read everything again, and notice deleted, moved and relabelled issues")
    add("--no-links", dest="links", action="store_false", help="fetch no linked reproducers")
    add("--api-url", metavar="URL", help="GitHub's API")
    add("--archive-url", metavar="URL", help="the llvm-bugs archive")


def add_llvm_repo(add: Callable[..., object]) -> None:
    add(
        "--llvm-repo",
        default=SUPPRESS,
        metavar="CLONE_OR_URL",
        help="where LLVM's source is (default: GitHub); a clone is only read",
    )


def add_building(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("building a commit", argument_default=SUPPRESS).add_argument
    add_llvm_repo(add)
    add("--cmake-option", dest="cmake_options", action="append", metavar="OPTION", help="as in --cmake-option=-DX=Y")


def add_running(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("running", argument_default=SUPPRESS).add_argument
    add("--timeout", type=float, metavar="SECONDS", help="for each stage of a run (default: 30)")
    add("--memory", type=int, metavar="MB", help="for each run (default: 4096)")
    add("--repeat", type=int, metavar="N", help="run each reproducer N times, to find flaky results")
    add("--no-port", dest="port", action="store_false", help="do not rewrite stale reproducers")
    add("--no-sandbox", dest="sandbox", action="store_false", help="for throw-away containers only")
    add_building(parser)


def add_validating(parser: ArgumentParser, required: bool) -> None:
    add = parser.add_argument_group("validating", argument_default=SUPPRESS).add_argument
    # In `run`, a second word after --llvm is a source.
    many = {"action": "extend", "nargs": "+"} if required else {"action": "append"}
    add("--llvm", required=required, default=[], metavar="SPEC", help=f"{SPEC_HELP}; may be repeated", **many)
    add("--issue", dest="issues", action="append", metavar="N", help="only this issue; may be repeated")
    add("--jobs", "-j", type=int, metavar="N", help="runs at once (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--reduce", action="store_true", help="also reduce what reproduces")
    add("--dry-run", action="store_true", help="build and run no toolchain; say which would be")
    add_running(parser)


def add_filters(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("filters", argument_default=SUPPRESS).add_argument
    add("--status", dest="statuses", action="append", metavar="S", help="live, fixed, unknown or unconfirmed")
    add("--state", dest="states", action="append", metavar="S", help="open or closed")
    add("--issue", dest="issues", action="append", metavar="N", help="this issue; may be repeated")
    add("--verdict", dest="verdicts", action="append", metavar="VERDICT", help="with this verdict; may be repeated")
    add("--llvm", metavar="SPEC", help="the verdict is on this toolchain (default: on any)")
    add("--dialect", dest="dialects", action="append", metavar="NAME", help="using this dialect; may be repeated")
    add("--pass", dest="passes", action="append", metavar="NAME", help="running this pass; may be repeated")
    add("--since", metavar="DATE", help="opened on or after this date")
    add("--until", metavar="DATE", help="opened before this date")
