"""`list`: the issues that pass some filters."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from mlirbugs.core.errors import UsageError
from mlirbugs.core.results import Status, distinct_labels
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.received import merged_report
from mlirbugs.datasets.selection import Selection, selected_issues
from mlirbugs.jobs.access import Data, reading
from mlirbugs.syntax.brackets import count_tokens
from mlirbugs.triage.cluster_cache import duplicates


class ListedIssue(Struct, frozen=True):
    repo: str
    number: int
    title: str
    url: str | None
    state: str | None
    created_at: str | None
    status: Status | None
    last_reproduced_on: str | None  # toolchain ids
    fixed_on: str | None
    fixed_on_label: str | None
    guilty_pass: str | None
    tokens: int | None  # of its reduction, else of its input
    duplicates: list[int]


# What is unknown goes last.
ORDERS: dict[str, Callable[[ListedIssue], Any]] = {
    "number": lambda each: 0,
    "size": lambda each: (each.tokens is None, each.tokens),
    "age": lambda each: (each.created_at is None, each.created_at),
    "duplicates": lambda each: -len(each.duplicates),
}


def list_issues(data: Data = None, selection: Selection | None = None, sort: str = "number") -> list[ListedIssue]:
    """`sort` puts first the smallest (`size`), the oldest (`age`), or those with the most `duplicates`."""
    if sort not in list(ORDERS):
        raise UsageError(f"{sort!r} is no order; they are {', '.join(ORDERS)}")
    found = []
    with reading(data) as store:
        clusters, labels = duplicates(store), distinct_labels(list(stored_toolchains(store).values()))
        for dossier in selected_issues(store, selection or Selection()):
            report, standing, reduction = (
                merged_report(store, dossier.key),
                dossier.standing,
                dossier.reduction,
            )
            text = next((each.input for each in dossier.findings.reproducers if each.input), None)
            found.append(
                ListedIssue(
                    *dossier.key,
                    title=report.title,
                    url=report.url,
                    state=report.state,
                    created_at=report.created_at,
                    status=standing.status,
                    last_reproduced_on=standing.last_reproduced_on,
                    fixed_on=standing.fixed_on,
                    fixed_on_label=labels.get(standing.fixed_on or ""),
                    guilty_pass=reduction.guilty_pass if reduction else None,
                    tokens=reduction.tokens_after if reduction else count_tokens(text) if text else None,
                    duplicates=[number for number in clusters.get(dossier.key, ()) if number != report.number],
                )
            )
    return sorted(found, key=ORDERS[sort])
