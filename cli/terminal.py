"""Writing to a terminal or a log."""

import io
import logging
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from mlirbugs.core.reports import DEFAULT_REPO
from mlirbugs.core.results import Validation

# Escape sequences and direction marks in a report must not reach the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda character: ascii(character[0])[1:-1], text)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        start = (
            "\r\x1b[K" if sys.stderr.isatty() else f"{self.formatTime(record, '%H:%M:%S')} "
        )  # clears a progress bar
        return start + level + printable(record.getMessage())


def start_logging(quiet: bool) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("mlirbugs")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.WARNING if quiet else logging.INFO)


def print_result(result: Any, as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(result)) + b"\n")
    else:
        print(printable("\n".join(result)))
    sys.stdout.flush()


def table(rows: Iterable[Sequence[object]], indent: str = "") -> list[str]:
    cells = [[" ".join(str("" if cell is None else cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]


def shortened(text: str | None, width: int = 80) -> str:
    return text if text and len(text) <= width else f"{text[: width - 1]}…" if text else ""


def indented(text: str) -> list[str]:
    return [f"    {line}" for line in text.rstrip("\n").split("\n")]


def issue_name(repo: str, number: int) -> str:
    return f"{'' if repo == DEFAULT_REPO else repo}#{number}"


def evidence_of(validation: Validation) -> str:
    ported = f" Ported by {', '.join(validation.ported_by)}." if validation.ported_by else ""
    return validation.evidence + ported


def removed_lines(names: list[str]) -> list[str]:
    return [f"Removed {name}." for name in names] or ["Nothing to remove."]
