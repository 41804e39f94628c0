"""Ops that changed their name and nothing else. Each row gives a rule for either direction."""

import re
from collections.abc import Iterator

from msgspec import Struct

from mlirbugs.validate.porting.rule import Rule, before, in_function, on_ops, since, unknown_op


class Rename(Struct, frozen=True):
    release: int
    names: dict[str, str]  # old to new; ops that only work together share a row
    reason: str
    example: str  # with the old names
    lossy: bool = False


_PACKING = "inner_dims_pos = [0] inner_tiles = [3]"
_DIVISION = "%t, %t) : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi32>"

RENAMES = (
    Rename(
        17,
        {"scf.foreach_thread": "scf.forall", "scf.foreach_thread.perform_concurrently": "scf.forall.in_parallel"},
        "The loop is about more than threads.",
        in_function("%n: index", "scf.foreach_thread (%i) in (%n) { scf.foreach_thread.perform_concurrently {} }"),
    ),
    Rename(
        18,
        {"arith.maxf": "arith.maximumf", "arith.minf": "arith.minimumf"},
        "The op was split by its handling of NaN. It was documented as one half and lowered as the other.",
        in_function("%x: f16", "%y = arith.maxf %x, %x : f16", "%z = arith.minf %x, %y : f16"),
        lossy=True,
    ),
    Rename(
        18,
        {"llvm.mlir.null": "llvm.mlir.zero"},
        "The null pointer became the zero of any type.",
        in_function("", "%p = llvm.mlir.null : !llvm.ptr"),
    ),
    Rename(
        19,
        {"tosa.div": "tosa.int_div"},
        "The name says that it divides integers only.",
        in_function("%t: tensor<5xi32>", f'%q = "tosa.div"({_DIVISION}'),
    ),
    Rename(
        20,
        {"llvm.intr.experimental.stepvector": "llvm.intr.stepvector"},
        "The intrinsic is no longer experimental.",
        in_function("", "%v = llvm.intr.experimental.stepvector : vector<[2]xi8>"),
    ),
    Rename(
        21,
        {"bufferization.to_memref": "bufferization.to_buffer"},
        "A buffer need no longer be a memref.",
        in_function("%t: tensor<5xi8>", "%m = bufferization.to_memref %t : tensor<5xi8> to memref<5xi8>"),
    ),
    Rename(
        21,
        {"tensor.pack": "linalg.pack", "tensor.unpack": "linalg.unpack"},
        "Packing moved to linalg.",
        in_function(
            "%t: tensor<6xi8>, %d: tensor<2x3xi8>",
            f"%p = tensor.pack %t {_PACKING} into %d : tensor<6xi8> -> tensor<2x3xi8>",
            f"%u = tensor.unpack %p {_PACKING} into %t : tensor<2x3xi8> -> tensor<6xi8>",
        ),
    ),
    Rename(
        21,
        {"tosa.reduce_prod": "tosa.reduce_product"},
        "TOSA 1.0 spells the name out.",
        in_function(
            "%t: tensor<5xf32>", "%p = tosa.reduce_prod %t {axis = 0 : i32} : (tensor<5xf32>) -> tensor<1xf32>"
        ),
    ),
    Rename(
        21,
        {"tosa.int_div": "tosa.intdiv"},
        "TOSA 1.0 drops the underscore.",
        in_function("%t: tensor<5xi32>", f'%q = "tosa.int_div"({_DIVISION}'),
    ),
    Rename(
        21,
        {"tosa.variable.read": "tosa.variable_read", "tosa.variable.write": "tosa.variable_write"},
        "TOSA 1.0 has no dots in names.",
        "tosa.variable @state : tensor<5xf32>\n"
        + in_function(
            "", "%t = tosa.variable.read @state : tensor<5xf32>", "tosa.variable.write @state, %t : tensor<5xf32>"
        ),
    ),
)


def _rule(row: Rename, names: dict[str, str], releases: range, example: str) -> Rule:
    old, new = next(iter(names.items()))
    pattern = "|".join(map(re.escape, names))
    return Rule(
        name=f"{old}->{new}",
        releases=releases,
        reason=row.reason,
        error=unknown_op(pattern),
        steps=(on_ops(pattern, lambda op: op.renamed(names[op.name])),),
        example=example,
        lossy=row.lossy,
    )


def _both_directions(row: Rename) -> Iterator[Rule]:
    yield _rule(row, row.names, since(row.release), row.example)
    example = re.sub(r"[\w.]+", lambda word: row.names.get(word[0], word[0]), row.example)
    yield _rule(row, {new: old for old, new in row.names.items()}, before(row.release), example)


RULES = tuple(rule for row in RENAMES for rule in _both_directions(row))
