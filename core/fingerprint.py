"""Versions for the disposable caches, which no one has to remember to raise."""

import hashlib
import os
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent


def digest(*parts: bytes | str) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part.encode() if isinstance(part, str) else part)
        hasher.update(b"\0")
    return hasher.hexdigest()[:32]


def code_version(*folders: str) -> str:
    """Changes with any source file in these folders of the package."""
    return digest(*(_folder_version(f"{ROOT}/{folder}") for folder in folders))


@cache
def _folder_version(folder: str) -> str:
    """Without pathlib, which is slow, since every command reads these."""
    parts: list[bytes | str] = []
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py"):
            with open(f"{folder}/{name}", "rb", buffering=0) as file:
                parts.append(file.read())
        elif os.path.exists(f"{folder}/{name}/__init__.py"):
            parts.append(_folder_version(f"{folder}/{name}"))
    return digest(*parts)
