"""The command that reduces one issue or one file. It adds nothing to the store."""

import logging
import math
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from mlirbugs.core.errors import UsageError
from mlirbugs.core.findings import Findings
from mlirbugs.core.results import Outcome, Verdict
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.core.values import Names, checked, listed
from mlirbugs.jobs.access import Data, reading
from mlirbugs.jobs.planning import spec_for_issue
from mlirbugs.jobs.validation import ValidateOptions, chosen_keys
from mlirbugs.reduce.issues import Start, reduce_from, start_of
from mlirbugs.reduce.own_files import cases_of_text, read_cases
from mlirbugs.reduce.reduction import BUDGET_SECONDS, NotReducibleError, Reduced
from mlirbugs.reduce.trials import try_each
from mlirbugs.syntax.command import Case
from mlirbugs.validate.running.runner import Runner, open_runner
from mlirbugs.validate.toolchains.specs import resolve
from mlirbugs.validate.verdicts import deciding

log = logging.getLogger(__name__)

_ISSUE = re.compile(r"(?:(?:[\w.-]+/[\w.-]+)?#)?\d+")


def reduce(
    target: int | str | Path,
    llvm: str | Path,
    flags: Names = (),
    output: str | Path | None = None,
    data: Data = None,
    budget: float = BUDGET_SECONDS,
    options: ValidateOptions | None = None,
) -> Reduced:
    """`target` is an issue or a file. After `budget` seconds, or on Ctrl-C, it returns the best result so far."""
    options, spec, flags = options or ValidateOptions(), checked("llvm", llvm, str), listed("flags", flags)
    if not 0 < checked("budget", budget, float) < math.inf:
        raise UsageError(f"--budget must be more than 0, not {budget}")
    destination = None if output is None else _writable(Path(checked("output", output, str)).expanduser())
    source: Findings | list[Case]
    if isinstance(target, Path) or (isinstance(target, str) and not _ISSUE.fullmatch(target)):
        source = read_cases(file := Path(target).expanduser(), flags)
        if destination and destination.exists() and destination.samefile(file):
            raise UsageError(f"-o names the input, {target}, which is never overwritten")
    else:
        source, spec = _issue(target, spec, data, options)
        if flags:
            source = cases_of_text(next((each.input for each in source.reproducers if each.input), ""), flags)
    options.check_sandbox()
    with open_runner(resolve(spec, options.build_options), options.settings, options.cores) as runner:
        start = _of_issue(source, runner) if isinstance(source, Findings) else _of_file(source, runner)
        reduced = reduce_from(start, runner, budget, options.cores, log.info)
    if destination:
        destination.write_text(reduced.reduction.input, encoding="utf-8")
    return reduced


def _writable(path: Path) -> Path:
    """Before the work, not after."""
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"-o takes a file in a folder that exists, not {path}")
    return path


def _issue(issue: int | str, spec: str, data: Data, options: ValidateOptions) -> tuple[Findings, str]:
    with reading(data, issue) as store:
        (key,) = chosen_keys(store, replace(options, issues=[issue]))
        return findings_of(store, key), spec_for_issue(store, spec, key, options.build_options)


def _of_issue(findings: Findings, runner: Runner) -> Start:
    from mlirbugs.validate.judging.judge import judge_issue  # a file needs neither the judge nor the porting rules

    judged, label = judge_issue(findings, runner), runner.toolchain.label
    runner.new_runs |= judged.new_runs
    if start := start_of(findings, judged.validations, Verdict.REPRODUCED):
        return start
    found = next(iter(deciding(judged.validations).values()), None)
    if not found:
        raise NotReducibleError("the issue's reproducer is withheld from this dataset")
    if found.verdict is Verdict.REPRODUCED:
        kind = "hang" if found.outcome is Outcome.TIMEOUT else "wrong result"
        raise NotReducibleError(f"a {kind} cannot be reduced: nothing tells whether a smaller input has the same one")
    if start := start_of(findings, judged.validations, Verdict.OTHER_CRASH):
        log.warning("on %s it has another crash than the reported one, and that is what is reduced", label)
        return start
    raise NotReducibleError(f"the issue does not reproduce on {label}, where it is {found.verdict}: {found.evidence}")


def _of_file(cases: Sequence[Case], runner: Runner) -> Start:
    """Of several RUN lines, the first that crashes, else the first with an error."""
    trials, refusals = try_each(cases, runner)
    for outcome in (Outcome.CRASH, Outcome.DIAGNOSTIC, Outcome.TIMEOUT):
        for case, seen in trials:
            if seen.outcome is outcome:
                return Start(case)
    if refusals:
        raise NotReducibleError(refusals[0])
    return Start(trials[-1].case)
