"""TOSA attributes that changed their name or type."""

from mlirbugs.syntax.brackets import inside, require
from mlirbugs.validate.porting.call import Call, on_calls, rename_attributes
from mlirbugs.validate.porting.rule import Rule, before, in_function, since
from mlirbugs.validate.porting.rules.tosa_constants import is_float, storage_type
from mlirbugs.validate.porting.shaped import integer

_ANY = r"tosa\.\w+"
_CONSTANTS = "tosa.const|tosa.const_shape"

# Each attribute's enum, and its cases.
_ENUMS = {
    "mode": ("resize_mode", ("BILINEAR", "NEAREST_NEIGHBOR")),
    "nan_mode": ("nan_mode", ("PROPAGATE", "IGNORE")),
    "rounding_mode": ("rounding_mode", ("SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND")),
}

_ACCUMULATORS = {"i8": "i32", "i16": "i48", "f16": "f32", "bf16": "f32", "f32": "f32"}


def _retype(call: Call, key: str, old: str, new: str) -> None:
    number, _, width = call.attributes[key].partition(":")
    require((width.strip() or "i64") == old and abs(int(number)) < 2 ** (int(new[1:]) - 1))
    call.attributes[key] = f"{int(number)} : {new}"


def _strings_to_enums(call: Call) -> None:
    keys = [key for key, (_, cases) in _ENUMS.items() if call.attributes.get(key, "")[1:-1] in cases]
    require(keys)
    for key in keys:
        call.attributes[key] = f"#tosa.{_ENUMS[key][0]}<{call.attributes[key][1:-1]}>"


def _enums_to_strings(call: Call) -> None:
    values = {
        key: inside(value, "<>") if "<" in value else value for key, value in call.attributes.items() if key in _ENUMS
    }
    strings = {key: f'"{value}"' for key, value in values.items() if value in _ENUMS[key][1]}
    require(strings)
    call.attributes |= strings


def _rounding_mode(call: Call) -> None:
    call.add("rounding_mode", {"true": '"DOUBLE_ROUND"', "false": '"SINGLE_ROUND"'}[call.take("double_round")])


def _add_accumulator(call: Call) -> None:
    element = storage_type(call, call.inputs[0])
    accumulator = _ACCUMULATORS.get(element, "f16" if is_float(element) else "i32")
    call.add("acc_type", "i32" if accumulator == "i48" and "pool" in call.name else accumulator)


def _clamp_bounds(call: Call) -> None:
    element = storage_type(call, call.inputs[0])
    for bound in ("min", "max"):
        whole, (fraction, _, width) = call.take(f"{bound}_int"), call.take(f"{bound}_fp").partition(":")
        if is_float(element):
            require("0x" not in fraction or width.strip() == element)  # a bit pattern fits one type only
            call.add(f"{bound}_val", f"{fraction.strip()} : {element}")
        else:
            bits = int(element.lstrip("sui"))
            require(0 < bits <= 64)
            low = 0 if element.startswith("u") or bits == 1 else -(2 ** (bits - 1))
            call.add(f"{bound}_val", f"{min(max(integer(whole), low), low + 2**bits - 1)} : {element}")


_T = "tensor<1x1x1x1xf32>"
_SCALE = "(i32, i32, i8) -> i32"

RULES = (
    Rule(
        name="tosa-const-values",
        releases=since(21),
        reason="A constant's `value` is `values`.",
        error=r"^'tosa\.const\w*' op requires attribute 'values'",
        steps=(on_calls(_CONSTANTS, rename_attributes({"value": "values"})),),
        example=in_function("", '%c = "tosa.const"() <{value = dense<7> : tensor<3xi8>}> : () -> tensor<3xi8>'),
    ),
    Rule(
        name="tosa-const-value",
        releases=before(21),
        reason="A constant's `values` was `value`.",
        error=r"^'tosa\.const\w*' op (?:requires attribute 'value'|.*expected key entry for value )",
        steps=(on_calls(_CONSTANTS, rename_attributes({"values": "value"})),),
        example=in_function("", '%c = "tosa.const"() <{values = dense<7> : tensor<3xi8>}> : () -> tensor<3xi8>'),
    ),
    Rule(
        name="tosa-axis-width",
        releases=since(18),
        reason="An axis has 32 bits.",
        error=r"^'tosa\.\w+' op attribute 'axis' failed to satisfy constraint: 32-bit",
        steps=(on_calls(_ANY, lambda call: _retype(call, "axis", "i64", "i32")),),
        example=in_function(f"%t: {_T}", f'%r = "tosa.reverse"(%t) {{axis = 2 : i64}} : ({_T}) -> {_T}'),
    ),
    Rule(
        name="tosa-wide-integers",
        releases=before(18),
        reason="An axis had 64 bits, and a shift 32.",
        error=r"^'tosa\.\w+' op attribute '(?:axis' failed to satisfy constraint: 64|shift' failed .*: 32)-bit",
        steps=(
            on_calls(_ANY, lambda call: _retype(call, "axis", "i32", "i64")),
            on_calls("tosa.mul", lambda call: _retype(call, "shift", "i8", "i32")),
        ),
        example=in_function(f"%t: {_T}", f'%r = "tosa.reverse"(%t) {{axis = 2 : i32}} : ({_T}) -> {_T}'),
    ),
    Rule(
        name="tosa-shift-width",
        releases=range(18, 20),
        reason="The shift of a product has 8 bits.",
        error=r"^'tosa\.mul' op attribute 'shift' failed to satisfy constraint: 8-bit",
        steps=(on_calls("tosa.mul", lambda call: _retype(call, "shift", "i32", "i8")),),
        example=in_function(f"%t: {_T}", f'%r = "tosa.mul"(%t, %t) {{shift = 0 : i32}} : ({_T}, {_T}) -> {_T}'),
    ),
    Rule(
        name="tosa-enums",
        releases=since(22),
        reason="Modes are enums.",
        error=r"^'tosa\.\w+' op (?:invalid properties: Invalid |requires )?attribute .\w*mode\b",
        steps=(on_calls(_ANY, _strings_to_enums),),
        example=in_function(f"%t: {_T}", f'%r = "tosa.minimum"(%t, %t) {{nan_mode = "IGNORE"}} : ({_T}, {_T}) -> {_T}'),
    ),
    Rule(
        name="tosa-enum-strings",
        releases=before(22),
        reason="Modes were strings.",
        error=r"^expected attribute value|^unknown attribute `\w+_mode` in dialect `tosa`",
        steps=(on_calls(_ANY, _enums_to_strings),),
        example=in_function(f"%t: {_T}", f"%r = tosa.minimum %t, %t {{nan_mode = IGNORE}} : ({_T}, {_T}) -> {_T}"),
    ),
    Rule(
        name="tosa-rounding-mode",
        releases=since(21),
        reason="A third way to round made the flag a mode.",
        error=r"^'tosa\.\w+' op requires attribute 'rounding_mode'",
        steps=(on_calls("tosa.apply_scale|tosa.rescale", _rounding_mode),),
        example=in_function("%x: i32, %s: i8", f"%r = tosa.apply_scale %x, %x, %s {{double_round = false}} : {_SCALE}"),
    ),
    Rule(
        name="tosa-accumulator",
        releases=since(17),
        reason="Pools, and later convolutions, state the type that they sum in. We pick the widest allowed.",
        error=r"^'tosa\.\w+' op requires attribute 'acc_type'",
        steps=(on_calls(r"tosa\.\w*conv\dd|tosa.avg_pool2d", _add_accumulator),),
        example=in_function(
            f"%t: {_T}, %b: tensor<1xf32>",
            '%r = "tosa.conv2d"(%t, %t, %b) {pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>,',
            f"dilation = array<i64: 1, 1>}} : ({_T}, {_T}, tensor<1xf32>) -> {_T}",
        ),
        lossy=True,
    ),
    Rule(
        name="tosa-clamp-bounds",
        releases=since(21),
        reason="A clamp has one pair of bounds, in its element type. Bounds beyond that type get cut to it.",
        error=r"^'tosa\.clamp' op requires attribute 'm\w+_val'",
        steps=(on_calls("tosa.clamp", _clamp_bounds),),
        example=in_function(
            "%t: tensor<5xi8>",
            "%r = tosa.clamp %t {min_int = -500 : i64, max_int = 9 : i64, min_fp = 0.0 : f32, max_fp = 0.0 : f32}",
            ": (tensor<5xi8>) -> tensor<5xi8>",
        ),
        lossy=True,
    ),
    Rule(
        name="tosa-custom-names",
        releases=since(18),
        reason="A custom op's attributes follow the specification's names.",
        error=r"^'tosa\.custom' op requires attribute '\w+_name'",
        steps=(on_calls("tosa.custom", rename_attributes({"identifier": "operator_name", "config": "domain_name"})),),
        example=in_function(
            f"%t: {_T}",
            f'%r = "tosa.custom"(%t) {{identifier = "a", config = "b", implementation_attrs = "c"}} : ({_T}) -> {_T}',
        ),
    ),
)
