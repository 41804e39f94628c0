"""`publish` and `download`."""

import tempfile
from pathlib import Path

from mlirbugs.core.errors import UsageError
from mlirbugs.core.store.received import report_keys
from mlirbugs.core.values import checked
from mlirbugs.jobs.access import Data, changing
from mlirbugs.jobs.building import build_step
from mlirbugs.jobs.summary import IssueName, Summary


def publish(
    target: str | Path, data: Data = None, pseudonymize: bool = False, public: bool = False, reveal_logins: bool = False
) -> Summary:
    """Builds first, so that what goes out has the latest exclusions.

    A new repository on Hugging Face is private unless `public`. Only `reveal_logins` undoes a target's pseudonyms.
    """
    from mlirbugs.datasets.publish import publish_folder

    target = target if isinstance(target, Path) else checked("target", target, str)
    for name, value in (("pseudonymize", pseudonymize), ("public", public), ("reveal_logins", reveal_logins)):
        checked(name, value, bool)
    if pseudonymize and reveal_logins:
        raise UsageError("--pseudonymize and --reveal-logins contradict each other")
    summary = Summary()
    with changing(data) as store, tempfile.TemporaryDirectory(dir=store.data, prefix=".publish-") as scratch:
        own = store.data / "dataset"
        if pseudonymize and Path(target).expanduser().resolve() == own.resolve():
            raise UsageError(f"each build writes real logins to {own}; publish elsewhere")
        folder = Path(scratch, "dataset") if pseudonymize else own
        build_step(store, summary, folder, pseudonymize)
        publish_folder(folder, target, public, may_replace_pseudonyms=pseudonymize or reveal_logins)
    summary.dataset = str(target)
    return summary


def download(source: str | Path, data: Data = None) -> Summary:
    """Adds a published dataset to the store, and builds. One that is cut, altered or malformed changes nothing."""
    from mlirbugs.datasets.restore import fetch_published, restoring

    published = fetch_published(source)
    summary = Summary()
    with changing(data, create=True) as store:
        known = set(report_keys(store))
        with restoring(store, published):
            build_step(store, summary)
        summary.new_issues = [IssueName(*key) for key in report_keys(store) if key not in known]
    return summary
