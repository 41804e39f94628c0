"""Simplifies the expressions of affine maps, and removes the inputs that they no longer use."""

import re
from collections.abc import Iterator
from functools import partial

from mlirbugs.reduce.changes import Change, with_operands
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.program import Operation
from mlirbugs.syntax.brackets import commas, split

_MAP = re.compile(r"affine_map<\(([^)]*)\)(?:\[([^\]]*)\])? -> \((.*)\)>")
_INPUT = re.compile(r"\b[ds]\d+\b")


def simpler_maps(draft: Draft) -> Iterator[Change]:
    for op in draft.ops:
        for name, value in op.entries:
            if not (found := _MAP.fullmatch(value)):
                continue
            for position, result in enumerate(split(found[3])):
                for new in dict.fromkeys(("0", *_INPUT.findall(result), *split(result, "+"))):
                    if new != result:
                        yield Change((op.key, name, position), {op.key: partial(_with_result, name, position, new)})


def _with_result(name: str, position: int, new: str, op: Operation) -> list[Operation]:
    """Inputs keep their names, so that changes to two results of one map agree."""
    if found := _MAP.fullmatch(op.get(name) or ""):
        results = [new if at == position else old for at, old in enumerate(split(found[3]))]
        op = op.setting(name, f"{found.string[: found.start(3)]}{commas(results)})>")
    return without_unused_inputs(op)


def without_unused_inputs(op: Operation) -> list[Operation]:
    """Where an op has one map, its last operands are the map's inputs."""
    maps = [(name, found) for name, value in op.entries if (found := _MAP.fullmatch(value))]
    if len(maps) != 1:
        return [op]
    ((name, found),) = maps
    dimensions, symbols, used = split(found[1]), split(found[2] or ""), set(_INPUT.findall(found[3]))
    first = len(op.operands) - len(dimensions + symbols)
    if first < 0 or any(value.type != "index" for value in op.operands[first:]):
        return [op]
    op = with_operands(op, {first + at: None for at, each in enumerate(dimensions + symbols) if each not in used})
    left = [commas(each for each in names if each in used) for names in (dimensions, symbols)]
    return [op.setting(name, f"affine_map<({left[0]}){f'[{left[1]}]' if left[1] else ''} -> ({found[3]})>")]
