"""The folder that an export fills. It replaces only what an earlier export wrote and nobody has changed."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.files import replacing_folder

LISTING = ".mlirbugs-export"


class Exported(Struct):
    written: int = 0
    left_out: int = 0  # they may not run outside the sandbox, or do not suit the form
    refused: int = 0  # by the build, where only accepted inputs were asked for


def content_mark(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@contextmanager
def export_folder(folder: Path, listed: bool = True) -> Iterator[Path]:
    """Yields an empty folder that takes its place. Unless `listed`, each file's stem ends in its `content_mark`."""
    _check_ours(folder)
    with replacing_folder(folder) as staging:
        yield staging
        if listed:
            (staging / LISTING).write_text("".join(f"{_entry(staging, path)}\n" for path in _files(staging)))


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _entry(folder: Path, path: Path) -> str:
    return f"{content_mark(path.read_bytes())} {path.relative_to(folder)}"


def _check_ours(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise MlirbugsError(f"{folder} is a file; an export needs a folder of its own")
    listing = folder / LISTING
    entries = set(listing.read_text(errors="replace").split("\n")) if listing.is_file() else set()
    for path in _files(folder):
        if path in (listing, folder / ".lit_test_times.txt"):
            continue
        entry = _entry(folder, path) if path.is_file() and not path.is_symlink() else None
        if not (entry and (entry in entries or (path.parent == folder and path.stem.endswith(f"-{entry[:16]}")))):
            raise MlirbugsError(
                f"{folder} holds {path.relative_to(folder)}, which is not as an export left it; "
                "move it away, or choose another folder"
            )
