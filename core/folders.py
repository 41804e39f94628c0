"""Where things are kept: a data folder, and the user's cache, which all data folders share."""

import os
from pathlib import Path

from mlirbugs.core.errors import UsageError


def cache_folder(*parts: str) -> Path:
    """Returns a folder inside the cache, and creates it."""
    from platformdirs import user_cache_dir

    folder = Path(os.environ.get("MLIRBUGS_CACHE") or user_cache_dir("mlirbugs"), *parts).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def data_folder(chosen: str | Path | None = None) -> Path:
    if not isinstance(chosen, str | os.PathLike | None):
        raise UsageError(f"data takes a folder, not {chosen!r:.80}")
    return Path(chosen or os.environ.get("MLIRBUGS_DATA") or "mlirbugs-data").expanduser()
