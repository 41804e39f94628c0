"""What a rule for the input is, and how its edits reach the text."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from mlirbugs.syntax.ops import Op, ScannedText


class Edit(NamedTuple):
    start: int
    end: int
    text: str


EditStep = Callable[[ScannedText], Iterable[Edit]]


def since(release: int) -> range:
    return range(release, 1000)


def before(release: int) -> range:
    """Includes the release itself, whose number the snapshots from before the change carry too."""
    return range(release + 1)


class Rule(Struct, frozen=True, kw_only=True):
    name: str
    releases: range
    reason: str
    error: str  # a pattern for the message of the first error
    steps: tuple[EditStep, ...]
    example: str
    lossy: bool = False
    repair: bool = False  # mends what a stricter verifier refuses, so its error may as well be a bug's fix

    def rewrite(self, source: ScannedText) -> str:
        text = source.text
        for step in self.steps:
            source = source if text == source.text else ScannedText(text)
            text = _edited(source, step(source))
        return text


def on_ops(names: str, rewrite: Callable[[Op], str]) -> EditStep:
    """Replaces each op whose name matches. `rewrite` raises ValueError or LookupError on ops of another form."""

    def step(source: ScannedText) -> Iterator[Edit]:
        pattern = re.compile(names)
        for op in source.ops:
            if pattern.fullmatch(op.name):
                with suppress(ValueError, LookupError):
                    yield Edit(op.start, op.end, rewrite(op))

    return step


def on_terms(name: str, rewrite: Callable[[str, ScannedText], str]) -> EditStep:
    """Replaces each type or attribute `name<parameters>`. `rewrite` gets the parameters, and raises as above."""

    def step(source: ScannedText) -> Iterator[Edit]:
        for start, end in source.terms(name):
            with suppress(ValueError, LookupError):
                yield Edit(start, end, rewrite(source.code[start:end].partition("<")[2][:-1].strip(), source))

    return step


def unknown_op(names: str) -> str:
    """The pattern of the errors for an op that a build lacks, in either form."""
    return rf"(?:custom op|unregistered operation) '(?:{names})' (?:is unknown|found in)"


def in_function(arguments: str, *body: str) -> str:
    """An example, as a whole input."""
    return "\n".join([f"func.func @example({arguments}) {{", *body, "return", "}"])


def _edited(source: ScannedText, edits: Iterable[Edit]) -> str:
    pieces, done = [], 0
    for start, end, text in sorted(_narrowed(source.code, edit) for edit in edits):
        if start < done:  # inside an edit already made; the next round finds it again
            continue
        comments = source.comments[bisect_left(source.comments, (start,)) : bisect_left(source.comments, (end,))]
        pieces += [source.text[done:start], text]
        done = max([end, *(stop for _, stop in comments)])
        if comments:  # they move to the edit's end, which must not be inside a token
            line_end = (source.text.find("\n", done) + 1 or len(source.text) + 1) - 1
            pieces += [source.text[done:line_end], *("\n" + source.text[slice(*span)] for span in comments), "\n"]
            done = line_end
    return "".join([*pieces, source.text[done:]])


def _narrowed(code: str, edit: Edit) -> Edit:
    """The part that differs, so that the ops and comments around it stay as they are."""
    old, new = code[edit.start : edit.end], edit.text
    head = _common_length(old, new)
    if old[head - 1 : head].isspace():  # blanks may stand for a comment
        head = len(old[:head].rstrip())
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    return Edit(edit.start + head, edit.end - tail, new[head : len(new) - tail])


def _common_length(left: str, right: str) -> int:
    differences = (index for index, pair in enumerate(zip(left, right, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(left), len(right)))
