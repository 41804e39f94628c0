"""Imports saved files: GitHub's JSON, llvm-bugs pages and mboxes, plain or gzipped."""

import gzip
import io
import json
import logging
import os
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reports import Report
from mlirbugs.core.store.received import Saved
from mlirbugs.scrape.github_json import NotAReportError, is_pull_request, read_issue
from mlirbugs.scrape.intake import Intake
from mlirbugs.scrape.mail_page import MAX_PAGE, read_page

log = logging.getLogger(__name__)

MAX_DOCUMENT = 256 << 20  # what is held at once: an mbox, or one value of JSON
MAX_FAULTS = 100  # in one file
BATCH = 500

_SPACE = re.compile(r"[\s\ufeff]*")
_decode_json = json.JSONDecoder().raw_decode


def import_path(intake: Intake, path: Path, repo: str, import_mbox: Callable[[bytes, str], None]) -> None:
    files = list(_files_in(path, intake)) if path.is_dir() else [path]
    if not files:
        intake.refuse(path, "the folder holds no file")
    reports = (report for file in files for report in _reports_in(file, intake, repo, import_mbox))
    superseded = intake.counts[Saved.SUPERSEDED]
    with progress_bar("importing") as bar:
        while batch := list(islice(reports, BATCH)):
            intake.save(batch)
            bar.update(len(batch))
    if superseded := intake.counts[Saved.SUPERSEDED] - superseded:
        log.warning("%s: %d left as stored, since their `updated_at` is older or missing", path, superseded)


def _files_in(folder: Path, intake: Intake) -> Iterator[Path]:
    """Leaves out hidden files, our own data folder, and what a browser saves beside a page."""
    data = intake.store.data.resolve()
    for parent, folders, names in os.walk(folder, onerror=lambda e: intake.refuse(e.filename, e.strerror)):
        pages = {f"{Path(name).stem}_files" for name in names}
        folders[:] = sorted(
            name for name in folders if name[0] != "." and name not in pages and Path(parent, name).resolve() != data
        )
        yield from (Path(parent, name) for name in sorted(names) if name[0] != "." and Path(parent, name).is_file())


def _reports_in(path: Path, intake: Intake, repo: str, import_mbox: Callable[[bytes, str], None]) -> Iterator[Report]:
    name = str(path)
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            start = file.peek(4096).removeprefix(BOM_UTF8).lstrip()
            if start.startswith(b"From "):
                import_mbox(_read_whole(file, MAX_DOCUMENT), name)
            elif start.startswith((b"{", b"[")):
                yield from _json_reports(file, name, intake, repo)
            elif content := _read_whole(file, MAX_PAGE).decode("utf-8-sig").strip():
                yield read_page(content)
            else:
                raise NotAReportError("it is empty")
    except UnicodeDecodeError:
        intake.refuse(name, "it is not UTF-8 text; if it is a report, save it as UTF-8")
    except (NotAReportError, OSError, EOFError, zlib.error) as error:
        intake.refuse(name, getattr(error, "strerror", None) or error)


def _read_whole(file: io.BufferedIOBase, limit: int) -> bytes:
    content = file.read(limit + 1)
    if len(content) > limit:
        raise NotAReportError(f"it is past the limit of {limit >> 20} MB")
    return content


def _json_reports(file: io.BufferedIOBase, name: str, intake: Intake, repo: str) -> Iterator[Report]:
    faults = count(1)

    def refuse(line: int, why: object) -> None:
        intake.refuse(f"{name}, line {line}", why)
        if next(faults) == MAX_FAULTS:
            raise NotAReportError(f"the rest is not read, after {MAX_FAULTS} faults")

    for line, document in _documents(file):
        try:
            for issue in _issues_in(document.decode("utf-8-sig")):
                try:
                    if not (isinstance(issue, dict) and is_pull_request(issue)):
                        yield read_issue(issue, repo)
                except NotAReportError as error:
                    refuse(line, error)
        except json.JSONDecodeError as error:
            refuse(line + error.doc[: error.pos + 1].rstrip().count("\n"), f"broken JSON: {error.msg}")
        except (RecursionError, ValueError) as error:
            refuse(line, f"it cannot be read as JSON in UTF-8: {error}")


def _documents(file: io.BufferedIOBase) -> Iterator[tuple[int, bytearray]]:
    """Yields each value that starts a line, with the line's number, so that a broken one costs only itself."""
    start, document = 1, bytearray()
    expects_item = is_record = False
    for number, line in enumerate(iter(lambda: file.readline(MAX_DOCUMENT + 1), b""), 1):
        line = line.removeprefix(BOM_UTF8)
        if line.startswith((b"{", b"[")) and not expects_item:
            yield start, document
            start, document, is_record = number, bytearray(), line.startswith(b'{"')
        if len(document) + len(line) > MAX_DOCUMENT:
            raise NotAReportError(f"line {start} starts JSON past the limit of {MAX_DOCUMENT >> 20} MB; use JSON Lines")
        document += line
        if end := line[-100:].rstrip():
            expects_item = end.endswith((b"[", b",")) and not is_record
    yield start, document


def _issues_in(text: str) -> Iterator[object]:
    """Reads one value after another: an issue, a page of them, a search reply, or a list of pages."""
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = _decode_json(text, space.end())
        yield from _flattened(value)


def _flattened(value: object) -> Iterator[object]:
    if isinstance(value, dict) and isinstance(value.get("items"), list):
        value = value["items"]
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    else:
        yield value
