"""Commands inside sentences."""

import re
from itertools import pairwise

from msgspec.structs import replace

from mlirbugs.parse.shell.embedded import DIRECTIVE
from mlirbugs.parse.shell.pipes import Certainty, WrittenCommand, read_commands
from mlirbugs.syntax.tools import TOOL, may_name_tool

MAX_SENTENCE = 8000
MAX_COMMANDS_IN_SENTENCE = 8
HEADING_LINES = 5

_TOOL_WORD = re.compile(rf"(?<![\w-]){TOOL}(?=(?:-\d+)?(?:\.exe)?(?!\w|[/.-]\w))", re.A)
_ARGUMENT_FOLLOWS = re.compile(r"\S*+(?: ++[a-z]{2,7}(?= )){0,4} ++(?![A-Za-z]++[.,:]?(?: |$))")
_CLAUSE_END = re.compile(r"`[^`]*+`|(,? (?:but|while|whereas) |(?<=[a-z`]{2}\.) (?=[A-Z]))")


def clauses(line: str) -> list[str]:
    """Parts `A works, but B crashes`, so that each command has its own words."""
    line = line[:MAX_SENTENCE]
    if not any(word in line for word in (" but ", " wh", ". ")):
        return [line]
    cuts = [0, *(match.start() for match in _CLAUSE_END.finditer(line) if match[1]), len(line)]
    return [line[start:end] for start, end in pairwise(cuts)]


def commands_in_sentence(line: str) -> list[WrittenCommand]:
    commands: list[WrittenCommand] = []
    for index, part in enumerate(re.split(r"`+", line[:MAX_SENTENCE])):
        if not (tool := may_name_tool(part) and _TOOL_WORD.search(part)):
            continue
        if index % 2:
            found = read_commands(part.removeprefix("$ ").strip("*"))
        else:
            found = _bare_commands(part.replace("**", ""), line[: tool.start()].endswith(('"', "“")))
        commands += filter(_does_something, found)
    return commands[:MAX_COMMANDS_IN_SENTENCE]


def _does_something(command: WrittenCommand) -> bool:
    return bool(command.stages and (command.input_file or command.inline_input or command.first.args))


def _bare_commands(sentence: str, quoted: bool) -> list[WrittenCommand]:
    for _, tool in zip(range(MAX_COMMANDS_IN_SENTENCE), _TOOL_WORD.finditer(sentence), strict=False):
        text = sentence[tool.start() :]
        if not _ARGUMENT_FOLLOWS.match(sentence, tool.end()):
            continue
        if quoted:
            text = re.sub(r'["”](?=[\s.,]|$)[^"]*$', "", text, count=1)
        found = read_commands(text, in_sentence=True)
        if found and _does_something(found[0]):
            # `mlir-opt with --cse` is a sentence about a flag; it may name more elsewhere.
            is_command = found[0].input_file or re.match(r"\S+\s+[-—–]", text)
            return found if is_command else [replace(found[0], certainty=Certainty.MENTION)]
    return []


def named_tool(text: str) -> str | None:
    match = _TOOL_WORD.search(text) if may_name_tool(text) else None
    return match[0] if match else None


def heading_commands(comments: list[str]) -> list[WrittenCommand]:
    """Commands in the plain comments above a program. They read it, or they printed it."""
    plain = (line for line in comments[:HEADING_LINES] if not DIRECTIVE.search(line))
    return [command for line in plain for command in commands_in_sentence(line.rstrip(": "))]
