"""Forms that a build accepts without a word, and then drops or misreads. No error tells, so no rule can fire."""

import re

from msgspec import Struct

from mlirbugs.syntax.ops import ScannedText
from mlirbugs.validate.porting.rule import since


class Ignored(Struct, frozen=True):
    releases: range
    ops: str
    form: str  # a pattern for the op's text
    reason: str


_UNREGISTERED = "In generic form, the LLVM dialect accepts ops that it doesn't know."

IGNORED = (
    Ignored(since(22), r"tosa\.\w+", r'nan_mode\s*=\s*"IGNORE"', "The custom form drops a mode that is a string."),
    Ignored(range(20), r"tosa\.\w+", r'nan_mode\s*=\s*"IGNORE"', "There was no such attribute yet."),
    Ignored(since(20), "tosa.mul", r"shift\s*=\s*[1-9]", "The shift is an operand, at first an optional one."),
    Ignored(since(21), r"tosa\.\w+", r"quantization_info\s*=", "Zero points are operands."),
    Ignored(since(20), "llvm.func", r"\bmemory\s*=", "The attribute is `memory_effects`."),
    Ignored(since(21), "llvm.getelementptr", r"[{,]\s*inbounds\b", "The flag is one of `noWrapFlags`."),
    Ignored(since(18), "llvm.mlir.null|llvm.metadata", "", _UNREGISTERED),
    Ignored(range(18), "llvm.mlir.zero", "", _UNREGISTERED),
    Ignored(since(20), "llvm.intr.experimental.stepvector", "", _UNREGISTERED),
    Ignored(range(20), "llvm.intr.stepvector", "", _UNREGISTERED),
    Ignored(since(19), "gpu.func", r"gpu\.known_\w{4,5}_size", "The attributes lost their prefix."),
    Ignored(since(0), "memref.atomic_rmw", r"kind\s*=\s*\d", "22 renumbered the kinds."),
    Ignored(since(0), "affine.parallel", r"reductions\s*=\s*\[\s*\d", "22 renumbered the kinds."),
)


def has_ignored_form(text: str, release: int) -> bool:
    ops = ScannedText(text).ops
    rows = (row for row in IGNORED if release in row.releases)
    return any(re.fullmatch(row.ops, op.name) and re.search(row.form, op.rest) for row in rows for op in ops)
