"""Versions for the disposable caches, which no one has to remember to raise."""

import hashlib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent


def digest(*parts: bytes | str) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part.encode() if isinstance(part, str) else part)
        hasher.update(b"\0")
    return hasher.hexdigest()[:32]


@cache
def code_version(*folders: str) -> str:
    """Changes with any source file in these folders of the package."""
    return digest(*(file.read_bytes() for folder in folders for file in sorted((ROOT / folder).rglob("*.py"))))
