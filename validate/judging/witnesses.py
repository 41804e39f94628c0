"""A run that reproduced a report stands beside it from then on: it has full frames where the report may have none."""

from collections.abc import Iterable, Mapping, Sequence

from mlirbugs.core.findings import Failure
from mlirbugs.core.results import Outcome, Validation, Verdict

Witnesses = Mapping[str, Sequence[Failure]]  # by reproducer_id

# The reason of a reproduction that only a witness shows.
LIKE_WITNESS = "like_witness"


def witnesses_in(validations: Iterable[Validation], toolchain_id: str) -> Witnesses:
    """For judging on `toolchain_id`. Only a crash that is like the report itself counts, so likeness cannot drift."""
    found: dict[str, set[Failure]] = {}
    for each in validations:
        is_direct = each.verdict is Verdict.REPRODUCED and each.reason != LIKE_WITNESS and not each.outdated
        if is_direct and each.failure and each.outcome is Outcome.CRASH and each.toolchain_id != toolchain_id:
            found.setdefault(each.reproducer_id, set()).add(each.failure)
    return {reproducer_id: sorted(failures, key=repr) for reproducer_id, failures in found.items()}
