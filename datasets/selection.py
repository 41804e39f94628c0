"""Which reproducer of which issues an export takes."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.errors import UsageError
from mlirbugs.core.findings import Failure, Reproducer
from mlirbugs.core.reports import DEFAULT_REPO, Key, merge_reports
from mlirbugs.core.results import Validation, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import all_findings
from mlirbugs.core.store.received import reports_of
from mlirbugs.core.values import Options
from mlirbugs.scrape.github_json import timestamp
from mlirbugs.scrape.sources import parse_date
from mlirbugs.syntax.command import Command
from mlirbugs.triage.toolchain_names import validated_toolchain
from mlirbugs.validate.verdicts import deciding, validations_of


class Selection(Options, frozen=True):
    """Each filter that is given must hold, for any one of its values."""

    verdicts: Sequence[str] = ()
    llvm: str | None = None
    dialects: Sequence[str] = ()
    passes: Sequence[str] = ()
    since: str | None = None
    until: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := set(self.verdicts) - set(Verdict):
            raise UsageError(f"{unknown.pop()!r} is no verdict; they are {', '.join(Verdict)}")


class Selected(Struct, frozen=True):
    name: str
    key: Key
    reproducer: Reproducer
    failure: Failure | None
    ported_by: tuple[str, ...]

    @property
    def text(self) -> str:
        return self.reproducer.input or ""


def selected_cases(store: Store, selection: Selection) -> Iterator[Selected]:
    toolchain = selection.llvm and validated_toolchain(store, selection.llvm)
    newest_first = [toolchain.toolchain_id] if toolchain else list(reversed(stored_toolchains(store)))
    since = selection.since and timestamp(parse_date(selection.since, "--since"))
    until = selection.until and timestamp(parse_date(selection.until, "--until"))
    passes = {name.lstrip("-") for name in selection.passes}
    for key, findings in all_findings(store):
        if (selection.dialects and set(selection.dialects).isdisjoint(findings.dialects)) or (
            passes and passes.isdisjoint(findings.passes)
        ):
            continue
        if since or until:
            created = merge_reports(reports_of(store, key)).created_at
            if not created or (since and created < since) or (until and created >= until):
                continue
        runnable = {each.reproducer_id: each for each in findings.reproducers if each.input and each.tool}
        reproducer = next(iter(runnable.values()), None)
        rules: tuple[str, ...] = ()
        if selection.verdicts or toolchain:
            verdicts = deciding(validations_of(store, key, findings))
            fitting = [
                each
                for each in map(verdicts.get, newest_first)
                if each and each.reproducer_id in runnable and each.verdict in (selection.verdicts or list(Verdict))
            ]
            if not fitting:
                continue
            run = min(fitting, key=lambda each: bool(each.ported_by))
            reproducer, rules = _as_it_ran(runnable[run.reproducer_id], run), run.ported_by
        if reproducer:
            prefix = "" if key[0] == DEFAULT_REPO else re.sub(r"[^A-Za-z0-9]+", "-", key[0]).strip("-") + "-"
            failure = reproducer.failure or findings.failure
            yield Selected(f"{prefix}{key[1]}", key, reproducer, failure, rules)


def _as_it_ran(reproducer: Reproducer, run: Validation) -> Reproducer:
    """A verdict that was reached by porting says nothing about the input as reported."""
    if run.ported_by and run.run_command:
        reproducer = reproducer.running(Command.of_line(run.run_command))
    return replace(reproducer, input=run.ported_input or reproducer.input)
