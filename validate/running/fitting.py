"""Fits a reported command to a toolchain: flags that load code or name the reporter's files go, or are mapped."""

import re
from collections.abc import Collection

from mlirbugs.core.results import Toolchain
from mlirbugs.syntax.command import Command, Flag, Stage
from mlirbugs.syntax.flags import Trait
from mlirbugs.syntax.tools import MLIR_OPT, RUNNERS, Work, base_name

INCLUDE_FOLDER = "/toolchain/include"
MAX_COMMAND = 100_000  # Linux refuses an argument of 128 KB

# A toolkit's path is left alone: the run shows whether it is needed.
_NAMES_A_FILE = re.compile(
    r"(?<!toolkit)[= ,](?:[~.]{0,2}/[\w.-]|[\w./-]{1,200}\.(?:mlir|irdl|pdll)\b|\$[{(A-Za-z]|%[/{a-zA-Z])"
)


class UnsupportedError(Exception):
    """This command cannot run here. The message is the verdict's evidence."""


def library_path(name: str) -> str:
    return f"/toolchain/lib/lib{name}.so"


def left_out(stated: Command, fitted: Command) -> list[str]:
    """The flags that `fit` dropped although they make a tool do more."""
    optional = {flag.name for flag in stated.flags if flag.has(Trait.WRITES_FILE, Trait.NEEDS_ASSERTIONS)}
    return sorted(optional - {flag.name for flag in fitted.flags} - {"o"})


def fit(command: Command, toolchain: Toolchain, sandboxed: bool, unexpanded: Collection[str] = ()) -> Command:
    """`unexpanded` holds words that the reporter's tool got as typed, so that a `%` or `$` in them is no variable."""
    if len(text := "".join(map("".join, command.words))) > MAX_COMMAND or "\0" in text:
        raise UnsupportedError("The command is too long, or holds a NUL.")
    return Command(tuple(_fit_stage(stage, toolchain, sandboxed, unexpanded) for stage in command.stages))


def _fit_stage(stage: Stage, toolchain: Toolchain, sandboxed: bool, unexpanded: Collection[str]) -> Stage:
    tool = stage.tool
    if tool in RUNNERS:
        tool = next((name for name in RUNNERS if name in toolchain.tools), tool)
    if tool not in toolchain.tools:
        raise UnsupportedError(f"This build has no {tool}, or it is not a tool that is ever run.")
    if stage.work is Work.EXECUTES and not sandboxed:
        raise UnsupportedError(f"{tool} executes the input, which is never done without the sandbox.")
    fitted: list[str] = []
    for flag in stage.flags:
        written = " ".join(flag.words)
        if flag.has(Trait.LOADS_CODE) or written.startswith("@"):
            raise UnsupportedError(f"`{flag.words[0][:80]}` loads code or options from a file of the reporter's.")
        if tool == MLIR_OPT and flag.name.startswith("test-") and _lacks(toolchain, flag.name):
            raise UnsupportedError(f"This build has no test passes, and the command needs {flag.name[:80]}.")
        if flag.name == "shared-libs":
            fitted.append(
                "--shared-libs=" + ",".join(_library(path, toolchain) for path in flag.value.split(",") if path)
            )
        elif written.startswith("-I") and stage.work is Work.GENERATES:
            fitted.append(f"-I{INCLUDE_FOLDER}")
        elif flag.has(Trait.WRITES_FILE, Trait.IRRELEVANT) or (
            flag.has(Trait.NEEDS_ASSERTIONS) and not toolchain.assertions
        ):
            continue
        elif _NAMES_A_FILE.search(" " + (re.sub("[%$]", "_", written) if _is_among(flag, unexpanded) else written)):
            raise UnsupportedError(f"`{written[:120]}` names a file or a variable that the report doesn't give.")
        else:
            fitted += flag.words
    return Stage(tool, tuple(fitted))


def _is_among(flag: Flag, unexpanded: Collection[str]) -> bool:
    """A dump doesn't quote, so a value with spaces is several words there."""
    return all(word in unexpanded for word in " ".join(flag.words).split() if "%" in word or "$" in word)


def _lacks(toolchain: Toolchain, test_flag: str) -> bool:
    return toolchain.test_flags is not None and test_flag not in toolchain.test_flags


def _library(path: str, toolchain: Toolchain) -> str:
    """Takes a path, or lit's `%mlir_runner_utils`."""
    name = base_name(path).lstrip("%").removeprefix("lib").partition(".")[0].partition("%")[0]
    if name not in toolchain.libraries:
        raise UnsupportedError(f"This build has no runtime library {name[:80]}.")
    return library_path(name)
