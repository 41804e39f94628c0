"""The smallest case with the same failure."""

from collections.abc import Iterable

from msgspec import Struct

from mlirbugs.core.results import Validation, Verdict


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


def standing(reductions: Iterable[Reduction], validations: Iterable[Validation]) -> list[Reduction]:
    """Those that still speak for their issue: it has the reproducer that they came from, and that reproduces."""
    reproduced = {
        (each.reproducer_id, each.toolchain_id)
        for each in validations
        if each.verdict is Verdict.REPRODUCED and not (each.run_input or each.run_reproducer_id)
    }
    return [each for each in reductions if (each.reproducer_id, each.toolchain_id) in reproduced]
