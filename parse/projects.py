"""The projects whose trackers hold MLIR reports."""

import re
from typing import NamedTuple

from mlirbugs.syntax.tools import MLIR_OPT


class Project(NamedTuple):
    repo: str  # without its owner, so that forks count
    names: str  # what people call a build of it
    opt: str  # the tool that runs its passes
    dialects: str = ""  # some that only it has


LLVM = Project("llvm-project", r"llvm(?:[- ]project|org)?|mlir(?:-opt)?|flang(?:-new)?", MLIR_OPT)
DOWNSTREAM = (
    Project(
        "circt",
        r"circt(?:-opt)?|firtool|arcilator",
        "circt-opt",
        "firrtl|hw|comb|seq|sv|handshake|calyx|llhd|arc|moore|esi|fsm|hwarith|rtl",
    ),
    Project("iree", r"iree(?:-base)?(?:-compiler?|-opt)?", "iree-opt", r"flow|hal|stream|iree_\w+"),
    Project("torch-mlir", r"torch[-_]mlir(?:-opt)?", "torch-mlir-opt", "torch|torch_c|tm_tensor"),
    Project("onnx-mlir", r"onnx-mlir(?:-opt)?", "onnx-mlir-opt", "onnx|krnl"),
    Project("stablehlo", r"stablehlo(?:-opt)?", "stablehlo-opt", "stablehlo|chlo|vhlo"),
    Project("triton", r"triton(?:-opt)?", "triton-opt", "tt|ttg|triton_gpu"),
)
_OWN_OP = re.compile(
    r'\n[ \t]*+(?:%[^=\n]{0,200}+= *+)?"?(?:' + "|".join(f"({each.dialects})" for each in DOWNSTREAM) + r")\.[a-zA-Z]"
)


def project_of(repo: str, program: str = "") -> Project:
    """By the tracker, else by the dialects of a program."""
    name = repo.rpartition("/")[2].lower()
    if tracked := next((each for each in DOWNSTREAM if each.repo == name), None):
        return tracked
    op = _OWN_OP.search("\n" + program)
    return DOWNSTREAM[op.lastindex - 1] if op and op.lastindex else LLVM
