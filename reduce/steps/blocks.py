"""Straightens control flow. A block that can no longer be reached goes by itself."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from mlirbugs.reduce.changes import Change
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.program import Block, Operation, Value


def exit_of(function: Operation) -> Operation:
    """A function that loops for ever has none to copy, but dialects agree on the name."""
    return next(iter(function.exits), None) or Operation(
        function.regions[0][-1].ops[-1].key, _in_dialect(function, "return")
    )


def _in_dialect(op: Operation, name: str) -> str:
    return f"{op.name.partition('.')[0]}.{name}"


def branches(draft: Draft) -> Iterator[Change]:
    for op in draft.ops:
        for index, region in enumerate(op.regions):
            if len(region) < 2 or not all(block.ops for block in region):
                continue
            blocks = {block.label: block for block in region}
            for block in region:
                end = block.ops[-1]
                if block is not region[0]:
                    yield Change(block.label, {op.key: partial(_without_block, index, block.label)})
                if not end.successors:
                    continue
                yield _ending(end, exit_of(op))
                targets = [blocks[label] for label in end.successors if label in blocks]
                beyond = [blocks[label] for each in targets for label in each.ops[-1].successors if label in blocks]
                for target in {each.label: each for each in (*targets, *beyond, region[-1])}.values():
                    passed = tuple(Value(f"{name}.{end.key}", kind) for name, kind in target.arguments)
                    yield _ending(end, Operation(end.key, _in_dialect(end, "br"), (), passed, (target.label,)))
                if len(targets) == 1 and targets[0] is not block:
                    uses = {old.name: new for old, new in zip(targets[0].arguments, end.operands, strict=False)}
                    merged = {op.key: partial(_merged, index, block.label, targets[0].label)}
                    yield Change(targets[0].label, merged, uses=uses)


def _ending(old: Operation, new: Operation) -> Change:
    return Change(old.key, {old.key: lambda _: [replace(new, key=old.key)]})


def _without_block(index: int, label: str, op: Operation) -> list[Operation]:
    """Branches to it go where it went."""
    region = op.regions[index]
    onward = next((block.ops[-1].successors[-1:] for block in region if block.label == label), ()) or (label,)

    def redirected(block: Block) -> Block:
        successors = tuple(onward[0] if each == label else each for each in block.ops[-1].successors)
        return replace(block, ops=(*block.ops[:-1], replace(block.ops[-1], successors=successors)))

    return [op.with_region(index, (redirected(block) for block in region if block.label != label))]


def _merged(index: int, first: str, second: str, op: Operation) -> list[Operation]:
    blocks = {block.label: block for block in op.regions[index]}
    if first in blocks and second in blocks and blocks[first].ops[-1].successors == (second,):
        blocks[first] = replace(blocks[first], ops=blocks[first].ops[:-1] + blocks.pop(second).ops)
    return [op.with_region(index, blocks.values())]
