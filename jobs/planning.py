"""Which issues run on which toolchains."""

import os

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.reports import Key
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.mended import fixes_of
from mlirbugs.core.store.observed import stored_place, stored_toolchains
from mlirbugs.validate.around_fixes import plan_around_fixes
from mlirbugs.validate.reported import plan_reported
from mlirbugs.validate.toolchains.specs import FIX, HISTORY, REPORTED, BuildOptions

_NO_BUILD = {
    REPORTED: "it names no commit that upstream has",
    HISTORY: "it has a witness already, or no prebuilt LLVM is near its date",
    FIX: "no commit is known to fix it",
}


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


def spec_for_issue(store: Store, spec: str, key: Key, options: BuildOptions) -> str:
    """The one toolchain on which to run one issue."""
    plan = plan_for(store, spec, [key], options)
    if not plan:
        raise MlirbugsError(f"--llvm {spec} has no build for issue {key[1]}: {_NO_BUILD[spec]}; choose another")
    fixes = [fix.commit for fix in fixes_of(store, key) if spec == FIX and fix.commit in plan]
    return fixes[-1] if fixes else stored_spec(store, next(iter(plan)))


def stored_spec(store: Store, spec: str) -> str:
    """Where `21` or a label can mean only one stored build, and that was given by its path, the path."""
    named = [each for each in stored_toolchains(store).values() if each.is_named(spec) and not os.path.exists(spec)]
    if len(named) != 1 or named[0].origin != "path" or (named[0].is_of_main and spec.isdecimal()):
        return spec
    place = stored_place(store, named[0].toolchain_id)
    return place if place and os.path.exists(place) else spec
