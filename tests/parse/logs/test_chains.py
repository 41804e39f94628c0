import pytest

from mlirbugs.parse.logs.frames import split_traces


@pytest.mark.parametrize(
    "drawing",
    [
        "Widen::runOnOperation\n  → splitBlocks (Widen.cpp:17)\n    → Block::getTerminator   ← null here",
        "`Widen::runOnOperation()`\n-> `splitBlocks(op)` at lib/Widen.cpp:17\n-> `Block::getTerminator()`",
        "mlir-opt\n └─ Widen::runOnOperation\n    └─ splitBlocks  // Widen.cpp:17\n       └─ Block::getTerminator",
        "Block::getTerminator\n  <- splitBlocks, Widen.cpp:17\n  <- Widen::runOnOperation",
    ],
)
def test_a_drawn_chain_is_a_trace_with_the_innermost_call_first(drawing):
    (trace,), _ = split_traces(f"It crashes:\n{drawing}\nThanks")
    assert [(frame.function, frame.line) for frame in trace] == [
        ("Block::getTerminator", None),
        ("splitBlocks", 17),
        ("Widen::runOnOperation", None),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "The result is wrong:\nWiden::runOnOperation\n→ splitBlocks\n→ Block::getTerminator",
        "It crashes:\n%0 = lane.splat %a : (f32)\n  -> tensor<4xf32>\n  -> memref<4xf32>\n  -> i32",
        "It crashes:\ntosa\n-> linalg\n-> affine\n-> llvm",
    ],
)
def test_other_arrows_are_no_trace(text):
    assert split_traces(text) == ((), text)
