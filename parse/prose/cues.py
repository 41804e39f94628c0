"""A cue is a turn of phrase that says something about a report. Each stands in a table, as a row that is tested."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

Meaning = TypeVar("Meaning")
Value = TypeVar("Value")

# A plain cue outweighs a likely one even where that stands in the title, which counts double.
HINT, LIKELY, PLAIN = 1, 2, 5
QUOTE_MARGIN = 60
# The start of a title, past tags such as `[mlir][scf]`.
TITLE_START = r"\A(?>(?:[^\w\[\n]*+\[[^\]]{0,30}\])*)[^\w(\n]*+"


class Cue(NamedTuple, Generic[Meaning]):
    name: str
    meaning: Meaning
    weight: int
    pattern: str  # for lower-case text; a line break and the indentation after it are not part of it
    example: str
    counter_example: str


class Hit(NamedTuple, Generic[Meaning]):
    cue: Cue[Meaning]
    match: re.Match[str]

    @property
    def quote(self) -> str:
        return words_around(self.match.string, *self.match.span())


class Claim(NamedTuple, Generic[Value]):
    """A value with its grounds. Where it is None, they tell why a candidate was refused."""

    value: Value | None
    cue: str = ""
    text: str = ""


class Cues(Generic[Meaning]):
    """Where two rows fit, the upper one holds, so an exception stands above its rule."""

    def __init__(self, *rows: Cue[Meaning]) -> None:
        self.rows = rows
        self._patterns = [re.sub(r"\n *", "", row.pattern) for row in rows]

    @cached_property
    def _each(self) -> list[re.Pattern[str]]:
        return [re.compile(pattern) for pattern in self._patterns]

    @cached_property
    def _any(self) -> re.Pattern[str]:
        # A group for each row would halve the speed, so the row is found afterwards.
        return re.compile(rf"\b(?=\w)(?:{'|'.join(self._patterns)})(?!\w)", re.A)

    @cached_property
    def _each_whole(self) -> list[re.Pattern[str]]:
        return [re.compile(rf"(?:{pattern})(?!\w)", re.A) for pattern in self._patterns]

    def first(self, text: str) -> Hit[Meaning] | None:
        """The uppermost row that fits anywhere in a short text."""
        for row, pattern in zip(self.rows, self._each, strict=True):
            if match := pattern.search(text):
                return Hit(row, match)
        return None

    def hits(self, text: str) -> Iterator[Hit[Meaning]]:
        """Every cue that is made of whole words, in the order of the text."""
        for match in self._any.finditer(text):
            rows = zip(self.rows, self._each_whole, strict=True)
            yield Hit(next(row for row, pattern in rows if pattern.match(text, match.start())), match)


def words_around(text: str, start: int, end: int) -> str:
    before = text[max(0, start - QUOTE_MARGIN) : start].rpartition("\n")[2]
    after = text[end : end + QUOTE_MARGIN].partition("\n")[0]
    before = before.partition(" ")[2] if len(before) == QUOTE_MARGIN else before
    after = after.rpartition(" ")[0] if len(after) == QUOTE_MARGIN else after
    return " ".join(f"{before}{text[start:end]}{after}".split())
