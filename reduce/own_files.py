"""A user's own file, as cases that can be run."""

from collections.abc import Iterator, Sequence
from io import BytesIO, TextIOWrapper
from itertools import pairwise
from os.path import abspath
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.parse.shell.embedded import embedded_commands
from mlirbugs.syntax.command import Case, Command, Stage
from mlirbugs.syntax.tools import MLIR_OPT, MLIR_TBLGEN, MLIR_TRANSLATE, tool_name, tool_of

MAX_FILE_BYTES = 16 << 20
_READERS = {".ll": Stage(MLIR_TRANSLATE, ("--import-llvm",)), ".td": Stage(MLIR_TBLGEN), ".pdll": Stage("mlir-pdll")}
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
        return TextIOWrapper(BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise MlirbugsError(f"{path} is not UTF-8 text (at byte {error.start}); save it as UTF-8") from None


def cases_of_text(text: str, flags: Sequence[str] = (), suffix: str = ".mlir") -> list[Case]:
    """With `flags`, which a tool's name may lead; else one for each RUN line or embedded pipeline; else only read."""
    reader = _READERS.get(suffix.lower(), Stage(MLIR_OPT))
    commands = [_typed(flags, reader.tool)] if flags else list(_run_lines(text)) or [Command((reader,))]
    return [Case(command, text) for command in dict.fromkeys(commands)]


def _typed(flags: Sequence[str], tool: str) -> Command:
    """People paste their whole command, with its output file."""
    names_tool = not flags[0].startswith("-") and tool_of(tool_name(flags[0])).may_run
    words = [word for before, word in pairwise(["", *flags]) if "-o" not in (before, word) and word != "%s"]
    return Command.of((tool_name(words[0]), *words[1:]) if names_tool else (tool, *words))


def _run_lines(text: str) -> Iterator[Command]:
    """A line that reads what an earlier one wrote, such as `%t`, continues its pipe."""
    written: dict[str | None, tuple[Stage, ...]] = {}
    for line in embedded_commands(text, []):
        stages = written.get(line.input_file, ()) + line.stages
        if line.output_file not in (None, "-"):
            written[line.output_file] = stages
        yield Command(stages)


def read_cases(path: Path, flags: Sequence[str] = ()) -> list[Case]:
    """At least one. They are not yet fitted to a toolchain."""
    return cases_of_text(read_text(path), [word for word in flags if abspath(word) != abspath(path)], path.suffix)
