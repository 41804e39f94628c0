"""Rewrites a reproducer, one error at a time, until a build accepts its flags and its input."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from mlirbugs.syntax.command import Case, Command, Stage
from mlirbugs.syntax.ops import ScannedText
from mlirbugs.syntax.tools import MLIR_OPT
from mlirbugs.validate.porting.diagnostic import Diagnostic, first_error
from mlirbugs.validate.porting.rule import EditStep, Rule, unknown_op
from mlirbugs.validate.porting.rules.catalogue import INPUT_RULES
from mlirbugs.validate.porting.rules.command_lines import RULES as FLAG_RULES
from mlirbugs.validate.porting.rules.command_lines import FlagRule, Probe
from mlirbugs.validate.porting.rules.ignored import has_ignored_form
from mlirbugs.validate.porting.rules.removed import REMOVALS, Removal

# Each round and each probe may cost a run of the build.
MAX_ROUNDS = 32
MAX_PROBES = 64


class Attempt(Case, frozen=True):
    rules: tuple[str, ...] = ()
    lossy: bool = False  # the meaning may have changed, or the trigger may be gone


Refusal = Callable[[Attempt], str | None]


def port(attempt: Attempt, release: int, refusal: Refusal) -> Attempt | None:
    """The attempt as the build accepts it, or None. `refusal` gives the build's complaint, or None if it has none."""
    probe = _limited_probe(refusal)
    seen = {(attempt.command, attempt.input)}
    while (stderr := refusal(attempt)) is not None:
        candidates = _mended(attempt, stderr, release, probe)
        mended = next((new for new in candidates if (new.command, new.input) not in seen), None)
        if mended is None or len(seen) > MAX_ROUNDS:
            return None
        attempt = mended
        seen.add((attempt.command, attempt.input))
    if attempt.rules and not attempt.lossy and has_ignored_form(attempt.input, release):
        return replace(attempt, lossy=True)
    return attempt


def is_known_drift(attempt: Attempt, stderr: str, release: int) -> bool:
    """Whether the diagnostic comes from a change of syntax between releases, rather than from malformed input."""
    error = first_error(stderr)
    if error is None:
        return False
    changes: list[Rule | Removal] = [*(rule for rule in INPUT_RULES if not rule.repair), *REMOVALS]
    matching = [change for change in changes if release in change.releases and error.matches(change.error)]
    source = ScannedText(attempt.input)
    names_an_op = error.matches(unknown_op(r"\w+\.[\w.]+"))  # then the name is the old form, whatever follows it
    return any(names_an_op or not change.steps or _finds_culprit(change.steps, source, error) for change in matching)


def _mended(attempt: Attempt, stderr: str, release: int, probe: Probe) -> Iterator[Attempt]:
    for flag_rule in FLAG_RULES:
        if release in flag_rule.releases and re.search(flag_rule.error, stderr):
            for command in _with_mended_stage(attempt.command, flag_rule, probe):
                yield replace(_credited(attempt, flag_rule), command=command)
    if error := first_error(stderr):
        source = ScannedText(attempt.input)
        for rule in INPUT_RULES:
            if release in rule.releases and error.matches(rule.error) and _finds_culprit(rule.steps, source, error):
                yield replace(_credited(attempt, rule), input=rule.rewrite(source))


def _with_mended_stage(command: Command, rule: FlagRule, probe: Probe) -> Iterator[Command]:
    """In a pipe, only a stage that has the error itself may change."""
    stages = command.stages
    for index, stage in enumerate(stages):
        if stage.tool == MLIR_OPT and (len(stages) == 1 or re.search(rule.error, probe(stage) or "")):
            yield Command((*stages[:index], rule.rewrite(stage, probe), *stages[index + 1 :]))


def _finds_culprit(steps: tuple[EditStep, ...], source: ScannedText, error: Diagnostic) -> bool:
    """Whether the steps find their form at the place that the error names."""
    start, end = error.span(source)
    return any(edit.start <= end and start <= edit.end for step in steps for edit in step(source))


def _limited_probe(refusal: Refusal) -> Probe:
    answers: dict[Stage, str | None] = {}

    def probe(stage: Stage) -> str | None:
        if stage not in answers and len(answers) < MAX_PROBES:
            answers[stage] = refusal(Attempt(Command((stage,)), "module {}\n"))
        return answers.get(stage)

    return probe


def _credited(attempt: Attempt, rule: Rule | FlagRule) -> Attempt:
    return replace(attempt, rules=tuple(dict.fromkeys((*attempt.rules, rule.name))), lossy=attempt.lossy or rule.lossy)
