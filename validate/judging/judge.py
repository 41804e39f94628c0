"""Decides what runs mean for a report. It asks for each run that it needs, so it also works from stored runs alone."""

import logging
import signal
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind, Findings, Phase, Reproducer
from mlirbugs.core.results import FIXED, Exceeded, Outcome, Run, Validation, Verdict
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.tools import Work
from mlirbugs.validate.judging import refusals
from mlirbugs.validate.judging.doubts import before_reported_pass, doubt
from mlirbugs.validate.judging.likeness import compare_crashes, resembles, same_message
from mlirbugs.validate.judging.outputs import are_said_to_differ, comparable, other_pipeline, shows
from mlirbugs.validate.judging.witnesses import Witnesses
from mlirbugs.validate.porting.port import Attempt, is_known_drift, port
from mlirbugs.validate.running.fitting import UnsupportedError, fit
from mlirbugs.validate.running.observation import Observation
from mlirbugs.validate.running.runner import NotRunError, Runner

log = logging.getLogger(__name__)

Ruling = tuple[Verdict, str]

# Where repetitions disagree, the first of these stands.
_PRECEDENCE = (Verdict.REPRODUCED, Verdict.OTHER_CRASH, Verdict.TIMEOUT, Verdict.INCONCLUSIVE)


class Judged(Struct, frozen=True):
    validations: list[Validation]  # one for each reproducer whose runs could all be had
    new_runs: dict[str, Run]


def judge_issue(findings: Findings, runner: Runner, witnesses: Witnesses | None = None) -> Judged:
    runner, validations = runner.fork(), []
    for reproducer in findings.reproducers:
        if reproducer.origin == "withheld":  # only its downloaded verdicts can speak for it
            continue
        with suppress(NotRunError):
            seen_before = (witnesses or {}).get(reproducer.reproducer_id, ())
            validations.append(Judge(findings, reproducer, runner, seen_before).validate())
    lasting = {key: run for key, run in runner.new_runs.items() if run.exceeded is not Exceeded.PATIENCE}
    return Judged(validations, lasting)


class Judge:
    def __init__(
        self, findings: Findings, reproducer: Reproducer, runner: Runner, witnesses: Sequence[Failure] = ()
    ) -> None:
        self._witnesses = witnesses
        self._findings, self._reproducer = findings, reproducer
        self._toolchain, self._settings, self._runner = runner.toolchain, runner.settings, runner
        self._reported = reproducer.failure or findings.failure

    def validate(self) -> Validation:
        try:
            if self._reproducer.input is None or not self._reproducer.tool:
                raise UnsupportedError("The report only links to its input, and that file was not fetched.")
            attempt = self._attempt(self._reproducer)
            first = self._judge(attempt, 0)
            if first.verdict is Verdict.STALE and (ported := self._ported(attempt)):
                second = self._judge(ported, 0)
                if second.verdict is Verdict.REPRODUCED or not ported.lossy:
                    attempt, first = ported, second
                else:
                    first = replace(
                        first, evidence=f"{first.evidence} A port that may erase the trigger did not reproduce it."
                    )
            if self._settings.repeat == 1 or first.verdict in (Verdict.STALE, Verdict.UNSUPPORTED):
                return first
            return _combined([first, *(self._judge(attempt, turn) for turn in range(1, self._settings.repeat))])
        except UnsupportedError as error:
            return self._row(Verdict.UNSUPPORTED, str(error))
        except OSError as error:
            # The cause may name this machine's paths, and evidence is published.
            log.warning("a run of reproducer %s failed: %s", self._reproducer.reproducer_id, error)
            return self._row(Verdict.ERROR, "The run failed through no fault of the report; the log has the cause.")

    def _row(self, verdict: Verdict, evidence: str) -> Validation:
        return Validation(
            self._reproducer.reproducer_id, self._toolchain.toolchain_id, verdict, evidence, reason=verdict.value
        )

    def _attempt(self, reproducer: Reproducer) -> Attempt:
        return Attempt(fit(reproducer.pipe, self._toolchain, self._settings.sandbox), reproducer.input or "")

    def _judge(self, attempt: Attempt, turn: int) -> Validation:
        seen = self._runner.observe(attempt, turn)
        run = seen.run
        if run.exceeded:
            verdict, evidence = self._exceeded(run.exceeded)
        elif seen.outcome is Outcome.CRASH and seen.failure:
            verdict, evidence = self._crashed(run, seen.failure)
        elif seen.outcome is Outcome.DIAGNOSTIC:
            verdict, evidence = self._diagnosed(attempt, seen)
        else:
            verdict, evidence = self._succeeded(attempt, run, turn)
        stated = self._reproducer.pipe
        if verdict in FIXED and (reason := doubt(self._reported, stated, attempt, run.stage, self._toolchain)):
            verdict, evidence = Verdict.INCONCLUSIVE, f"{evidence.rstrip('.')}, but {reason}."
        return replace(
            self._row(verdict, evidence),
            outcome=seen.outcome,
            exit_code=run.exit_code,
            signal=run.signal,
            seconds=run.seconds,
            stderr=run.stderr,
            failure=seen.failure,
            ported_by=attempt.rules,
            ported_input=attempt.input if attempt.input != self._reproducer.input else None,
            run_command=attempt.command.line if attempt.command != stated else None,
        )

    def _exceeded(self, exceeded: Exceeded) -> Ruling:
        limits = self._settings.limits
        if exceeded is Exceeded.MEMORY:
            return (
                Verdict.INCONCLUSIVE,
                f"It hit our memory limit of {limits.memory_bytes >> 20} MB, which is no crash.",
            )
        if exceeded is Exceeded.OUTPUT:
            return Verdict.INCONCLUSIVE, f"It was stopped at our output limit of {limits.output_bytes >> 20} MB."
        if exceeded is Exceeded.PATIENCE:
            return Verdict.ERROR, "The machine was too busy to give the run its time."
        if self._reported and (self._reported.kind is FailureKind.HANG or self._reported.also_hangs):
            return Verdict.REPRODUCED, f"It hangs as reported: it was still running after {limits.seconds:g} s."
        return Verdict.TIMEOUT, f"It was still running after {limits.seconds:g} s, and no hang was reported."

    def _crashed(self, run: Run, crash: Failure) -> Ruling:
        what = crash.message or (signal.Signals(run.signal).name if run.signal else "no message")
        crashes = f"It crashes ({crash.kind}: {what[:160]})"
        if not self._reported:
            return Verdict.OTHER_CRASH, f"{crashes}, and the report names no failure."
        likeness = compare_crashes(self._reported, crash)
        if not likeness.same and self._findings.failure and self._reproducer.failure:
            likeness = max(likeness, compare_crashes(self._findings.failure, crash), key=lambda each: each.same)
        if likeness.same:
            return Verdict.REPRODUCED, f"{crashes}, and {likeness.reason}."
        return Verdict.OTHER_CRASH, f"{crashes}, but {likeness.reason}."

    def _diagnosed(self, attempt: Attempt, seen: Observation) -> Ruling:
        reported, run = self._reported, seen.run
        if part := refusals.missing_part(run.stderr, attempt.input, self._toolchain):
            return Verdict.UNSUPPORTED, part
        if reported and reported.kind is FailureKind.DIAGNOSTIC and reported.message:
            for error in seen.errors:
                if same_message(reported.message, error, exact_numbers=True):
                    return Verdict.REPRODUCED, f"It prints the reported error: {error[:200]}"
        if complaint := refusals.bad_flags(run.stderr):
            return Verdict.STALE, f"This build doesn't take the command's flags: {complaint}"
        said = seen.errors[0] if seen.errors else run.stderr.strip().partition("\n")[0]
        error = said[:200] or f"exit {run.exit_code}"
        if run.stage > 0:
            return self._later_stage_failed(attempt, run, seen, error)
        if refusal := self._input_refusal(attempt):
            if not self._refusal_is_the_fix(attempt, refusal):
                return Verdict.STALE, f"This build doesn't accept the input: {error}"
            # Bad input hides errors in a pipeline, and then the reported command was never really run.
            if attempt.command != attempt.command.reading_only and (masked := self._flag_refusal(attempt)):
                return self._diagnosed(attempt, masked)
        if refusals.unknown_syntax(run.stderr):  # the runner knows fewer dialects than mlir-opt
            return Verdict.STALE, f"This build's {attempt.command.first.tool} doesn't know the input's syntax: {error}"
        if not reported or (reported.kind is FailureKind.DIAGNOSTIC and not reported.message):
            return (
                Verdict.INCONCLUSIVE,
                f"It prints an error, and the report names no failure to compare it with: {error}",
            )
        if attempt.command.first.work is Work.EXECUTES and not seen.errors:
            return Verdict.INCONCLUSIVE, f"The program that it executes fails: {error}"
        if (earlier := before_reported_pass(reported, attempt.command)) and self._error_of(earlier, attempt):
            return Verdict.INCONCLUSIVE, f"An earlier pass fails, so the one that crashed never runs: {error}"
        if reported.kind is FailureKind.DIAGNOSTIC:
            if any(resembles(reported.message or "", each) for each in seen.errors):
                return Verdict.INCONCLUSIVE, f"It prints an error that may be the reported one, reworded: {error}"
            return Verdict.REJECTED, f"It prints another error than the reported one: {error}"
        return Verdict.REJECTED, f"It prints an error in place of the reported {reported.kind}: {error}"

    def _later_stage_failed(self, attempt: Attempt, run: Run, seen: Observation, error: str) -> Ruling:
        tool = attempt.command.stages[run.stage].tool
        if refusals.unknown_syntax(run.stderr) or "missing `LLVMTranslationDialectInterface`" in run.stderr:
            return Verdict.STALE, f"This build's passes no longer lower the input far enough for {tool}: {error}"
        if self._reported and self._reported.kind in CRASH_KINDS and self._reported.tool == tool and seen.errors:
            return Verdict.REJECTED, f"{tool} prints an error in place of the reported {self._reported.kind}: {error}"
        return Verdict.INCONCLUSIVE, f"A later stage, {tool}, fails: {error}"

    def _refusal_is_the_fix(self, attempt: Attempt, refusal: str) -> bool:
        """For a crash in the parser or the verifier, an error in its place is the fix, unless the syntax has moved."""
        reported = self._reported
        if not reported or not refusals.crashed_on_reading(reported, attempt.command):
            return False
        if refusals.unknown_syntax(refusal) or is_known_drift(attempt, refusal, self._toolchain.release):
            return False
        # Where the verifier crashed, the reporter's build parsed the input.
        return reported.phase is not Phase.VERIFYING or "see current operation" in refusal

    def _input_refusal(self, attempt: Attempt) -> str | None:
        reading = attempt.command.reading_only
        return self._error_of(reading, attempt) if reading else None

    def _error_of(self, command: Command, attempt: Attempt) -> str | None:
        seen = self._runner.observe(Case(command, attempt.input))
        return seen.run.stderr if seen.outcome is Outcome.DIAGNOSTIC else None

    def _flag_refusal(self, attempt: Attempt) -> Observation | None:
        for stage in attempt.command.stages:
            if stage.args and stage.work in (Work.RUNS_PASSES, Work.TRANSLATES):
                seen = self._runner.observe(Case(Command((stage,)), refusals.EMPTY_MODULE))
                if seen.run.exit_code and refusals.bad_flags(seen.run.stderr):
                    return seen
        return None

    def _ported(self, attempt: Attempt) -> Attempt | None:
        def refusal(candidate: Attempt) -> str | None:
            if seen := self._flag_refusal(candidate):
                return seen.run.stderr
            complaint = self._input_refusal(candidate)
            return None if complaint and self._refusal_is_the_fix(candidate, complaint) else complaint

        ported = port(attempt, self._toolchain.release, refusal) if self._settings.port else None
        return ported if ported and ported.rules else None

    def _succeeded(self, attempt: Attempt, run: Run, turn: int) -> Ruling:
        reported, reproducer = self._reported, self._reproducer
        if reported and reported.kind is not FailureKind.MISCOMPILE:
            return Verdict.CLEAN, f"It runs without the reported {reported.kind}."
        is_wrong, is_right = shows(run.stdout, reproducer.actual_output), shows(run.stdout, reproducer.expected_output)
        # Of two pipelines, one is the reference, and its output is not the wrong one.
        twin = other_pipeline(self._findings, reproducer) if reported else None
        if is_wrong and not is_right and (reproducer.expected_output or (reported and not twin)):
            return Verdict.REPRODUCED, "It prints the output that the report calls wrong."
        if twin:
            return self._compare_pipelines(twin, run, turn)
        if is_right and not is_wrong:
            return Verdict.CLEAN, "It prints the output that the report expects."
        return Verdict.INCONCLUSIVE, "It runs without failure, and nothing says whether its output is right."

    def _compare_pipelines(self, twin: Reproducer, run: Run, turn: int) -> Ruling:
        attempt = self._attempt(twin)
        other = self._runner.observe(attempt, turn).run
        if other.exit_code == 1 and (ported := self._ported(attempt)):
            attempt, other = ported, self._runner.observe(ported, turn).run
        if other.exit_code != 0 or not (run.stdout.strip() or other.stdout.strip()):
            return Verdict.INCONCLUSIVE, "It runs, but the report's other pipeline gives no output to compare."
        if comparable(run.stdout) != comparable(other.stdout):
            return Verdict.REPRODUCED, "The report's two pipelines print different results."
        if attempt.lossy:
            return Verdict.INCONCLUSIVE, "The two pipelines agree, but porting may have erased the trigger."
        if not are_said_to_differ(self._reproducer, twin):
            return Verdict.INCONCLUSIVE, "Two pipelines agree, but the report doesn't say that they once differed."
        return Verdict.CLEAN, "The report's two pipelines print the same result."


def _combined(repetitions: list[Validation]) -> Validation:
    verdicts = [each.verdict for each in repetitions]
    if Verdict.ERROR in verdicts:
        return repetitions[verdicts.index(Verdict.ERROR)]
    chosen = repetitions[next((verdicts.index(verdict) for verdict in _PRECEDENCE if verdict in verdicts), 0)]
    if len(set(verdicts)) == 1:
        return replace(chosen, flaky=False)
    return replace(
        chosen, flaky=True, evidence=f"{chosen.evidence} (In {verdicts.count(chosen.verdict)} of {len(verdicts)} runs.)"
    )
