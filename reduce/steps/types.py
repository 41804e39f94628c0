"""Simplifies a type wherever it stands, so that the program stays consistent."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from mlirbugs.reduce.changes import Change
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.steps.tokens import shorter_terms
from mlirbugs.syntax.brackets import split

SHAPE = re.compile(r"(?<=<)(?:(?:\d+|[?*]|\[\d+\])x)+")
_PLAIN_TYPES = ("i32", "f32", "index")
_SCALAR_SPLAT = re.compile(r'dense<([^<>\[\]"]+)>(?= : \w+(?![\w<]))')
_NUMBER = re.compile(r"(?:(?<![\w.\"])|(?<=[\d?\]]x))[1-9]\d+(?![\d.])")


def retyping(old: str, new: str) -> Callable[[str], str]:
    pattern = re.compile(rf"(?<![\w.!#]){re.escape(old)}(?![\w<])") if old[-1] != ">" else None

    def retyped(text: str) -> str:
        if old not in text:
            return text
        text = pattern.sub(lambda _: new, text) if pattern else text.replace(old, new)
        return _SCALAR_SPLAT.sub(r"\1", text)

    return retyped


def _element(kind: str) -> str:
    return next(iter(split(SHAPE.sub("", kind, count=1).partition("<")[2][:-1])), kind)


def simpler_types(draft: Draft) -> Iterator[Change]:
    compound = [kind for kind in draft.types if kind.endswith(">")]
    for kind in compound:
        kin = [other for other in compound if other[:4] == kind[:4] and len(other) < len(kind)][:2]
        inner = _element(kind)
        flatter = [kind.replace(inner, each) for each in (_element(inner), *_PLAIN_TYPES[:2]) if "<" in inner]
        for new in dict.fromkeys(
            (inner, *_PLAIN_TYPES, *kin, *flatter, kind.replace("?x", "1x"), *shorter_terms(kind))
        ):
            if new != kind:
                yield Change(kind, terms=retyping(kind, new))
    # Types that must agree change together.
    if len(compound) > 1:
        yield Change("all types", terms=partial(_all_of, [retyping(kind, _element(kind)) for kind in compound]))
        yield Change("all types", terms=lambda text: text.replace("?x", "1x"))


def _all_of(rewrites: list[Callable[[str], str]], text: str) -> str:
    for rewrite in rewrites:
        text = rewrite(text)
    return text


def smaller_numbers(draft: Draft) -> Iterator[Change]:
    """A size has to change in every type and attribute that has it."""
    terms = [*draft.types, *(value for op in draft.ops for _, value in op.entries if len(value) < 200)]
    for number in dict.fromkeys(found for term in terms for found in _NUMBER.findall(term)):
        yield Change(number, terms=partial(_renumbered, number))


def _renumbered(number: str, text: str) -> str:
    return _NUMBER.sub(lambda found: "2" if found[0] == number else found[0], text)
