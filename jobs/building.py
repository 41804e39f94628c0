"""The step that writes the dataset."""

from pathlib import Path

from mlirbugs.core.results import Status
from mlirbugs.core.store.connection import Store
from mlirbugs.jobs.parse_cache import refresh
from mlirbugs.jobs.summary import Summary
from mlirbugs.validate.verdicts import refresh_verdicts


def refresh_all(store: Store) -> None:
    refresh(store)
    refresh_verdicts(store)


def build_step(store: Store, summary: Summary, folder: Path | None = None, pseudonymize: bool = False) -> None:
    from mlirbugs.datasets.builder import build_dataset

    folder = folder or store.data / "dataset"
    refresh_all(store)
    manifest, totals = build_dataset(store, folder, pseudonymize)
    summary.dataset, summary.rows, summary.issues_with_reproducer = str(folder), manifest.rows, totals.with_reproducer
    summary.statuses = {status: totals.statuses[status] for status in Status if status in totals.statuses}
    summary.outdated_verdicts = totals.outdated
