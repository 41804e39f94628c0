"""An op as operands, attributes and a function type: any op in generic form, and most of TOSA's custom forms."""

from collections.abc import Callable
from dataclasses import dataclass, field

from mlirbugs.syntax.brackets import commas, cut, dictionary, entries, group, has, inside, require, split, words
from mlirbugs.syntax.ops import Op
from mlirbugs.validate.porting.rule import EditStep, on_ops


@dataclass
class Call:
    op: Op
    name: str
    generic: bool
    operands: list[str]
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, str]  # properties too
    outside_properties: set[str] | None = None  # None if the op was written without properties
    successors: str = ""
    regions: str = ""
    prelude: list[str] = field(default_factory=list)  # new ops to put before this one

    def add_operand(self, value: str, value_type: str) -> None:
        self.operands.append(value)
        self.inputs.append(value_type)

    def take(self, key: str, default: str | None = None) -> str:
        """Removes an attribute and gives its value."""
        value = self.attributes.pop(key) if default is None else self.attributes.pop(key, default)
        return self.op.source.resolve(value)

    def add(self, key: str, value: str) -> None:
        require(key not in self.attributes)
        self.attributes[key] = value

    def text(self) -> str:
        outside = self.attributes.keys() if self.outside_properties is None else self.outside_properties
        properties = {key: value for key, value in self.attributes.items() if key not in outside}
        attributes = {key: value for key, value in self.attributes.items() if key in outside}
        operands = commas(self.operands)
        outputs = self.outputs[0] if len(self.outputs) == 1 else f"({commas(self.outputs)})"
        statement = words(
            f'"{self.name}"({operands}){self.successors}' if self.generic else words(self.name, operands),
            f"<{dictionary(properties)}>" if properties else "",
            self.regions,
            dictionary(attributes) if attributes else "",
            f": ({commas(self.inputs)}) -> {outputs}",
        )
        return "\n".join([*self.prelude, self.op.results + statement])


def signature(text: str) -> tuple[list[str], list[str]]:
    inputs, outputs = cut(text, "->")
    require(inputs.startswith("("))
    return split(inside(inputs, "()")), split(inside(outputs, "()")) if outputs.startswith("(") else [outputs]


def read_call(op: Op) -> Call:
    head, types = cut(op.rest, ":")
    call = Call(op, op.name, op.generic, [], *signature(types), {})
    if op.generic:
        _, operands, head = group(head, "()")
        if head.startswith("["):
            _, successors, head = group(head, "[]")
            call.successors = f"[{successors}]"
        if head.startswith("<"):
            _, properties, head = group(head, "<>")
            call.attributes, call.outside_properties = entries(inside(properties, "{}")), set()
        if head.startswith("("):
            _, regions, head = group(head, "()")
            call.regions = f"({regions})"
    else:
        operands = group(head, "{}")[0] if has(head, "{") else head
        head = head[len(operands) :]
    if head:
        before, attributes, after = group(head, "{}")
        require(not before and not after)
        for key, value in entries(attributes).items():
            call.add(key, value)
            if call.outside_properties is not None:
                call.outside_properties.add(key)
    call.operands = split(operands)
    require(len(call.operands) == len(call.inputs) and all(value.startswith("%") for value in call.operands))
    return call


def on_calls(names: str, change: Callable[[Call], None]) -> EditStep:
    """Like `on_ops`, for a function that changes the op in place."""

    def rewrite(op: Op) -> str:
        call = read_call(op)
        change(call)
        return call.text()

    return on_ops(names, rewrite)


def rename_attributes(names: dict[str, str]) -> Callable[[Call], None]:
    def change(call: Call) -> None:
        for old, new in names.items():
            call.add(new, call.attributes.pop(old))

    return change
