"""Input that stricter verifiers refuse. Mending it can remove the bug, and its error can be the bug's fix."""

import re

from mlirbugs.syntax.brackets import commas, cut, group, inside, require, split, words
from mlirbugs.syntax.ops import Op
from mlirbugs.validate.porting.rule import Rule, in_function, on_ops, since
from mlirbugs.validate.porting.shaped import shaped, type_of

Number = int | None  # None is dynamic


def _number(text: str) -> Number:
    return None if text.startswith(("?", "%")) else int(text)


def _times(left: Number, right: Number) -> Number:
    if left == 0 or right == 0:
        return 0
    require(abs(left or 0) < 2**63 and abs(right or 0) < 2**63)
    return None if left is None or right is None else left * right


def _layout(op: Op, memref: str) -> tuple[list[Number], Number, list[str]]:
    """A memref's strides, offset, and memory space if it has one."""
    _, *extras = map(op.source.resolve, split(inside(op.source.resolve(memref), "<>")))
    if extras and extras[0].startswith("strided"):
        listed, *offset = split(inside(extras[0], "<>"))
        start = _number(cut(offset[0], ":")[1]) if offset else 0
        return [_number(stride) for stride in split(inside(listed, "[]"))], start, extras[1:]
    require(not any(extra.startswith("affine_map") for extra in extras))
    strides: list[Number] = [1]
    for dim in reversed(shaped(op, memref).dims):
        strides.insert(0, _times(strides[0], _number(dim)))
    return strides[1:], 0, extras


def _subview_layout(op: Op) -> str:
    """Gives the view its inferred layout, and casts it to the one that its users expect."""
    head, types = op.custom()
    source, result = cut(types, "to")
    _, starts, tail = group(head, "[]")
    _, sizes, tail = group(tail, "[]")
    source_strides, offset, space = _layout(op, source)
    view, strides = shaped(op, result), list[Number]()
    for stride, start, size, step in zip(source_strides, *map(split, (starts, sizes, inside(tail, "[]"))), strict=True):
        skipped = _times(stride, _number(start))
        offset = None if offset is None or skipped is None else offset + skipped
        if len(strides) < view.rank and _number(size) == _number(view.dims[len(strides)]):  # else it is dropped
            strides.append(_times(stride, _number(step)))
    require(len(strides) == view.rank and (strides, offset) != _layout(op, result)[:2])
    layout = f"strided<[{commas(strides)}], offset: {offset}>".replace("None", "?")
    value, inferred = op.fresh("view"), type_of("memref", view.dims, commas([view.element, layout, *space]))
    cast = op.as_custom(f"{value} : {inferred} to {result}", "memref.cast")
    return f"{value} = memref.subview {head} : {source} to {inferred}\n{cast}"


def _conversion(source: str, target: str) -> str:
    """The signed conversion that linalg applied by itself."""
    if "index" in (source, target):
        return "index_cast"
    (old_kind, old_bits), (new_kind, new_bits) = (re.findall(r"^b?([if])(\d+)$", name)[0] for name in (source, target))
    if old_kind != new_kind:
        return "sitofp" if old_kind == "i" else "fptosi"
    return {"f": ("truncf", "extf"), "i": ("trunci", "extsi")}[old_kind][int(new_bits) > int(old_bits)]


def _fill_value(op: Op) -> str:
    require(not op.generic)
    before, operand, after = group(op.rest, "()")
    value, source = cut(operand, ":")
    target = shaped(op, cut(inside(after, "()"), ":")[1]).element
    require(op.source.resolve(source) != target)
    cast = op.fresh("value")
    fill = op.as_custom(words(f"{before}({cast} : {target})", after))
    return f"{cast} = arith.{_conversion(source, target)} {value} : {source} to {target}\n{fill}"


RULES = (
    Rule(
        name="subview-layout",
        releases=since(18),
        reason="A view's layout must be exactly the inferred one.",
        error=r"^expected result type (?:to be .*mismatch of result layout|with (?:offset|stride) =)",
        steps=(on_ops("memref.subview", _subview_layout),),
        example=in_function(
            "%m: memref<9x?xi8>",
            "%v = memref.subview %m[0, 1] [2, 3] [1, 2] : memref<9x?xi8> to memref<2x3xi8, strided<[?, 2], offset: ?>>",
        ),
        lossy=True,
        repair=True,
    ),
    Rule(
        name="fill-value-type",
        releases=since(22),
        reason="A fill no longer converts its value.",
        error=r"^'linalg\.fill' op expected fill value type",
        steps=(on_ops("linalg.fill", _fill_value),),
        example=in_function("%m: memref<9xf32>, %x: i8", "linalg.fill ins(%x : i8) outs(%m : memref<9xf32>)"),
        lossy=True,
        repair=True,
    ),
)
