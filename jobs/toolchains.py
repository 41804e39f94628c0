"""`toolchain install`, `list`, `remove` and `prune`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.results import Toolchain
from mlirbugs.core.values import at_least, checked, listed
from mlirbugs.validate.toolchains import shelf
from mlirbugs.validate.toolchains.installation import Installation, inspect
from mlirbugs.validate.toolchains.releases import machine_tools
from mlirbugs.validate.toolchains.specs import BuildOptions, resolve


class Listed(Struct, frozen=True):
    name: str | None  # in our cache; None for the machine's own
    path: str | None
    toolchain: Toolchain | None  # None for a build that was broken off


def _listed(name: str | None, installation: Installation) -> Listed:
    return Listed(name, installation.program, installation.toolchain)


def install_toolchain(
    spec: str | Path, llvm_repo: str | Path | None = None, cmake_options: Sequence[str] = ()
) -> Listed:
    repo = checked("llvm_repo", llvm_repo, str) if llvm_repo else None
    options = BuildOptions(repo, tuple(listed("cmake_options", cmake_options)))
    installation = resolve(checked("spec", spec, str), options)
    parts = Path(installation.program).parts
    return _listed(next((name for name in shelf.shelved_names() if name in parts), None), installation)


def _cached() -> list[Listed]:
    whole = [_listed(name, shelf.shelved(name)) for name in shelf.shelved_names()]
    return whole + [Listed(name, None, None) for name in shelf.unfinished_names()]


def list_toolchains() -> list[Listed]:
    found = _cached()
    for mlir_opt in machine_tools():
        with suppress(MlirbugsError):
            found.append(_listed(None, inspect(mlir_opt, "system")))
    return found


def remove_toolchain(name: str) -> list[str]:
    """Takes the name of a toolchain or a build tree, an id, a release or a commit. Verdicts and system builds stay."""
    names = [name] if name in (*shelf.shelved_names(), *shelf.trees()) else []
    names = names or [each.name for each in _cached() if each.name and each.toolchain and each.toolchain.is_named(name)]
    if len(names) != 1:
        problem = f"{name} is ambiguous: {', '.join(names)}" if names else f"the cache has no toolchain {name}"
        raise MlirbugsError(f"{problem}; see `mlirbugs toolchain list`")
    shelf.remove(names[0])
    return names


def prune_toolchains(keep: int) -> list[str]:
    """Removes all but the `keep` most recently used, and the build trees that last built none of those."""
    names = shelf.beyond(at_least(0, "keep", keep))
    for name in names:
        shelf.remove(name)
    return names
