"""Changes in the vector dialect."""

from mlirbugs.syntax.brackets import cut, group, inside, require, split, words
from mlirbugs.syntax.ops import Op
from mlirbugs.validate.porting.call import read_call
from mlirbugs.validate.porting.rule import Rule, before, in_function, on_ops, since, unknown_op
from mlirbugs.validate.porting.shaped import shaped, type_of

_MATRIX_OPS = {
    "vector.matrix_multiply": "llvm.intr.matrix.multiply",
    "vector.flat_transpose": "llvm.intr.matrix.transpose",
}


def _add_result_type(op: Op) -> str:
    head, vector = op.custom()
    source = shaped(op, vector)
    dims = source.dims[len(split(inside(head, "[]"))) :]
    return op.as_custom(f"{head} : {type_of('vector', dims, source.element) if dims else source.element} from {vector}")


def _drop_result_type(op: Op) -> str:
    head, types = op.custom()
    return op.as_custom(f"{head} : {cut(types, 'from')[1]}")


def _splat(op: Op) -> str:
    if op.generic:
        return op.renamed("vector.broadcast")
    head, vector = op.custom()
    return op.as_custom(f"{head} : {shaped(op, vector).element} to {vector}", "vector.broadcast")


def _element_access(op: Op) -> str:
    inserts = op.name == "vector.insertelement"
    if op.generic:
        call = read_call(op)
        require(not call.attributes)
        values, vector, attributes = ", ".join(call.operands[: inserts + 1]), call.inputs[inserts], ""
        position, position_type = (
            (call.operands[-1], call.inputs[-1]) if call.operands[inserts + 1 :] else ("", "index")
        )
    else:
        head, vector = op.custom()
        values, subscript, attributes = group(head, "[]")
        position, position_type = cut(subscript, ":") if subscript else ("", "index")
    cast = ""
    if position_type != "index":
        cast = f"{op.fresh('position')} = arith.index_cast {position} : {position_type} to index\n"
        position = op.fresh("position")
    types = words(shaped(op, vector).element, "into" if inserts else "from", vector)
    return cast + op.as_custom(words(f"{values}[{position}]", attributes, ":", types), op.name.removesuffix("element"))


def _matrix_op(op: Op) -> str:
    if op.generic or op.name == "vector.matrix_multiply":
        return op.renamed(_MATRIX_OPS[op.name])
    head, types = op.custom()
    return op.as_custom(f"{head} : {' into '.join(cut(types, '->'))}", _MATRIX_OPS[op.name])


def _warp(op: Op, dialect: str) -> str:
    """Its terminator moves with it, unlike the same terminator elsewhere."""
    text = op.renamed(f"{dialect}.warp_execute_on_lane_0")
    last = op.children[-1] if op.children else None
    if last is None or last.name not in ("vector.yield", "gpu.yield"):
        return text
    start, end = (len(text) - (op.end - position) for position in (last.start, last.end))
    return text[:start] + last.renamed(f"{dialect}.yield") + text[end:]


_V = "vector<4xf32>"


def _warp_example(dialect: str) -> str:
    return in_function(
        "%lane: index, %x: f32",
        f"%r = {dialect}.warp_execute_on_lane_0(%lane)[16] -> (f32) {{ {dialect}.yield %x : f32 }}",
    )


RULES = (
    Rule(
        name="vector-extract-result",
        releases=since(18),
        reason="An extraction states its result's type.",
        error=r"^custom op 'vector\.extract' expected 'from'",
        steps=(on_ops("vector.extract", _add_result_type),),
        example=in_function("%v: vector<2x3xi8>", "%r = vector.extract %v[1] : vector<2x3xi8>"),
    ),
    Rule(
        name="vector-extract-source-only",
        releases=before(18),
        reason="An extraction stated its source's type only.",
        error=r"^custom op '(?:vector\.extract' invalid kind of type|from' is unknown)",
        steps=(on_ops("vector.extract", _drop_result_type),),
        example=in_function(f"%v: {_V}", f"%r = vector.extract %v[1] : f32 from {_V}"),
    ),
    Rule(
        name="vector.splat->vector.broadcast",
        releases=since(22),
        reason="The op is gone in favour of a broadcast, which other patterns handle.",
        error=unknown_op("vector.splat"),
        steps=(on_ops("vector.splat", _splat),),
        example=in_function("%x: f32", f"%v = vector.splat %x : {_V}"),
        lossy=True,
    ),
    Rule(
        name="vector-element-access",
        releases=since(22),
        reason="The ops for single elements are gone in favour of `insert` and `extract`, which other patterns handle.",
        error=unknown_op("vector.(?:insert|extract)element"),
        steps=(on_ops("vector.(?:insert|extract)element", _element_access),),
        example=in_function(
            f"%v: {_V}, %i: i16",
            f"%x = vector.extractelement %v[%i : i16] : {_V}",
            f'%w = "vector.insertelement"(%x, %v, %i) : (f32, {_V}, i16) -> {_V}',
        ),
        lossy=True,
    ),
    Rule(
        name="vector-matrix-intrinsics",
        releases=since(22),
        reason="The ops are gone in favour of the intrinsics that they lowered to.",
        error=unknown_op("|".join(_MATRIX_OPS)),
        steps=(on_ops("|".join(_MATRIX_OPS), _matrix_op),),
        example=in_function(
            f"%v: {_V}", f"%r = vector.flat_transpose %v {{rows = 1 : i32, columns = 4 : i32}} : {_V} -> {_V}"
        ),
        lossy=True,
    ),
    Rule(
        name="warp-op-to-gpu",
        releases=since(20),
        reason="The op moved to the gpu dialect.",
        error=unknown_op("vector.warp_execute_on_lane_0") + "|^'vector.yield' op expects parent",
        steps=(on_ops("vector.warp_execute_on_lane_0", lambda op: _warp(op, "gpu")),),
        example=_warp_example("vector"),
    ),
    Rule(
        name="warp-op-to-vector",
        releases=before(20),
        reason="The op was in the vector dialect.",
        error=unknown_op("gpu.warp_execute_on_lane_0"),
        steps=(on_ops("gpu.warp_execute_on_lane_0", lambda op: _warp(op, "vector")),),
        example=_warp_example("gpu"),
    ),
)
