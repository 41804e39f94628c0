"""The commands that a program carries in its own text."""

import re

from msgspec.structs import replace

from mlirbugs.parse.shell.pipes import Certainty, WrittenCommand, read_commands
from mlirbugs.syntax.command import Stage
from mlirbugs.syntax.tools import MLIR_OPT

MAX_RUN_LINES = 100
MAX_SCRIPT = 100_000

DIRECTIVE = re.compile(r"(?://|;) *+(RUN|DEFINE|REDEFINE): *(.*)")
_SUBSTITUTION = re.compile(r"%\{[\w-]++\}")


def embedded_commands(program: str, stated: list[WrittenCommand]) -> list[WrittenCommand]:
    """The commands that an input carries, where no stated command already has flags for it."""
    if any(command.certainty >= Certainty.PARTIAL and command.first.args for command in stated):
        return []
    if "RUN:" in program and (commands := _lit_commands(program)):
        return [replace(command, certainty=Certainty.STATED, cue="a RUN line") for command in commands]
    if header := re.search(r"// configuration: *(.*)", program):
        commands = read_commands(f"{MLIR_OPT} - {header[1]}")
        return [replace(command, cue="the input's header", text=header[0]) for command in commands]
    if "mlir_reproducer" in program and not any(c.first.has_flag("run-reproducer") for c in stated):
        # Without this flag, the tool ignores the embedded pipeline.
        stage = Stage(MLIR_OPT, ("--run-reproducer",))
        return [WrittenCommand((stage,), Certainty.STATED, cue="the input's own pipeline", text="mlir_reproducer")]
    return []


def _lit_commands(program: str) -> list[WrittenCommand]:
    defined: dict[str, str] = {}
    commands: list[WrittenCommand] = []

    def expanded(text: str) -> str:
        return _SUBSTITUTION.sub(lambda name: defined.get(name[0], name[0]), text[:MAX_SCRIPT], 10)[:MAX_SCRIPT]

    text = ""
    for keyword, line in DIRECTIVE.findall(program)[:MAX_RUN_LINES]:
        text += line.rstrip().removesuffix("\\") + " "
        if line.rstrip().endswith("\\"):
            continue
        if keyword == "RUN":
            commands += [command for command in read_commands(expanded(expanded(text))) if command.stages]
        else:
            name, _, value = text.partition("=")
            defined[name.strip()] = value.strip()
        text = ""
    return commands
