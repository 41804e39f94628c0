"""One call for each command, and its options. Each is imported at its first use, so that commands start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING

from mlirbugs.jobs.show import show

if TYPE_CHECKING:
    from mlirbugs.datasets.selection import Selection
    from mlirbugs.jobs.batch import build, download, prune, publish, run, scrape, validate
    from mlirbugs.jobs.checking import check
    from mlirbugs.jobs.exporting import export
    from mlirbugs.jobs.listing import list_issues
    from mlirbugs.jobs.matching import clusters, match
    from mlirbugs.jobs.questions import diff
    from mlirbugs.jobs.reducing import reduce
    from mlirbugs.jobs.single import bisect, repro
    from mlirbugs.jobs.toolchains import install_toolchain, list_toolchains, prune_toolchains, remove_toolchain
    from mlirbugs.jobs.validation import ValidateOptions
    from mlirbugs.scrape.sources import ScrapeOptions

_MODULES = {
    "datasets.selection": "Selection",
    "jobs.batch": "build download prune publish run scrape validate",
    "jobs.questions": "diff",
    "jobs.exporting": "export",
    "jobs.listing": "list_issues",
    "jobs.matching": "clusters match",
    "jobs.checking": "check",
    "jobs.reducing": "reduce",
    "jobs.single": "bisect repro",
    "jobs.toolchains": "install_toolchain list_toolchains prune_toolchains remove_toolchain",
    "jobs.validation": "ValidateOptions",
    "scrape.sources": "ScrapeOptions",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = ["show", *_HOMES]

show.show = show  # type: ignore[attr-defined]  # the call hides its module, and `show.show(N)` is released


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"mlirbugs.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
