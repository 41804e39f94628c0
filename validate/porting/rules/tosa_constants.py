"""Makes and reads the constants that TOSA ops take as operands."""

import math
import re

from mlirbugs.syntax.brackets import commas, cut, inside, require, split
from mlirbugs.validate.porting.call import Call, read_call
from mlirbugs.validate.porting.shaped import MAX_RANK, shaped, type_of


def storage_type(call: Call, tensor: str) -> str:
    """A tensor's element type; for a quantized one, the integer that holds it."""
    element = shaped(call.op, tensor).element
    quantized = re.match(r"!quant\.\w+<\s*[su]?i?(\d+)", element)
    return f"i{quantized[1]}" if quantized else element


def is_float(element: str) -> bool:
    return element.startswith(("f", "bf"))


def new_tensor(call: Call, label: str, values: list[int], element: str) -> tuple[str, str]:
    """Puts a constant before the op, and gives its name and type."""
    literals = [f"{value}.0" for value in values] if is_float(element) else values
    return _new(call, "tosa.const", label, commas(literals), type_of("tensor", [len(values)], element), None)


def new_shape(call: Call, label: str, values: list[int]) -> tuple[str, str]:
    tensor = type_of("tensor", [len(values)], "index")
    return _new(call, "tosa.const_shape", label, commas(values), tensor, f"!tosa.shape<{len(values)}>")


def _new(call: Call, name: str, label: str, literals: str, tensor: str, result: str | None) -> tuple[str, str]:
    value, dense = call.op.fresh(label), f"dense<[{literals}]>" if literals else "dense<>"
    call.prelude.append(f'{value} = "{name}"() {{values = {dense} : {tensor}}} : () -> {result or tensor}')
    return value, result or tensor


def new_reshape(call: Call, index: int, dims: list[str]) -> None:
    """Gives an operand a new shape of the same size."""
    shape, shape_type = new_shape(call, f"shape{index}", [-1 if dim == "?" else int(dim) for dim in dims])
    value, old = call.op.fresh(f"reshaped{index}"), call.inputs[index]
    new = type_of("tensor", dims, shaped(call.op, old).element)
    call.prelude.append(f"{value} = tosa.reshape {call.operands[index]}, {shape} : ({old}, {shape_type}) -> {new}")
    call.operands[index], call.inputs[index] = value, new


def take_constant(call: Call, index: int) -> list[int]:
    """Removes an operand, and gives the whole numbers that it holds."""
    definition = call.op.definition(call.operands.pop(index))
    del call.inputs[index]
    require(definition.name in ("tosa.const", "tosa.const_shape", "arith.constant"))
    if definition.name == "arith.constant" and not definition.generic:
        attribute = definition.rest
    else:
        attributes = read_call(definition).attributes
        attribute = attributes.get("values") or attributes["value"]
    dense, tensor = cut(attribute, ":")
    literals = split(re.sub(r"[\[\]]", "", inside(dense, "<>")))
    values = [0 if re.fullmatch(r"0\.0*(?:e\+0+)?", literal) else int(literal) for literal in literals]
    size = math.prod(map(int, shaped(call.op, tensor).dims))
    require(size <= 2 * MAX_RANK and len(values) in (1, size))
    return values * size if len(values) == 1 else values
