"""Removes ops: many at a time, one with its users, or one whose results become arguments."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from mlirbugs.reduce.changes import Change
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.program import Operation, Value

LEAST_IN_A_STRETCH = 4
COMMONEST_NAMES = 8


def many_ops(draft: Draft) -> Iterator[Change]:
    ops = [op for op in draft.ops if op.key not in draft.terminators]
    if len(ops) < 8 * LEAST_IN_A_STRETCH:
        return
    for name, _ in Counter(op.name for op in ops).most_common(COMMONEST_NAMES):
        yield Change(name, dropped={op.key for op in ops if op.name == name})
    length = len(ops) // 8 + 1
    while length >= LEAST_IN_A_STRETCH:
        for start in range(0, len(ops), length):
            stretch = ops[start : start + length]
            # An op that reaches past the stretch stays, or each stretch would take a whole function with it.
            reaching = {each.key for op in ops[start + length : start + length + 1] for each in draft.ancestors(op)}
            yield Change(("stretch", start, length), dropped={op.key for op in stretch} - reaching)
        length //= 4


def single_ops(draft: Draft) -> Iterator[Change]:
    for op in draft.ops:
        if op.key in draft.terminators:
            continue
        yield Change(op.key, dropped={op.key})
        yield Change(op.key, dropped={op.key}, cautious=True)
        if len(doomed := _with_users(draft, op)) > 1:
            yield Change(("users", op.key), dropped=doomed)
        # What it used may have to stay alive.
        function = draft.function_around(op)
        if function and (used := [value for value in op.operands if value.name in draft.definers]):
            exits = {each.key: partial(_also_returning, used) for each in function.exits}
            yield Change(op.key, exits, dropped={op.key})


def _with_users(draft: Draft, op: Operation) -> set[int]:
    found: set[int] = set()
    pending = [op]
    while pending:
        if (op := pending.pop()).key not in found and op.key not in draft.terminators:
            found.add(op.key)
            pending += draft.users_of(op)
    return found


def _also_returning(values: list[Value], terminator: Operation) -> list[Operation]:
    return [replace(terminator, operands=tuple(dict.fromkeys((*terminator.operands, *values))))]
