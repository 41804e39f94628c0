"""Which issues run on which toolchains."""

from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store
from mlirbugs.validate.around_fixes import plan_around_fixes
from mlirbugs.validate.reported import plan_reported
from mlirbugs.validate.toolchains.specs import FIX, HISTORY, REPORTED, BuildOptions


def plan_for(store: Store, spec: str, keys: list[Key], options: BuildOptions) -> dict[str, list[Key]]:
    """The issues for each toolchain that a SPEC stands for."""
    if spec == REPORTED:
        return plan_reported(store, keys, options)
    if spec == FIX:
        return plan_around_fixes(store, keys, options)
    if spec == HISTORY:
        from mlirbugs.validate.history import plan_history  # it brings the HTTP client

        return plan_history(store, keys, options)
    return {spec: keys}
