"""Shaped types and lists of integers, as text. Each reader raises ValueError on text of another form."""

import re
from collections.abc import Iterable

from msgspec import Struct

from mlirbugs.syntax.brackets import commas, group, require, split
from mlirbugs.syntax.ops import Op

MAX_RANK = 64
DYNAMIC = -(2**63)  # stands in a list of sizes for one that is an operand

_DIMENSION = re.compile(r"\s*+(\d++|\?|\*|\[\s*+\d++\s*+\])\s*+x")


class Shaped(Struct, frozen=True):
    dims: tuple[str, ...]
    element: str

    @property
    def rank(self) -> int:
        require("*" not in self.dims)
        return len(self.dims)


def shaped(op: Op, text: str) -> Shaped:
    """A tensor, memref or vector type that `op` names, without its layout, memory space or encoding."""
    kind, parameters, after = group(op.source.resolve(text), "<>")
    require(kind in ("tensor", "memref", "vector") and not after)
    body, dims, position = split(parameters)[0], [], 0
    while match := _DIMENSION.match(body, position):
        dims.append(match[1])
        position = match.end()
    require(len(dims) <= MAX_RANK)
    return Shaped(tuple(dims), op.source.resolve(body[position:].strip()))


def type_of(kind: str, dims: Iterable[object], element: str) -> str:
    return f"{kind}<{''.join(f'{dim}x' for dim in dims)}{element}>"


def integer(text: str) -> int:
    """The value of `3 : i64`."""
    return int(text.partition(":")[0])


def integers(text: str) -> list[int]:
    """The values of `array<i64: 1, 2>` or `[1, 2]`."""
    require(text.startswith(("array", "[")))
    items = text[1:-1] if text[0] == "[" else text[:-1].partition(":")[2]
    return [integer(item) for item in split(items)]


def dense_array(element: str, values: list[int]) -> str:
    return f"array<{element}: {commas(values)}>" if values else f"array<{element}>"
