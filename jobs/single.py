"""`repro`, which runs one issue and adds nothing to the store."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.errors import UsageError
from mlirbugs.core.findings import Reproducer
from mlirbugs.core.results import Toolchain, Validation
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.core.values import checked
from mlirbugs.jobs.access import Data, reading
from mlirbugs.jobs.bisecting import bisect as bisect
from mlirbugs.jobs.planning import spec_for_issue
from mlirbugs.jobs.validation import ValidateOptions, chosen_keys
from mlirbugs.syntax.command import Case, Command
from mlirbugs.validate.judging.judge import Judge
from mlirbugs.validate.judging.witnesses import witnesses_in
from mlirbugs.validate.running.runner import open_runner
from mlirbugs.validate.toolchains.specs import resolve
from mlirbugs.validate.verdicts import validations_of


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
        spec = spec_for_issue(store, checked("llvm", llvm, str), key, options.build_options)
        findings = findings_of(store, key)
        stored = validations_of(store, key, findings)
    if rank is None:
        rank = next((each.rank for each in findings.reproducers if each.input), 0)
    if not 0 <= checked("rank", rank, int) < len(findings.reproducers):
        raise UsageError(f"issue {issue} has reproducers of rank 0 to {len(findings.reproducers) - 1}")
    reproducer = findings.reproducers[rank]
    with open_runner(resolve(spec, options.build_options), options.settings) as runner:
        witnesses = witnesses_in(stored, runner.toolchain.toolchain_id).get(reproducer.reproducer_id, ())
        validation = Judge(findings, reproducer, runner, witnesses).validate()
        command = validation.run_command or reproducer.command
        case = Case(Command.of_line(command), validation.ported_input or reproducer.input or "") if command else None
        stdout = runner.observe(case).run.stdout if case and validation.seconds is not None else ""
    return Reproduction(runner.toolchain, reproducer, command, stdout, validation)
