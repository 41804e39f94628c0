"""The commands that change a data folder. Each takes its lock, and returns a summary."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING

import msgspec

from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import Saved, report_keys
from mlirbugs.core.values import Names, listed
from mlirbugs.jobs.access import Data, changing
from mlirbugs.jobs.building import build_step
from mlirbugs.jobs.pruning import prune as prune
from mlirbugs.jobs.sharing import download as download
from mlirbugs.jobs.sharing import publish as publish
from mlirbugs.jobs.summary import IssueName, Summary
from mlirbugs.scrape.intake import Intake
from mlirbugs.scrape.sources import FIXES, ScrapeOptions, scrape_sources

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
        build_step(store, summary)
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
        build_step(store, summary)
    return summary


def validate(llvm: Names, data: Data = None, options: "ValidateOptions | None" = None) -> Summary:
    """Runs the reproducers, then builds."""
    summary = Summary()
    with changing(data) as store:
        _validate(store, llvm, options, summary)
        if not (options and options.dry_run):
            build_step(store, summary)
    return summary


def _scrape(store: Store, sources: Names, options: ScrapeOptions | None, summary: Summary) -> None:
    known, intake = set(report_keys(store)), Intake(store)
    names, options = listed("sources", sources), options or ScrapeOptions()
    scrape_sources(intake, names, options)
    if FIXES in names:
        from mlirbugs.jobs.mending import fixes_step

        fixes_step(intake, options)
    summary.new_issues = [IssueName(*key) for key in report_keys(store) if key not in known]
    summary.updated_issues = intake.counts[Saved.CHANGED]
    summary.problems += intake.problems


def _validate(store: Store, llvm: Names, options: "ValidateOptions | None", summary: Summary) -> None:
    from mlirbugs.jobs.validation import ValidateOptions, validate_step

    with ThreadPoolExecutor(1) as pool:
        pool.submit(import_module, "mlirbugs.datasets.builder")  # while the runs go on, since a build follows
        validate_step(store, listed("llvm", llvm), options or ValidateOptions(), summary)
