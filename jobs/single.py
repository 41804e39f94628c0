"""The commands that run one issue: `repro` and `bisect`. They add nothing to the store."""

from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.findings import Findings, Reproducer
from mlirbugs.core.results import Toolchain, Validation, Verdict
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.core.values import Names, checked, listed
from mlirbugs.jobs.access import Data, reading
from mlirbugs.jobs.planning import plan_for
from mlirbugs.jobs.validation import ValidateOptions, chosen_keys
from mlirbugs.syntax.command import Case, Command
from mlirbugs.triage.bisection import Bisection, Step, search, search_stored
from mlirbugs.validate.judging.judge import Judge, judge_issue
from mlirbugs.validate.running.runner import open_runner
from mlirbugs.validate.toolchains.specs import RELEASE, names_a_commit, resolve
from mlirbugs.validate.verdicts import deciding


class Reproduction(Struct, frozen=True):
    toolchain: Toolchain
    reproducer: Reproducer
    command: str | None
    stdout: str
    validation: Validation


def repro(
    issue: int | str,
    llvm: str | Path,
    data: Data = None,
    rank: int | None = None,
    options: ValidateOptions | None = None,
) -> Reproduction:
    """Runs one reproducer afresh: by default, the first that has its input."""
    options = replace(options or ValidateOptions(), issues=[issue])
    options.check_sandbox()
    with reading(data, issue) as store:
        (key,) = chosen_keys(store, options)
        plan = plan_for(store, checked("llvm", llvm, str), [key], options.build_options)
        findings = findings_of(store, key)
    if not plan:
        raise MlirbugsError(f"issue {issue} names no commit that upstream has; choose another --llvm")
    if rank is None:
        rank = next((each.rank for each in findings.reproducers if each.input), 0)
    if not 0 <= checked("rank", rank, int) < len(findings.reproducers):
        raise UsageError(f"issue {issue} has reproducers of rank 0 to {len(findings.reproducers) - 1}")
    reproducer = findings.reproducers[rank]
    with open_runner(resolve(next(iter(plan)), options.build_options), options.settings) as runner:
        validation = Judge(findings, reproducer, runner).validate()
        command = validation.run_command or reproducer.command
        case = Case(Command.of_line(command), validation.ported_input or reproducer.input or "") if command else None
        stdout = runner.observe(case).run.stdout if case and validation.seconds is not None else ""
    return Reproduction(runner.toolchain, reproducer, command, stdout, validation)


def bisect(
    issue: int | str,
    llvm: Names = (),
    good: str | None = None,
    bad: str | None = None,
    data: Data = None,
    options: ValidateOptions | None = None,
) -> Bisection:
    """Between `good` and `bad` in either order; else across `llvm`, oldest first; else across the store's verdicts."""
    options = replace(options or ValidateOptions(), issues=[issue])
    if bool(good) != bool(bad) or (good and llvm):
        raise UsageError("give both --good and --bad, or several --llvm, or neither")
    with reading(data, issue) as store:
        (key,) = chosen_keys(store, options)
        findings = findings_of(store, key)
        if not (good and bad) and not llvm:
            return search_stored(store, key, findings)
        options.check_sandbox()
        test = partial(_test, findings, options)
        if good and bad:
            specs, bad_is_newer = _between(checked("good", good, str), checked("bad", bad, str), options)
            return search(specs, test, (not bad_is_newer, bad_is_newer))
        return search(listed("llvm", llvm), test)


def _between(good: str, bad: str, options: ValidateOptions) -> tuple[list[str], bool]:
    if names_a_commit(good) and names_a_commit(bad):
        repository = options.build_options.repository
        commits = repository.commits_between(good, bad)
        return commits, commits[-1] == repository.resolve(bad)
    if not all(RELEASE.fullmatch(spec) for spec in (good, bad)):
        raise UsageError(
            "--good and --bad take two commits or two releases; give other builds with --llvm, oldest first"
        )
    older, newer = sorted((good, bad), key=lambda spec: [int(part) for part in spec.split(".")])
    majors = range(int(older.partition(".")[0]) + 1, int(newer.partition(".")[0]))
    return [older, *map(str, majors), newer], newer == bad


def _test(findings: Findings, options: ValidateOptions, spec: str) -> Step:
    try:
        installation = resolve(spec, options.build_options)
    except MlirbugsError as error:
        return Step(spec, Verdict.ERROR, str(error))
    with open_runner(installation, options.settings) as runner:
        (validation,) = deciding(judge_issue(findings, runner).validations).values()
    return Step(spec, validation.verdict, validation.evidence)
