"""One regression test for each live or fixed issue, fit for `mlir/test`."""

import logging
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from mlirbugs.core.findings import FailureKind, Reproducer
from mlirbugs.core.results import FIXED, Outcome, Run, Status, Toolchain, Validation, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.datasets import TEMPLATES
from mlirbugs.datasets.exports import lit_text
from mlirbugs.datasets.exports.folder import Exported, export_folder
from mlirbugs.datasets.exports.lit_suite import lit_stages, needed_features
from mlirbugs.datasets.exports.unsandboxed import confined
from mlirbugs.datasets.masking import WITHHELD_INPUT, Mask
from mlirbugs.datasets.selection import Selected, Selection, case_as_run, file_stem, selected_issues
from mlirbugs.syntax.command import Case, Command, Stage
from mlirbugs.syntax.flags import Trait
from mlirbugs.syntax.tools import MLIR_OPT, MLIR_TRANSLATE
from mlirbugs.triage.dossier import Dossier
from mlirbugs.triage.status import shows_a_fix
from mlirbugs.triage.toolchain_names import validated_toolchain
from mlirbugs.validate.at_hand import RunnersAtHand
from mlirbugs.validate.judging.judge import judge_issue
from mlirbugs.validate.judging.witnesses import witnesses_in
from mlirbugs.validate.running.observation import observe
from mlirbugs.validate.running.runner import NotRunError, Runner
from mlirbugs.validate.verdicts import case_of

log = logging.getLogger(__name__)

VERIFY = "verify-diagnostics"
FILECHECK = "FileCheck %s"


class UnfitError(Exception):
    """Why an issue gets no test."""


class Side(NamedTuple):
    """A build, and what it made of the issue."""

    runner: Runner
    can_run: bool
    run: Validation


def export_tests(store: Store, selection: Selection, folder: Path) -> Exported:
    result, mask, toolchains = Exported(), Mask(), stored_toolchains(store)
    asked = validated_toolchain(store, selection.llvm) if selection.llvm else None
    with export_folder(folder) as staging, RunnersAtHand(store) as runners:
        for dossier in selected_issues(store, selection):
            try:
                text = _test_of(mask.dossier(dossier), toolchains, asked, runners)
            except UnfitError as reason:
                log.info("issue %d is left out: %s", dossier.key[1], reason)
                result.left_out += 1
            else:
                (staging / f"{file_stem(dossier.key)}.mlir").write_bytes(text.encode())
                result.written += 1
        shutil.copyfile(TEMPLATES / "upstream-lit.cfg", staging / "lit.cfg")
    return result


def _test_of(
    dossier: Dossier, toolchains: Mapping[str, Toolchain], asked: Toolchain | None, runners: RunnersAtHand
) -> str:
    standing = dossier.standing
    if standing.status not in (Status.LIVE, Status.FIXED) or not standing.last_reproduced_on:
        raise UnfitError("it is neither live nor fixed")
    last = toolchains[standing.last_reproduced_on]
    if standing.status is Status.LIVE:
        run = dossier.deciding[last.toolchain_id]
        return Regression(dossier, Side(*runners.of(last), run)).expected_to_fail()
    fixed = [
        toolchains[name]
        for name, run in dossier.deciding.items()
        if last.is_older_than(toolchains[name]) and shows_a_fix(run, dossier.validations)
    ]
    build = asked if asked in fixed else max(fixed, key=lambda each: each.age)
    run = dossier.deciding[build.toolchain_id]
    failed = [
        each for each in dossier.validations if each.verdict is Verdict.REPRODUCED and case_of(each) == case_of(run)
    ]
    reduced_on = {each.toolchain_id for each in dossier.reductions}
    witness = max(failed, key=lambda each: (each.toolchain_id in reduced_on, toolchains[each.toolchain_id].age))
    before = Side(*runners.of(toolchains[witness.toolchain_id]), witness)
    return Regression(dossier, before).passing_on(Side(*runners.of(build), run))


class Regression:
    """What it checks was seen in a stored run, or in a new one in the sandbox."""

    def __init__(self, dossier: Dossier, witness: Side) -> None:
        self._dossier, self._witness = dossier, witness
        known = (each for each in dossier.findings.reproducers if each.reproducer_id == witness.run.reproducer_id)
        reproducer = next(known, None)
        if not (reproducer and reproducer.input):
            raise UnfitError("its reproducer is withheld, or no longer in the report")
        self._reproducer: Reproducer = reproducer

    def expected_to_fail(self) -> str:
        run = self._witness.run
        if run.flaky or not (run.signal or run.exit_code) or run.outcome is Outcome.TIMEOUT:
            raise UnfitError("lit cannot expect a hang, a wrong output or a flaky failure")
        for candidate in self._candidates():
            case = self._seen_to_fail(candidate)
            if case:
                features = needed_features(Selected(self._dossier, self._reproducer, case, ()))
                return self._file(case, _pipe(case.command), features=features, fixed=None)
        raise UnfitError("it no longer fails without its comments and paths")

    def passing_on(self, fixed: Side) -> str:
        for candidate in self._candidates():
            with suppress(NotRunError):
                case = self._judged(candidate, fixed.runner, FIXED)
                if case and self._seen_to_fail(candidate):
                    return self._checking(case, fixed.runner.observe(case).run, fixed)
        # With the build gone, only the case that it ran can be checked.
        ran = self._as_run(fixed.run)
        if fixed.can_run:
            raise UnfitError("without its comments and paths, it doesn't show the fix")
        try:
            run = fixed.runner.observe(ran).run
        except NotRunError:  # a dataset holds no standard output
            stage = len(ran.command.stages) - 1
            if stage and fixed.run.verdict is not Verdict.CLEAN:
                raise UnfitError("no stored run says which of its tools gives the error") from None
            run = Run(stage, fixed.run.exit_code, None, None, 0, "", fixed.run.stderr or "")
        return self._checking(_fit_for_upstream(ran), run, fixed)

    def _as_run(self, run: Validation) -> Case:
        case = case_as_run(self._reproducer, run)
        if case.input == WITHHELD_INPUT:
            raise UnfitError("its reproducer is withheld")
        return Case(Command.of_line(run.run_command), case.input) if run.run_command else case

    def _reduced(self, toolchain_id: str | None = None) -> Iterator[Case]:
        for each in reversed(self._dossier.reductions):
            if toolchain_id in (None, each.toolchain_id):
                with suppress(UnfitError):
                    yield _fit_for_upstream(Case(Command.of((each.tool, *each.args)), each.input))

    def _candidates(self) -> Iterator[Case]:
        yield from self._reduced()
        yield _fit_for_upstream(self._as_run(self._witness.run))

    def _seen_to_fail(self, case: Case) -> Case | None:
        if self._witness.can_run:
            return self._judged(case, self._witness.runner, [Verdict.REPRODUCED])
        is_from_elsewhere = case in self._reduced() and case not in self._reduced(self._witness.run.toolchain_id)
        return None if is_from_elsewhere else case

    def _judged(self, case: Case, runner: Runner, wanted: Sequence[Verdict]) -> Case | None:
        """The case as the build takes it, if it gets one of these verdicts."""
        reproducer = replace(self._reproducer.running(case.command), input=case.input)
        findings = replace(self._dossier.findings, reproducers=(reproducer,))
        witnesses = witnesses_in(self._dossier.validations, runner.toolchain.toolchain_id)
        judged = judge_issue(findings, runner, witnesses)
        runner.new_runs.update(judged.new_runs)
        for run in judged.validations:
            if run.verdict in wanted:
                return _fit_for_upstream(case_as_run(reproducer, run))
        return None

    def _checking(self, case: Case, run: Run, fixed: Side) -> str:
        errors = observe(run, case.input).errors
        if not (errors or run.exit_code):
            return self._checking_output(case, run, fixed)
        if case.command.first.has_flag(VERIFY):
            raise UnfitError("the fixed build doesn't print the errors that its input expects")
        if run.stage == 0 and (expecting := self._expecting(case, run, fixed.runner)):
            return self._file(expecting, _pipe(expecting.command), fixed)
        message = lit_text.fit_part(errors[0] if errors else run.stderr.strip())
        before = self._witness.run
        if not message or (before.outcome is Outcome.DIAGNOSTIC and message in (before.stderr or "")):
            raise UnfitError("no error tells the fixed build from the other")
        # `not` fails on a crash.
        stages = _pipe(Command(case.command.stages[: run.stage + 1]))
        stages[-1] = f"{'not ' * bool(run.exit_code)}{stages[-1]} 2>&1"
        return self._file(case, [*stages, FILECHECK], fixed, lit_text.checks([message]))

    def _expecting(self, case: Case, run: Run, runner: Runner) -> Case | None:
        """The flag stops the printing of the op at fault, which is where some crashes were."""
        first = case.command.first
        command = Command((Stage(first.tool, (*first.args, f"--{VERIFY}")),))
        expecting = Case(command, lit_text.with_expectations(case.input, run.stderr))
        with suppress(NotRunError):
            passes = runner.observe(expecting).outcome is Outcome.CLEAN
            if passes and expecting.input != case.input and self._witness.runner.observe(expecting).run.exit_code != 0:
                return expecting
        return None

    def _checking_output(self, case: Case, run: Run, fixed: Side) -> str:
        failure, before = self._reproducer.failure or self._dossier.findings.failure, self._witness.run
        is_miscompile = before.outcome is Outcome.CLEAN or bool(failure and failure.kind is FailureKind.MISCOMPILE)
        varies = fixed.can_run and fixed.runner.observe(case, turn=1).run.stdout != run.stdout
        checks = [] if varies else lit_text.output_checks(run.stdout, whole=is_miscompile)
        stages = _pipe(case.command)
        if before.exit_code == 0 and not checks:
            raise UnfitError("only its output tells the fixed build from the other, and none can be checked")
        if before.exit_code == 0 and before.outcome is Outcome.DIAGNOSTIC:
            return self._file(
                case, [*stages[:-1], f"{stages[-1]} 2>&1", f"{FILECHECK} --implicit-check-not=error:"], fixed, checks
            )
        return self._file(case, stages + [FILECHECK] * bool(checks), fixed, checks)

    def _file(
        self,
        case: Case,
        stages: list[str],
        fixed: Side | None,
        checks: Sequence[str] = (),
        features: Sequence[str] = (),
    ) -> str:
        needs = {*features, *("asserts" for flag in case.command.flags if flag.has(Trait.NEEDS_ASSERTIONS))}
        (repo, number), witness = self._dossier.key, _name(self._witness)
        lines = [
            f"// RUN: {' | '.join(stages)}",
            *(f"// REQUIRES: {feature}" for feature in sorted(needs)),
            *([] if fixed else ["// XFAIL: *"]),
            "",
            f"// https://github.com/{quote(repo.lower())}/issues/{number}",
            f"// It failed on {witness}, and passes on {_name(fixed)}." if fixed else f"// It fails on {witness}.",
            "",
            *checks,
            *[""] * bool(checks),
        ]
        return "\n".join([*lines, case.input])


def _name(side: Side) -> str:
    return "LLVM " + re.sub(r"[^0-9a-z.@+]", "", side.runner.toolchain.label).replace("+assertions", " with assertions")


def _fit_for_upstream(case: Case) -> Case:
    command = case.command
    if {stage.tool for stage in command.stages} - {MLIR_OPT, MLIR_TRANSLATE} or command.input_name != "input.mlir":
        raise UnfitError("it is no MLIR for mlir-opt or mlir-translate")
    safe = confined(Case(command, lit_text.inert(case.input, command.first.has_flag(VERIFY))))
    if not safe or any(lit_text.holds_a_directive(word) for stage in command.words for word in stage):
        raise UnfitError("its command may not run outside the sandbox")
    return safe


def _pipe(command: Command) -> list[str]:
    return lit_stages(command, "%s")
