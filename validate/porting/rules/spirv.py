"""SPIR-V ops whose written parsers gave way to declared formats."""

import re

from mlirbugs.syntax.brackets import commas, cut, group, has, inside, require, split, words
from mlirbugs.syntax.ops import Op
from mlirbugs.validate.porting.call import read_call, signature
from mlirbugs.validate.porting.rule import Rule, in_function, on_ops, since
from mlirbugs.validate.porting.shaped import MAX_RANK, integer, shaped


def _constant(op: Op, value: str) -> int:
    definition = op.definition(value)
    require(definition.name == "spirv.Constant")
    return integer(read_call(definition).attributes["value"] if definition.generic else definition.rest)


def _member(op: Op, composite: str, index: str) -> str:
    kind, parameters, _ = group(op.source.resolve(composite), "<>")
    if kind == "!spirv.struct":
        member = split(inside(parameters, "()"))[_constant(op, index)]
        return group(member, "[]")[0] if has(member, "[") else member
    element = split(parameters)[0]
    return element if kind == "!spirv.rtarray" else element.partition("x")[2].strip()


def _access_chain(op: Op) -> str:
    head, types = op.custom()
    require(not has(types, "->"))
    base, listed, attributes = group(head, "[]")
    indices = split(listed)
    require(len(indices) <= MAX_RANK)
    if op.name != "spirv.AccessChain":  # the first index steps over whole elements, and no comma follows it
        element, *indices = indices
        head = words(f"{base}[{words(element, commas(indices))}]", attributes)
    pointee, storage = split(inside(op.source.resolve(split(types)[0]), "<>"))
    for index in indices:
        pointee = _member(op, pointee, index)
    return op.as_custom(f"{head} : {types} -> !spirv.ptr<{pointee}, {storage}>")


def _with_enums(head: str) -> str:
    strings, percent, operands = head.partition("%")
    require(strings.startswith('"'))
    return re.sub(r'"([\w|]++)"', r"<\1>", strings) + percent + operands


def _atomic(op: Op) -> str:
    head, types = op.custom()
    return op.as_custom(f"{_with_enums(head)} : {types}")


def _group_reduction(op: Op) -> str:
    head, value_type = op.custom()
    require(not has(value_type, "->"))
    size_type = ", i32" if has(head, "cluster_size") else ""
    return op.as_custom(f"{_with_enums(head)} : {value_type}{size_type} -> {value_type}")


def _dot_product(op: Op) -> str:
    call = read_call(op)
    require(not op.generic and call.attributes.keys() <= {"format"} and call.inputs[0] == call.inputs[1])
    packing = [f"<{inside(value, '<>')}>" for value in call.attributes.values()]
    return op.as_custom(f"{commas([*call.operands, *packing])} : {call.inputs[0]} -> {call.outputs[0]}")


def _types_last(operands: str) -> str:
    """`%a : A, %b : B` as `%a, %b : A, B`."""
    pairs = [cut(operand, ":") for operand in split(operands)]
    return f"{commas(value for value, _ in pairs)} : {commas(value_type for _, value_type in pairs)}"


def _typed_operands(op: Op) -> str:
    require(not op.generic)
    operands, result = cut(op.rest, "->")
    before, percent, after = operands.partition("%")
    return op.as_custom(f"{before.lstrip()}{_types_last(percent + after)} -> {result}")


def _block_read(op: Op) -> str:
    head, value_type = op.custom()
    _, storage, pointer = head.split('"')
    element = shaped(op, value_type).element if value_type.startswith("vector") else value_type
    return op.as_custom(f"{pointer.strip()} : !spirv.ptr<{element}, {storage}> -> {value_type}")


def _printf(op: Op) -> str:
    head, types = op.custom()
    (template_type, argument_types), (result,) = signature(types)
    template, *arguments = split(head)
    inputs = commas([template_type, *split(inside(argument_types, "()"))])
    return op.as_custom(f"{words(template, commas(arguments))} : {inputs} -> {result}")


_RECORD = "!spirv.ptr<!spirv.struct<(i8, !spirv.array<3 x vector<2xf32>>)>, Private>"
_COUNTER = "!spirv.ptr<i32, Workgroup>"
_TEXT = "!spirv.ptr<i8, UniformConstant>"

RULES = (
    Rule(
        name="spirv-access-chain-type",
        releases=since(20),
        reason="An access chain states the pointer that it gives.",
        error=r"^expected '(?:->|\])'",
        steps=(on_ops(r"spirv\.\w*AccessChain", _access_chain),),
        example=in_function(
            f"%p: {_RECORD}, %i: i32",
            "%one = spirv.Constant 1 : i32",
            f"%q = spirv.AccessChain %p[%one, %i, %i] : {_RECORD}, i32, i32, i32",
        ),
    ),
    Rule(
        name="spirv-atomic-enums",
        releases=since(18),
        reason="An atomic's scope and semantics are enums.",
        error=r"^expected '<'",
        steps=(on_ops(r"spirv\.(?:EXT\.)?Atomic\w+", _atomic),),
        example=in_function(
            f"%p: {_COUNTER}, %x: i32", f'%r = spirv.AtomicXor "Subgroup" "Acquire" %p, %x : {_COUNTER}'
        ),
    ),
    Rule(
        name="spirv-group-enums",
        releases=since(20),
        reason="A group reduction's scope and operation are enums, and it states its result.",
        error=r"^expected '<'",
        steps=(on_ops(r"spirv\.GroupNonUniform\w+", _group_reduction),),
        example=in_function("%x: f16, %n: i32", '%r = spirv.GroupNonUniformFMul "Subgroup" "InclusiveScan" %x : f16'),
    ),
    Rule(
        name="spirv-dot-product",
        releases=since(18),
        reason="A dot product names one vector type, and its packing beside the operands.",
        error=r"^expected '->'",
        steps=(on_ops(r"spirv\.(?:S|U|SU)Dot(?:AccSat)?", _dot_product),),
        example=in_function("%v: vector<2xi16>", "%r = spirv.UDot %v, %v : (vector<2xi16>, vector<2xi16>) -> i64"),
    ),
    Rule(
        name="spirv-types-last",
        releases=since(18),
        reason="Types follow all operands.",
        error=r"^expected ','",
        steps=(on_ops("spirv.VectorShuffle|spirv.ImageDrefGather", _typed_operands),),
        example=in_function(
            "%v: vector<2xi8>",
            "%r = spirv.VectorShuffle [3 : i32, 0 : i32] %v : vector<2xi8>, %v : vector<2xi8> -> vector<2xi8>",
        ),
    ),
    Rule(
        name="spirv-block-read",
        releases=since(20),
        reason="A block read states its pointer's type in place of the storage class.",
        error=r"^expected SSA operand",
        steps=(on_ops("spirv.INTEL.SubgroupBlockRead", _block_read),),
        example=in_function(f"%p: {_COUNTER}", '%r = spirv.INTEL.SubgroupBlockRead "Workgroup" %p : vector<2xi32>'),
    ),
    Rule(
        name="spirv-printf",
        releases=since(20),
        reason="The arguments follow the format without a comma, and their types without brackets.",
        error=r"^expected ':'",
        steps=(on_ops("spirv.CL.printf", _printf),),
        example=in_function(f"%f: {_TEXT}, %x: f32", f"%r = spirv.CL.printf %f, %x : ({_TEXT}, (f32)) -> i32"),
    ),
)
