"""From an issue's verdicts to the case that is reduced."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.findings import Findings
from mlirbugs.core.fingerprint import code_version, digest
from mlirbugs.core.results import Outcome, Validation, Verdict
from mlirbugs.reduce.reduction import BUDGET_SECONDS, Reduced, reduce_case
from mlirbugs.syntax.command import Case, Command
from mlirbugs.validate.running.runner import Runner


class Start(Struct, frozen=True):
    """A reproducer as it was run: fitted to its build, and ported."""

    case: Case
    reproducer_id: str | None = None
    error: str | None = None  # the reported one, which need not be the first that is printed

    @property
    def basis(self) -> str:
        """All that its reduction on one build depends on."""
        return digest(code_version("reduce"), repr(self))


def start_of(findings: Findings, validations: Sequence[Validation], verdict: Verdict) -> Start | None:
    """The first reproducer with this verdict whose failure is a crash or an error. `validations` are of one build."""
    runs = {each.reproducer_id: each for each in validations if each.verdict is verdict and not each.outdated}
    for reproducer in findings.reproducers:
        run = runs.get(reproducer.reproducer_id)
        if run and run.outcome in (Outcome.CRASH, Outcome.DIAGNOSTIC):
            command = Command.of_line(run.run_command) if run.run_command else reproducer.pipe
            reported = reproducer.failure or findings.failure
            error = reported.message if reported and run.outcome is Outcome.DIAGNOSTIC else None
            return Start(Case(command, run.ported_input or reproducer.input or ""), reproducer.reproducer_id, error)
    return None


def reduce_from(
    start: Start,
    runner: Runner,
    seconds: float = BUDGET_SECONDS,
    jobs: int = 1,
    on_progress: Callable[[str], object] = lambda _: None,
) -> Reduced:
    reduced = reduce_case(start.case, runner, seconds, jobs, on_progress, start.error)
    return replace(reduced, reduction=replace(reduced.reduction, reproducer_id=start.reproducer_id))
