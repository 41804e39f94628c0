"""What a step asks to be done to a program, and how any number of such changes are made at once.

A step says only what goes. What follows from it is mended here: a value that has lost its definition becomes an
argument of its function, and signatures, calls and segment sizes follow.
"""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from functools import cache, reduce
from itertools import accumulate, pairwise

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.reduce.draft import Draft, arguments_in, reachable_labels
from mlirbugs.reduce.program import SEGMENT_SIZES, SIGNATURE, SYMBOL, Block, Entries, Operation, Region, Value
from mlirbugs.syntax.brackets import commas

Rewrite = Callable[[Operation], Sequence[Operation]]
# The function that holds loose ops, and its terminator.
_HOST, _HOST_EXIT = -1, -2


class Change(Struct, frozen=True):
    target: Hashable  # changes with one target are alternatives
    ops: Mapping[int, Rewrite] = {}  # by key; each gets the op with the other changes made
    dropped: Set[int] = frozenset()
    only: Set[int] | None = None  # the ops that stay
    operands: Mapping[tuple[int, int], Value | None] = {}  # by an op's key and a position; None removes it
    uses: Mapping[str, Value] = {}
    undefined: Set[str] = frozenset()  # results and arguments that go
    terms: Callable[[str], str] | None = None  # applied to every type and attribute
    cautious: bool = False  # each lost value gets an argument of its own, and arguments that lose their uses stay


def changed(draft: Draft, changes: Sequence[Change]) -> Draft:
    maker = _Maker(draft, changes)
    (root,) = maker.rebuilt(draft.root)
    if calls := _mended_calls(draft, root):
        (root,) = _Maker(draft, [Change("calls", calls, cautious=maker.cautious)]).rebuilt(root)
    return Draft(draft.command, maker.hosted(root))


class _Maker:
    def __init__(self, draft: Draft, changes: Sequence[Change]) -> None:
        self._draft = draft
        self._rewrites: dict[int, list[Rewrite]] = {}
        self._operands: dict[int, dict[int, Value | None]] = {}
        self._uses: dict[str, Value] = {}
        self._dropped: set[int] = set()
        self._undefined: set[str] = set()
        for change in changes:
            for key, rewrite in change.ops.items():
                self._rewrites.setdefault(key, []).append(rewrite)
            for (key, position), value in change.operands.items():
                self._operands.setdefault(key, {}).setdefault(position, value)
            self._uses.update(change.uses)
            self._dropped |= change.dropped
            self._undefined |= change.undefined
        self._only = next((change.only for change in changes if change.only is not None), None)
        self.cautious = any(change.cautious for change in changes)
        terms = [change.terms for change in changes if change.terms]
        self._term = cache(lambda text: reduce(lambda done, each: each(done), terms, text)) if terms else None

    def rebuilt(self, op: Operation) -> Sequence[Operation]:
        if op.key in self._operands:
            op = with_operands(op, self._operands[op.key])
        if self._uses or self._undefined or self._term:
            op = replace(op, operands=self._used(op.operands), results=self._defined(op.results))
        if self._term and op.entries:
            op = replace(op, properties=self._reworded(op.properties), attributes=self._reworded(op.attributes))
        if op.regions:
            op = replace(op, regions=tuple([self._region(region) for region in op.regions]))
        ops: Sequence[Operation] = (op,)
        for rewrite in self._rewrites.get(op.key, ()):
            ops = [new for each in ops for new in (rewrite(each) if each.key == op.key else (each,))]
        if op.regions and len(ops) == 1 and ops[0].key == op.key and ops[0].is_function:
            return (self._closed(ops[0]),)
        return ops

    def _region(self, region: Region) -> Region:
        blocks = []
        for block in region:
            ops: list[Operation] = []
            for op in block.ops:
                if op.key not in self._dropped and (self._only is None or op.key in self._only):
                    ops += self.rebuilt(op)
            blocks.append(Block(block.label, self._defined(block.arguments), tuple(ops)))
        if len(blocks) > 1:
            reachable = reachable_labels(tuple(blocks))
            return tuple(each for each in blocks if each.label in reachable or each.label not in self._draft.reachable)
        return tuple(blocks)

    def _typed(self, values: list[Value]) -> tuple[Value, ...]:
        return tuple([Value(name, self._term(kind)) for name, kind in values] if self._term else values)

    def _defined(self, values: tuple[Value, ...]) -> tuple[Value, ...]:
        return self._typed([value for value in values if value.name not in self._undefined])

    def _used(self, values: tuple[Value, ...]) -> tuple[Value, ...]:
        found = []
        for value in values:
            for _ in self._uses:  # values can stand for each other in a ring
                if value.name not in self._uses:
                    break
                value = self._uses[value.name]
            found.append(value)
        return self._typed(found)

    def _reworded(self, entries: Entries) -> Entries:
        assert self._term
        return tuple([(key, value if key in SEGMENT_SIZES else self._term(value)) for key, value in entries])

    def _closed(self, function: Operation) -> Operation:
        """With an argument for each value that it lacks, and the signature that its body implies."""
        entry, *others = function.regions[0]
        used, lacking = _uses_in(function)
        arguments = [
            each for each in entry.arguments if self.cautious or each.name in used or each.name not in self._draft.users
        ]
        shared = {}
        for value in lacking:
            if not self.cautious and (twin := next((each for each in arguments if each.type == value.type), None)):
                shared[value.name] = twin
            else:
                arguments.append(value)
        if len(arguments) != len(entry.arguments) or (lacking and not shared):
            function = function.setting("arg_attrs", None)
        function = function.with_region(0, (replace(entry, arguments=tuple(arguments)), *others))
        return self._signed(_substituted(function, shared) if shared else function)

    def _signed(self, function: Operation) -> Operation:
        before = self._draft.symbols.get((function.get(SYMBOL) or "").strip('"'))
        inputs, outputs = _interface(function)
        if before and before.is_function and _interface(before) == (inputs, outputs):
            return function
        if before and before.is_function and len(_interface(before)[1]) != len(outputs):
            function = function.setting("res_attrs", None)
        if (function.get(SIGNATURE) or "").startswith("!llvm.func"):
            return function.setting(SIGNATURE, f"!llvm.func<{commas(outputs) or 'void'} ({commas(inputs)})>")
        return function.setting(SIGNATURE, f"({commas(inputs)}) -> ({commas(outputs)})")

    def hosted(self, root: Operation) -> Operation:
        """Ops outside any function get one, if they lack a value."""
        if len(root.blocks) != 1 or root.is_function:
            return root
        (block,) = root.blocks
        loose = tuple(op for op in block.ops if not op.get(SYMBOL))
        if not loose or not _uses_in(host := in_function(loose))[1]:
            return root
        symbols = (op for op in block.ops if op.get(SYMBOL))
        name = next(name for number in range(len(block.ops) + 1) if not _has(block, name := f'"f{number or ""}"'))
        return root.with_region(0, [replace(block, ops=(*symbols, self._closed(host.setting(SYMBOL, name))))])


def _has(block: Block, symbol: str) -> bool:
    return any(op.get(SYMBOL) == symbol for op in block.ops)


def in_function(ops: Sequence[Operation], results: Sequence[Value] = ()) -> Operation:
    key = min([_HOST, *(op.key - 2 for each in ops for op in each.walk())])
    body = Block(f"^host{key}", (), (*ops, Operation(key + _HOST_EXIT - _HOST, "func.return", (), tuple(results))))
    return Operation(key, "func.func", properties=((SIGNATURE, "() -> ()"), (SYMBOL, '"f"')), regions=((body,),))


def with_operands(op: Operation, new: Mapping[int, Value | None]) -> Operation:
    """By position. None removes an operand, also from the size of its segment."""
    operands = [new.get(position, value) for position, value in enumerate(op.operands)]
    for name in SEGMENT_SIZES:
        if (sizes := op.get(name)) and sizes.startswith("array<i32:"):
            bounds = pairwise(accumulate(map(int, re.findall(r" (\d+)", sizes)), initial=0))
            op = op.setting(name, f"array<i32: {commas(sum(map(bool, operands[a:b])) for a, b in bounds)}>")
    return replace(op, operands=tuple(filter(None, operands)))


def _uses_in(function: Operation) -> tuple[dict[str, Value], list[Value]]:
    """The values that it uses, and those of them that it doesn't define."""
    ops = function.walk()
    used = {value.name: value for op in ops[1:] for value in op.operands}
    defined = {value.name for op in ops for value in op.results}
    defined.update([value.name for op in ops if op.regions for value in arguments_in(op)])
    return used, [value for name, value in used.items() if name not in defined]


def _substituted(op: Operation, values: Mapping[str, Value]) -> Operation:
    regions = tuple(
        tuple([replace(block, ops=tuple([_substituted(each, values) for each in block.ops])) for block in region])
        for region in op.regions
    )
    return replace(op, operands=tuple([values.get(value.name, value) for value in op.operands]), regions=regions)


def _interface(function: Operation) -> tuple[list[str], list[str]]:
    outputs = [value.type for op in function.exits[:1] for value in op.operands]
    return [value.type for value in function.regions[0][0].arguments], outputs


def _mended_calls(draft: Draft, root: Operation) -> dict[int, Rewrite]:
    """A call is an op that names a function and has its types."""
    if not draft.references:
        return {}
    now = {op.key: op for op in root.walk()}
    calls = {}
    for key, (*_, callee) in draft.references.items():
        call, new = now.get(key), now.get(callee.key)
        if call and new and callee.is_function and new.is_function:
            has = [value.type for value in call.operands], [value.type for value in call.results]
            if has == _interface(callee) != _interface(new):
                calls[key] = _calling(callee, new)
    return calls


def _calling(old: Operation, new: Operation) -> Rewrite:
    def rewrite(call: Operation) -> list[Operation]:
        passed = dict(zip(old.regions[0][0].arguments, call.operands, strict=True))
        operands = [
            passed.get(each, Value(f"{each.name}.{call.key}", each.type)) for each in new.regions[0][0].arguments
        ]
        spare, results = list(call.results), []
        for position, kind in enumerate(_interface(new)[1]):
            same = next((index for index, value in enumerate(spare) if value.type == kind), None)
            results.append(Value(f"%{call.key}.result{position}", kind) if same is None else spare.pop(same))
        call = with_operands(call, dict.fromkeys(range(len(operands), len(call.operands))))
        return [replace(call, operands=tuple(operands), results=tuple(results))]

    return rewrite
