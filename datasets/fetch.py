"""Finds a dataset, wherever it is, as a folder on this machine."""

import logging
import os
import re
import shutil
from pathlib import Path, PurePosixPath

from filelock import FileLock

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.files import replacing_folder
from mlirbugs.core.fingerprint import digest
from mlirbugs.core.folders import cache_folder
from mlirbugs.datasets.archives import ARCHIVE_ERRORS, ARCHIVE_SUFFIXES, members
from mlirbugs.datasets.manifest import MANIFEST, MAX_MANIFEST_BYTES, NAMES, DamagedError, measure, read_manifest
from mlirbugs.datasets.verified import Reader, read_verified

log = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 16 << 30


def locate(source: str | Path) -> Path:
    """All but a folder goes into the user's cache, and takes the earlier copy's place only if it is whole."""
    text = str(source)
    if text.startswith("hf://"):
        return _from_hub(text)
    is_url = text.startswith(("http://", "https://"))
    if "://" in text and not is_url:
        raise UsageError(f"cannot read {source}; give a folder, an archive, an http(s) URL or hf://OWNER/NAME")
    path = Path(source).expanduser()
    if not is_url and not path.is_file():
        for folder in (path, path / "dataset"):
            if (folder / MANIFEST).is_file():
                return folder
        raise MlirbugsError(f"{source} holds no dataset (no {MANIFEST}); `mlirbugs build` or `download` makes one")
    copy = cache_folder("datasets") / source_id(source)
    with FileLock(f"{copy}.lock"):
        if is_url:
            _download(text, copy)
        else:
            _unpack(path, copy, path)
    return copy


def source_id(source: str | Path) -> str:
    return digest(str(source).rstrip("/") if "://" in str(source) else os.fsencode(Path(source).expanduser().resolve()))


def _from_hub(address: str) -> Path:
    from mlirbugs.datasets.hub import download_from_hub

    snapshot = download_from_hub(address)
    try:
        read_verified(snapshot, address, Reader.check_all)
    except DamagedError:  # the hub's client would keep a damaged file for ever
        return download_from_hub(address, afresh=True)
    return snapshot


def _download(url: str, copy: Path) -> None:
    from mlirbugs.core.http import Client, TransientError

    client, parts = Client(), cache_folder("datasets", f"{copy.name}.parts")
    try:
        if re.split("[?#]", url)[0].endswith(ARCHIVE_SUFFIXES):
            client.download(url, parts / "archive")
            try:
                _unpack(parts / "archive", copy, url)
            except MlirbugsError:
                (parts / "archive").unlink()  # or the server would be told that we have it
                raise
            return
        base = url.removesuffix(MANIFEST).removesuffix("index.html").rstrip("/")
        content = client.get(f"{base}/{MANIFEST}", MAX_MANIFEST_BYTES).checked().content
    except TransientError as error:
        if not copy.exists() or client.has_reached_host:
            raise
        log.warning("using the copy fetched earlier: %s", error)
        return
    manifest = read_manifest(content, url)
    with replacing_folder(copy) as staging:
        for name in manifest.names:
            wanted = manifest.files[name]
            kept = next(
                (path for path in (copy / name, parts / name) if path.exists() and measure(path) == wanted), None
            )
            if kept is None:
                kept = parts / name
                kept.unlink(missing_ok=True)
                client.download(f"{base}/{name}", kept, limit=max(wanted.bytes, 1 << 20))
                manifest.check(name, measure(kept), url)
            (staging / name).hardlink_to(kept)
        (staging / MANIFEST).write_bytes(content)
    shutil.rmtree(parts)


def _unpack(archive: Path, copy: Path, where: object) -> None:
    budget = MAX_UNPACKED_BYTES
    try:
        with replacing_folder(copy) as staging:
            for name, size, member in members(archive):
                # Only our own file names are written, so a member's path cannot lead anywhere.
                if member and (name := PurePosixPath(name).name) in NAMES:
                    if (budget := budget - size) < 0:
                        raise MlirbugsError(f"{where} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB")
                    with (staging / name).open("wb") as file:
                        shutil.copyfileobj(member, file)
            read_verified(staging, where, Reader.check_all)
    except ARCHIVE_ERRORS as error:
        raise MlirbugsError(
            f"{where} is cut short, or is no archive of a dataset: {str(error).partition(chr(10))[0]}"
        ) from error
