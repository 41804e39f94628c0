"""`publish` and `download`."""

import tempfile
from pathlib import Path

from mlirbugs.core.store.received import report_keys
from mlirbugs.jobs.access import Data, changing
from mlirbugs.jobs.building import build_step
from mlirbugs.jobs.summary import IssueName, Summary


def publish(target: str | Path, data: Data = None, pseudonymize: bool = False) -> Summary:
    """Builds first, so that what goes out has the latest exclusions."""
    from mlirbugs.datasets.publish import publish_folder

    summary = Summary()
    with changing(data) as store, tempfile.TemporaryDirectory(dir=store.data, prefix=".publish-") as scratch:
        folder = Path(scratch, "dataset") if pseudonymize else store.data / "dataset"
        build_step(store, summary, folder, pseudonymize)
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
        build_step(store, summary)
    return summary
