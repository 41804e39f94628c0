"""Reproducers as files: a folder for each issue, or a flat seed corpus."""

import shlex
from collections.abc import Iterable
from pathlib import Path

import msgspec

from mlirbugs.datasets.exports.folder import Exported, content_mark, export_folder
from mlirbugs.datasets.exports.unsandboxed import confined
from mlirbugs.datasets.selection import Selected
from mlirbugs.syntax.command import Case
from mlirbugs.syntax.tools import Work

_SCRIPT = """#!/bin/sh
# It runs in an empty folder, so that the input can name no file of yours.
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/run" && cp "$(dirname "$0")/{input}" "$scratch/run" && cd "$scratch/run" || exit
{command}
"""


def export_seeds(selected: Iterable[Selected], folder: Path) -> Exported:
    """With no listing, which a fuzzer would take for a seed."""
    result = Exported()
    with export_folder(folder, listed=False) as staging:
        for each in selected:
            content = each.case.input.encode()
            suffix = Path(each.case.command.input_name).suffix
            (staging / f"{each.name}-{content_mark(content)}{suffix}").write_bytes(content)
            result.written += 1
    return result


def export_files(selected: Iterable[Selected], folder: Path) -> Exported:
    result = Exported()
    with export_folder(folder) as staging:
        for each in selected:
            if written := _with_script(each):
                _write(each, *written, staging / each.name)
            result.written += bool(written)
            result.left_out += not written
    return result


def _with_script(selected: Selected) -> tuple[Case, str] | None:
    command = selected.case.command
    if all(stage.work is not Work.EXECUTES for stage in command.stages):
        case = confined(selected.case)
        return (case, _SCRIPT.format(input=command.input_name, command=command.line)) if case else None
    repo, number = selected.dossier.key
    advice = f"This executes a stranger's program. Run it in the sandbox: mlirbugs repro {repo}#{number} --llvm SPEC"
    return selected.case, f"#!/bin/sh\necho {shlex.quote(advice)} >&2\nexit 2\n"


def _write(selected: Selected, case: Case, script: str, folder: Path) -> None:
    folder.mkdir()
    (folder / case.command.input_name).write_bytes(case.input.encode())
    (folder / "command.sh").write_bytes(script.encode())
    (folder / "command.sh").chmod(0o755)
    expected = {
        "repo": selected.dossier.key[0],
        "number": selected.dossier.key[1],
        "failure": selected.failure,
        "ported_by": selected.ported_by,
        "actual_output": selected.reproducer.actual_output,
        "expected_output": selected.reproducer.expected_output,
        "command": case.command.line,
        "status": selected.dossier.standing.status,
    }
    (folder / "expected.json").write_bytes(msgspec.json.format(msgspec.json.encode(expected)) + b"\n")
