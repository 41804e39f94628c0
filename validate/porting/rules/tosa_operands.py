"""TOSA 1.0 turned many attributes into operands, and one operand into an attribute."""

from collections.abc import Iterator

from mlirbugs.syntax.brackets import entries, inside, require
from mlirbugs.syntax.ops import ScannedText
from mlirbugs.validate.porting.call import Call, on_calls
from mlirbugs.validate.porting.rule import Edit, Rule, before, in_function, since, unknown_op
from mlirbugs.validate.porting.rules.tosa_constants import new_shape, new_tensor, storage_type, take_constant
from mlirbugs.validate.porting.shaped import dense_array, integer, integers

_SHAPE_ATTRIBUTES = {
    "tosa.reshape": ("new_shape",),
    "tosa.slice": ("start", "size"),
    "tosa.tile": ("multiples",),
    "tosa.resize": ("scale", "offset", "border"),
}

# The number of operands before zero points were added, and the zero points' names.
_ZERO_POINTS = {
    "tosa.conv2d": (3, "input_zp", "weight_zp"),
    "tosa.conv3d": (3, "input_zp", "weight_zp"),
    "tosa.depthwise_conv2d": (3, "input_zp", "weight_zp"),
    "tosa.transpose_conv2d": (3, "input_zp", "weight_zp"),
    "tosa.matmul": (2, "a_zp", "b_zp"),
    "tosa.avg_pool2d": (1, "input_zp", "output_zp"),
    "tosa.negate": (1, "input_zp", "output_zp"),
}
_WITHOUT_OUT_SHAPE = "|".join(name for name in _ZERO_POINTS if name != "tosa.transpose_conv2d")

_OPERAND_COUNT = r"^'tosa\.\w+' op (?:expected \d operands|requires a single operand|.*not support properties)"


def _shapes_to_operands(call: Call) -> None:
    require(len(call.operands) == 1)
    for key in _SHAPE_ATTRIBUTES[call.name]:
        call.add_operand(*new_shape(call, key, integers(call.take(key))))


def _shapes_to_attributes(call: Call) -> None:
    require(len(call.operands) == 1 + len(_SHAPE_ATTRIBUTES[call.name]))
    for key in _SHAPE_ATTRIBUTES[call.name]:
        call.add(key, dense_array("i64", take_constant(call, 1)))


def _drop_unused_shapes(source: ScannedText) -> Iterator[Edit]:
    """A shape that is still in use leaves an undefined value behind, which every build refuses."""
    return (Edit(op.start, op.end, "") for op in source.ops if op.name == "tosa.const_shape")


def _take_zero_points(call: Call) -> dict[str, int]:
    """They stood in one `quantization_info`, and for a while in an attribute each."""
    found = entries(inside(call.take("quantization_info", "<>"), "<>"))
    found |= {key.replace("input1", "input"): call.take(key) for key in list(call.attributes) if key.endswith("_zp")}
    return {key: integer(value) for key, value in found.items()}


def _add_zero_points(call: Call, *keys: str) -> None:
    values = _take_zero_points(call)
    for key, tensor in zip(
        keys, (call.inputs[0], call.outputs[0] if "output_zp" in keys else call.inputs[1]), strict=True
    ):
        call.add_operand(*new_tensor(call, key, [values.pop(key, 0)], storage_type(call, tensor)))
    require(not values)


def _zero_points_to_operands(call: Call) -> None:
    count, *keys = _ZERO_POINTS[call.name]
    require(len(call.operands) == count)
    _add_zero_points(call, *map(str, keys))


def _transpose_conv(call: Call) -> None:
    call.take("out_shape", "")
    _zero_points_to_operands(call)


def _drop_zero_points(call: Call) -> None:
    count = _ZERO_POINTS[call.name][0]
    require(len(call.operands) == count + 2 and take_constant(call, count) == take_constant(call, count) == [0])


def _shift_to_operand(call: Call) -> None:
    require(len(call.operands) == 2)
    call.add_operand(*new_tensor(call, "shift", [integer(call.take("shift", "0"))], "i8"))


def _shift_to_attribute(call: Call) -> None:
    require(len(call.operands) == 3)
    (shift,) = take_constant(call, 2)
    call.add("shift", f"{shift} : i8")


def _permutation_to_attribute(call: Call) -> None:
    require(len(call.operands) == 2)
    call.add("perms", dense_array("i32", take_constant(call, 1)))


def _padding_to_shape(call: Call) -> None:
    require(len(call.operands) <= 3 and not call.inputs[1].startswith("!tosa.shape"))
    value, shape_type = new_shape(call, "padding", take_constant(call, 1))
    call.operands.insert(1, value)
    call.inputs.insert(1, shape_type)


def _add_pad_value(call: Call) -> None:
    require(len(call.operands) == 2 and call.inputs[1].startswith("!tosa.shape"))
    zero = _take_zero_points(call).get("input_zp", 0)
    call.add_operand(*new_tensor(call, "pad_value", [zero], storage_type(call, call.inputs[0])))


def _rescale(call: Call) -> None:
    require(len(call.operands) == 1)
    width = "i32" if call.attributes["scale32"] == "true" else "i16"
    call.add_operand(*new_tensor(call, "multiplier", integers(call.take("multiplier")), width))
    call.add_operand(*new_tensor(call, "shift", integers(call.take("shift")), "i8"))
    _add_zero_points(call, "input_zp", "output_zp")
    for key, tensor in (("input_unsigned", call.inputs[0]), ("output_unsigned", call.outputs[0])):
        call.attributes.setdefault(key, "true" if "xui" in tensor or "<u" in tensor else "false")


_T = "tensor<1x2x2xf32>"
_IMAGE = "tensor<1x1x1x1xf32>"
_ZERO = '%zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>'

RULES = (
    Rule(
        name="tosa-shape-operands",
        releases=since(20),
        reason="Shapes and sizes are operands.",
        error=_OPERAND_COUNT,
        steps=(on_calls("|".join(_SHAPE_ATTRIBUTES), _shapes_to_operands),),
        example=in_function(f"%t: {_T}", f'%r = "tosa.tile"(%t) {{multiples = array<i64: 1, 1, 1>}} : ({_T}) -> {_T}'),
    ),
    Rule(
        name="tosa-shape-attributes",
        releases=before(21),
        reason="Shapes and sizes were attributes.",
        error=f"{_OPERAND_COUNT}|{unknown_op('tosa.const_shape')}",
        steps=(on_calls("|".join(_SHAPE_ATTRIBUTES), _shapes_to_attributes), _drop_unused_shapes),
        example=in_function(
            f"%t: {_T}",
            "%s = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1>",
            f"%r = tosa.reshape %t, %s : ({_T}, !tosa.shape<1>) -> tensor<4xf32>",
        ),
    ),
    Rule(
        name="tosa-zero-point-operands",
        releases=since(21),
        reason="Zero points are operands, even where they are zero.",
        error=_OPERAND_COUNT,
        steps=(on_calls(_WITHOUT_OUT_SHAPE, _zero_points_to_operands),),
        example=in_function(f"%t: {_T}", f"%r = tosa.matmul %t, %t : ({_T}, {_T}) -> {_T}"),
    ),
    Rule(
        name="tosa-transpose-conv",
        releases=since(21),
        reason="Zero points are operands, and `out_shape`, which guided shape inference, is gone.",
        error=_OPERAND_COUNT,
        steps=(on_calls("tosa.transpose_conv2d", _transpose_conv),),
        example=in_function(
            f"%t: {_IMAGE}, %b: tensor<1xf32>",
            "%r = tosa.transpose_conv2d %t, %t, %b {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>,",
            "out_shape = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}",
            f": ({_IMAGE}, {_IMAGE}, tensor<1xf32>) -> {_IMAGE}",
        ),
        lossy=True,
    ),
    Rule(
        name="tosa-drop-zero-points",
        releases=before(21),
        reason="Zero points that are zero went unsaid.",
        error=_OPERAND_COUNT,
        steps=(on_calls(_WITHOUT_OUT_SHAPE, _drop_zero_points),),
        example=in_function(
            f"%t: {_T}", _ZERO, f"%r = tosa.negate %t, %zero, %zero : ({_T}, tensor<1xf32>, tensor<1xf32>) -> {_T}"
        ),
    ),
    Rule(
        name="tosa-shift-operand",
        releases=since(21),
        reason="The shift of a product is an operand.",
        error=_OPERAND_COUNT,
        steps=(on_calls("tosa.mul", _shift_to_operand),),
        example=in_function(f"%t: {_T}", f"%r = tosa.mul %t, %t {{shift = 0 : i8}} : ({_T}, {_T}) -> {_T}"),
    ),
    Rule(
        name="tosa-shift-attribute",
        releases=before(20),
        reason="The shift of a product was an attribute.",
        error=_OPERAND_COUNT,
        steps=(on_calls("tosa.mul", _shift_to_attribute),),
        example=in_function(
            f"%t: {_T}",
            "%s = arith.constant dense<0> : tensor<1xi8>",
            f"%r = tosa.mul %t, %t, %s : ({_T}, {_T}, tensor<1xi8>) -> {_T}",
        ),
    ),
    Rule(
        name="tosa-permutation-attribute",
        releases=since(21),
        reason="The permutation of a transpose is an attribute.",
        error=_OPERAND_COUNT,
        steps=(on_calls("tosa.transpose", _permutation_to_attribute),),
        example=in_function(
            f"%t: {_T}",
            "%p = arith.constant dense<[0, 2, 1]> : tensor<3xi32>",
            f"%r = tosa.transpose %t, %p : ({_T}, tensor<3xi32>) -> {_T}",
        ),
    ),
    Rule(
        name="tosa-padding-shape",
        releases=since(20),
        reason="Padding is a flat shape.",
        error=r"^'tosa\.pad' op (?:operand #1 must be Shape|expected 3 operands)",
        steps=(on_calls("tosa.pad", _padding_to_shape),),
        example=in_function(
            "%t: tensor<5xf32>",
            "%p = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>",
            "%r = tosa.pad %t, %p : (tensor<5xf32>, tensor<1x2xi32>) -> tensor<8xf32>",
        ),
    ),
    Rule(
        name="tosa-pad-value",
        releases=since(21),
        reason="The value to pad with no longer defaults to the zero point.",
        error=_OPERAND_COUNT,
        steps=(on_calls("tosa.pad", _add_pad_value),),
        example=in_function(
            "%t: tensor<5xf32>",
            "%p = tosa.const_shape {value = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>",
            "%r = tosa.pad %t, %p : (tensor<5xf32>, !tosa.shape<2>) -> tensor<7xf32>",
        ),
    ),
    Rule(
        name="tosa-rescale-operands",
        releases=since(21),
        reason="All numbers of a rescale are operands, and its signedness, once read from the types, is stated.",
        error=_OPERAND_COUNT,
        steps=(on_calls("tosa.rescale", _rescale),),
        example=in_function(
            "%t: tensor<5xi8>",
            "%r = tosa.rescale %t {input_zp = 3 : i32, output_zp = -2 : i32, multiplier = array<i32: 77>,",
            "shift = array<i8: 9>, scale32 = true, double_round = true, per_channel = false}",
            ": (tensor<5xi8>) -> tensor<5xi8>",
        ),
        lossy=True,
    ),
)
