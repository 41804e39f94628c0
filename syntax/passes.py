"""Reads and rewrites the passes of a command, given as flags or as a textual pipeline."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from mlirbugs.syntax.command import Case, Flag, Stage
from mlirbugs.syntax.flags import Trait, is_pass
from mlirbugs.syntax.tools import Work

_PIPELINE_TOKEN = re.compile(r"[\w.-]++\s*+\(?|.", re.DOTALL)


class Pass(Struct, frozen=True):
    name: str
    options: str = ""

    def as_flag(self) -> str:
        return f"--{self.name}={self.options}" if self.options else f"--{self.name}"

    def as_element(self) -> str:
        return f"{self.name}{{{self.options}}}" if self.options else self.name


class PlacedPass(NamedTuple):
    anchors: tuple[str, ...]  # the ops that it is nested in, from the outside in
    found: Pass


# Gets a pass and the number of anchors around it, and gives what replaces it.
PassRewrite = Callable[[Pass, int], list[Pass]]


def with_passes(stage: Stage, rewrite: PassRewrite) -> Stage:
    """Arguments whose passes don't change keep their spelling."""

    def rewritten(flag: Flag) -> tuple[str, ...]:
        if flag.has(Trait.PIPELINE) and (text := _with_elements(flag.value, rewrite)) != flag.value:
            return (f"{flag.words[0].partition('=')[0]}={text}",)
        if is_pass(flag.name) and (passes := rewrite(found := Pass(flag.name, flag.value), 1)) != [found]:
            return tuple(new.as_flag() for new in passes)
        return flag.words

    return Stage(stage.tool, tuple(word for flag in stage.flags for word in rewritten(flag)))


def passes_of(case: Case) -> list[Pass]:
    """In the order in which they run, whether from flags, a pipeline, or the input's own pipeline."""
    passes: list[Pass] = []

    def note(found: Pass, _: int) -> list[Pass]:
        passes.append(found)
        return [found]

    for stage in case.command.stages:
        if stage.work is Work.RUNS_PASSES:
            with_passes(stage, note)
            if stage.has_flag("run-reproducer") and (embedded := embedded_pipeline(case.input)):
                _with_elements(embedded, note)
    return passes


def embedded_pipeline(text: str) -> str | None:
    found = re.search(r'pipeline: *"(.*)"', text)
    return found[1] if found else None


def read_pipeline(text: str) -> list[PlacedPass]:
    passes: list[PlacedPass] = []
    anchors: list[str] = []
    position = 0
    while token := _PIPELINE_TOKEN.match(text, position):
        word, position = token[0], token.end()
        if word.endswith("("):
            anchors.append(word[:-1].strip())
        elif word == ")":
            del anchors[-1:]
        elif word[0].isalnum():
            end = _group_end(text, position, "{}")
            passes.append(PlacedPass(tuple(anchors), Pass(word.strip(), text[position + 1 : end - 1].strip())))
            position = end
    return passes


def write_pipeline(passes: Sequence[PlacedPass], depth: int = 0) -> str:
    elements = []
    for anchor, group in groupby(passes, lambda each: each.anchors[depth : depth + 1]):
        if anchor:
            elements.append(f"{anchor[0]}({write_pipeline(list(group), depth + 1)})")
        else:
            elements += [each.found.as_element() for each in group]
    return ",".join(elements)


def split_options(text: str) -> list[str]:
    """At the spaces outside braces, parentheses and quotes."""
    options, depth = [""], 0
    for piece in re.findall(r"""'[^']*'|"[^"]*"|.""", text, re.DOTALL):
        depth += (piece in "{(") - (piece in "})")
        if piece.isspace() and depth <= 0:
            options.append("")
        else:
            options[-1] += piece
    return [option for option in options if option]


def as_pipeline(stage: Stage) -> Stage:
    """Gathers all passes into one textual pipeline, in their order."""
    others: list[str] = []
    elements = []
    for flag in stage.flags:
        if flag.has(Trait.PIPELINE):
            elements.append(_without_anchor(flag.value.strip()))
        elif is_pass(flag.name):
            elements.append(Pass(flag.name, flag.value).as_element())
        else:
            others += flag.words
    pipeline = f"--pass-pipeline=builtin.module({','.join(filter(None, elements))})"
    return Stage(stage.tool, (*others, pipeline)) if elements else stage


def _with_elements(text: str, rewrite: PassRewrite) -> str:
    pieces: list[str] = []
    position = depth = 0
    while token := _PIPELINE_TOKEN.match(text, position):
        word, position = token[0], token.end()
        depth += word.endswith("(") - (word == ")")
        if word[0].isalnum() and not word.endswith("("):
            end = _group_end(text, position, "{}")
            found = Pass(word.strip(), text[position + 1 : end - 1] if end > position else "")
            passes = rewrite(found, depth)
            word = text[token.start() : end] if passes == [found] else ",".join(new.as_element() for new in passes)
            position = end
        pieces.append(word)
    rewritten = "".join(pieces)
    return text if rewritten == text else re.sub(r"(?<![^(,])\s*+,|,(?=[\s,]{0,99}+(?:\)|$))", "", rewritten)


def _group_end(text: str, start: int, brackets: str) -> int:
    """The position after the brackets that open at `start`; `start` if none do."""
    depth = 0
    for position in range(start, len(text)):
        depth += (text[position] == brackets[0]) - (text[position] == brackets[1])
        if depth <= 0:
            return position + 1 if position > start else start
    return len(text)


def _without_anchor(text: str) -> str:
    anchor = "builtin.module"
    is_anchored = text.startswith(f"{anchor}(") and _group_end(text, len(anchor), "()") == len(text)
    return text[len(anchor) + 1 : -1] if is_anchored else text
