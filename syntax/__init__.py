"""MLIR text and command lines, as types."""
