"""A user's own file, as cases that can be run."""

from collections.abc import Sequence
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.parse.shell.embedded import embedded_commands
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.tools import MLIR_OPT, tool_name, tool_of

MAX_FILE_BYTES = 16 << 20
_BYTECODE = b"ML\xefR"


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise MlirbugsError(f"{path} cannot be read: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise MlirbugsError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    if content.startswith(_BYTECODE):
        raise MlirbugsError(f"{path} is MLIR bytecode; `mlir-opt FILE` prints it as text")
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise MlirbugsError(f"{path} is not UTF-8 text (at byte {error.start}); save it as UTF-8") from None


def cases_of_text(text: str, flags: Sequence[str] = ()) -> list[Case]:
    """With `flags`, which a tool's name may lead; else one for each RUN line or embedded pipeline; else with none."""
    if flags:
        names_tool = not flags[0].startswith("-") and tool_of(tool_name(flags[0])).may_run
        commands = [Command.of((tool_name(flags[0]), *flags[1:]) if names_tool else (MLIR_OPT, *flags))]
    else:
        commands = [Command(each.stages) for each in embedded_commands(text, [])] or [Command.of((MLIR_OPT,))]
    return [Case(command, text) for command in dict.fromkeys(commands)]


def read_cases(path: Path, flags: Sequence[str] = ()) -> list[Case]:
    """At least one. They are not yet fitted to a toolchain."""
    return cases_of_text(read_text(path), flags)
