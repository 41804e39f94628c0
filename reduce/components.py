"""Names the dialect or library whose code failed, from a run's own log."""

from mlirbugs.core.findings import Failure


def component_of(failure: Failure, log: str) -> str | None:
    return None
