"""Each step must offer a valid program of a given form. The real tool reads, verifies and prints them all at once."""

import subprocess

import pytest
from failing import HARMLESS, KERNEL

from mlirbugs.reduce.changes import changed
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.program import read_generic
from mlirbugs.reduce.steps import arguments, attributes, blocks, deletion, maps, nesting, operands, ranks, slices, types
from mlirbugs.syntax.command import Command

GRID = """func.func @grid(%cells: memref<64x?xf32, 3>, %i: index, %j: index) -> (f32, tensor<2xi32>) {
  %table = arith.constant dense<[5, 6]> : tensor<2xi32>
  %old = memref.load %cells[%i, %j] : memref<64x?xf32, 3>
  affine.store %old, %cells[symbol(%i) * 2 + symbol(%j), symbol(%j)] : memref<64x?xf32, 3>
  %sum = scf.for %k = %i to %j step %i iter_args(%partial = %old) -> f32 {
    scf.yield %old : f32
  }
  return %old, %table : f32, tensor<2xi32>
}
"""
OFFERS = [
    (slices.around_each_op, HARMLESS, "func.func @f(%arg0: i1) { %0 = arith.andi %arg0, %arg0 : i1 return }"),
    (
        deletion.single_ops,
        HARMLESS,
        "@helper(%arg0: f32, %arg1: i32) -> (i32, f32) { %c2_i32 = arith.constant 2 : i32 r",
    ),
    (nesting.hoisting, HARMLESS, "call @helper(%arg2, %arg3) : (i32, f32) -> (i32, f32) return %2#0 : i32"),
    (nesting.emptying, HARMLESS, "func.func private @helper(i32, f32) -> (i32, f32) func.func"),
    (operands.fewer_operands, HARMLESS, "func.call @helper(%arg4) : (i32) -> i32"),
    (operands.bypasses, HARMLESS, "memref.store %true, %arg0"),
    (operands.shared_values, HARMLESS, "to %arg1 step %arg1"),
    (blocks.branches, KERNEL, "gpu.barrier cf.br ^bb2 ^bb2: // pred: ^bb1 gpu.return"),
    (arguments.block_arguments, KERNEL, "cf.br ^bb1 ^bb1:"),
    (arguments.results, GRID, "scf.for %arg3 = %arg1 to %arg2 step %arg1 { }"),
    (attributes.attributes, GRID, "dense<5> : tensor<2xi32>"),
    (maps.simpler_maps, GRID, "affine.store %0, %arg0[0, symbol(%arg2)]"),
    (ranks.lower_ranks, GRID, "memref.load %arg0[] : memref<f32, 3> affine.store %0, %arg0[]"),
    (types.simpler_types, GRID, "memref.load %arg0[%arg1, %arg2] : memref<64x?xf32>"),
    (types.smaller_numbers, GRID, "memref<2x?xf32, 3>"),
]


@pytest.fixture(scope="module")
def printed(mlir_opt):
    def run(text, *flags):
        words = [mlir_opt(22), "--mlir-print-local-scope", *flags]
        return subprocess.run(words, input=text, capture_output=True, text=True).stdout

    return run


def draft_of(text, printed):
    return Draft(Command(()), read_generic(printed(text, "--mlir-print-op-generic")))


@pytest.mark.parametrize("text", [HARMLESS, KERNEL, GRID], ids=["calls", "blocks", "maps"])
def test_a_program_is_written_as_it_was_read(printed, text):
    assert printed(changed(draft_of(text, printed), []).case.input) == printed(text) != ""


@pytest.mark.parametrize(("step", "text", "offer"), OFFERS, ids=[step.__name__ for step, *_ in OFFERS])
def test_a_step_offers_a_valid_program(printed, step, text, offer):
    draft = draft_of(text, printed)
    batch = "// -----\n".join(changed(draft, [change]).case.input for change in step(draft))
    assert offer in " ".join(printed(batch, "--split-input-file").split())
    assert offer not in " ".join(printed(text).split())
