"""All rules for the input. Where several fit an error, the first is tried."""

from mlirbugs.validate.porting.rules import (
    buffers,
    generic,
    gpu,
    linalg,
    llvm,
    pointers,
    reductions,
    renames,
    repairs,
    sparse,
    spirv,
    tosa_attributes,
    tosa_operands,
    tosa_ops,
    vector,
)

INPUT_RULES = (
    *renames.RULES,
    *tosa_attributes.RULES,
    *tosa_operands.RULES,
    *tosa_ops.RULES,
    *buffers.RULES,
    *generic.RULES,
    *gpu.RULES,
    *linalg.RULES,
    *llvm.RULES,
    *pointers.RULES,
    *reductions.RULES,
    *sparse.RULES,
    *spirv.RULES,
    *vector.RULES,
    *repairs.RULES,
)
