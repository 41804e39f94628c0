"""The LLVM dialect's typed pointers. What a pointer's type said moves to the ops that use it."""

import re

from mlirbugs.syntax.brackets import commas, group, has, require, split
from mlirbugs.syntax.ops import Op, ScannedText
from mlirbugs.validate.porting.call import read_call, signature
from mlirbugs.validate.porting.rule import Rule, in_function, on_ops, on_terms, since

_LLVM_TYPES = ("ptr", "struct", "array", "vec", "func")
_TYPE = re.compile(rf"!|b?[if]\d|index|{'|'.join(_LLVM_TYPES)}")


def _pointee(op: Op, pointer: str) -> str:
    kind, parameters, after = group(op.source.resolve(pointer), "<>")
    pointee = split(parameters)[0]
    require(kind == "!llvm.ptr" and not after and _TYPE.match(pointee))
    return f"!llvm.{pointee}" if pointee.startswith(_LLVM_TYPES) else pointee  # nested types may omit the prefix


def _load_or_store(op: Op) -> str:
    head, pointer = op.custom()
    pointee = _pointee(op, pointer)
    return op.as_custom(
        f"{head} : {pointer} -> {pointee}" if op.name == "llvm.load" else f"{head} : {pointee}, {pointer}"
    )


def _element_type(op: Op) -> str:
    if op.generic:
        call = read_call(op)
        call.add("elem_type", _pointee(op, (call.outputs if op.name == "llvm.alloca" else call.inputs)[0]))
        return call.text()
    types = op.custom()[1]
    require(op.name == "llvm.getelementptr" and not has(types, ","))
    return f"{op.text}, {_pointee(op, signature(types)[0][0])}"


def _indirect_call(op: Op) -> str:
    head, types = op.custom()
    require(head.startswith("%") and types.startswith("("))
    inputs, outputs = signature(types)
    return op.as_custom(f"{head} : !llvm.ptr<func<{commas(outputs) or 'void'} ({commas(inputs)})>>, {types}")


def _opaque(name: str, parameters: str) -> str:
    pointee, *space = split(parameters)
    require(_TYPE.match(pointee))
    return f"{name}<{space[0]}>" if space else name


def _outer(parameters: str, _: ScannedText) -> str:
    return _opaque("!llvm.ptr", parameters)


def _nested(parameters: str, _: ScannedText) -> str:
    return _opaque("ptr", parameters)


RULES = (
    Rule(
        name="llvm-opaque-pointers",
        releases=since(18),
        reason="Pointers have no element type. A crash about element types is gone with them.",
        error=r"^expected integer value|^invalid kind of type specified",
        steps=(
            on_ops("llvm.load|llvm.store", _load_or_store),
            on_ops("llvm.getelementptr|llvm.alloca", _element_type),
            on_terms("!llvm.ptr", _outer),
            on_terms("ptr", _nested),
        ),
        example=in_function(
            "%p: !llvm.ptr<struct<(i8, ptr<f32>)>, 3>",
            "%q = llvm.getelementptr %p[0, 0] : (!llvm.ptr<struct<(i8, ptr<f32>)>, 3>) -> !llvm.ptr<i8, 3>",
            "%x = llvm.load %q : !llvm.ptr<i8, 3>",
            "llvm.store %x, %q : !llvm.ptr<i8, 3>",
        ),
        lossy=True,
    ),
    Rule(
        name="llvm-indirect-call",
        releases=since(17),
        reason="An indirect call states the type of its pointer.",
        error=r"expected indirect call to have 2 trailing types",
        steps=(on_ops("llvm.call", _indirect_call),),
        example=in_function("%f: !llvm.ptr<func<void (i8)>>, %x: i8", "llvm.call %f(%x) : (i8) -> ()"),
    ),
)
