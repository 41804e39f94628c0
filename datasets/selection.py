"""Which issues a list or an export takes, and which reproducer of each."""

import logging
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from mlirbugs.core.errors import UsageError
from mlirbugs.core.findings import Failure, Reproducer
from mlirbugs.core.reports import DEFAULT_REPO, Key
from mlirbugs.core.results import Status, Validation, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import all_findings, find_key, findings_of
from mlirbugs.core.store.received import merged_report
from mlirbugs.core.values import Options
from mlirbugs.scrape.github_json import timestamp
from mlirbugs.scrape.sources import parse_date
from mlirbugs.syntax.command import Case, Command
from mlirbugs.triage.dossier import Dossier, dossier_of
from mlirbugs.triage.toolchain_names import validated_toolchain

log = logging.getLogger(__name__)


class Selection(Options, frozen=True):
    """Each filter that is given must hold, for any one of its values."""

    verdicts: Sequence[str] = ()
    llvm: str | None = None
    dialects: Sequence[str] = ()
    passes: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    issues: Sequence[int | str] = ()
    statuses: Sequence[str] = ()
    states: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        choices: dict[str, list[str]] = {"verdict": list(Verdict), "status": list(Status), "state": ["open", "closed"]}
        for (name, known), given in zip(choices.items(), (self.verdicts, self.statuses, self.states), strict=True):
            if unknown := [each for each in given if each not in known]:
                raise UsageError(f"{unknown[0]!r} is no {name}; they are {', '.join(known)}")


class Selected(Struct, frozen=True):
    dossier: Dossier
    reproducer: Reproducer
    case: Case  # as it ran, where a verdict chose it
    ported_by: tuple[str, ...]

    @property
    def name(self) -> str:
        return file_stem(self.dossier.key)

    @property
    def failure(self) -> Failure | None:
        return self.reproducer.failure or self.dossier.findings.failure


def file_stem(key: Key) -> str:
    prefix = "" if key[0] == DEFAULT_REPO else re.sub(r"[^A-Za-z0-9]+", "-", key[0]).strip("-") + "-"
    return f"{prefix}{key[1]}"


def selected_issues(store: Store, selection: Selection) -> Iterator[Dossier]:
    return (dossier for dossier, _ in _with_runs(store, selection))


def selected_cases(store: Store, selection: Selection, prefers_witness: bool = False) -> Iterator[Selected]:
    """The case behind the verdict or the status that was asked for, else the first."""
    for dossier, runs in _with_runs(store, selection):
        runnable = {each.reproducer_id: each for each in dossier.findings.reproducers if each.input and each.tool}
        witness = dossier.deciding.get(dossier.standing.last_reproduced_on or "")
        if not runs and (prefers_witness or selection.statuses) and witness and witness.reproducer_id in runnable:
            runs = [witness]
        if not runs and (first := next(iter(runnable.values()), None)):
            yield Selected(dossier, first, Case(first.pipe, first.input or ""), ())
        elif fitting := [run for run in runs if run.reproducer_id in runnable]:
            run = min(fitting, key=lambda each: bool(each.ported_by))
            reproducer = runnable[run.reproducer_id]
            yield Selected(dossier, reproducer, case_as_run(reproducer, run), run.ported_by)


def case_as_run(reproducer: Reproducer, run: Validation) -> Case:
    """A verdict that was reached by porting, or before an edit, says nothing about the input as it is reported now."""
    is_rewritten = run.ported_by or run.run_reproducer_id
    command = Command.of_line(run.run_command) if is_rewritten and run.run_command else reproducer.pipe
    return Case(command, run.ported_input or run.run_input or reproducer.input or "")


def _with_runs(store: Store, selection: Selection) -> Iterator[tuple[Dossier, list[Validation]]]:
    """Each with the verdicts that `--verdict` or `--llvm` asks for, on the newest build first."""
    toolchains = stored_toolchains(store)
    builds = [validated_toolchain(store, selection.llvm).toolchain_id] if selection.llvm else list(reversed(toolchains))
    since = selection.since and timestamp(parse_date(selection.since, "--since"))
    until = selection.until and timestamp(parse_date(selection.until, "--until"))
    passes = [name.lstrip("-") for name in selection.passes]
    keys = sorted({find_key(store, issue) for issue in selection.issues})
    undated = 0
    for key, findings in [(key, findings_of(store, key)) for key in keys] or all_findings(store):
        if not (_fits(selection.dialects, *findings.dialects) and _fits(passes, *findings.passes)):
            continue
        dossier = dossier_of(store, key, findings, toolchains)
        asks_for_runs = bool(selection.verdicts or selection.llvm)
        runs = [
            run
            for run in map(dossier.deciding.get, builds * asks_for_runs)
            if run and _fits(selection.verdicts, run.verdict)
        ]
        if (asks_for_runs and not runs) or not _fits(selection.statuses, dossier.standing.status):
            continue
        if since or until or selection.states:
            report = merged_report(store, key)
            created = report.created_at
            if not _fits(selection.states, report.state):
                continue
            if (since or until) and not (created and (since or "") <= created and not (until and created >= until)):
                undated += not created
                continue
        yield dossier, runs
    if undated:
        log.warning("the date filter left out %d issues whose sources give no date", undated)


def _fits(wanted: Sequence[str], *values: str | None) -> bool:
    return not wanted or any(value in wanted for value in values)
