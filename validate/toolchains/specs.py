"""From a SPEC, as given to `--llvm`, to a toolchain on this machine."""

import os
import re
from datetime import date
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.validate.toolchains.confinement import confining
from mlirbugs.validate.toolchains.installation import Installation, inspect
from mlirbugs.validate.toolchains.options import BuildOptions as BuildOptions

# These stand for other toolchains from issue to issue.
REPORTED, HISTORY, FIX = PLANNED = ("reported", "history", "fix")

RELEASE = re.compile(r"\d\d?(?:\.\d+){0,2}")
_ARCHIVE = re.compile(r".*\.(?:tar(?:\.\w+)?|t[gx]z|tzst|tbz2?|zip|whl)")
_DATE = re.compile(r"\d{4}-\d\d?-\d\d?")
_PROVIDED = re.compile(r"([a-z]+)@([0-9a-f]{7,40})")


def _names_a_path(spec: str) -> bool:
    return os.path.lexists(spec) or spec.startswith((".", "/", "~")) or bool(_ARCHIVE.fullmatch(spec))


def day_named(spec: str) -> str | None:
    if not _DATE.fullmatch(spec) or _names_a_path(spec):
        return None
    try:
        return date(*map(int, spec.split("-"))).isoformat()
    except ValueError as error:
        raise UsageError(f"{spec} is no date of the form YYYY-MM-DD: {error}") from error


def names_a_commit(spec: str) -> bool:
    is_prebuilt = any(pattern.fullmatch(spec) for pattern in (RELEASE, _DATE, _PROVIDED)) or "://" in spec
    return not (is_prebuilt or _names_a_path(spec) or spec in ("nightly", *PLANNED, ""))


def resolve(spec: str | Path, options: BuildOptions) -> Installation:
    """Installs or builds the toolchain where the machine lacks it."""
    with confining(options.sandbox):
        return (_by_name(spec, options) if isinstance(spec, str) else None) or _by_path(Path(spec).expanduser())


def _by_name(spec: str, options: BuildOptions) -> Installation | None:
    """Each kind's code is imported when needed."""
    if spec in (*PLANNED, ""):
        raise UsageError(
            f"{spec!r} names no single toolchain; {', '.join(PLANNED)} work with `validate`, `run` and `repro`"
        )
    if RELEASE.fullmatch(spec):
        from mlirbugs.validate.toolchains.releases import find_release

        return find_release(spec)
    if "://" in spec:
        from mlirbugs.validate.toolchains.archives import from_url

        return from_url(spec)
    if names_a_commit(spec):
        from mlirbugs.validate.toolchains.source import from_source

        return from_source(options.repository.resolve(spec), options)
    if spec != "nightly" and _names_a_path(spec):
        return None

    from mlirbugs.validate.toolchains import prebuilt

    if day := day_named(spec):
        return prebuilt.at_or_before(day, options)
    provider, _, commit = spec.partition("@")
    return prebuilt.of_provider(provider, commit, options) if commit else prebuilt.nightly()


def _by_path(path: Path) -> Installation:
    if not path.exists():
        raise MlirbugsError(
            f"{path} does not exist; --llvm takes a path, a release, an archive, `nightly`, a date or a commit"
        )
    if path.is_file() and _ARCHIVE.fullmatch(path.name):
        from mlirbugs.validate.toolchains.archives import from_file

        return from_file(path)
    return inspect(path, "path")
