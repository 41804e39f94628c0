"""Keeps a few ops and what they cannot stand without. Most crashes need one op, so this is most of a reduction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import partial

from msgspec.structs import replace

from mlirbugs.reduce.changes import Change, Rewrite, in_function
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.program import SYMBOL, Block, Operation, Value
from mlirbugs.reduce.steps.blocks import exit_of
from mlirbugs.reduce.steps.nesting import contents

LEAST_OPS, MOST_OPS = 6, 100  # for a slice around each op
PARTS = (61, 7)  # primes, so that what one cut parts, the other leaves whole


class Setting(Enum):
    """How much stays of what was around the ops."""

    NOTHING = auto()
    FUNCTION = auto()
    ALL = auto()


def around_each_op(draft: Draft) -> Iterator[Change]:
    if not LEAST_OPS <= len(draft.ops) <= MOST_OPS:
        return
    met = set()
    for op in draft.ops:
        near = [op, *_definers(draft, op)]
        for ops in ([op], near, _with_sources(draft, [op]), _with_sources(draft, op.walk()), op.walk()):
            if (keys := frozenset(each.key for each in ops)) not in met:
                met.add(keys)
                for setting in Setting:
                    yield _keeping(draft, ops, setting)
                    if op.results:
                        yield _keeping(draft, ops, setting, op.results)


def parts(draft: Draft) -> Iterator[Change]:
    """Of a large program: a stretch of it, or the kinds of op that it has least of."""
    if len(ops := draft.ops) <= MOST_OPS:
        return
    counts = Counter(op.name for op in ops)
    stretches = [ops[len(ops) * at // count : len(ops) * (at + 1) // count] for count in PARTS for at in range(count)]
    rare = [[op for op in ops if counts[op.name] <= most] for most in (2, 8, 32)]
    for part in (*stretches, *rare):
        yield _keeping(draft, part, Setting.ALL, _loose_ends(draft, part))
    for part in (*stretches[PARTS[0] :], *rare):
        if len(whole := _with_sources(draft, part)) < 3 * len(part) + MOST_OPS:
            yield _keeping(draft, whole, Setting.ALL, _loose_ends(draft, whole))


def _definers(draft: Draft, op: Operation) -> list[Operation]:
    return [draft.definers[value.name] for value in op.operands if value.name in draft.definers]


def _with_sources(draft: Draft, ops: Iterable[Operation]) -> list[Operation]:
    """With all that they use, be it a value or a symbol."""
    found: dict[int, Operation] = {}
    pending = list(ops)
    while pending:
        if (op := pending.pop()).key not in found:
            found[op.key] = op
            pending += _definers(draft, op)
            pending += [each for symbol in draft.references.get(op.key, ()) for each in symbol.walk()]
    return list(found.values())


def _loose_ends(draft: Draft, ops: Sequence[Operation]) -> list[Value]:
    """The values that lose their users. Many passes erase a dead op before they look at it."""
    used = {value.name for op in ops for value in op.operands}
    return [value for op in ops for value in op.results if value.name in draft.users and value.name not in used]


def _keeping(draft: Draft, ops: Sequence[Operation], setting: Setting, returned: Sequence[Value] = ()) -> Change:
    kept = {op.key: op for op in ops}
    around = {each.key: each for op in ops for each in draft.ancestors(op) if each.key not in kept}
    rewrites: dict[int, Rewrite] = {}
    only, undefined = {*kept, *around}, set[str]()
    returned_by: dict[int, list[Value]] = {}
    for value in returned:
        definer = draft.definers[value.name]
        holder = draft.parents[definer.key] if setting is Setting.ALL else draft.function_around(definer)
        returned_by.setdefault(holder.key if holder else -1, []).append(value)
    for op in (*kept.values(), *around.values()):
        if not op.regions:
            continue
        ends = [block.ops[-1].key for block in op.blocks if block.ops and op.has_terminators]
        only.update(ends)
        is_around = op.key in around
        if is_around and (setting is Setting.NOTHING or (setting is Setting.FUNCTION and not _is_symbolic(op))):
            rewrites[op.key] = contents
        elif op.is_function and not any(key in kept for key in ends):
            undefined.update(value.name for value in op.regions[0][0].arguments)
            rewrites[op.key] = partial(_straightened, returned_by.get(op.key, ()), setting is not Setting.ALL)
    if setting is Setting.NOTHING and returned:
        rewrites[draft.root.key] = partial(_returning, returned)
    return Change("slice", rewrites, only=only, undefined=undefined)


def _is_symbolic(op: Operation) -> bool:
    return bool(op.get(SYMBOL)) or not op.has_terminators


def _straightened(returned: Sequence[Value], as_one_block: bool, function: Operation) -> list[Operation]:
    """It returns these values and no others."""
    blocks = function.regions[0]
    if as_one_block:
        blocks = (Block(blocks[0].label, (), (*(op for block in blocks for op in block.ops[:-1]), exit_of(function))),)
    ends = (
        replace(block, ops=(*block.ops[:-1], replace(block.ops[-1], operands=tuple(returned))))
        if block.ops and not block.ops[-1].successors
        else block
        for block in blocks
    )
    return [function.with_region(0, ends)]


def _returning(values: Sequence[Value], root: Operation) -> list[Operation]:
    return [root.with_region(0, [replace(block, ops=(in_function(block.ops, values),)) for block in root.blocks[:1]])]
