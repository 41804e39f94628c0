"""Ops on tensors and memrefs that now state a type or a size which used to be inferred."""

import math

from mlirbugs.syntax.brackets import commas, cut, group, has, require, split, words
from mlirbugs.syntax.ops import Op
from mlirbugs.validate.porting.call import read_call
from mlirbugs.validate.porting.rule import Rule, before, in_function, on_ops, since, unknown_op
from mlirbugs.validate.porting.shaped import DYNAMIC, dense_array, integers, shaped, type_of

_CASTS = "bufferization.to_(?:tensor|memref|buffer)"
_EXPAND = "(?:tensor|memref).expand_shape"
_NO_OUTPUT_SHAPE = r"expand_shape' (?:expected 'output_shape'|op requires attribute 'static_output_shape')"


def _tensor_like(op: Op, memref: str) -> str:
    require(op.source.resolve(memref).startswith("memref"))
    buffer = shaped(op, memref)
    return type_of("tensor", buffer.dims, buffer.element)


def _add_tensor_type(op: Op) -> str:
    head, memref = op.custom()
    tensor = _tensor_like(op, memref)
    return op.as_custom(
        f"{head} : {memref} to {tensor}" if op.name.endswith("tensor") else f"{head} : {tensor} to {memref}"
    )


def _drop_tensor_type(op: Op) -> str:
    head, types = op.custom()
    source, result = cut(types, "to")
    memref, tensor = (source, result) if op.name.endswith("tensor") else (result, source)
    require(op.source.resolve(tensor) == _tensor_like(op, memref))  # an encoding would be lost
    return op.as_custom(f"{head} : {memref}")


def _output_sizes(op: Op, value: str, groups: str, source: str, result: str) -> tuple[list[str], list[str]]:
    """The result's sizes, and the ops that compute the dynamic ones. A group may hold one of those."""
    dims = shaped(op, result).dims
    sizes, prelude = list(dims), []
    for index, members in enumerate(map(integers, split(groups))):
        if dynamic := [member for member in members if dims[member] == "?"]:
            require(len(dynamic) == 1 and index < len(dims) and len(members) <= len(dims))
            axis, whole, factor, size = (op.fresh(f"{label}{index}") for label in ("axis", "whole", "factor", "size"))
            product = math.prod(int(dims[member]) for member in members if member not in dynamic)
            prelude += [
                f"{axis} = arith.constant {index} : index",
                f"{whole} = {op.name.partition('.')[0]}.dim {value}, {axis} : {source}",
                f"{factor} = arith.constant {product} : index",
                f"{size} = arith.divui {whole}, {factor} : index",
            ]
            sizes[dynamic[0]] = size
    require("?" not in sizes)
    return sizes, prelude


def _add_output_shape(op: Op, dynamic: bool) -> str:
    if op.generic:
        call = read_call(op)
        groups = group(call.attributes["reassociation"], "[]")[1]
        sizes, call.prelude = _output_sizes(op, call.operands[0], groups, call.inputs[0], call.outputs[0])
        require(len(call.operands) == 1 and bool(call.prelude) == dynamic)
        call.add(
            "static_output_shape", dense_array("i64", [int(size) if size.isdigit() else DYNAMIC for size in sizes])
        )
        for size in sizes:
            if not size.isdigit():
                call.add_operand(size, "index")
        return call.text()
    head, types = op.custom()
    value, groups, attributes = group(head, "[]")
    sizes, prelude = _output_sizes(op, value, groups, *cut(types, "into"))
    require(not has(head, "output_shape") and bool(prelude) == dynamic)
    return "\n".join(
        [*prelude, op.as_custom(words(f"{value} [{groups}] output_shape [{commas(sizes)}]", attributes, ":", types))]
    )


def _drop_output_shape(op: Op) -> str:
    head, types = op.custom()
    operands, tail = cut(head, "output_shape")
    _, sizes, attributes = group(tail, "[]")
    require(tuple(split(sizes)) == shaped(op, cut(types, "into")[1]).dims)
    return op.as_custom(words(operands, attributes, ":", types))


def _tensor_store(op: Op) -> str:
    head, memref = (commas(read_call(op).operands), read_call(op).inputs[1]) if op.generic else op.custom()
    source, target = split(head)
    types = f"({_tensor_like(op, memref)}, {memref}) -> ()"
    return op.as_custom(f"{source} in writable {target} : {types}", "bufferization.materialize_in_destination")


RULES = (
    Rule(
        name="bufferization-both-types",
        releases=since(20),
        reason="A cast between tensor and buffer states both types.",
        error=rf"^custom op '{_CASTS}' (?:expected 'to'|invalid kind of type)",
        steps=(on_ops(_CASTS, _add_tensor_type),),
        example=in_function(
            "%m: memref<?x3xi8, 1>",
            "%t = bufferization.to_tensor %m restrict : memref<?x3xi8, 1>",
            "%n = bufferization.to_memref %t : memref<?x3xi8>",
        ),
    ),
    Rule(
        name="bufferization-memref-type",
        releases=before(20),
        reason="A cast between tensor and buffer stated the buffer's type only.",
        error=rf"^custom op '(?:{_CASTS}' invalid kind of type|to' is unknown)",
        steps=(on_ops(_CASTS, _drop_tensor_type),),
        example=in_function("%m: memref<3xi8>", "%t = bufferization.to_tensor %m : memref<3xi8> to tensor<3xi8>"),
    ),
    Rule(
        name="expand-static-shape",
        releases=since(19),
        reason="An expansion states its result's sizes.",
        error=_NO_OUTPUT_SHAPE,
        steps=(on_ops(_EXPAND, lambda op: _add_output_shape(op, dynamic=False)),),
        example=in_function(
            "%t: tensor<35xi8>", "%r = tensor.expand_shape %t [[0, 1]] : tensor<35xi8> into tensor<5x7xi8>"
        ),
    ),
    Rule(
        name="expand-dynamic-shape",
        releases=since(19),
        reason="An expansion takes its dynamic sizes as operands, so the code that inferred them no longer runs.",
        error=_NO_OUTPUT_SHAPE,
        steps=(on_ops(_EXPAND, lambda op: _add_output_shape(op, dynamic=True)),),
        example=in_function(
            "%m: memref<?xi8>", "%r = memref.expand_shape %m [[0, 1]] : memref<?xi8> into memref<?x7xi8>"
        ),
        lossy=True,
    ),
    Rule(
        name="expand-inferred-shape",
        releases=before(19),
        reason="An expansion took its sizes from its type.",
        error=r"^expected ':'",
        steps=(on_ops(_EXPAND, _drop_output_shape),),
        example=in_function(
            "%t: tensor<35xi8>",
            "%r = tensor.expand_shape %t [[0, 1]] output_shape [5, 7] : tensor<35xi8> into tensor<5x7xi8>",
        ),
    ),
    Rule(
        name="memref-tensor-store",
        releases=since(18),
        reason="The op is gone in favour of one in the bufferization dialect.",
        error=unknown_op("memref.tensor_store"),
        steps=(on_ops("memref.tensor_store", _tensor_store),),
        example=in_function("%t: tensor<3xi8>, %m: memref<3xi8>", "memref.tensor_store %t, %m : memref<3xi8>"),
        lossy=True,
    ),
)
