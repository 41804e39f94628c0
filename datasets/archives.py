"""A dataset as one tar or zip file."""

import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from mlirbugs.datasets.manifest import NAMES

ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".zip")
FOLDER = "dataset/"
# zipfile raises RuntimeError for a password or an unknown compression.
ARCHIVE_ERRORS = (
    tarfile.TarError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
)


def members(archive: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """Each with its name and size, but no folder. A link or a device has no content."""
    if not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            files = (each for each in zipped.infolist() if not each.is_dir())
            yield from ((each.filename, each.file_size, zipped.open(each)) for each in files)
        return
    with tarfile.open(archive) as tar:
        for each in tar:
            if not each.isdir():
                yield each.name, each.size, tar.extractfile(each) if each.isfile() else None


def write_archive(folder: Path, target: Path) -> None:
    """With no times or owners in it, so that the same dataset gives the same archive."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.new")
    try:
        with draft.open("wb") as file:
            if target.suffix == ".zip":
                with zipfile.ZipFile(file, "w") as zipped:
                    for name in NAMES:
                        zipped.writestr(
                            zipfile.ZipInfo(FOLDER + name), (folder / name).read_bytes(), zipfile.ZIP_DEFLATED, 1
                        )
            else:
                stream = file if target.suffix == ".tar" else gzip.GzipFile("", "wb", 1, file, mtime=0)
                with stream, tarfile.open(fileobj=stream, mode="w") as tar:
                    for name in NAMES:
                        member = tarfile.TarInfo(FOLDER + name)
                        member.size = (folder / name).stat().st_size
                        with (folder / name).open("rb") as content:
                            tar.addfile(member, content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
