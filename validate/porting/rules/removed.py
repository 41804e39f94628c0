"""Changes between releases that no rule mends. Their errors still say nothing about a bug."""

from msgspec import Struct

from mlirbugs.syntax.brackets import require
from mlirbugs.validate.porting.call import Call, on_calls
from mlirbugs.validate.porting.rule import EditStep, in_function, since, unknown_op


class Removal(Struct, frozen=True):
    releases: range
    error: str
    example: str
    steps: tuple[EditStep, ...] = ()  # find the old form, where malformed input gives the same error


def _ops(release: int, *names: str) -> Removal:
    return Removal(since(release), unknown_op("|".join(names)), in_function("", names[0]))


def _type(release: int, error: str, example: str) -> Removal:
    return Removal(since(release), f"^unknown {error}", in_function(f"%value: {example}"))


def _takes_integer_tensor(call: Call) -> None:
    require(len(call.inputs) <= 2 + (call.name == "tosa.pad") and "perms" not in call.attributes)
    require(call.inputs[1].endswith(("xi32>", "xi64>")))


def _computed_operand(release: int, name: str, error: str, sizes: str) -> Removal:
    """The op took any tensor where it now takes a constant."""
    statement = f'%r = "{name}"(%t, %p) : (tensor<?xi8>, tensor<{sizes}xi32>) -> tensor<?xi8>'
    example = in_function(f"%t: tensor<?xi8>, %p: tensor<{sizes}xi32>", statement)
    return Removal(since(release), f"^'{name}' op (?:{error})", example, (on_calls(name, _takes_integer_tensor),))


REMOVALS = (
    _ops(17, "sparse_tensor.pointers", "sparse_tensor.indices", "sparse_tensor.indices_buffer"),
    _ops(18, "llvm.metadata", "bufferization.copy_tensor"),
    _ops(18, "sparse_tensor.pack", "sparse_tensor.unpack", "sparse_tensor.sort_coo"),
    _ops(18, "spirv.NV.CooperativeMatrixLength", "spirv.NV.CooperativeMatrix(?:Load|Store|MulAdd)"),
    _ops(20, "vector.reshape", "spirv.INTEL.JointMatrix(?:Load|Store|Mad|WorkItemLength)"),
    _type(18, "SPIR-V type: NV.coopmatrix", "!spirv.NV.coopmatrix<2x2xi8, Subgroup>"),
    _type(20, "SPIR-V type: jointmatrix", "!spirv.jointmatrix<2x2xi8, RowMajor, Subgroup>"),
    _type(20, "LLVM type: x86_mmx", "!llvm.x86_mmx"),
    _computed_operand(20, "tosa.pad", "operand #1 must be Shape|expected 3 operands", "1x2"),
    _computed_operand(21, "tosa.transpose", "requires a single operand", "1"),
)
