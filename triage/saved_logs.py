"""A log that a user saved."""

import json
import re
from typing import BinaryIO

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.parse.cleaning import normalize
from mlirbugs.parse.logs.tool_logs import parse_log
from mlirbugs.parse.shell.pipes import read_dump
from mlirbugs.syntax.command import Case
from mlirbugs.syntax.passes import passes_of
from mlirbugs.triage.ties import Sighting

MAX_LOG = 64 << 20
# Of a long log, this much is read around its first crash, else at its end.
READ_BEFORE, READ_AFTER = 512 << 10, 4 << 20
_CRASH_MARKS = ("Stack dump:", "#0 0x", "Assertion `", "Assertion failed", "LLVM ERROR: ", "UNREACHABLE executed")

_ARGUMENTS = re.compile(r"Program arguments: (.{1,100000})")


def log_text(file: BinaryIO) -> str:
    """A tool echoes whatever bytes its input had, so those that are no UTF-8 are let through."""
    content = file.read(MAX_LOG + 1)
    _check_size(len(content))
    # Windows PowerShell's `>` writes UTF-16.
    if not (encoding := json.detect_encoding(content)).startswith("utf-8"):
        raise MlirbugsError(f"the log is in {encoding[:6].upper()}; save it as UTF-8")
    return content.decode(errors="replace")


def _check_size(size: int) -> None:
    if size > MAX_LOG:
        raise MlirbugsError(f"the log is past the limit of {MAX_LOG >> 20} MB; give its last lines")


def sighting_in(log: str) -> Sighting | None:
    _check_size(len(log))
    crash = next((at for at in map(log.find, _CRASH_MARKS) if at >= 0), len(log))
    part = log[max(crash - READ_BEFORE, 0) : crash + READ_AFTER]
    if (failure := parse_log(part)) is None:
        return None
    command = (arguments := _ARGUMENTS.search(part)) and read_dump(normalize(arguments[1]))
    passes = frozenset(each.name for each in passes_of(Case(command, ""))) if command else None
    return Sighting((failure,), passes)
