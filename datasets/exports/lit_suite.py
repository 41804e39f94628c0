"""Reproducers as a lit suite whose tests fail while their bugs live."""

import shlex
import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from mlirbugs.core.findings import FailureKind
from mlirbugs.core.results import Verdict
from mlirbugs.datasets import TEMPLATES
from mlirbugs.datasets.exports.folder import Exported, export_folder
from mlirbugs.datasets.exports.unsandboxed import confined
from mlirbugs.datasets.selection import Selected
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.tools import MLIR_OPT
from mlirbugs.validate.judging import refusals

_SHOWN_BY_ANY_BUILD = (FailureKind.SEGFAULT, FailureKind.HANG, FailureKind.DIAGNOSTIC)


def export_lit(selected: Iterable[Selected], folder: Path) -> Exported:
    result, tools = Exported(), Counter({MLIR_OPT: 0})
    with export_folder(folder) as staging:
        (staging / "Inputs").mkdir()
        for each in selected:
            # Nothing here could check an output.
            case = None if each.failure and each.failure.kind is FailureKind.MISCOMPILE else confined(each.case)
            if case:
                _write_test(each, case, staging)
                tools[case.command.first.tool] += 1
            result.written += bool(case)
            result.left_out += not case
        (staging / "tools.txt").write_text("".join(f"{name}\n" for name, _ in tools.most_common()))
        shutil.copyfile(TEMPLATES / "lit.cfg", staging / "lit.cfg")
        shutil.copyfile(TEMPLATES / "check.py", staging / "check.py")
        (staging / "nothing-tested.regex").write_text(refusals.NOTHING_TESTED)
    return result


def needed_features(selected: Selected) -> list[str]:
    """What a build needs to show the bug, as reported or as it reproduced, in lit's words."""
    witnessed = [
        run.failure for run in selected.dossier.validations if run.verdict is Verdict.REPRODUCED and run.failure
    ]
    kinds = {each.kind for each in (selected.failure, *witnessed) if each} or {FailureKind.OTHER}
    if kinds == {FailureKind.SANITIZER}:
        return ["asan"]
    return [] if kinds.issubset(_SHOWN_BY_ANY_BUILD) else ["asserts"]


def lit_stages(command: Command, input_word: str) -> list[str]:
    return [
        " ".join([stage.tool, *([] if index else [input_word]), *map(_lit_word, stage.args)])
        for index, stage in enumerate(command.stages)
    ]


def _lit_word(word: str) -> str:
    return shlex.quote(" ".join(word.splitlines())).replace("%", "%%")


def _write_test(selected: Selected, case: Case, folder: Path) -> None:
    """The input stands in a file of its own, where lit looks for no directives."""
    command, failure = case.command, selected.failure
    input_file = f"Inputs/{selected.name}{Path(command.input_name).suffix}"
    (folder / input_file).write_bytes(case.input.encode())
    is_error = failure and failure.kind is FailureKind.DIAGNOSTIC
    lines = [f"REQUIRES: {feature}" for feature in needed_features(selected)]
    # A pass that never gets the input cannot crash on it, which is no fix.
    may_be_refused = command.first.has_flag("verify-diagnostics") or refusals.crashed_on_reading(failure, command)
    if not (is_error or may_be_refused) and command.reading_only:
        lines.append(_run_line("%no_error", command.reading_only, input_file))
    lines.append(_run_line("%no_error" if is_error else "%no_crash", command, input_file))
    (folder / f"{selected.name}.test").write_bytes("".join(f"{line}\n" for line in lines).encode())


def _run_line(check: str, command: Command, input_file: str) -> str:
    return "RUN: " + " | ".join(f"{check} {stage}" for stage in lit_stages(command, f"'%S/{input_file}'"))
