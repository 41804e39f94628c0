"""Removes operands, and lets ops use values that are there anyway."""

from collections.abc import Iterator

from mlirbugs.reduce.changes import Change
from mlirbugs.reduce.draft import Draft

MOST_SINGLE_OPERANDS = 16


def fewer_operands(draft: Draft) -> Iterator[Change]:
    for op in draft.ops:
        count = len(op.operands)
        # All exits of a function return the same.
        parent = draft.parents[op.key]
        twins = parent.exits if parent.is_function and op in parent.exits else [op]
        spans = [range(count), range(count // 2), range(count // 2, count)] if count > 2 else [range(count)]
        for span in (*spans, *(range(at, at + 1) for at in range(min(count, MOST_SINGLE_OPERANDS)))):
            if span:
                gone = {(each.key, position): None for each in twins for position in span}
                yield Change(("operands", op.key, span), operands=gone)


def bypasses(draft: Draft) -> Iterator[Change]:
    """An op's users take its operand in its place, even one of another type."""
    for op in draft.ops:
        if len(op.results) == 1 and op.results[0].name in draft.users:
            for operand in dict.fromkeys(op.operands[:3]):
                yield Change(op.key, dropped={op.key}, uses={op.results[0].name: operand})


def shared_values(draft: Draft) -> Iterator[Change]:
    """Of two values of one type, the earlier stands for both."""
    for holder in (draft.root, *draft.ops):
        for block in holder.blocks:
            earliest = {}
            for op, value in (
                *((None, value) for value in block.arguments),
                *((op, op.results[0]) for op in block.ops if len(op.results) == 1),
            ):
                if value.type not in earliest:
                    earliest[value.type] = value
                elif value.name in draft.users:
                    dropped = {op.key} if op else set()
                    yield Change(op.key if op else value.name, dropped=dropped, uses={value.name: earliest[value.type]})
