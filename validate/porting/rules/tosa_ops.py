"""TOSA ops that changed their syntax, went away, or stopped broadcasting."""

from mlirbugs.syntax.brackets import TOKEN, require
from mlirbugs.syntax.ops import Op
from mlirbugs.validate.porting.call import Call, on_calls
from mlirbugs.validate.porting.rule import Rule, before, in_function, on_ops, since, unknown_op
from mlirbugs.validate.porting.rules.tosa_constants import new_reshape, new_shape
from mlirbugs.validate.porting.shaped import shaped, type_of

_BROADCASTING = (
    r"tosa\.(?:add|sub|mul|pow|intdiv|int_div|maximum|minimum|equal|greater|greater_equal|select"
    r"|arithmetic_right_shift|bitwise_\w+|logical_\w+)"
)


def _equalize_ranks(call: Call) -> None:
    tensors = call.inputs[:2] if call.name == "tosa.mul" else call.inputs  # its third operand is the shift
    shapes = {index: dims for index, tensor in enumerate(tensors) if "*" not in (dims := shaped(call.op, tensor).dims)}
    rank = max(map(len, shapes.values()))
    for index, dims in shapes.items():
        if len(dims) < rank:
            new_reshape(call, index, [*["1"] * (rank - len(dims)), *dims])
    require(call.prelude)


def _fully_connected(call: Call) -> None:
    """As a convolution over images of one pixel."""
    (batch, width), (channels, depth) = (shaped(call.op, tensor).dims for tensor in call.inputs[:2])
    new_reshape(call, 0, [batch, "1", "1", width])
    new_reshape(call, 1, [channels, "1", "1", depth])
    image, image_type = (
        call.op.fresh("image"),
        type_of("tensor", [batch, 1, 1, channels], shaped(call.op, call.outputs[0]).element),
    )
    window = {"pad": "array<i64: 0, 0, 0, 0>", "stride": "array<i64: 1, 1>", "dilation": "array<i64: 1, 1>"}
    convolution = Call(call.op, "tosa.conv2d", True, call.operands, call.inputs, [image_type], call.attributes | window)
    call.prelude.append(f"{image} = {convolution.text().removeprefix(call.op.results)}")
    call.name, call.operands, call.inputs, call.attributes = "tosa.reshape", [image], [image_type], {}
    call.add_operand(*new_shape(call, "shape", [-1 if dim == "?" else int(dim) for dim in (batch, channels)]))


def _add_condition_type(op: Op) -> str:
    tokens = TOKEN.finditer(op.rest)
    condition, following = next(tokens, None), next(tokens, None)
    if op.generic or not condition or not following or following[0] not in ("->", "{"):
        raise ValueError("another form")
    return op.as_custom(f"{condition[0]} : tensor<i1>{op.rest[condition.end() :]}")


def _hoist_variables(op: Op) -> str:
    variables = [child for child in op.children if child.name == "tosa.variable"]
    require(variables)
    return "\n".join([*(variable.text for variable in variables), op.without(variables, op.end)])


def _to_generic(call: Call) -> None:
    require(not call.generic)
    call.generic = True


_T = "tensor<2x2xf32>"

RULES = (
    Rule(
        name="tosa-equal-ranks",
        releases=since(20),
        reason="Operands no longer broadcast across ranks. The crash may have been about just that.",
        error=r"^'tosa\.\w+' op (?:operands don't have matching ranks|a and b operands don't have matching ranks)",
        steps=(on_calls(_BROADCASTING, _equalize_ranks),),
        example=in_function(f"%t: {_T}, %u: tensor<2xf32>", f"%r = tosa.pow %t, %u : ({_T}, tensor<2xf32>) -> {_T}"),
        lossy=True,
        repair=True,
    ),
    Rule(
        name="tosa-fully-connected",
        releases=since(21),
        reason="The op is gone in favour of a convolution.",
        error=unknown_op("tosa.fully_connected"),
        steps=(on_calls("tosa.fully_connected", _fully_connected),),
        example=in_function(
            f"%t: {_T}, %b: tensor<2xf32>",
            f"%r = tosa.fully_connected %t, %t, %b : ({_T}, {_T}, tensor<2xf32>) -> {_T}",
        ),
        lossy=True,
    ),
    Rule(
        name="tosa-condition-type",
        releases=since(22),
        reason="A conditional states its condition's type, which could only be `tensor<i1>`.",
        error=r"^expected ':'",
        steps=(on_ops("tosa.cond_if", _add_condition_type),),
        example=in_function(
            f"%c: tensor<i1>, %t: {_T}",
            f"%r = tosa.cond_if %c -> ({_T}) {{ tosa.yield %t : {_T} }} else {{ tosa.yield %t : {_T} }}",
        ),
    ),
    Rule(
        name="tosa-generic-form",
        releases=before(18),
        reason="TOSA ops had no custom form.",
        error=r"'tosa\.\w+' has no custom assembly form",
        steps=(on_calls(r"tosa\.\w+", _to_generic),),
        example=in_function(f"%t: {_T}", f"%r = tosa.floor %t : ({_T}) -> {_T}"),
    ),
    Rule(
        name="tosa-module-variables",
        releases=since(22),
        reason="Variables are symbols of the module, where all functions share them.",
        error=r"^'tosa\.variable' op symbol's parent must have the SymbolTable trait",
        steps=(on_ops("func.func", _hoist_variables),),
        example=in_function("", f"tosa.variable @state : {_T}"),
        lossy=True,
    ),
)
