"""Changes that show in the generic form only, where an op's attributes and groups of operands are spelled out."""

from mlirbugs.syntax.brackets import commas, cut, group, inside, require, split
from mlirbugs.validate.porting.call import Call, on_calls
from mlirbugs.validate.porting.rule import Rule, in_function, since
from mlirbugs.validate.porting.shaped import DYNAMIC, dense_array, integers, shaped

_SEGMENTS = "operandSegmentSizes"
_SEGMENTS_ERROR = r"size mismatch in attribute conversion|op operand count \(\d+\) does not match .* size \(0\)"

# Each op's list of integers, under its old and its new name.
_DENSE_ARRAYS = {
    "vector.extract": ("position", "static_position"),
    "vector.insert": ("position", "static_position"),
    "vector.transpose": ("transp", "permutation"),
    "vector.shuffle": ("mask", "mask"),
    "vector.multi_reduction": ("reduction_dims", "reduction_dims"),
    "vector.constant_mask": ("mask_dim_sizes", "mask_dim_sizes"),
}

# How many groups of operands an op had, and where new groups were put.
_NEW_SEGMENTS = {"gpu.launch": (8, (7, 7, 7)), "gpu.launch_func": (9, (9, 7, 7, 7)), "llvm.invoke": (3, (3,))}


def _to_dense_array(call: Call) -> None:
    old, new = _DENSE_ARRAYS[call.name]
    values = call.take(old)
    require(old != new or values.startswith("["))
    call.add(new, dense_array("i64", integers(values)))


def _add_in_bounds(call: Call) -> None:
    vector = call.outputs[0] if call.name == "vector.transfer_read" else call.inputs[0]
    call.add("in_bounds", f"[{commas(['false'] * shaped(call.op, vector).rank)}]")


def _add_segments(call: Call) -> None:
    count, positions = _NEW_SEGMENTS[call.name]
    sizes = integers(call.take(_SEGMENTS, "") or call.take("operand_segment_sizes"))
    require(len(sizes) == count)
    for position in positions:
        sizes.insert(position, 0)
    call.add(_SEGMENTS, dense_array("i32", sizes))


def _add_bundles(call: Call) -> None:
    call.add("op_bundle_sizes", "array<i32>")
    if call.name in ("llvm.call", "llvm.call_intrinsic"):
        call.add(_SEGMENTS, dense_array("i32", [len(call.operands), 0]))


def _loop_bounds(call: Call) -> None:
    sizes = []
    for side in ("lower", "upper"):
        bound = call.take(f"{side}_bound")
        _, dims, symbols = group(cut(inside(bound, "<>"), "->")[0], "()")
        sizes.append(len(split(dims)) + len(split(symbols[1:-1])))
        call.add(f"{side}BoundMap", bound)
    require(sum(sizes) <= len(call.operands))
    call.add(_SEGMENTS, dense_array("i32", [*sizes, len(call.operands) - sum(sizes)]))


def _add_basis(call: Call) -> None:
    call.add("static_basis", dense_array("i64", [DYNAMIC] * (len(call.operands) - 1)))


def _add_result(call: Call) -> None:
    require(not call.outputs and not call.op.results)
    call.outputs = call.inputs[:1]


_V = "vector<4xf32>"
_LAUNCH_IDS = commas(f"%id{number}: index" for number in range(12))

RULES = (
    Rule(
        name="vector-dense-arrays",
        releases=since(18),
        reason="Lists of integers are dense arrays, some under a new name.",
        error=r"^'vector\.\w+' op (?:requires attribute '(?:static_position|permutation)'|.*: i64 dense array"
        r"|invalid properties: Invalid attribute)",
        steps=(on_calls("|".join(_DENSE_ARRAYS), _to_dense_array),),
        example=in_function(f"%v: {_V}", f'%r = "vector.transpose"(%v) <{{transp = [0]}}> : ({_V}) -> {_V}'),
    ),
    Rule(
        name="vector-in-bounds",
        releases=since(19),
        reason="A transfer states that it may be out of bounds.",
        error=r"^'vector\.transfer_\w+' op requires attribute 'in_bounds'",
        steps=(on_calls("vector.transfer_read|vector.transfer_write", _add_in_bounds),),
        example=in_function(
            "%m: memref<?xf32>, %i: index, %x: f32",
            f'%r = "vector.transfer_read"(%m, %i, %x) <{{{_SEGMENTS} = array<i32: 1, 1, 1, 0>,',
            f"permutation_map = affine_map<(i) -> (i)>}}> : (memref<?xf32>, index, f32) -> {_V}",
        ),
    ),
    Rule(
        name="new-operand-groups",
        releases=since(18),
        reason="Launches count their operands for clusters and streams, and invocations those for bundles.",
        error=_SEGMENTS_ERROR,
        steps=(on_calls("|".join(_NEW_SEGMENTS), _add_segments),),
        example=in_function(
            "%n: index",
            f'"gpu.launch"({commas(["%n"] * 6)}) ({{ ^bb0({_LAUNCH_IDS}): gpu.terminator }})',
            f"{{{_SEGMENTS} = array<i32: 0, 1, 1, 1, 1, 1, 1, 0>}} : ({commas(['index'] * 6)}) -> ()",
        ),
    ),
    Rule(
        name="llvm-operand-bundles",
        releases=since(20),
        reason="Calls count the operands of their bundles.",
        error=rf"op requires attribute 'op_bundle_sizes'|{_SEGMENTS_ERROR}",
        steps=(on_calls("llvm.call|llvm.call_intrinsic|llvm.invoke|llvm.intr.assume", _add_bundles),),
        example=in_function("%c: i1", '"llvm.intr.assume"(%c) : (i1) -> ()'),
    ),
    Rule(
        name="affine-loop-bounds",
        releases=since(18),
        reason="A loop's bounds have new names, and it counts their operands.",
        error=rf"op requires attribute 'lowerBoundMap'|{_SEGMENTS_ERROR}",
        steps=(on_calls("affine.for", _loop_bounds),),
        example=in_function(
            "%n: index",
            '"affine.for"(%n) ({ ^bb0(%i: index): affine.yield }) {lower_bound = affine_map<() -> (2)>,',
            "upper_bound = affine_map<()[n] -> (n)>, step = 3 : index} : (index) -> ()",
        ),
    ),
    Rule(
        name="affine-static-basis",
        releases=since(20),
        reason="A basis may mix constants with operands.",
        error=r"op requires attribute 'static_basis'",
        steps=(on_calls("affine.delinearize_index", _add_basis),),
        example=in_function(
            "%n: index", '%r:2 = "affine.delinearize_index"(%n, %n, %n) : (index, index, index) -> (index, index)'
        ),
    ),
    Rule(
        name="memref-aligned-result",
        releases=since(21),
        reason="The assumption holds for the op's result, which old input doesn't use.",
        error=r"^'memref\.assume_alignment' op requires one result",
        steps=(on_calls("memref.assume_alignment", _add_result),),
        example=in_function(
            "%m: memref<3xi8>", '"memref.assume_alignment"(%m) {alignment = 8 : i32} : (memref<3xi8>) -> ()'
        ),
        lossy=True,
    ),
)
