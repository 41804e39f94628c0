"""The commands that only read a data folder."""

from pathlib import Path

from mlirbugs.core.values import checked
from mlirbugs.jobs.access import Data, reading
from mlirbugs.jobs.exporting import export as export
from mlirbugs.jobs.matching import clusters as clusters
from mlirbugs.jobs.matching import match as match
from mlirbugs.triage.diff import Diff, diff_toolchains
from mlirbugs.triage.toolchain_names import validated_toolchain


def diff(before: str | Path, after: str | Path, data: Data = None) -> Diff:
    with reading(data) as store:
        return diff_toolchains(
            store, *(validated_toolchain(store, checked("spec", spec, str)) for spec in (before, after))
        )
