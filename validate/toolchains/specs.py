"""From a SPEC, as given to `--llvm`, to a toolchain on this machine."""

import os
import re
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.validate.toolchains.installation import Installation, inspect
from mlirbugs.validate.toolchains.options import BuildOptions as BuildOptions

REPORTED = "reported"

RELEASE = re.compile(r"\d\d?(?:\.\d+){0,2}")
_ARCHIVE = re.compile(r".*\.(?:tar(?:\.\w+)?|t[gx]z|tbz2?|zip|whl)")


def names_a_commit(spec: str) -> bool:
    is_path = os.path.lexists(spec) or spec.startswith((".", "/", "~")) or _ARCHIVE.fullmatch(spec)
    return not (is_path or RELEASE.fullmatch(spec) or "://" in spec or spec in ("nightly", REPORTED, ""))


def resolve(spec: str | Path, options: BuildOptions) -> Installation:
    """Installs or builds the toolchain where the machine lacks it. Each kind's code is imported when needed."""
    if isinstance(spec, str):
        if spec in (REPORTED, ""):
            raise UsageError(f"{spec!r} names no single toolchain; `reported` works with `validate`, `run` and `repro`")
        if RELEASE.fullmatch(spec):
            from mlirbugs.validate.toolchains.releases import find_release

            return find_release(spec)
        if spec == "nightly" or "://" in spec:
            from mlirbugs.validate.toolchains.archives import from_url, nightly

            return nightly() if spec == "nightly" else from_url(spec)
        if names_a_commit(spec):
            from mlirbugs.validate.toolchains.source import from_source

            return from_source(options.repository.resolve(spec), options)
    path = Path(spec).expanduser()
    if not path.exists():
        raise MlirbugsError(f"{path} does not exist; --llvm takes a path, a release, an archive, `nightly` or a commit")
    if path.is_file() and _ARCHIVE.fullmatch(path.name):
        from mlirbugs.validate.toolchains.archives import from_file

        return from_file(path)
    return inspect(path, "path")
