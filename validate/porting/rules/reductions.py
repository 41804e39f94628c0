"""Reductions in loops, vectors, atomics and GPU groups."""

import re

from mlirbugs.syntax.brackets import commas, cut, group, inside, require
from mlirbugs.syntax.ops import Op, ScannedText
from mlirbugs.validate.porting.call import read_call
from mlirbugs.validate.porting.rule import Rule, in_function, on_ops, on_terms, since

_FLOAT_KINDS = {"minf": "minimumf", "maxf": "maximumf"}
_KIND_ERROR = r"vector::CombiningKind to be one of|enum values for attribute 'kind'|invalid attribute value: \"m..f\""


def _leading_kind(op: Op) -> str:
    match = re.match(r"\s*+<?\s*+(m(?:in|ax)f)\b", op.rest)
    if not match:
        raise ValueError("another kind")
    return op.as_custom((op.rest[: match.start(1)] + _FLOAT_KINDS[match[1]] + op.rest[match.end(1) :]).strip())


def _kind_attribute(kind: str, _: ScannedText) -> str:
    return f"#vector.kind<{_FLOAT_KINDS[kind]}>"


def _parallel_kinds(op: Op) -> str:
    """These strings are the op's syntax."""
    head, tail = cut(op.rest, "reduce")
    _, kinds, rest = group(tail, "()")
    new = re.sub(r'"(m(?:in|ax)f)"', lambda kind: f'"{_FLOAT_KINDS[kind[1]]}"', kinds)
    require(new != kinds)
    return op.as_custom(f"{head} reduce ({new}) {rest}")


def _group_kind(op: Op) -> str:
    call = read_call(op) if op.generic else None
    kind = inside(call.attributes["op"], "<>").split()[-1] if call else op.rest.split(maxsplit=1)[0]
    require(kind in ("min", "max"))
    new = kind + ("numf" if re.search(r"f\d+\W*$", op.rest[-40:]) else "si")
    if call is None:
        return op.as_custom(op.rest.replace(kind, new, 1).strip())
    call.attributes["op"] = f"#gpu<all_reduce_op {new}>"
    return call.text()


def _reduction(op: Op) -> tuple[str, str, str]:
    """The operand, type and region of an `scf.reduce` of one value."""
    if op.generic:
        call = read_call(op)
        (value,), (value_type,) = call.operands, call.inputs
        return value, value_type, inside(call.regions, "()")
    value, tail = op.custom()
    value_type, body, _ = group(tail, "{}")
    return inside(value, "()"), value_type, f"{{\n{body}\n}}"


def _one_terminator(op: Op) -> str:
    old = [child for child in op.children if child.name in ("scf.reduce", "scf.yield")]
    require(old[-1].name == "scf.yield" or not old[-1].generic)
    require(old[-1].name == "scf.reduce" or "%" not in old[-1].rest)
    reductions = [_reduction(child) for child in old if child.name == "scf.reduce"]
    terminator = "scf.reduce"
    if reductions:
        values, types, regions = map(commas, zip(*reductions, strict=True))
        terminator += f"({values} : {types}) {regions}"
    body_end = old[-1].scope.end - 1
    return f"{op.without(old, body_end).rstrip()}\n{terminator}\n{op.source.code[body_end : op.end]}"


RULES = (
    Rule(
        name="float-reduction-kinds",
        releases=since(18),
        reason="The least and greatest of floats were split by their handling of NaN.",
        error=_KIND_ERROR,
        steps=(
            on_ops("vector.(?:reduction|multi_reduction|scan)|memref.atomic_rmw", _leading_kind),
            on_terms("#vector.kind", _kind_attribute),
            on_ops("affine.parallel", _parallel_kinds),
        ),
        example=in_function("%v: vector<3xf16>", "%r = vector.reduction <maxf>, %v : vector<3xf16> into f16"),
        lossy=True,
    ),
    Rule(
        name="gpu-reduction-kinds",
        releases=since(18),
        reason="`min` and `max` were split by signedness and by their handling of NaN.",
        error=r"invalid op kind|gpu::AllReduceOperation to be one of",
        steps=(on_ops("gpu.all_reduce|gpu.subgroup_reduce", _group_kind),),
        example=in_function("%x: f32", "%r = gpu.subgroup_reduce min %x : (f32) -> f32"),
        lossy=True,
    ),
    Rule(
        name="scf-reduce-terminator",
        releases=since(18),
        reason="A parallel loop ends in one `scf.reduce` that holds all its reductions.",
        error=r"^expected ':'|^'scf\.parallel' op expects (?:regions to end|body to terminate) with 'scf.reduce'"
        r"|^'scf\.reduce' op must be the last|^'scf\.yield' op (?:expects parent op|must be the last)",
        steps=(on_ops("scf.parallel", _one_terminator),),
        example=in_function(
            "%n: index, %x: i8",
            "%r:2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x, %n) -> (i8, index) {",
            "scf.reduce(%x) : i8 { ^bb0(%a: i8, %b: i8): scf.reduce.return %a : i8 }",
            "scf.reduce(%i) : index { ^bb0(%a: index, %b: index): scf.reduce.return %b : index }",
            "scf.yield",
            "}",
        ),
    ),
)
