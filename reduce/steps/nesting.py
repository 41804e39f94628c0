"""Hoists ops out of the op around them, be it a loop, a function or a module, and empties regions."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from mlirbugs.reduce.changes import Change
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.program import Operation


def contents(op: Operation, region: int | None = None) -> list[Operation]:
    blocks = op.blocks if region is None else [block for each in op.regions[region : region + 1] for block in each]
    return [inner for block in blocks for inner in (block.ops[:-1] if op.has_terminators else block.ops)]


def hoisting(draft: Draft) -> Iterator[Change]:
    for op in draft.ops:
        for index, region in enumerate(op.regions):
            if not region or not region[-1].ops:
                continue
            # Its results are what the region yields, and the region's arguments are its last operands.
            pairs = [
                *zip(reversed(op.results), reversed(region[-1].ops[-1].operands), strict=False),
                *zip(reversed(region[0].arguments), reversed(op.operands), strict=False),
            ]
            uses = {old.name: new for old, new in pairs if old.type == new.type}
            hoisted = {op.key: partial(contents, region=index)}
            yield Change(op.key, hoisted, uses=uses)
            yield Change(op.key, hoisted)
            yield Change(op.key, hoisted, cautious=True)


def emptying(draft: Draft) -> Iterator[Change]:
    for op in draft.ops:
        for index, region in enumerate(op.regions):
            if region:
                yield Change(("region", op.key, index), {op.key: partial(_emptied, index)})


def _emptied(index: int, op: Operation) -> list[Operation]:
    if op.is_function and not op.get("sym_visibility"):  # a declaration cannot be public
        op = replace(op, attributes=(*op.attributes, ("sym_visibility", '"private"')))
    return [op.with_region(index, ())]
