"""The failures in a user's own files: inputs, logs, and reports in Markdown."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Failure, FailureKind
from mlirbugs.core.reports import DEFAULT_REPO, Report, Source
from mlirbugs.core.results import Outcome, Toolchain
from mlirbugs.reduce.own_files import read_cases, read_text
from mlirbugs.reduce.reduction import Reduced
from mlirbugs.reduce.trials import Trial, try_each
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.passes import passes_of
from mlirbugs.triage.evidence import evidence_of
from mlirbugs.triage.saved_logs import log_text, sighting_in
from mlirbugs.triage.ties import Sighting
from mlirbugs.validate.running.runner import Runner


class Form(Enum):
    INPUT = auto()
    LOG = auto()
    REPORT = auto()


_SUFFIXES = {
    Form.INPUT: ".mlir .mlirbc .ll .td .pdll",
    Form.LOG: ".log .err .stderr",
    Form.REPORT: ".md .markdown",
}
_FORMS = {suffix: form for form, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# What stands beside crashes in a folder, and is none.
_OTHER_SUFFIXES = frozenset(
    [".json", ".jsonl", ".yaml", ".yml", ".toml", ".cfg", ".csv", ".html", ".sh", ".py", ".cpp", ".h"]
)
# An input's comments may quote a failure, which need not be the one that it has.
_COMMENT_LINE = re.compile(r"^[ \t]*+//.*", re.M)


class NeedsToolchainError(MlirbugsError):
    def __init__(self) -> None:
        super().__init__("it has to be run; give --llvm")


class Exhibit(NamedTuple):
    file: str
    sighting: Sighting
    case: Case | None = None  # where we ran it to this failure
    is_claimed: bool = False  # a report calls it a bug
    reduced: Reduced | None = None

    @property
    def is_a_bug(self) -> bool:
        """An error is most often the right answer to a bad input."""
        return self.is_claimed or any(each.kind is not FailureKind.DIAGNOSTIC for each in self.sighting.failures)

    def with_reduced(self, reduced: Reduced) -> "Exhibit":
        """The passes that are left, and the smallest input, may tie it to more."""
        smallest = reduced.reduction
        passes, inputs = frozenset(smallest.passes_needed), (*self.sighting.inputs, smallest.input)
        return self._replace(sighting=replace(self.sighting, passes=passes, inputs=inputs), reduced=reduced)


def shown(name: object) -> str:
    """A file's name may hold bytes that are no UTF-8, and JSON may not."""
    return os.fsencode(str(name)).decode(errors="backslashreplace")


def files_in(paths: Sequence[Path], leave_out: Path, refuse: Callable[[OSError], None]) -> Iterator[Path]:
    """A path that is named counts whatever it is; in folders, hidden files and scripts don't."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for parent, folders, names in os.walk(path, onerror=refuse):
            folders[:] = sorted(n for n in folders if n[0] != "." and Path(parent, n).resolve() != leave_out)
            files = (Path(parent, name) for name in sorted(names) if name[0] != ".")
            yield from (file for file in files if file.suffix not in _OTHER_SUFFIXES)


def exhibits_in(path: Path, flags: Sequence[str], runner: Runner | None) -> list[Exhibit]:
    """Empty where the file doesn't fail. Raises MlirbugsError or OSError for a bad one."""
    if path.exists() and not path.is_file():
        raise MlirbugsError("it is no regular file")
    form = _FORMS.get(path.suffix.lower())
    if form is Form.REPORT:
        return _in_report(path, runner)
    if form is not Form.INPUT:
        # Fuzzers give their files any name, so what shows no failure is taken for an input.
        with path.open("rb") as file:
            log = log_text(file)
        sighting = sighting_in(log if form is Form.LOG else _COMMENT_LINE.sub("", log))
        if sighting or form is Form.LOG or (path.suffix in (".txt", ".out") and not runner):
            return [Exhibit(shown(path), sighting)] if sighting else []
    cases = read_cases(path, flags)
    if not runner:
        raise NeedsToolchainError
    trials, refusals = try_each(cases, runner.fork())
    exhibits = [exhibit for trial in trials if (exhibit := _exhibit(shown(path), trial, runner.toolchain))]
    if refusals and not any(each.is_a_bug for each in exhibits):
        raise MlirbugsError(refusals[0])
    return exhibits


def _exhibit(file: str, trial: Trial, toolchain: Toolchain) -> Exhibit | None:
    case, seen = trial
    if not (failure := Failure(FailureKind.HANG) if seen.outcome is Outcome.TIMEOUT else seen.failure):
        return None
    passes = frozenset(each.name for each in passes_of(case))
    return Exhibit(file, Sighting((failure,), passes, (case.input,), frozenset({toolchain.toolchain_id})), case)


def _in_report(path: Path, runner: Runner | None) -> list[Exhibit]:
    """It is read and validated as an issue is."""
    # Compiling their patterns takes longer than grouping a few logs does.
    from mlirbugs.parse.issues import parse_report
    from mlirbugs.validate.judging.judge import judge_issue

    text = read_text(path)
    heading = text.lstrip().partition("\n")[0]
    report = Report(DEFAULT_REPO, 0, Source.GITHUB, heading[2:] if heading.startswith("# ") else "", text)
    findings, _ = parse_report(report)
    if not (runner or findings.failure) and any(each.input for each in findings.reproducers):
        raise NeedsToolchainError
    validations = judge_issue(findings, runner).validations if runner else []
    evidence = evidence_of(report.key, findings, validations)
    sightings = [evidence.bug] if evidence.bug.failures else evidence.others[:1]
    inputs = {each.reproducer_id: each.input or "" for each in findings.reproducers}
    commands = {each.reproducer_id: each.pipe for each in findings.reproducers}

    def case_of(sighting: Sighting) -> Case | None:
        for run in validations:
            if run.failure in sighting.failures:
                command = Command.of_line(run.run_command) if run.run_command else commands[run.reproducer_id]
                return Case(command, run.ported_input or inputs[run.reproducer_id])
        return None

    return [Exhibit(shown(path), each, case_of(each), is_claimed=True) for each in sightings]
