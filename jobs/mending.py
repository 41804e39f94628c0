"""The source `fixes`: for the stored issues, the commits that mend them."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.fixes import Fix, FoundBy
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reports import DEFAULT_REPO, Closure, Key, Source
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.downloaded import downloaded_findings
from mlirbugs.core.store.mended import downloaded_fixes, own_fixes, save_fixes
from mlirbugs.core.store.received import merged_report, report_keys
from mlirbugs.jobs.overrides import Override, read_overrides
from mlirbugs.parse.prose.resolution import named_fixes
from mlirbugs.scrape.github_json import timestamp
from mlirbugs.scrape.intake import Intake
from mlirbugs.scrape.sources import FIXES, ScrapeOptions
from mlirbugs.triage.fixes.commit_log import upstream_log
from mlirbugs.triage.fixes.lineage import Claim, Landed, Lineage
from mlirbugs.triage.fixes.objects import objects_of
from mlirbugs.triage.fixes.patches import Change, read_changes
from mlirbugs.validate.toolchains.options import LLVM_REPO, BuildOptions
from mlirbugs.validate.toolchains.repository import Repository

log = logging.getLogger(__name__)

BATCH = 500  # issues whose patches are fetched, and saved, at once


def fixes_step(intake: Intake, options: ScrapeOptions) -> None:
    repository = BuildOptions(options.llvm_repo).repository
    try:
        if options.repo.lower() != DEFAULT_REPO and repository.url == LLVM_REPO:
            raise MlirbugsError(f"the fixes of {options.repo} are in its own history; name that with --llvm-repo")
        if not report_keys(intake.store):
            raise MlirbugsError("there are no issues to find fixes for; scrape or download some first")
        _read_fixes(intake.store, repository, options.repo.lower(), options.full)
    except MlirbugsError as error:
        intake.refuse(FIXES, error)


def _read_fixes(store: Store, repository: Repository, repo: str, afresh: bool) -> None:
    commits = upstream_log(repository, repo)
    lineage, overrides = Lineage(commits), read_overrides(store)
    span = _time(min(commit.time for commit in commits)), _time(max(commit.time for commit in commits))
    found: list[tuple[Key, list[Landed]]] = []
    for key in report_keys(store):
        # Another repository's pull requests are not in this history, though a message may close its issues.
        is_here = key[0].lower() == repo
        claims = _claims(store, key, overrides.get(key, Override())) if is_here else ()
        landed = lineage.fixes((key[0].lower(), key[1]), claims)
        if landed or (is_here and own_fixes(store, key)):
            found.append((key, _without_denied(landed, overrides.get(key, Override()))))
    if not found and all(name.lower() != repo for name, _ in report_keys(store)):
        log.warning("fixes: no stored issue is of %s; give --repo for the repository that this history is of", repo)
    with objects_of(repository.history) as objects, progress_bar("fixes", len(found)) as bar:
        for start in range(0, len(found), BATCH):
            batch = found[start : start + BATCH]
            earlier = {key: [] if afresh else own_fixes(store, key) for key, _ in batch}
            changes = {
                fix.commit: Change(fix.parent, fix.files, fix.patch, fix.tests, fix.added_tests)
                for fixes in earlier.values()
                for fix in fixes
                if fix.parent
            }
            if missing := {each.commit.hash for _, landed in batch for each in landed} - changes.keys():
                changes |= read_changes(objects, missing)
            with store.transaction():
                for key, landed in batch:
                    # A clone that is shallow, or behind, says nothing of the time that it lacks.
                    beyond = [fix for fix in earlier[key] if not span[0] <= fix.committed_at <= span[1]]
                    fixes = [*beyond, *(_fix(each, changes[each.commit.hash]) for each in landed)]
                    save_fixes(store, key, sorted(fixes, key=lambda fix: fix.committed_at))
            bar.update(len(batch))
    log.info("fixes: %d issues have one, in %d commits read", sum(bool(landed) for _, landed in found), len(commits))


def _claims(store: Store, key: Key, override: Override) -> Iterator[Claim]:
    report = merged_report(store, key)
    closure = report.closure or Closure()
    named = [(FoundBy.CLOSER, closure.fix_commit), (FoundBy.CLOSER, closure.fix_pr)]
    named += [(FoundBy.PULL_REQUEST, pr) for pr in closure.closing_prs]
    named += [(FoundBy.COMMENT, name) for name in named_fixes(report)]
    named += [(FoundBy.OVERRIDE, override.fix_commit), (FoundBy.OVERRIDE, override.fix_pr)]
    # A dataset doesn't hold the tracker's record, only what came of it.
    published = downloaded_fixes(store, key)
    named += [(reason, fix.commit) for fix in published for reason in FoundBy if reason in fix.found_by]
    if report.source is Source.DATASET and not published:
        findings, _ = downloaded_findings(store, key)
        named += [(FoundBy.DATASET, findings.fix_commit), (FoundBy.DATASET, findings.fix_pr)]
    return ((found_by, name) for found_by, name in named if name)


def _without_denied(landed: list[Landed], override: Override) -> list[Landed]:
    """An override corrects the other sources, so it replaces them."""
    if override.fix_commit is None and override.fix_pr is None:
        return landed
    named = [index for index, each in enumerate(landed) if FoundBy.OVERRIDE in each.found_by]
    return [
        each
        for index, each in enumerate(landed)
        if index in named or (named and index > named[0] and FoundBy.RELAND in each.found_by)
    ]


def _fix(landed: Landed, change: Change) -> Fix:
    commit = landed.commit
    return Fix(
        commit=commit.hash,
        pr=commit.message.pr,
        committed_at=_time(commit.time),
        found_by=landed.found_by,
        reverted_by=landed.reverted_by,
        **change._asdict(),
    )


def _time(seconds: int) -> str:
    return timestamp(datetime.fromtimestamp(seconds, UTC))
