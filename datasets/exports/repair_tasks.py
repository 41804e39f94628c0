"""A benchmark for program repair: one JSON line for each fix, under SWE-bench's names where they fit."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import Issue, Reproducer
from mlirbugs.core.fixes import FIX_ORIGIN, Fix
from mlirbugs.core.reports import Report
from mlirbugs.core.results import Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import issue_of
from mlirbugs.core.store.received import stored_links
from mlirbugs.datasets.exports.folder import Exported
from mlirbugs.datasets.masking import Mask
from mlirbugs.datasets.selection import Selection, selected_issues
from mlirbugs.parse.issues import parse_report
from mlirbugs.parse.prose.links import linked_urls


class TaskReproducer(Struct, frozen=True):
    input: str
    command: str
    origin: str


class RepairTask(Struct, frozen=True):
    instance_id: str
    repo: str
    number: int
    base_commit: str | None
    problem_statement: str
    hints_text: str
    created_at: str | None
    reproducer: TaskReproducer | None
    patch: str | None
    test_patch: str | None
    files: tuple[str, ...]
    commit: str
    pr: int | None
    committed_at: str
    found_by: tuple[str, ...]
    reverted_by: str | None
    verified: bool | None


def export_benchmark(store: Store, selection: Selection, file: Path) -> Exported:
    file = file.resolve()
    _check_ours(file)
    lines = [json.encode(task) + b"\n" for task in _tasks(store, selection)]
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.new")
    draft.write_bytes(b"".join(lines))
    draft.replace(file)
    return Exported(len(lines))


def _tasks(store: Store, selection: Selection) -> Iterator[RepairTask]:
    mask, toolchains = Mask(), stored_toolchains(store)
    for dossier in selected_issues(store, selection):
        failed = [run for run in dossier.validations if run.verdict is Verdict.REPRODUCED]
        for fix in dossier.fixes:
            on_parent = {run.reproducer_id for run in failed if toolchains[run.toolchain_id].commit == fix.parent}
            yield _task(mask.issue(_before(store, issue_of(store, dossier.key), fix)), fix, on_parent)


def _check_ours(file: Path) -> None:
    if file.exists() and not file.is_file():
        raise MlirbugsError(f"{file} is no plain file; `export benchmark` writes one")
    if file.is_file():
        try:
            json.Decoder(RepairTask).decode_lines(file.read_bytes())
        except (DecodeError, ValueError):
            raise MlirbugsError(f"{file} is no exported benchmark; move it away, or choose another name") from None


def _before(store: Store, issue: Issue, fix: Fix) -> Issue:
    """A comment without a date may be a later one."""
    report, written = issue.report, [each for each in issue.report.comments or () if not each.is_bot]
    earlier = tuple(each for each in written if each.created_at and each.created_at < fix.committed_at)
    reproducers = issue.findings.reproducers
    if len(earlier) < len(written) and any(each.origin not in ("body", FIX_ORIGIN) for each in reproducers):
        known = _reproducer_ids(store, replace(report, comments=earlier))
        reproducers = tuple(
            each
            for each in reproducers
            if each.origin in ("body", "override", FIX_ORIGIN) or each.reproducer_id in known
        )
    return replace(
        issue,
        report=replace(report, comments=earlier),
        findings=replace(issue.findings, reproducers=reproducers),
        traces=(),
    )


def _reproducer_ids(store: Store, report: Report) -> set[str]:
    links = stored_links(store, linked_urls(report))
    return {each.reproducer_id for each in parse_report(report, links)[0].reproducers}


def _task(issue: Issue, fix: Fix, witnessed: set[str]) -> RepairTask:
    report = issue.report
    runnable = (each for each in issue.findings.reproducers if each.input and each.tool)
    chosen: Reproducer | None = min(runnable, key=lambda each: each.reproducer_id not in witnessed, default=None)
    return RepairTask(
        instance_id=f"{report.repo.replace('/', '__')}-{report.number}-{fix.commit[:12]}",
        repo=report.repo,
        number=report.number,
        base_commit=fix.parent,
        problem_statement=f"{report.title}\n{report.body or ''}",
        hints_text="\n\n".join(each.body for each in report.comments or ()),
        created_at=report.created_at,
        reproducer=TaskReproducer(chosen.input or "", chosen.pipe.line, chosen.origin) if chosen else None,
        patch=fix.patch,
        test_patch=fix.tests,
        files=fix.files,
        commit=fix.commit,
        pr=fix.pr,
        committed_at=fix.committed_at,
        found_by=fix.found_by,
        reverted_by=fix.reverted_by,
        verified=fix.verified,
    )
