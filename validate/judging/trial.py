"""One run of a reproducer, and the facts about it that the rules ask for. Each is worked out only when asked."""

import re
from functools import cached_property
from typing import NamedTuple

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind, Phase
from mlirbugs.core.results import Exceeded
from mlirbugs.parse.logs.tool_logs import parse_log
from mlirbugs.syntax.tools import Work
from mlirbugs.validate.judging import refusals
from mlirbugs.validate.judging.inquiry import Inquiry
from mlirbugs.validate.judging.likeness import Ground, Likeness, compare_crashes, innermost, is_among
from mlirbugs.validate.judging.messages import quotes, same_message
from mlirbugs.validate.judging.outputs import are_said_to_differ, comparable, other_pipeline, shows
from mlirbugs.validate.judging.stops import Stop, find_stop
from mlirbugs.validate.judging.wording import NOUNS, crash_clause, shortened
from mlirbugs.validate.porting.port import Attempt
from mlirbugs.validate.running.observation import Observation

_OUT_OF_MEMORY = re.compile(r"out of memory|bad_alloc|out-of-memory|allocation-size-too-big")
_NOTHING = Failure(FailureKind.OTHER)


class Twin(NamedTuple):
    """The run of the report's other pipeline for the same function."""

    agrees: bool | None  # None where it gives no output
    lossy: bool
    said_to_differ: bool


class Trial:
    def __init__(self, inquiry: Inquiry, attempt: Attempt, turn: int) -> None:
        self.inquiry, self.attempt, self._turn = inquiry, attempt, turn
        self.toolchain, self.remarks, self.stated = inquiry.toolchain, inquiry.findings.remarks, inquiry.reproducer.pipe
        self.has_failure, self.reported = inquiry.reported is not None, inquiry.reported or _NOTHING
        self.seen = inquiry.runner.observe(attempt, turn)
        self.run = self.seen.run
        self.stage = attempt.command.stages[self.run.stage]
        limits = inquiry.runner.settings.limits
        self.seconds, self.memory_mb = inquiry.runner.time_limit, limits.memory_bytes >> 20
        self.output_mb = limits.output_bytes >> 20

    @property
    def noun(self) -> str:
        return NOUNS[self.reported.kind]

    # Limits.

    @property
    def reports_no_memory(self) -> bool:
        return self.reported.kind in CRASH_KINDS and bool(_OUT_OF_MEMORY.search(self.reported.message or ""))

    @cached_property
    def failed_allocation(self) -> Failure | None:
        """Where the tool itself gave up for lack of memory."""
        failure = parse_log(self.run.stderr) if self.run.exceeded is Exceeded.MEMORY else None
        return failure if failure and _OUT_OF_MEMORY.search(failure.message or "") else None

    # Crashes.

    @property
    def crash(self) -> Failure:
        return self.seen.failure or _NOTHING

    @property
    def crashes(self) -> str:
        return crash_clause(self.crash, self.run.signal)

    @cached_property
    def likeness(self) -> Likeness:
        """To the reproducer's own log, or else to the issue's."""
        own = compare_crashes(self.reported, self.crash, same_case=True)
        main = self.inquiry.findings.failure
        if own.same or not (main and self.inquiry.reproducer.failure):
            return own
        other = compare_crashes(main, self.crash, same_case=True)
        return other if other.same else own

    @property
    def fails_quoted_check(self) -> bool:
        return any(quotes(check, self.crash.message or "") for check in self.remarks.checks)

    @property
    def named_function(self) -> str | None:
        return next((name for name in self.remarks.functions if is_among(name, innermost(self.crash))), None)

    @property
    def is_before_passes(self) -> bool:
        reads_only = self.attempt.command == self.attempt.command.reading_only
        return self.crash.phase in (Phase.PARSING, Phase.VERIFYING) and self.run.stage == 0 and not reads_only

    @property
    def is_like_witness(self) -> bool:
        grounds = {compare_crashes(each, self.crash, same_case=True).ground for each in self.inquiry.witnesses}
        return not grounds.isdisjoint((Ground.FRAMES, Ground.MESSAGE))

    # Errors.

    @property
    def error(self) -> str:
        return error_in(self.seen)

    @cached_property
    def reported_error(self) -> str | None:
        said = self.reported.message if self.reported.kind is FailureKind.DIAGNOSTIC else None
        same = (each for each in self.seen.errors if said and same_message(said, each, exact_numbers=True))
        return shortened(next(same, "")) or None

    @cached_property
    def input_refusal(self) -> Observation | None:
        return self.inquiry.input_refusal(self.attempt) if self.run.stage == 0 else None

    @property
    def stale_input(self) -> str | None:
        refusal = self.input_refusal and self.inquiry.stale_input(self.attempt)
        return error_in(refusal) if refusal else None

    @cached_property
    def hidden_complaint(self) -> str:
        """Bad input hides errors in a pipeline, and then the reported command was never really run."""
        command = self.attempt.command
        refusal = self.input_refusal and command != command.reading_only and self.inquiry.flag_refusal(command)
        return refusal.run.stderr if refusal else ""

    def missing_part(self, stderr: str) -> str | None:
        return refusals.missing_part(stderr, self.attempt.input, self.toolchain)

    @cached_property
    def stop(self) -> Stop:
        if self.stage.work is not Work.RUNS_PASSES or self.input_refusal or self.run.exit_code == 0:
            return Stop((), 0, by_verifier=False)
        return find_stop(self.attempt, self.seen, self.inquiry.runner)

    @property
    def skipped_pass(self) -> str | None:
        """The first that never ran, if the reported failure may lie in it or beyond."""
        was_on_reading = self.reported.phase in (Phase.PARSING, Phase.VERIFYING)
        return None if was_on_reading or self.stop.has_reached(self.reported.pass_class) else self.stop.first_skipped

    # Output.

    @cached_property
    def shows_actual(self) -> bool:
        return shows(self.run.stdout, self.inquiry.reproducer.actual_output)

    @cached_property
    def shows_expected(self) -> bool:
        return shows(self.run.stdout, self.inquiry.reproducer.expected_output)

    @property
    def shows_wrong_output(self) -> bool:
        if not self.shows_actual or self.shows_expected:
            return False
        # Of two pipelines, one is the reference, and its output is not the wrong one.
        reproducer = self.inquiry.reproducer
        is_alone = self.has_failure and not other_pipeline(self.inquiry.findings, reproducer)
        return bool(reproducer.expected_output) or is_alone

    @cached_property
    def twin(self) -> Twin | None:
        inquiry = self.inquiry
        reproducer = other_pipeline(inquiry.findings, inquiry.reproducer) if self.has_failure else None
        if reproducer is None:
            return None
        attempt = inquiry.attempt(reproducer)
        other = inquiry.runner.observe(attempt, self._turn).run
        if other.exit_code == 1 and (ported := inquiry.ported(attempt)):
            attempt, other = ported, inquiry.runner.observe(ported, self._turn).run
        has_output = other.exit_code == 0 and (self.run.stdout.strip() or other.stdout.strip())
        agrees = comparable(self.run.stdout) == comparable(other.stdout) if has_output else None
        return Twin(agrees, attempt.lossy, are_said_to_differ(inquiry.reproducer, reproducer))


def error_in(seen: Observation) -> str:
    said = seen.errors[0] if seen.errors else refusals.complaint(seen.run.stderr)
    return shortened(said or f"exit status {seen.run.exit_code}, with no message")
