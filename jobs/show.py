"""One issue as parsed, with its verdicts."""

from msgspec import Struct

from mlirbugs.core.findings import Issue
from mlirbugs.core.results import Toolchain, Validation
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import find_key, issue_of
from mlirbugs.jobs.access import Data, reading
from mlirbugs.validate.verdicts import validations_of


class Shown(Struct, frozen=True):
    issue: Issue
    validations: list[Validation]
    toolchains: dict[str, Toolchain]  # oldest first


def show(issue: int | str, data: Data = None) -> Shown:
    with reading(data, issue) as store:
        found = issue_of(store, find_key(store, issue))
        return Shown(found, validations_of(store, found.report.key, found.findings), stored_toolchains(store))
