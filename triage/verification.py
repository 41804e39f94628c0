"""Whether runs show that a commit mends an issue."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from mlirbugs.core.fixes import Fix
from mlirbugs.core.results import Toolchain, Validation, Verdict
from mlirbugs.triage.status import shows_a_fix
from mlirbugs.validate.verdicts import deciding

_UNTRIED = (Verdict.ERROR, Verdict.UNSUPPORTED)


def with_verified(fix: Fix, validations: Sequence[Validation], toolchains: Mapping[str, Toolchain]) -> Fix:
    """Null until the issue has been run on both the fix and its parent."""
    runs = [(name, run) for name, run in deciding(validations).items() if run.verdict not in _UNTRIED]
    before, after = ([run for name, run in runs if toolchains[name].commit == at] for at in (fix.parent, fix.commit))
    if not (fix.parent and before and after):
        return fix
    is_gone = any(shows_a_fix(run, before) for run in after)
    return replace(fix, verified=is_gone and all(run.verdict is not Verdict.REPRODUCED for run in after))
