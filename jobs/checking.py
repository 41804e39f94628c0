"""`check`: one's own crashes, by bug. It adds nothing to the store."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.fingerprint import digest
from mlirbugs.core.folders import data_folder
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reductions import Reduction
from mlirbugs.core.results import Toolchain
from mlirbugs.core.store.connection import Store
from mlirbugs.core.values import Names, checked, listed
from mlirbugs.jobs.access import Data, reading
from mlirbugs.jobs.filing import draft_report
from mlirbugs.jobs.validation import ValidateOptions
from mlirbugs.reduce.reduction import reduce_case
from mlirbugs.reduce.search import Stop
from mlirbugs.syntax.command import Command
from mlirbugs.triage.evidence import all_evidence
from mlirbugs.triage.exhibits import Exhibit, NeedsToolchainError, exhibits_in, files_in, shown
from mlirbugs.triage.match import Match, described
from mlirbugs.triage.own_bugs import OwnBug, own_bugs
from mlirbugs.validate.running.runner import Runner, open_runner
from mlirbugs.validate.toolchains.specs import resolve

log = logging.getLogger(__name__)

SIMILAR_SHOWN = 3


class BugGroup(Struct, frozen=True):
    signature: str
    files: list[str]
    issues: list[int]
    is_new: bool | None  # None without a store, or where the failure says too little, or fits several known bugs
    matches: list[Match]  # the issues, with their status
    similar: list[Match]
    reduction: Reduction | None = None
    report: str | None = None  # in Markdown
    saved: list[str] = []  # where those two were written


class Checked(Struct, frozen=True):
    groups: list[BugGroup]
    new: int | None  # None without a store
    passed: list[str]  # the files that don't fail
    errors: dict[str, str]  # those that end in an error which no issue reports
    problems: list[str]
    toolchain: Toolchain | None


def check(
    paths: Names,
    llvm: str | Path | None = None,
    flags: Sequence[str] = (),
    data: Data = None,
    options: ValidateOptions | None = None,
    reduce: bool = False,
    output: str | Path | None = None,
) -> Checked:
    """`paths` are files and folders of inputs, logs and reports. Inputs run on `llvm` with `flags`, or their own.

    `reduce` adds each new bug's smallest case and a report, which are also written to the folder `output`.
    """
    options, flags = options or ValidateOptions(), listed("flags", flags)
    if checked("reduce", reduce, bool) and llvm is None:
        raise UsageError("--reduce runs the inputs, so it needs --llvm")
    if output is not None:
        if not reduce:
            raise UsageError("--output is where --reduce writes; give both")
        if (output := Path(checked("output", output, str)).expanduser()).is_file():
            raise UsageError(f"--output takes a folder, and {output} is a file")
        output.mkdir(parents=True, exist_ok=True)
    problems: list[str] = []
    named = [Path(each).expanduser() for each in listed("paths", paths)]
    found = files_in(named, data_folder(data).resolve(), lambda e: problems.append(f"{e.filename}: {e.strerror}"))
    files = list({os.path.abspath(file): file for file in found}.values())
    if not (files or problems):
        raise MlirbugsError(f"there is no file in {', '.join(map(str, named)) or 'an empty list'}")
    with ExitStack() as stack:
        store = _store_if_any(stack, data)
        runner = None
        if llvm is not None:
            options.check_sandbox()
            installation = resolve(checked("llvm", llvm, str), options.build_options)
            runner = stack.enter_context(open_runner(installation, options.settings, options.cores))
        exhibits, passed = _examine(files, flags, runner, problems)
        evidence = all_evidence(store) if store else []
        bugs = own_bugs(exhibits, evidence)
        if reduce and runner:
            smaller = dict(_reduce_new(bugs, runner, options.jobs, problems))
            bugs = own_bugs([smaller.get(id(each), each) for each in exhibits], evidence)
        groups = [_with_report(_group(bug, store), bug, runner, output) for bug in bugs]
    grouped = {file for group in groups for file in group.files}
    errors = {each.file: each.sighting.failures[0].message or "" for each in exhibits if each.file not in grouped}
    new = sum(bool(group.is_new) for group in groups) if store else None
    return Checked(groups, new, passed, errors, list(map(shown, problems)), runner.toolchain if runner else None)


def _store_if_any(stack: ExitStack, data: Data) -> Store | None:
    """A folder that is named must be there."""
    if data is None and not (data_folder() / "store.sqlite").exists():
        log.warning("%s holds no store, so no issue is named; run `mlirbugs download`, or set --data", data_folder())
        return None
    return stack.enter_context(reading(data))


def _examine(
    files: list[Path], flags: Sequence[str], runner: Runner | None, problems: list[str]
) -> tuple[list[Exhibit], list[str]]:
    def examine(file: Path) -> list[Exhibit] | MlirbugsError | OSError:
        try:
            return exhibits_in(file, flags, runner)
        except (MlirbugsError, OSError) as error:
            return error

    exhibits, passed, not_run = [], [], 0
    with progress_bar("checking", len(files), "file") as bar:
        for result, file in zip((runner.map if runner else map)(examine, files), files, strict=True):
            if not isinstance(result, list):
                not_run += isinstance(result, NeedsToolchainError)
                cause = getattr(result, "strerror", None) or str(result)
                problems.append(cause if cause.startswith(str(file)) else f"{file}: {cause}")
            elif result:
                exhibits += result
            else:
                passed.append(shown(file))
            bar.update()
    if files and not_run == len(files):
        raise UsageError("inputs have to be run: give --llvm, as in `mlirbugs check crashes --llvm 21 -- --cse`")
    if not (exhibits or passed):
        more = f"; none of the other {len(problems) - 1} could be checked either" if problems[1:] else ""
        raise MlirbugsError(problems[0] + more)
    return exhibits, passed


def _reduce_new(
    bugs: list[OwnBug], runner: Runner, jobs: int | None, problems: list[str]
) -> Iterator[tuple[int, Exhibit]]:
    """The shortest input of each, by the exhibit's `id`. Ctrl-C keeps what is done."""
    for bug in bugs:
        cases = [(each, each.case) for each in bug.exhibits if each.case]
        if bug.is_known or not cases:
            continue
        exhibit, case = min(cases, key=lambda each: len(each[1].input))
        log.info("reducing %s", exhibit.file)
        try:
            reduced = reduce_case(case, runner, jobs=jobs)
        except (MlirbugsError, OSError) as error:
            log.warning("%s is not reduced: %s", exhibit.file, error)
            continue
        yield id(exhibit), exhibit.with_reduced(reduced)
        if reduced.stopped is Stop.INTERRUPTED:
            problems.append(f"{exhibit.file}: its reduction was interrupted, and no later one was made")
            return


def _with_report(group: BugGroup, bug: OwnBug, runner: Runner | None, output: Path | None) -> BugGroup:
    reductions = [each.reduced for each in bug.exhibits if each.reduced]
    if bug.is_known or not (reductions and runner):
        return group
    best = min(reductions, key=lambda each: each.reduction.tokens_after)
    report = draft_report(best, runner.toolchain)
    # Named by their content, so they replace no other file.
    stem = f"bug-{digest(report, best.reduction.input)[:8]}"
    name = stem + Path(Command.of_line(best.reduction.command).input_name).suffix
    saved = {output / name: best.reduction.input, output / f"{stem}.md": report} if output else {}
    for path, text in saved.items():
        path.write_text(text, encoding="utf-8")
    return replace(group, reduction=best.reduction, report=report, saved=list(map(str, saved)))


def _group(bug: OwnBug, store: Store | None) -> BugGroup:
    same = [lead for lead in bug.leads if lead.same_bug]
    cannot_tell = not store or bug.is_vague or any(lead.fits for lead in bug.leads)
    matches = described(store, bug.leads[: len(same) or SIMILAR_SHOWN]) if store else []
    return BugGroup(
        signature=bug.signature,
        files=sorted({each.file for each in bug.exhibits}),
        issues=[lead.key[1] for lead in same],
        is_new=False if same else None if cannot_tell else True,
        matches=matches if same else [],
        similar=[] if same else matches,
    )
