"""What a dataset may take the place of: only what a manifest of ours lists, unchanged."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.datasets.archives import ARCHIVE_ERRORS, FOLDER, members
from mlirbugs.datasets.manifest import (
    CHECKSUMS,
    MANIFEST,
    MAX_MANIFEST_BYTES,
    NAMES,
    Manifest,
    read_manifest,
)


def replaceable_folder(folder: Path, is_derived: bool = False) -> Manifest | None:
    """Returns the manifest of the whole dataset that is there, if any. One that `is_derived` may be damaged."""
    if folder.is_file():
        raise _in_the_way(folder, "is a file")
    try:
        return _replaceable(folder, _files(folder)) if folder.exists() else None
    except MlirbugsError:
        if (
            is_derived
            and (folder / CHECKSUMS).exists()
            and all(name in NAMES and file for name, file in _files(folder))
        ):
            return None
        raise


def replaceable_archive(archive: Path) -> Manifest | None:
    if not archive.exists():
        return None
    if not archive.is_file():
        raise _in_the_way(archive, "is no file")
    if archive.stat().st_size == 0:  # as mktemp leaves it
        return None
    try:
        return _replaceable(archive, ((name.removeprefix(FOLDER), file) for name, _, file in members(archive)))
    except ARCHIVE_ERRORS as error:
        raise _in_the_way(archive, "is no whole archive of a dataset") from error


def _files(folder: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or not path.is_file():
            yield path.name, None
        else:
            with path.open("rb") as file:
                yield path.name, file


def _replaceable(where: Path, files: Iterable[tuple[str, IO[bytes] | None]]) -> Manifest | None:
    found, content = {}, None
    for name, file in files:
        if name not in NAMES or file is None:
            raise _in_the_way(where, f"holds {name}")
        if name == MANIFEST:
            content = file.read(MAX_MANIFEST_BYTES)
        else:
            found[name] = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    if content is None:
        if found:
            raise _in_the_way(where, f"holds {min(found)}")
        return None
    try:
        manifest = read_manifest(content, "it")
    except MlirbugsError as error:
        raise _in_the_way(where, f"holds {MANIFEST} ({error})") from error
    listed = {name: manifest.files[name].sha256 for name in manifest.names}
    listed[CHECKSUMS] = hashlib.sha256(manifest.checksums).hexdigest()
    for name, sha256 in found.items():
        if listed.get(name) != sha256:
            raise _in_the_way(where, f"holds {name}, not as mlirbugs wrote it")
    return manifest


def _in_the_way(where: Path, problem: str) -> MlirbugsError:
    return MlirbugsError(f"{where} {problem}, which a dataset would erase; move or delete it, or write elsewhere")
