"""All that a store has concluded about an issue."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from mlirbugs.core.findings import Findings
from mlirbugs.core.fixes import Fix
from mlirbugs.core.reductions import Reduction, standing
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Toolchain, Validation
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.mended import fixes_of
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import all_findings
from mlirbugs.core.store.reduced import reductions_of
from mlirbugs.triage.status import Standing, standing_of
from mlirbugs.triage.verification import with_verified
from mlirbugs.validate.verdicts import deciding, validations_of


class Dossier(Struct, frozen=True, dict=True):
    key: Key
    findings: Findings
    validations: list[Validation]
    standing: Standing
    reductions: list[Reduction]  # from the oldest build to the newest
    fixes: list[Fix]

    @cached_property
    def deciding(self) -> dict[str, Validation]:
        return deciding(self.validations)

    @property
    def reduction(self) -> Reduction | None:
        return self.reductions[-1] if self.reductions else None


def dossier_of(store: Store, key: Key, findings: Findings, toolchains: Mapping[str, Toolchain]) -> Dossier:
    validations = validations_of(store, key, findings) if toolchains else []
    reduced = (
        {each.toolchain_id: each for each in standing(reductions_of(store, key), validations)} if validations else {}
    )
    return Dossier(
        key,
        findings,
        validations,
        standing_of(validations, toolchains, findings.version),
        [reduced[name] for name in toolchains if name in reduced],
        [with_verified(fix, validations, toolchains) for fix in fixes_of(store, key)],
    )


def all_dossiers(store: Store) -> Iterator[Dossier]:
    toolchains = stored_toolchains(store)
    return (dossier_of(store, key, findings, toolchains) for key, findings in all_findings(store))


def fix_state(fix: Fix) -> str:
    return "reverted" if fix.reverted_by else "verified" if fix.verified else "not verified"
