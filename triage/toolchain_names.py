"""From what a user calls a toolchain to one that the store has verdicts for."""

import os

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.results import Toolchain
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.received import stored_state


def validated_toolchain(store: Store, spec: str) -> Toolchain:
    """Takes a SPEC as it was last validated, or a path, label, id, release or commit. It installs nothing."""
    stored = stored_toolchains(store)
    name = stored_state(store, f"toolchain of {spec}", str) or spec
    if name not in stored:
        name = spec
    found = [each for each in stored.values() if name in (each.toolchain_id, each.label)]
    found = found or [each for each in stored.values() if each.is_named(name)]
    found = [each for each in found if not each.is_of_main] or found  # `22` is the release, not its snapshots
    if not found and os.path.exists(spec):
        from mlirbugs.validate.toolchains.specs import BuildOptions, resolve

        name = resolve(spec, BuildOptions()).toolchain.toolchain_id
        found = [each for each in stored.values() if each.toolchain_id == name]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"{each.label} ({each.toolchain_id})" for each in found or stored.values()) or "none"
    if found:
        raise MlirbugsError(f"{spec} is ambiguous; name one of {choices}")
    raise MlirbugsError(
        f"nothing was validated on {spec}; run `mlirbugs validate --llvm {spec}`. The store has: {choices}"
    )
