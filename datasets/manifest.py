"""`manifest.json`: a dataset's format version, contents and checksums."""

import hashlib
from pathlib import Path

import msgspec

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.results import Toolchain

SCHEMA_VERSION = 2
MAX_MANIFEST_BYTES = 8 << 20

MANIFEST, CHECKSUMS, CARD, CROISSANT, PAGE = "manifest.json", "SHA256SUMS", "README.md", "croissant.json", "index.html"
TABLE_NAMES = ("issues", "comments", "reproducers", "frames", "toolchains", "validations", "reductions", "fixes")
_SINCE_FORMAT_2 = ("reductions.parquet", "fixes.parquet")
# A manifest comes from a stranger, so it cannot choose which names are written.
FILES = (*(f"{name}.parquet" for name in TABLE_NAMES), CARD, CROISSANT, PAGE)
NAMES = (MANIFEST, CHECKSUMS, *FILES)


class DamagedError(MlirbugsError):
    """A file is not what the manifest says."""


class File(msgspec.Struct, frozen=True):
    bytes: int
    sha256: str


class Manifest(msgspec.Struct, frozen=True):
    schema_version: int
    rows: dict[str, int]
    files: dict[str, File]
    toolchains: list[Toolchain]
    pseudonymized: bool = False
    known_until: str = ""  # the latest change to a report that its store had seen; empty in format 1

    @property
    def names(self) -> list[str]:
        """The files that a dataset of its version has."""
        return [name for name in FILES if self.schema_version > 1 or name not in _SINCE_FORMAT_2]

    @property
    def checksums(self) -> bytes:
        return "".join(f"{self.files[name].sha256}  {name}\n" for name in self.names).encode()

    def check(self, name: str, found: File, where: object) -> None:
        if found != self.files[name]:
            problem = "cut short" if found.bytes < self.files[name].bytes else "altered"
            raise DamagedError(f"{name} of {where} is {problem}: it doesn't match the manifest's SHA-256; get it again")


class _Versioned(msgspec.Struct):
    schema_version: int


def read_manifest(content: bytes, where: object) -> Manifest:
    try:
        version = msgspec.json.decode(content, type=_Versioned).schema_version
        if version > SCHEMA_VERSION:
            raise MlirbugsError(
                f"{where} has schema version {version}, newer than this mlirbugs' {SCHEMA_VERSION}; upgrade mlirbugs"
            )
        manifest = msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise MlirbugsError(f"{where} is no mlirbugs dataset: its {MANIFEST} is broken ({error})") from error
    if missing := [name for name in manifest.names if name not in manifest.files]:
        raise MlirbugsError(f"{where} is no whole dataset: its {MANIFEST} lacks {', '.join(missing)}")
    return manifest


def measure(path: Path) -> File:
    with path.open("rb") as file:
        return File(path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest())


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    (folder / CHECKSUMS).write_bytes(manifest.checksums)
