"""A command: a pipe of tools, without the paths of its input and output."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from msgspec import Struct

from mlirbugs.syntax.flags import FLAGS, Trait, flag_name, takes_next_word
from mlirbugs.syntax.tools import MLIR_OPT, Work, tool_of

_UNKNOWN_PROGRAM = "# an unknown program: "


class Flag(NamedTuple):
    name: str  # without dashes; empty for a word that is no flag
    value: str
    words: tuple[str, ...]  # as it was written

    def has(self, *traits: Trait) -> bool:
        return self.name in FLAGS and not FLAGS[self.name].isdisjoint(traits)


class Stage(Struct, frozen=True):
    tool: str
    args: tuple[str, ...] = ()

    @property
    def work(self) -> Work:
        return tool_of(self.tool).work

    @property
    def flags(self) -> Iterator[Flag]:
        remaining = iter(self.args)
        for word in remaining:
            if word[:1] != "-":
                yield Flag("", word, (word,))
            elif "=" not in word and takes_next_word(word):
                yield Flag(flag_name(word), value := next(remaining, ""), (word, value))
            else:
                name, _, value = word.lstrip("-").partition("=")
                yield Flag(name, value, (word,))

    def has_flag(self, name: str) -> bool:
        return name in " ".join(self.args) and any(flag.name == name for flag in self.flags)

    def with_flags(self, flags: Iterable[Flag]) -> "Stage":
        return Stage(self.tool, tuple(word for flag in flags for word in flag.words))


class Command(Struct, frozen=True):
    stages: tuple[Stage, ...]

    @staticmethod
    def of(*stages: Sequence[str]) -> "Command":
        """Each stage is a tool's name and its arguments."""
        return Command(tuple(Stage(tool, tuple(args)) for tool, *args in stages))

    @staticmethod
    def of_line(line: str) -> "Command":
        """Reads what `line` wrote."""
        words = groupby(shlex.split(line.removeprefix(_UNKNOWN_PROGRAM), comments=True), lambda word: word == "|")
        (tool, _input, *args), *later = [tuple(stage) for is_pipe, stage in words if not is_pipe]
        return Command.of((tool, *args), *later)

    @property
    def first(self) -> Stage:
        return self.stages[0]

    @property
    def words(self) -> tuple[tuple[str, ...], ...]:
        return tuple([(stage.tool, *stage.args) for stage in self.stages])

    @property
    def flags(self) -> Iterator[Flag]:
        return (flag for stage in self.stages for flag in stage.flags)

    @property
    def input_name(self) -> str:
        """The file name under which the first stage gets its input."""
        suffix = tool_of(self.first.tool).suffix
        return f"input.{'ll' if suffix == 'mlir' and self.first.has_flag('import-llvm') else suffix}"

    @property
    def line(self) -> str:
        """Safe to paste: every word is quoted, and the pipe ends before a program that is no compiler tool."""
        stages = [Stage(self.first.tool, (self.input_name, *self.first.args)), *self.stages[1:]]
        kept = [shlex.join((s.tool, *s.args)) for s in takewhile(lambda s: s.work is not Work.UNKNOWN, stages)]
        if self.first.work is Work.UNKNOWN:
            return _UNKNOWN_PROGRAM + " ".join(shlex.join((stages[0].tool, *stages[0].args)).splitlines())
        return " | ".join(kept) + ("  # and another program, left out" if len(kept) < len(stages) else "")

    @property
    def reading_only(self) -> "Command | None":
        """A command that only parses and verifies the same input, if the first stage takes MLIR."""
        flags = list(self.first.flags)
        if self.first.work is Work.GENERATES or any(f.name.startswith(("import", "deserialize")) for f in flags):
            return None
        reader = self.first if self.first.work is Work.RUNS_PASSES else Stage(MLIR_OPT)
        return Command((reader.with_flags(flag for flag in flags if flag.has(Trait.READING)),))


class Case(Struct, frozen=True):
    """What can be run."""

    command: Command
    input: str
