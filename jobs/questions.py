"""The commands that only read a data folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from mlirbugs.core.values import checked
from mlirbugs.jobs.access import Data, reading
from mlirbugs.jobs.matching import clusters as clusters
from mlirbugs.jobs.matching import match as match
from mlirbugs.triage.diff import Diff, diff_toolchains
from mlirbugs.triage.toolchain_names import validated_toolchain

if TYPE_CHECKING:
    from mlirbugs.datasets.export import Exported
    from mlirbugs.datasets.selection import Selection


def diff(before: str | Path, after: str | Path, data: Data = None) -> Diff:
    with reading(data) as store:
        return diff_toolchains(
            store, *(validated_toolchain(store, checked("spec", spec, str)) for spec in (before, after))
        )


def export(form: str, folder: str | Path, data: Data = None, selection: "Selection | None" = None) -> "Exported":
    """`form` is `files`, `seeds` (flat, for fuzzers) or `lit`."""
    from mlirbugs.datasets.export import export_reproducers
    from mlirbugs.datasets.selection import Selection

    with reading(data) as store:
        return export_reproducers(store, form, Path(folder), selection or Selection())
