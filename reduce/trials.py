"""Runs the cases of a user's own file. One RUN line that a build cannot run says nothing about the others."""

from collections.abc import Iterable
from typing import NamedTuple

from mlirbugs.core.results import Outcome
from mlirbugs.reduce.reduction import obstacle
from mlirbugs.syntax.command import Case
from mlirbugs.validate.running.fitting import UnsupportedError, fit
from mlirbugs.validate.running.observation import Observation
from mlirbugs.validate.running.runner import Runner


class Trial(NamedTuple):
    case: Case  # fitted to the build
    seen: Observation


def try_each(cases: Iterable[Case], runner: Runner) -> tuple[list[Trial], list[str]]:
    """Those that ran, and why each of the others could not."""
    trials, refusals = [], []
    for stated in cases:
        try:
            case = Case(fit(stated.command, runner.toolchain, runner.settings.sandbox), stated.input)
        except UnsupportedError as refusal:
            refusals.append(f"it cannot be run: {refusal}")
            continue
        for turn in range(runner.settings.repeat):
            if (seen := runner.observe(case, turn)).outcome is not Outcome.CLEAN:
                break
        if cause := obstacle(case, seen, runner.toolchain):
            refusals.append(cause)
        else:
            trials.append(Trial(case, seen))
    return trials, refusals
