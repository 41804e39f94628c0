"""Reproducers as files: a folder for each issue, a flat seed corpus, or a lit suite."""

import re
import shlex
import shutil
from pathlib import Path

import msgspec
from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.files import replacing_folder
from mlirbugs.core.findings import FailureKind
from mlirbugs.core.store.connection import Store
from mlirbugs.datasets import TEMPLATES
from mlirbugs.datasets.selection import Selected, Selection, selected_cases
from mlirbugs.syntax.command import Command
from mlirbugs.syntax.tools import Work
from mlirbugs.validate.judging import refusals
from mlirbugs.validate.running.fitting import is_safe_to_hand_out

MARKER = ".mlirbugs-export"  # lists what the export wrote


class Exported(Struct):
    written: int = 0
    left_out: int = 0  # they load code, name a file or run another program, or do not suit lit


def export_reproducers(store: Store, form: str, folder: Path, selection: Selection) -> Exported:
    writers = {"files": _write_folder, "seeds": _write_seed, "lit": _write_test}
    if (write := writers.get(form)) is None:
        raise UsageError(f"{form!r} is no form of export; they are {', '.join(writers)}")
    _check_replaceable(folder)
    result = Exported()
    with replacing_folder(folder) as staging:
        for case in selected_cases(store, selection):
            if form == "seeds" or (is_safe_to_hand_out(case.reproducer.pipe) and (form == "files" or _suits_lit(case))):
                write(case, staging)
                result.written += 1
            else:
                result.left_out += 1
        if form == "lit":
            shutil.copyfile(TEMPLATES / "lit.cfg", staging / "lit.cfg")
            shutil.copyfile(TEMPLATES / "check.py", staging / "check.py")
            (staging / "nothing-tested.regex").write_text(refusals.NOTHING_TESTED)
        if form != "seeds":  # a fuzzer would take it for a seed
            (staging / MARKER).write_text("\n".join(sorted(path.name for path in staging.iterdir())))
    return result


def _suits_lit(case: Selected) -> bool:
    """lit runs every test unseen and outside a sandbox, so none may execute its input."""
    executes = any(stage.work is Work.EXECUTES for stage in case.reproducer.pipe.stages)
    return not executes and not (case.failure and case.failure.kind is FailureKind.MISCOMPILE)


def _check_replaceable(folder: Path) -> None:
    marker = folder / MARKER
    ours = {MARKER, "Output", ".lit_test_times.txt", *marker.read_text().split("\n")} if marker.exists() else set()
    for path in folder.iterdir() if folder.exists() else ():
        if path.name not in ours and not re.fullmatch(r"[\w.-]*\d-[0-9a-f]{16}\.\w+", path.name):
            raise MlirbugsError(f"{folder} holds {path.name}, which no export wrote; choose a folder of its own")


def _write_seed(case: Selected, folder: Path) -> None:
    identity = re.sub(r"[^0-9a-f]", "", case.reproducer.reproducer_id)
    (folder / f"{case.name}-{identity}{Path(case.reproducer.pipe.input_name).suffix}").write_bytes(case.text.encode())


def _write_folder(case: Selected, parent: Path) -> None:
    folder = parent / case.name
    folder.mkdir()
    (folder / case.reproducer.pipe.input_name).write_bytes(case.text.encode())
    (folder / "command.sh").write_bytes(
        f'#!/bin/sh\ncd "$(dirname "$0")" || exit\n{case.reproducer.command}\n'.encode()
    )
    (folder / "command.sh").chmod(0o755)
    expected = {"repo": case.key[0], "number": case.key[1], "failure": case.failure, "ported_by": case.ported_by}
    expected |= {"actual_output": case.reproducer.actual_output, "expected_output": case.reproducer.expected_output}
    (folder / "expected.json").write_bytes(msgspec.json.format(msgspec.json.encode(expected)) + b"\n")


def _write_test(case: Selected, folder: Path) -> None:
    """The input stands in a file of its own, where lit looks for no directives."""
    input_file = f"Inputs/{case.name}{Path(case.reproducer.pipe.input_name).suffix}"
    (folder / "Inputs").mkdir(exist_ok=True)
    (folder / input_file).write_bytes(case.text.encode())
    is_error = case.failure and case.failure.kind is FailureKind.DIAGNOSTIC
    test = _run_line("%no_error" if is_error else "%no_crash", case.reproducer.pipe, input_file)
    if not is_error and _must_be_accepted(case) and (reading := case.reproducer.pipe.reading_only):
        test = _run_line("%no_error", reading, input_file) + test
    (folder / f"{case.name}.test").write_bytes(test.encode())


def _must_be_accepted(case: Selected) -> bool:
    """A pass that never gets the input cannot crash on it, which is no fix."""
    expects_errors = case.reproducer.pipe.first.has_flag("verify-diagnostics")
    return not expects_errors and not refusals.crashed_on_reading(case.failure, case.reproducer.pipe)


def _run_line(check: str, command: Command, input_file: str) -> str:
    commands = [
        " ".join([check, stage.tool, *([] if index else [f"'%S/{input_file}'"]), *map(_lit_word, stage.args)])
        for index, stage in enumerate(command.stages)
    ]
    return f"RUN: {' | '.join(commands)}\n"


def _lit_word(word: str) -> str:
    return shlex.quote(" ".join(word.splitlines())).replace("%", "%%")
