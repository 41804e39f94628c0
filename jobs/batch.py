"""The commands that change a data folder. Each takes its lock, and returns a summary."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from mlirbugs.core.results import Toolchain
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import forget_toolchains, least_used_toolchains
from mlirbugs.core.store.received import Saved, report_keys
from mlirbugs.core.values import Names, at_least, listed
from mlirbugs.jobs.access import Data, changing
from mlirbugs.jobs.parse_cache import refresh
from mlirbugs.jobs.summary import IssueName, Summary
from mlirbugs.scrape.intake import Intake
from mlirbugs.scrape.sources import ScrapeOptions, scrape_sources
from mlirbugs.validate.verdicts import refresh_verdicts

if TYPE_CHECKING:
    from mlirbugs.jobs.validation import ValidateOptions


def run(
    sources: Names,
    llvm: Names = (),
    data: Data = None,
    scraping: ScrapeOptions | None = None,
    validating: "ValidateOptions | None" = None,
) -> Summary:
    """Scrapes, validates if `llvm` is given, and builds. The summary is also left in `summary.json`."""
    summary = Summary()
    with changing(data, create=True) as store:
        _scrape(store, sources, scraping, summary)
        if llvm:
            _validate(store, llvm, validating, summary)
        _build(store, summary)
        draft = store.data / ".summary.json"
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
        draft.replace(store.data / "summary.json")
    return summary


def scrape(sources: Names, data: Data = None, options: ScrapeOptions | None = None) -> Summary:
    summary = Summary()
    with changing(data, create=True) as store:
        _scrape(store, sources, options, summary)
    return summary


def build(data: Data = None) -> Summary:
    summary = Summary()
    with changing(data) as store:
        _build(store, summary)
    return summary


def validate(llvm: Names, data: Data = None, options: "ValidateOptions | None" = None) -> Summary:
    """Runs the reproducers, then builds."""
    summary = Summary()
    with changing(data) as store:
        _validate(store, llvm, options, summary)
        if not (options and options.dry_run):
            _build(store, summary)
    return summary


def publish(target: str | Path, data: Data = None, pseudonymize: bool = False) -> Summary:
    """Builds first, so that what goes out has the latest exclusions."""
    from mlirbugs.datasets.publish import publish_folder

    summary = Summary()
    with changing(data) as store, tempfile.TemporaryDirectory(dir=store.data, prefix=".publish-") as scratch:
        folder = Path(scratch, "dataset") if pseudonymize else store.data / "dataset"
        _build(store, summary, folder, pseudonymize)
        publish_folder(folder, target)
    summary.dataset = str(target)
    return summary


def download(source: str | Path, data: Data = None) -> Summary:
    """Adds a published dataset to the store, and builds. One that is cut or altered changes nothing."""
    from mlirbugs.datasets.restore import fetch_published, restore

    published = fetch_published(source)
    summary = Summary()
    with changing(data, create=True) as store:
        known = set(report_keys(store))
        restore(store, published)
        summary.new_issues = [IssueName(*key) for key in report_keys(store) if key not in known]
        _build(store, summary)
    return summary


def prune(keep: int, data: Data = None) -> list[Toolchain]:
    """Forgets the runs and verdicts of all but the `keep` toolchains validated on most recently, and builds."""
    keep = at_least(0, "keep", keep)
    with changing(data) as store:
        if forgotten := least_used_toolchains(store, keep):
            forget_toolchains(store, forgotten)
            _build(store, Summary())
    return forgotten


def _scrape(store: Store, sources: Names, options: ScrapeOptions | None, summary: Summary) -> None:
    known, intake = set(report_keys(store)), Intake(store)
    scrape_sources(intake, listed("sources", sources), options or ScrapeOptions())
    summary.new_issues = [IssueName(*key) for key in report_keys(store) if key not in known]
    summary.updated_issues = intake.counts[Saved.CHANGED]
    summary.problems += intake.problems


def _validate(store: Store, llvm: Names, options: "ValidateOptions | None", summary: Summary) -> None:
    from mlirbugs.jobs.validation import ValidateOptions, validate_step

    validate_step(store, listed("llvm", llvm), options or ValidateOptions(), summary)


def _build(store: Store, summary: Summary, folder: Path | None = None, pseudonymize: bool = False) -> None:
    from mlirbugs.datasets.builder import build_dataset

    folder = folder or store.data / "dataset"
    refresh(store)
    refresh_verdicts(store)
    manifest, totals = build_dataset(store, folder, pseudonymize)
    summary.dataset, summary.rows, summary.issues_with_reproducer = str(folder), manifest.rows, totals.with_reproducer
