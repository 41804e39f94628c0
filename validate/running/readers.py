"""The command that only parses and verifies an input, on one build."""

from mlirbugs.core.results import Toolchain
from mlirbugs.syntax.command import Command, Stage
from mlirbugs.syntax.tools import Work, tool_of


def reading_on(command: Command, toolchain: Toolchain) -> Command | None:
    """A downstream project's build has no mlir-opt, but a tool of its own in that place."""
    reading = command.reading_only
    if not reading or reading.first.tool in toolchain.tools:
        return reading
    own = next((tool for tool in toolchain.tools if tool_of(tool).work is Work.RUNS_PASSES), None)
    return Command((Stage(own, reading.first.args),)) if own else None
