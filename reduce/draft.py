"""A program that is being reduced, with what the steps need to look up in it."""

import re
from collections.abc import Iterator
from functools import cached_property

from mlirbugs.reduce.program import SYMBOL, Operation, Region, Value, weight, write_generic
from mlirbugs.syntax.brackets import STRING
from mlirbugs.syntax.command import Case, Command

_REFERENCE = re.compile(rf"@({STRING}|[\w$.-]+)")


class Draft:
    def __init__(self, command: Command, root: Operation) -> None:
        self.command, self.root = command, root

    @cached_property
    def case(self) -> Case:
        return Case(self.command, write_generic(self.root))

    @cached_property
    def size(self) -> int:
        return weight(self.root)

    @cached_property
    def ops(self) -> list[Operation]:
        """All but the root."""
        return self.root.walk()[1:]

    @cached_property
    def functions(self) -> list[Operation]:
        return [op for op in self.ops if op.is_function]

    @cached_property
    def parents(self) -> dict[int, Operation]:
        return {op.key: parent for parent in (self.root, *self.ops) for block in parent.blocks for op in block.ops}

    @cached_property
    def definers(self) -> dict[str, Operation]:
        return {value.name: op for op in self.ops for value in op.results}

    @cached_property
    def users(self) -> dict[str, list[Operation]]:
        users: dict[str, list[Operation]] = {}
        for op in self.ops:
            for value in op.operands:
                users.setdefault(value.name, []).append(op)
        return users

    @cached_property
    def terminators(self) -> set[int]:
        blocks = (block for op in self.ops if op.regions and op.has_terminators for block in op.blocks)
        return {block.ops[-1].key for block in blocks if block.ops}

    @cached_property
    def reachable(self) -> set[str]:
        return {label for op in self.ops for region in op.regions for label in reachable_labels(region)}

    @cached_property
    def symbols(self) -> dict[str, Operation]:
        return {name.strip('"'): op for op in self.ops if (name := op.get(SYMBOL))}

    @cached_property
    def references(self) -> dict[int, list[Operation]]:
        """By an op's key, the symbols that it names."""
        found = {}
        for op in self.ops:
            names = [name.strip('"') for _, value in op.entries if "@" in value for name in _REFERENCE.findall(value)]
            if named := [self.symbols[name] for name in names if name in self.symbols]:
                found[op.key] = named
        return found

    @cached_property
    def types(self) -> list[str]:
        values = (value for op in self.ops for value in (*op.results, *arguments_in(op)))
        return list(dict.fromkeys(value.type for value in values))

    def ancestors(self, op: Operation) -> Iterator[Operation]:
        """From the inside out, without the root."""
        while (op := self.parents[op.key]) is not self.root:
            yield op

    def function_around(self, op: Operation) -> Operation | None:
        return next((each for each in self.ancestors(op) if each.is_function), None)

    def users_of(self, op: Operation) -> list[Operation]:
        return [user for value in op.results for user in self.users.get(value.name, ())]


def arguments_in(op: Operation) -> list[Value]:
    return [value for region in op.regions for block in region for value in block.arguments]


def reachable_labels(region: Region) -> set[str]:
    successors = {block.label: block.ops[-1].successors for block in region if block.ops}
    found: set[str] = set()
    pending = [block.label for block in region[:1]]
    while pending:
        if (label := pending.pop()) not in found:
            found.add(label)
            pending += successors.get(label, ())
    return found
