"""Finds the ops in MLIR text without knowing their dialects, in one pass, whether or not the text is valid."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlirbugs.syntax.brackets import OPENERS, STRING_OR_COMMENT, TOKEN, cut, require

# Both limits keep the work linear: nested text is read once for each op around it, a definition once for each use.
MAX_DEPTH = 48
MAX_DEFINITION = 600

_OP_NAME = re.compile(r'([a-z_]\w*+\.[\w$.]++|return|call|call_indirect|module)|"([a-z_]\w*+\.[\w$.]++)"')


@dataclass
class _Bracket:
    opener: str
    index: int
    end: int
    current: "Op | None" = None


@dataclass
class Op:
    """An op, or the definition of an alias. Its end excludes a trailing location."""

    source: "ScannedText" = field(repr=False)
    scope: _Bracket = field(repr=False)
    name: str
    generic: bool
    start: int
    name_start: int
    name_end: int
    end: int
    children: list["Op"] = field(default_factory=list, repr=False)

    @property
    def results(self) -> str:
        """The text before the name: `%a, %b = `."""
        return self.source.code[self.start : self.name_start]

    @property
    def rest(self) -> str:
        return self.source.code[self.name_end : self.end]

    @property
    def text(self) -> str:
        return self.source.code[self.start : self.end]

    def custom(self) -> tuple[str, str]:
        """What stands before and after the colon of an op in its custom form."""
        require(not self.generic)
        return cut(self.rest, ":")

    def as_custom(self, rest: str, name: str | None = None) -> str:
        return f"{self.results}{name or self.name} {rest}"

    def renamed(self, name: str) -> str:
        return self.results + (f'"{name}"' if self.generic else name) + self.rest

    def without(self, children: list["Op"], end: int) -> str:
        """The op's text up to `end`, with these of its children left out."""
        starts, stops = [self.start, *(child.end for child in children)], [*(child.start for child in children), end]
        return "".join(self.source.code[start:stop] for start, stop in zip(starts, stops, strict=True))

    def fresh(self, label: str) -> str:
        """A name for a new value that this op needs."""
        return f"%{label}_ported{self.source.ported_values}_{self.start}"

    def definition(self, value: str) -> "Op":
        """The op that defines one of this op's operands; block arguments have none."""
        candidates = self.source.definitions[value]
        found = candidates[bisect_left(candidates, self.start, key=lambda op: op.start) - 1]
        require(found.start < self.start < found.scope.end and found.end - found.start < MAX_DEFINITION)
        return found


class ScannedText:
    def __init__(self, text: str) -> None:
        self.text = text
        self.comments = [match.span() for match in STRING_OR_COMMENT.finditer(text) if match[0][0] == "/"]
        self.code = STRING_OR_COMMENT.sub(lambda match: " " * len(match[0]) if match[0][0] == "/" else match[0], text)
        self.ported_values = text.count("_ported")
        self.ops: list[Op] = []
        self.definitions: dict[str, list[Op]] = {}
        self._aliases: dict[str, Op] = {}
        self._tokens = list(TOKEN.finditer(self.code))
        self._bracket_ends: dict[int, int] = {}
        self._scan()

    def resolve(self, text: str) -> str:
        """The definition of a type or attribute alias; any other text as it is."""
        alias = self._aliases.get(text)
        return alias.rest.partition("=")[2].strip() if alias and alias.end - alias.start < MAX_DEFINITION else text

    def terms(self, name: str) -> Iterator[tuple[int, int]]:
        """The span of each `name<...>`."""
        for index, token in enumerate(self._tokens):
            if token[0] == name and self._word(index + 1) == "<" and index + 1 in self._bracket_ends:
                yield token.start(), self._bracket_ends[index + 1]

    def _word(self, index: int) -> str:
        return self._tokens[index][0] if 0 <= index < len(self._tokens) else ""

    def _scan(self) -> None:
        stack = [_Bracket("{", -1, len(self.code) + 1)]
        for index, token in enumerate(self._tokens):
            word = token[0]
            if len(stack) > 1 and OPENERS.get(word) == stack[-1].opener:
                closed = stack.pop()
                closed.end = token.end()
                self._finish(closed, index)
                if len(stack) < MAX_DEPTH:
                    self._bracket_ends[closed.index] = token.end()
            elif word in ("(", "[", "{", "<"):
                stack.append(_Bracket(word, index, len(self.code) + 1))
            elif stack[-1].opener == "{" and len(stack) < MAX_DEPTH:
                self._read_statement_token(stack, index)
        for bracket in stack:
            self._finish(bracket, len(self._tokens))

    def _read_statement_token(self, stack: list[_Bracket], index: int) -> None:
        scope, word, following = stack[-1], self._word(index), self._word(index + 1)
        is_op = self._names_op(scope, index)
        if is_op or (word[0] in "#!" and following == "=" and len(stack) == 1 and self._starts_line(index)):
            first = self._first_result(index)
            self._finish(scope, first)
            start, (name_start, name_end) = self._tokens[first].start(), self._tokens[index].span()
            op = Op(self, scope, word.strip('"'), word[0] == '"', start, name_start, name_end, name_end)
            if parent := next((outer.current for outer in reversed(stack) if outer.current), None):
                parent.children.append(op)
            scope.current = op
            if is_op:
                self.ops.append(op)
                self.definitions.setdefault(self._word(first), []).append(op)
            else:
                self._aliases[word] = op
        elif (word == "loc" and following == "(") or (word[0] == "^" and self._starts_line(index)):
            self._finish(scope, index)

    def _names_op(self, scope: _Bracket, index: int) -> bool:
        name, following = _OP_NAME.fullmatch(self._word(index)), self._word(index + 1)
        if name is None or name[1]:
            return name is not None and following not in ("=", ",")
        # In `llvm.call_intrinsic "llvm.fabs"(%x)`, the string is no op.
        follows_name = scope.current is not None and scope.current.name_end == self._tokens[index - 1].end()
        return following == "(" and (not follows_name or self._starts_line(index))

    def _starts_line(self, index: int) -> bool:
        return index == 0 or "\n" in self.code[self._tokens[index - 1].end() : self._tokens[index].start()]

    def _first_result(self, index: int) -> int:
        """Walks back from an op's name over `%a, %b:2 =`."""
        separator = "="
        while self._word(index - 1) == separator:
            value = index - 4 if self._word(index - 3) == ":" and self._word(index - 2).isdigit() else index - 2
            if not self._word(value).startswith("%"):
                break
            index, separator = value, ","
        return index

    def _finish(self, scope: _Bracket, next_index: int) -> None:
        if scope.current:
            scope.current.end = self._tokens[next_index - 1].end()
            scope.current = None
