"""`export`."""

import os
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

from mlirbugs.core.errors import UsageError
from mlirbugs.core.results import Outcome, Settings
from mlirbugs.core.store.connection import Store
from mlirbugs.core.values import checked
from mlirbugs.datasets.exports.case_files import export_files, export_seeds
from mlirbugs.datasets.exports.folder import Exported
from mlirbugs.datasets.exports.lit_suite import export_lit
from mlirbugs.datasets.selection import Selected, Selection, selected_cases
from mlirbugs.jobs.access import Data, reading
from mlirbugs.syntax.command import Case, Command

_WRITERS = {"files": export_files, "seeds": export_seeds, "lit": export_lit}
_FORMS = (*_WRITERS, "tests", "benchmark")


def export(
    form: str, folder: str | Path, data: Data = None, selection: Selection | None = None, accepted: bool = False
) -> Exported:
    """`form` is `files`, `seeds` (flat, for fuzzers), `lit`, `tests` or `benchmark`, which writes a file.

    `accepted` asks the selection's build first.
    """
    if form not in _FORMS:
        raise UsageError(f"{form!r} is no form of export; they are {', '.join(_FORMS)}")
    selection, target = selection or Selection(), Path(checked("folder", folder, str))
    if accepted and not selection.llvm:
        raise UsageError("--accepted goes with --llvm, which names the build")
    if accepted and form not in _WRITERS:
        raise UsageError("--accepted goes with `export files` or `export lit`")
    with reading(data) as store:
        # These two need the judge or the parser, which take a while to import.
        if form == "tests":
            from mlirbugs.datasets.exports.upstream_tests import export_tests

            return export_tests(store, selection, target)
        if form == "benchmark":
            from mlirbugs.datasets.exports.repair_tasks import export_benchmark

            return export_benchmark(store, selection, target)
        cases: Iterable[Selected] = selected_cases(store, selection, prefers_witness=form == "lit")
        refused = 0
        if accepted and selection.llvm:
            cases, refused = _accepted(list(cases), store, selection.llvm)
        result = _WRITERS[form](cases, target)
    result.refused = refused
    return result


def _accepted(cases: list[Selected], store: Store, spec: str) -> tuple[list[Selected], int]:
    # The sandbox and the toolchains take a while to import, and the other exports run nothing.
    from mlirbugs.jobs.planning import stored_spec
    from mlirbugs.validate.running.runner import open_runner
    from mlirbugs.validate.toolchains.specs import BuildOptions, resolve

    def is_accepted(each: Selected) -> bool:
        """With no flags, as a fuzzer would give it."""
        reading = each.case.command.reading_only
        if not (reading and reading.first.tool in runner.toolchain.tools):
            return False
        case = Case(Command.of([reading.first.tool]), each.case.input)
        return runner.fork().observe(case).outcome is Outcome.CLEAN

    with open_runner(
        resolve(stored_spec(store, spec), BuildOptions()), Settings(), len(os.sched_getaffinity(0))
    ) as runner:
        kept = list(compress(cases, list(runner.map(is_accepted, cases))))
    return kept, len(cases) - len(kept)
