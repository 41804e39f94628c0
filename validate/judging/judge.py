"""Decides what runs mean for a report. It asks for each run that it needs, so it also works from stored runs alone."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.findings import Failure, Findings, Reproducer
from mlirbugs.core.results import FIXED, Exceeded, Outcome, Run, Validation, Verdict
from mlirbugs.validate.judging.doubts import DOUBTS
from mlirbugs.validate.judging.inquiry import Inquiry
from mlirbugs.validate.judging.rules import RULES, Rule
from mlirbugs.validate.judging.trial import Trial
from mlirbugs.validate.judging.witnesses import Witnesses
from mlirbugs.validate.porting.port import Attempt
from mlirbugs.validate.running.fitting import UnsupportedError
from mlirbugs.validate.running.runner import NotRunError, Runner

log = logging.getLogger(__name__)

# Where repetitions disagree, the first of these stands.
_PRECEDENCE = (Verdict.REPRODUCED, Verdict.OTHER_CRASH, Verdict.TIMEOUT, Verdict.INCONCLUSIVE)


class NoRun(StrEnum):
    """The reasons of verdicts that no rule gives."""

    NO_INPUT = "no_input"
    CANNOT_RUN = "cannot_run"
    RUN_FAILED = "run_failed"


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
        self._findings, self._reproducer, self._runner, self._witnesses = findings, reproducer, runner, witnesses

    def validate(self) -> Validation:
        if self._reproducer.input is None or not self._reproducer.tool:
            evidence = "The report only links to its input, and that file was not fetched."
            return self._row(Verdict.UNSUPPORTED, NoRun.NO_INPUT.value, evidence)
        try:
            # What the report alone shows makes the witnesses, so it must not depend on them.
            alone = self._validate(())
            return (
                self._validate(self._witnesses)
                if self._witnesses and alone.verdict is not Verdict.REPRODUCED
                else alone
            )
        except UnsupportedError as error:
            return self._row(Verdict.UNSUPPORTED, NoRun.CANNOT_RUN.value, str(error))
        except OSError as error:
            # The cause may name this machine's paths, and evidence is published.
            log.warning("a run of reproducer %s failed: %s", self._reproducer.reproducer_id, error)
            evidence = "The run failed through no fault of the report; the log has the cause."
            return self._row(Verdict.ERROR, NoRun.RUN_FAILED.value, evidence)

    def _validate(self, witnesses: Sequence[Failure]) -> Validation:
        inquiry = Inquiry(self._findings, self._reproducer, self._runner, witnesses)
        attempt = inquiry.attempt(self._reproducer)
        first = self._judge(inquiry, attempt, 0)
        if first.verdict is Verdict.STALE and (ported := inquiry.ported(attempt)):
            second = self._judge(inquiry, ported, 0)
            if second.verdict is Verdict.REPRODUCED or not ported.lossy:
                attempt, first = ported, second
            else:
                note = "(A port that may erase the trigger did not reproduce it.)"
                first = replace(first, evidence=f"{first.evidence} {note}")
        repeat = self._runner.settings.repeat
        if repeat == 1 or first.verdict in (Verdict.STALE, Verdict.UNSUPPORTED):
            return first
        return _combined([first, *(self._judge(inquiry, attempt, turn) for turn in range(1, repeat))])

    def _row(self, verdict: Verdict, reason: str, evidence: str) -> Validation:
        toolchain_id = self._runner.toolchain.toolchain_id
        return Validation(self._reproducer.reproducer_id, toolchain_id, verdict, evidence, reason=reason)

    def _judge(self, inquiry: Inquiry, attempt: Attempt, turn: int) -> Validation:
        trial = Trial(inquiry, attempt, turn)
        ruling = _first_holding(RULES[trial.seen.outcome], trial)
        assert ruling, "the last rule for each outcome always holds"
        rule, evidence = ruling
        if rule.verdict in FIXED and (doubt := _first_holding(DOUBTS, trial)):
            rule, evidence = doubt[0], f"{doubt[1]} {evidence}"
        # A failed allocation is our limit's doing, unless it is what was reported.
        allocation = trial.failed_allocation if rule.verdict is Verdict.REPRODUCED else None
        return replace(
            self._row(rule.verdict, rule.reason, evidence),
            outcome=Outcome.CRASH if allocation else trial.seen.outcome,
            exit_code=trial.run.exit_code,
            signal=trial.run.signal,
            seconds=trial.run.seconds,
            stderr=trial.run.stderr,
            failure=replace(allocation, tool=None) if allocation else trial.seen.failure,
            ported_by=attempt.rules,
            ported_input=attempt.input if attempt.input != self._reproducer.input else None,
            run_command=attempt.command.line if attempt.command != trial.stated else None,
        )


def _first_holding(rules: Sequence[Rule], trial: Trial) -> tuple[Rule, str] | None:
    for rule in rules:
        if found := rule.holds(trial):
            return rule, rule.evidence.format(t=trial, found=found)
    return None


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
