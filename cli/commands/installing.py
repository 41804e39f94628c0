"""`toolchain install`, `list`, `remove` and `prune`."""

from argparse import ArgumentParser, Namespace

import mlirbugs.jobs as jobs
from mlirbugs.cli.options import SPEC_HELP, Action, add_building
from mlirbugs.cli.terminal import removed_lines, table
from mlirbugs.jobs.toolchains import Listed


def toolchain_install(parser: ArgumentParser) -> Action:
    def call(given: Namespace) -> list[Listed]:
        building = {name: value for name, value in vars(given).items() if name in ("llvm_repo", "cmake_options")}
        return [jobs.install_toolchain(given.spec, **building)]

    parser.add_argument("spec", metavar="SPEC", help=SPEC_HELP)
    add_building(parser)
    return Action(call, _lines)


def toolchain_list(_: ArgumentParser) -> Action:
    return Action(lambda _: jobs.list_toolchains(), _lines)


def toolchain_remove(parser: ArgumentParser) -> Action:
    parser.add_argument("spec", metavar="NAME", help="a name from `list`, a release or a commit")
    return Action(lambda given: jobs.remove_toolchain(given.spec), removed_lines)


def toolchain_prune(parser: ArgumentParser) -> Action:
    parser.add_argument("--keep", type=int, required=True, metavar="N", help="keep the N used most recently")
    return Action(lambda given: jobs.prune_toolchains(given.keep), removed_lines)


def _lines(found: list[Listed]) -> list[str]:
    rows = [
        (each.name or "(the machine's)", each.toolchain.label, "yes" if each.toolchain.test_passes else "no", each.path)
        if each.toolchain
        else (each.name, "unfinished", "", "")
        for each in found
    ]
    return (
        table([("Name", "Build", "Test passes", "Path"), *rows])
        if rows
        else ["No toolchains; try `mlirbugs toolchain install 21`."]
    )
