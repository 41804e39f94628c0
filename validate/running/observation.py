"""What happened in a run. Exit status cannot tell: errors can exit 0, and crashes can exit 1."""

from typing import NamedTuple

from msgspec.structs import replace

from mlirbugs.core.findings import Failure
from mlirbugs.core.results import Exceeded, Outcome, Run
from mlirbugs.parse.logs.tool_logs import Ending, read_log


class Observation(NamedTuple):
    run: Run
    outcome: Outcome
    failure: Failure | None = None
    errors: tuple[str, ...] = ()


def observe(run: Run, text: str) -> Observation:
    """`text` is the input, whose own words must not count as a crash."""
    if run.exceeded:
        is_timeout = run.exceeded in (Exceeded.TIME, Exceeded.PATIENCE)
        return Observation(run, Outcome.TIMEOUT if is_timeout else Outcome.NOT_RUN)
    failure, errors = (
        read_log(run.stderr, Ending(run.exit_code, run.signal, text)) if run.stderr or run.signal else (None, ())
    )
    if failure and not errors:
        return Observation(run, Outcome.CRASH, replace(failure, tool=None))
    return Observation(run, Outcome.DIAGNOSTIC if errors or run.exit_code else Outcome.CLEAN, failure, errors)
