"""Removes whole lines of a text, each with the brackets that it opens, and inlines aliases."""

import re
from collections.abc import Iterator

from mlirbugs.reduce.steps.tokens import Cut, Text, removing, statements

MOST_PARTS = 32
MOST_AROUND = 4000  # characters; in a larger text, only a bracket that holds most of it is worth the work
_ALIAS = re.compile(r"^([#!][\w$]+) = (.*)$", re.M)


def single_lines(text: Text) -> Iterator[Cut]:
    """Keeps a few lines: by themselves, or with the lines that open and close the brackets around them."""
    end = len(text.case.input)
    for spans in filter(None, statements(text)):
        yield removing((0, spans[0][0]), (spans[-1][1], end))
        if end - (spans[-1][1] - spans[0][0]) > max(end // 2, MOST_AROUND):
            continue
        length = len(spans) // MOST_PARTS + 1
        for at in range(0, len(spans), length):
            first, last = spans[at][0], spans[at : at + length][-1][1]
            yield removing((0, first), (last, end))
            yield removing((spans[0][0], first), (last, spans[-1][1]))
            if length == 1:
                yield removing((last, spans[-1][1]))


def fewer_lines(text: Text) -> Iterator[Cut]:
    scopes = statements(text)
    length = 1 << max(map(len, scopes)).bit_length()
    while length := length // 2:
        for spans in scopes:
            for at in range(0, len(spans) * (len(spans) >= length), length):
                yield removing((spans[at][0], spans[at : at + length][-1][1]))


def aliases(text: Text) -> Iterator[Cut]:
    source = text.case.input
    for alias in _ALIAS.finditer(source):
        uses = [token.span() for token in text.tokens if token[0] == alias[1] and token.start() != alias.start()]
        yield Cut(((*alias.span(), ""), *((*span, alias[2]) for span in uses)))
