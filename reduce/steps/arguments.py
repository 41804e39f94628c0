"""Removes arguments and results, each with the operands that feed it."""

from collections.abc import Iterator

from mlirbugs.reduce.changes import Change
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.program import Operation


def block_arguments(draft: Draft) -> Iterator[Change]:
    for op in draft.ops:
        for region in op.regions:
            for block in region:
                ends = [each.ops[-1] for each in region if each.ops and block.label in each.ops[-1].successors]
                for position, value in enumerate(block.arguments):
                    from_end = len(block.arguments) - position
                    feeders = ends or ([] if op.is_function else [op])
                    gone = {(each.key, len(each.operands) - from_end): None for each in feeders}
                    yield Change(value.name, operands=gone, undefined={value.name})
                    if gone:
                        yield Change(value.name, undefined={value.name})


def results(draft: Draft) -> Iterator[Change]:
    """A value that a loop carries is an operand, an argument, a yielded operand and a result, each last in its list."""
    for op in draft.ops:
        for position, value in enumerate(op.results if op.regions or len(op.results) > 1 else ()):
            from_end = len(op.results) - position
            ends = [block.ops[-1] for block in op.blocks if block.ops]
            carried = {block.arguments[-from_end].name for block in op.blocks if len(block.arguments) >= from_end}
            for feeders, undefined in ((ends, set()), ([op, *ends], carried)):
                yield Change(value.name, operands=_last(feeders, from_end), undefined={value.name, *undefined})


def _last(ops: list[Operation], from_end: int) -> dict[tuple[int, int], None]:
    return {(op.key, len(op.operands) - from_end): None for op in ops}
