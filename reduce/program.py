"""MLIR's generic form as a tree, which is the same for every dialect."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.syntax.brackets import STRING, TOKEN, commas, cut, group, has, split

MAX_NESTING = 100  # the tree is walked by recursion
SIGNATURE, SYMBOL = "function_type", "sym_name"
SEGMENT_SIZES = ("operandSegmentSizes", "operand_segment_sizes")

Entries = tuple[tuple[str, str], ...]  # a unit attribute has an empty value


class Value(NamedTuple):
    name: str  # unique in its program, like a block's label
    type: str


class Block(Struct, frozen=True, gc=False):
    label: str
    arguments: tuple[Value, ...]
    ops: tuple["Operation", ...]


Region = tuple[Block, ...]


class Operation(Struct, frozen=True, gc=False):
    key: int  # stays with it through changes
    name: str
    results: tuple[Value, ...] = ()
    operands: tuple[Value, ...] = ()
    successors: tuple[str, ...] = ()
    properties: Entries = ()
    attributes: Entries = ()
    regions: tuple[Region, ...] = ()

    @property
    def entries(self) -> Entries:
        return self.properties + self.attributes

    @property
    def blocks(self) -> list[Block]:
        return [block for region in self.regions for block in region]

    @property
    def is_function(self) -> bool:
        return bool(self.regions and self.regions[0] and self.get(SIGNATURE))

    @property
    def has_terminators(self) -> bool:
        """The generic form doesn't say. A container of symbols has none."""
        return self.is_function or not (self.get(SYMBOL) or self.name.endswith(".module"))

    @property
    def exits(self) -> list["Operation"]:
        """The terminators that leave its first region."""
        return [block.ops[-1] for block in self.regions[0] if block.ops and not block.ops[-1].successors]

    def get(self, name: str) -> str | None:
        for key, value in self.entries:
            if key == name:
                return value
        return None

    def setting(self, name: str, value: str | None) -> "Operation":
        """None removes the attribute. One that it lacks stays absent."""

        def changed(entries: Entries) -> Entries:
            pairs = ((key, value if key == name else old) for key, old in entries)
            return tuple((key, new) for key, new in pairs if new is not None)

        return replace(self, properties=changed(self.properties), attributes=changed(self.attributes))

    def with_region(self, index: int, region: Iterable[Block]) -> "Operation":
        return replace(self, regions=(*self.regions[:index], tuple(region), *self.regions[index + 1 :]))

    def walk(self) -> list["Operation"]:
        """Itself and all that it holds, in the order of the text."""
        found = [self]
        for region in self.regions:
            for block in region:
                for op in block.ops:
                    if op.regions:
                        found += op.walk()
                    else:
                        found.append(op)
        return found


_HEAD = re.compile(rf"(?:(%[^=]*) = )?({STRING})\(([^)]*)\)(?:\[([^\]]*)\])?(.*)")


def read_generic(text: str) -> Operation:
    """Reads what MLIR printed, which has one op a line. Raises ValueError on text of another form."""
    lines = filter(None, map(str.strip, text.split("\n")))
    return _with_unique_names(_read_op(next(lines, ""), lines, count(), 0), {})


def _read_op(line: str, lines: Iterator[str], keys: Iterator[int], depth: int) -> Operation:
    if not (head := _HEAD.fullmatch(line)) or depth > MAX_NESTING:
        raise ValueError(line[:80])
    results, name, operands, successors, rest = head.groups("")
    key, regions = next(keys), []
    if rest.endswith("({"):
        line = "}, {"
        while line == "}, {":
            region, line = _read_region(lines, keys, depth + 1)
            regions.append(region)
        rest = rest[:-2] + line[2:]
    properties, attributes, operand_types, result_types = _read_tail(rest)
    names = []
    for result in results.split(", ") if results else ():
        base, _, number = result.partition(":")
        names += [f"{base}#{index}" for index in range(int(number))] if number else [base]
    return Operation(
        key,
        name.strip('"'),
        tuple(map(Value._make, zip(names, result_types, strict=True))),
        tuple(map(Value._make, zip(operands.split(", ") if operands else (), operand_types, strict=True))),
        tuple(successors.split(", ")) if successors else (),
        properties,
        attributes,
        tuple(regions),
    )


def _read_region(lines: Iterator[str], keys: Iterator[int], depth: int) -> tuple[Region, str]:
    """Also returns the line that closes it."""
    blocks: list[tuple[str, list[Operation]]] = []
    while not (line := next(lines, "")).startswith("}"):
        if line.startswith("^"):
            blocks.append((cut(line, ":")[0], []))
        else:
            blocks = blocks or [("^bb0", [])]
            blocks[-1][1].append(_read_op(line, lines, keys, depth))
    return tuple(_block(header, ops) for header, ops in blocks), line


def _block(header: str, ops: list[Operation]) -> Block:
    label, arguments, _ = group(header, "()") if "(" in header else (header, "", "")
    return Block(label, tuple(Value(*cut(each, ":")) for each in split(arguments)), tuple(ops))


@lru_cache(maxsize=4096)
def _read_tail(text: str) -> tuple[Entries, Entries, list[str], list[str]]:
    dictionaries, signature = cut(text, ":")
    properties = ""
    if dictionaries.startswith("<"):
        _, properties, dictionaries = group(dictionaries, "<>")
    inputs, outputs = cut(signature, "->")
    result_types = split(outputs[1:-1]) if outputs.startswith("(") else [outputs]
    return _read_entries(properties), _read_entries(dictionaries), split(inputs[1:-1]), result_types


def _read_entries(text: str) -> Entries:
    if text and not text.startswith("{"):
        raise ValueError(text[:80])
    return tuple(cut(entry, "=") if has(entry, "=") else (entry, "") for entry in split(text[1:-1]))


def _with_unique_names(op: Operation, names: dict[str, str]) -> Operation:
    """Printed names repeat in sibling regions, and a use may stand before its definition."""

    def renamed(values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(Value(names.get(name, name), kind) for name, kind in values)

    op = replace(op, results=renamed(op.results), operands=renamed(op.operands))
    for index, region in enumerate(op.regions):
        scope = f".{op.key}.{index}"
        for block in region:
            for value in (*block.arguments, *(result for inner in block.ops for result in inner.results)):
                names[value.name] = value.name + scope
        blocks = []
        for block in region:
            ops = (replace(each, successors=tuple(label + scope for label in each.successors)) for each in block.ops)
            arguments = renamed(block.arguments)
            blocks.append(Block(block.label + scope, arguments, tuple(_with_unique_names(each, names) for each in ops)))
        op = op.with_region(index, blocks)
    return op


class _Numbering(dict[str, str]):
    def __missing__(self, name: str) -> str:
        self[name] = short = f"{name[0]}{len(self)}"
        return short


def write_generic(root: Operation) -> str:
    """Equal programs give equal text, whatever their values are called."""
    lines: list[str] = []
    _write_op(root, _Numbering(), lines)
    return "\n".join(lines) + "\n"


def _write_op(op: Operation, names: _Numbering, lines: list[str]) -> None:
    line = f'"{op.name}"({", ".join([names[value.name] for value in op.operands])})'
    if op.results:
        line = f"{', '.join([names[value.name] for value in op.results])} = {line}"
    if op.successors:
        line += f"[{commas(names[label] for label in op.successors)}]"
    if op.properties:
        line += f" <{_dictionary(op.properties)}>"
    for index, region in enumerate(op.regions):
        lines.append("}, {" if index else f"{line} ({{")
        for block in region:
            arguments = ", ".join([f"{names[name]}: {kind}" for name, kind in block.arguments])
            if arguments or block is not region[0] or not block.ops:
                lines.append(f"{names[block.label]}({arguments}):" if arguments else f"{names[block.label]}:")
            for inner in block.ops:
                _write_op(inner, names, lines)
        line = "})"
    if op.attributes:
        line += f" {_dictionary(op.attributes)}"
    inputs, outputs = ", ".join([each.type for each in op.operands]), ", ".join([each.type for each in op.results])
    lines.append(f"{line} : ({inputs}) -> ({outputs})")


@lru_cache(maxsize=4096)
def _dictionary(entries: Entries) -> str:
    return "{" + commas(f"{key} = {value}" if value else key for key, value in entries) + "}"


def weight(root: Operation) -> int:
    """About as many tokens as the custom form has, without asking the tool to print it."""
    total = 0
    for op in root.walk():
        values = op.operands + op.results
        total += 1 + 2 * (len(values) + len(op.successors)) + _entries_weight(op.properties, op.attributes)
        total += sum(map(_term_weight, {value.type for value in values}))
        for region in op.regions:
            for block in region:
                total += 2 + sum([2 + _term_weight(value.type) for value in block.arguments])
    return total


@lru_cache(maxsize=4096)
def _term_weight(text: str) -> int:
    return 1 + len(TOKEN.findall(text))


@lru_cache(maxsize=4096)
def _entries_weight(properties: Entries, attributes: Entries) -> int:
    """Custom forms hide the names and types of properties, and whatever follows from the operands."""
    shown = (value.partition(" : ")[0] for key, value in properties if key not in (SIGNATURE, *SEGMENT_SIZES))
    return sum(map(_term_weight, shown)) + sum(2 + _term_weight(value) for key, value in attributes if key != SIGNATURE)
