"""What can be asked of one build about one reproducer. An answer may take a further run."""

from collections.abc import Sequence

from msgspec.structs import replace

from mlirbugs.core.findings import CRASH_KINDS, Failure, Findings, Phase, Reproducer
from mlirbugs.core.results import Outcome
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.tools import Work
from mlirbugs.validate.judging import refusals
from mlirbugs.validate.porting.port import Attempt, is_known_drift, port
from mlirbugs.validate.running.fitting import fit
from mlirbugs.validate.running.observation import Observation
from mlirbugs.validate.running.readers import reading_on
from mlirbugs.validate.running.runner import Runner


class Inquiry:
    def __init__(
        self, findings: Findings, reproducer: Reproducer, runner: Runner, witnesses: Sequence[Failure]
    ) -> None:
        self.findings, self.reproducer, self.runner, self.witnesses = findings, reproducer, runner, witnesses
        self.toolchain = runner.toolchain
        self.reported = _located(reproducer.failure or findings.failure, witnesses)

    def attempt(self, reproducer: Reproducer) -> Attempt:
        """Raises UnsupportedError."""
        command = fit(reproducer.pipe, self.toolchain, self.runner.settings.sandbox, self.findings.remarks.unexpanded)
        return Attempt(command, reproducer.input or "")

    def input_refusal(self, case: Case) -> Observation | None:
        """The build's error on merely reading the input."""
        reading = reading_on(case.command, self.toolchain)
        seen = self.runner.observe(Case(reading, case.input)) if reading else None
        return seen if seen and seen.outcome is Outcome.DIAGNOSTIC else None

    def flag_refusal(self, command: Command) -> Observation | None:
        """The build's error on the flags alone."""
        for stage in command.stages:
            if stage.args and stage.work in (Work.RUNS_PASSES, Work.TRANSLATES):
                seen = self.runner.observe(Case(Command((stage,)), refusals.EMPTY_MODULE))
                if seen.run.exit_code and refusals.bad_flags(seen.run.stderr):
                    return seen
        return None

    def stale_input(self, attempt: Attempt) -> Observation | None:
        """For a crash in the parser or the verifier, an error in its place is the fix, unless the syntax has moved."""
        refusal = self.input_refusal(attempt)
        if not (refusal and self.reported and refusals.crashed_on_reading(self.reported, attempt.command)):
            return refusal
        stderr = refusal.run.stderr
        has_drifted = refusals.unknown_syntax(stderr) or is_known_drift(attempt, stderr, self.toolchain.release)
        # Where the verifier crashed, the reporter's build parsed the input.
        no_longer_parses = self.reported.phase is Phase.VERIFYING and "see current operation" not in stderr
        return refusal if has_drifted or no_longer_parses else None

    def ported(self, attempt: Attempt) -> Attempt | None:
        def refusal(candidate: Attempt) -> str | None:
            seen = self.flag_refusal(candidate.command) or self.stale_input(candidate)
            return seen.run.stderr if seen else None

        ported = port(attempt, self.toolchain.release, refusal) if self.runner.settings.port else None
        return ported if ported and ported.rules else None


def _located(reported: Failure | None, witnesses: Sequence[Failure]) -> Failure | None:
    """Where the report doesn't show the phase or the pass of its crash, witnesses that agree on it do."""
    if not reported or reported.kind not in CRASH_KINDS:
        return reported
    phases = {each.phase for each in witnesses if each.phase}
    passes = {each.pass_class for each in witnesses if each.pass_class}
    return replace(
        reported,
        phase=reported.phase or (phases.pop() if len(phases) == 1 else None),
        pass_class=reported.pass_class or (passes.pop() if len(passes) == 1 else None),
    )
