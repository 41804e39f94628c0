"""Removes tokens, knowing only brackets and commas. It takes any text, and trims what a printer adds."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from mlirbugs.syntax.brackets import OPENERS, TOKEN
from mlirbugs.syntax.command import Case

LONGEST_RUN = 4
MOST_SINGLE_ITEMS, MOST_TERMS = 8, 24
_OPTIONAL = re.compile(r"%[^=\n]*=|(?::|->) .*[\w>)]|(?<= )(?:[a-z_]\w* ?)?(?:[({\[].*[)}\]]|<.*>)?|[+*-] .*|@\S+")

Span = tuple[int, int]


class Cut(NamedTuple):
    pieces: tuple[tuple[int, int, str], ...]  # each a span of the text, and what replaces it

    @property
    def target(self) -> object:
        return self.pieces


def removing(*spans: Span) -> Cut:
    return Cut(tuple((start, end, "") for start, end in spans))


class Text:
    def __init__(self, case: Case) -> None:
        self.case = case

    @cached_property
    def size(self) -> int:
        return len(TOKEN.findall(self.case.input))

    @cached_property
    def tokens(self) -> list[re.Match[str]]:
        return list(TOKEN.finditer(self.case.input))

    @cached_property
    def closers(self) -> dict[int, int]:
        return _closers(self.tokens)


def with_cuts(text: Text, cuts: Sequence[Cut]) -> Text:
    """Of pieces that overlap, the one that starts first is cut."""
    chosen = [piece for cut in cuts for piece in cut.pieces]
    source, kept, position = text.case.input, [], 0
    for start, end, new in sorted(chosen, key=lambda piece: (piece[0], -piece[1])):
        if start >= position:
            before = source[position:start]
            kept += [before.rstrip(" ") if not new and source[end : end + 1] in OPENERS else before, new]
            position = end
    return Text(Case(text.case.command, "".join(kept) + source[position:]))


def _closers(tokens: Sequence[re.Match[str]]) -> dict[int, int]:
    """By the position of each bracket that is closed."""
    pairs: dict[int, int] = {}
    stack: list[int] = []
    for position, token in enumerate(tokens):
        if token[0] in "([{<":
            stack.append(position)
        elif token[0] in OPENERS:
            while stack and tokens[stack[-1]][0] == "<" and token[0] != ">":  # it was a comparison
                stack.pop()
            if stack and tokens[stack[-1]][0] == OPENERS[token[0]]:
                pairs[stack.pop()] = position
    return dict(sorted(pairs.items()))


def _units(closers: dict[int, int], start: int, end: int) -> Iterator[Span]:
    """Between these positions, each token or whole bracket, as its first and last position."""
    while start < end:
        yield start, (last := closers.get(start, start))
        start = last + 1


def _list_spans(tokens: Sequence[re.Match[str]], closers: dict[int, int]) -> Iterator[Span]:
    """In each bracket: all of it, each half of its items, and single items, with their commas."""
    for opener, closer in closers.items():
        marks = [opener, *(at for at, _ in _units(closers, opener + 1, closer) if tokens[at][0] == ","), closer]
        count = len(marks) - 1
        if closer > opener + 1:
            yield tokens[opener].end(), tokens[closer].start()
        halves = [(0, count // 2), (count // 2, count)] if count > 3 else []
        for first, last in (*halves, *islice(pairwise(range(count + 1)), MOST_SINGLE_ITEMS * (count > 1))):
            if last < count:
                yield tokens[marks[first] + 1].start(), tokens[marks[last] + 1].start()
            else:
                yield tokens[marks[first]].start(), tokens[closer].start()


@lru_cache(maxsize=1024)
def shorter_terms(term: str) -> list[str]:
    """A type or an attribute, each time without something that stood in brackets."""
    tokens = list(TOKEN.finditer(term))
    return [term[:start] + term[end:] for start, end in islice(_list_spans(tokens, _closers(tokens)), MOST_TERMS)]


def list_items(text: Text) -> Iterator[Cut]:
    return map(removing, _list_spans(text.tokens, text.closers))


def brackets(text: Text) -> Iterator[Cut]:
    """Leaves what was inside, with and without the word before it."""
    tokens = text.tokens
    for opener, closer in text.closers.items():
        for first in range(max(opener - 1, 0), opener + 1):
            yield removing((tokens[first].start(), tokens[opener].end()), tokens[closer].span())


def runs(text: Text) -> Iterator[Cut]:
    return (removing(span) for span in _runs(text))


def trimmings(text: Text) -> Iterator[Cut]:
    """The runs that a grammar is likely to make optional: result names, trailing types, keywords, terms."""
    for start, end in _runs(text):
        if _OPTIONAL.fullmatch(text.case.input, start, end):
            yield removing((start, end))


def _runs(text: Text) -> Iterator[Span]:
    """A few neighbours on one line, where a bracket counts as one."""
    tokens, source = text.tokens, text.case.input
    for opener, closer in ((-1, len(tokens)), *text.closers.items()):
        units = list(_units(text.closers, opener + 1, closer))
        for at, (first, _) in enumerate(units):
            for start, last in units[at : at + LONGEST_RUN]:
                if "\n" in source[tokens[first].start() : tokens[start].start()]:
                    break
                yield tokens[first].start(), tokens[last].end()


def statements(text: Text) -> list[list[Span]]:
    """For the whole text and for each bracket of several lines: its lines, each with the brackets that it opens."""
    tokens, source, found = text.tokens, text.case.input, []
    for opener, closer in ((-1, len(tokens)), *text.closers.items()):
        if opener >= 0 and source.find("\n", tokens[opener].end(), tokens[closer].start()) < 0:
            continue
        spans: list[Span] = []
        for first, last in _units(text.closers, opener + 1, closer):
            start, end = tokens[first].start(), tokens[last].end()
            if spans and "\n" not in source[spans[-1][1] : start]:
                start = spans.pop()[0]
            spans.append((start, end))
        found.append(spans)
    return found
