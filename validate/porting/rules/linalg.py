"""Named linalg ops that were folded into more general ones, and changes of syntax."""

import re

from mlirbugs.syntax.brackets import commas, cut, dictionary, entries, group, has, inside, require, split, words
from mlirbugs.syntax.ops import Op
from mlirbugs.validate.porting.call import read_call
from mlirbugs.validate.porting.rule import Rule, in_function, on_ops, since, unknown_op
from mlirbugs.validate.porting.shaped import shaped

_MATMULS = r"linalg\.(?:batch_)?matmul_(?:transpose_[ab]|unsigned)"
_ELEMWISE = "linalg.elemwise_(?:unary|binary)"
# In generic form, an unknown op's body is checked before its name.
_ORPHANED_YIELD = "^'linalg.yield' op expected parent op"


def _leading_attributes(op: Op) -> tuple[dict[str, str], str]:
    if not op.rest.lstrip().startswith("{"):
        return {}, op.rest.strip()
    _, attributes, rest = group(op.rest, "{}")
    return entries(attributes), rest


def _generalized(op: Op, name: str, new: dict[str, str], dropped: tuple[str, ...] = ()) -> str:
    """The op under another name and with more attributes. The custom form spells them out, but for `cast`."""
    if op.generic:
        call = read_call(op)
        call.name = name
        for key in (*dropped, "linalg.memoized_indexing_maps"):
            call.take(key, "")
        call.attributes |= new
        return call.text()
    attributes, rest = _leading_attributes(op)
    kept = {key: value for key, value in attributes.items() if key not in dropped}
    if "cast" in new:
        return op.as_custom(words(dictionary(kept | new), rest), name)
    spelled = (f"{key} = {value}" for key, value in new.items())
    return op.as_custom(words(*spelled, dictionary(kept) if kept else "", rest), name)


def _matmul(op: Op) -> str:
    name, _, variant = op.name.partition("matmul_")
    if variant == "unsigned":
        return _generalized(op, "linalg.matmul", {"cast": "#linalg.type_fn<cast_unsigned>"})
    batch = "b, " if "batch" in name else ""
    accesses = ("k, m", "k, n", "m, n") if variant == "transpose_a" else ("m, k", "n, k", "m, n")
    maps = commas(f"affine_map<({batch}m, n, k) -> ({batch}{access})>" for access in accesses)
    return _generalized(op, f"{name}matmul", {"indexing_maps": f"[{maps}]"})


def _operand_types(rest: str) -> list[str]:
    _, inputs, tail = group(rest, "()")
    return [*split(cut(inputs, ":")[1]), cut(inside(tail, "()"), ":")[1]]


def _elementwise(op: Op) -> str:
    attributes = read_call(op).attributes if op.generic else _leading_attributes(op)[0]
    kind = inside(attributes.get("fun", "<exp>" if op.name.endswith("unary") else "<add>"), "<>")
    types = read_call(op).inputs if op.generic else _operand_types(op.rest)
    ranks = [shaped(op, operand).rank if "<" in op.source.resolve(operand) else 0 for operand in types]
    dims = commas(f"d{index}" for index in range(ranks[-1]))
    maps = commas(f"affine_map<({dims}) -> ({dims if rank else ''})>" for rank in ranks)  # scalars were broadcast
    new = {"kind": f"#linalg.elementwise_kind<{kind}>", "indexing_maps": f"[{maps}]"}
    return _generalized(op, "linalg.elementwise", new, dropped=("fun", "cast"))


def _add_init_argument(op: Op) -> str:
    if op.generic:
        call = read_call(op)
        count, init = len(call.inputs) - 1, call.inputs[-1]
        body = inside(inside(call.regions, "()"), "{}")
        label, arguments, rest = group(body, "()") if body.startswith("^") else ("^entry", "", f":\n{body}")
    else:
        inputs, tail = cut(op.rest, "outs")
        count = len(split(cut(inside(inputs, "()"), ":")[0])) if has(inputs, "ins") else 0
        _, output, tail = group(tail, "()")
        init = cut(output, ":")[1]
        attributes, arguments, rest = group(tail, "()")
        label = words(inputs, f"outs({output})", attributes) + " "
    require(len(split(arguments)) == count)
    argument = f"{op.fresh('init')}: {shaped(op, init).element}"
    block = f"{label}({commas([*split(arguments), argument])}) {rest}"
    if not op.generic:
        return op.as_custom(block)
    call.regions = f"({{\n{block}\n}})"
    return call.text()


def _winograd(op: Op) -> str:
    rest, count = re.subn(r"\bm\((\d)\)\s*+r\((\d)\)", r"fmr(F_\1_\2)", op.rest, count=1)
    require(count)
    return op.as_custom(rest.strip())


_M = "memref<3x3xf32>"

RULES = (
    Rule(
        name="linalg-matmul-variants",
        releases=since(19),
        reason="The unsigned and, later, the transposed products are gone in favour of attributes of the plain one.",
        error=f"{unknown_op(_MATMULS)}|{_ORPHANED_YIELD}",
        steps=(on_ops(_MATMULS, _matmul),),
        example=in_function(f"%m: {_M}", f"linalg.matmul_transpose_b ins(%m, %m : {_M}, {_M}) outs(%m : {_M})"),
        lossy=True,
    ),
    Rule(
        name="linalg-elementwise",
        releases=since(21),
        reason="One op replaces the unary and the binary one, and casts nothing.",
        error=f"{unknown_op(_ELEMWISE)}|{_ORPHANED_YIELD}",
        steps=(on_ops(_ELEMWISE, _elementwise),),
        example=in_function(
            f"%m: {_M}", f"linalg.elemwise_unary {{fun = #linalg.unary_fn<ceil>}} ins(%m : {_M}) outs(%m : {_M})"
        ),
        lossy=True,
    ),
    Rule(
        name="linalg-map-init",
        releases=since(22),
        reason="A map's body has an argument for the output too.",
        error=r"^'linalg\.map' op expects number of operands to match the arity of mapper",
        steps=(on_ops("linalg.map", _add_init_argument),),
        example=in_function(
            f"%m: {_M}", f"linalg.map ins(%m : {_M}) outs(%m : {_M}) (%x: f32) {{ linalg.yield %x : f32 }}"
        ),
    ),
    Rule(
        name="linalg-winograd-sizes",
        releases=since(21),
        reason="One enum gives the tile's and the filter's size.",
        error=r"expected 'fmr'",
        steps=(on_ops(r"linalg\.winograd_\w+", _winograd),),
        example=in_function(
            "%f: tensor<1x3x3x1xf32>, %o: tensor<4x4x1x1xf32>",
            "%r = linalg.winograd_filter_transform m(2) r(3) ins(%f : tensor<1x3x3x1xf32>)",
            "outs(%o : tensor<4x4x1x1xf32>) -> tensor<4x4x1x1xf32>",
        ),
    ),
)
