"""The smallest case with the same failure."""

from msgspec import Struct


class Reduction(Struct, frozen=True):
    toolchain_id: str
    input: str
    tool: str
    args: tuple[str, ...]
    command: str
    guilty_pass: str | None  # None for a failure in the parser or the verifier
    passes_needed: tuple[str, ...]
    component: str | None
    ops: tuple[str, ...]
    tokens_before: int
    tokens_after: int
    reproducer_id: str | None = None  # None for a file of the user's
