"""The store's verdicts. Each is kept with what it rests on: the issue's digest and the judge's version."""

from collections.abc import Iterator, Sequence

from msgspec import msgpack

from mlirbugs.core.findings import Findings
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Settings, Validation, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.parsed import decode_findings
from mlirbugs.core.store.received import T

_decode = msgpack.Decoder(list[Validation]).decode
_TABLES = ("downloaded_verdicts", "verdicts")


def save_verdicts(store: Store, key: Key, toolchain_id: str, judge: str, validations: Sequence[Validation]) -> None:
    store.execute(
        "REPLACE INTO verdicts SELECT repo, number, ?, digest || ?, ? FROM parsed WHERE repo = ? AND number = ?",
        (toolchain_id, judge, msgpack.encode(validations), *key),
    )


def unjudged_requests(store: Store, judge: str, only: Key | None) -> list[tuple[Key, str, Settings]]:
    rows = store.execute(
        f"""SELECT repo, number, toolchain_id, settings FROM requests
            JOIN parsed USING (repo, number) LEFT JOIN verdicts USING (repo, number, toolchain_id)
            WHERE digest IS NOT NULL AND verdicts.basis IS NOT digest || ?
            {"AND repo = ? AND number = ?" if only else ""}""",
        (judge, *(only or ())),
    )
    return [((repo, number), build, msgpack.decode(settings, type=Settings)) for repo, number, build, settings in rows]


def current_verdicts(
    store: Store, toolchain_id: str, settings: Settings, judge: str
) -> Iterator[tuple[Key, Findings, list[Validation]]]:
    rows = store.execute(
        """SELECT repo, number, findings, validations FROM requests
           JOIN parsed USING (repo, number) JOIN verdicts USING (repo, number, toolchain_id)
           WHERE toolchain_id = ? AND settings = ? AND verdicts.basis = digest || ?""",
        (toolchain_id, msgpack.encode(settings), judge),
    )
    return (((repo, number), decode_findings(findings), _decode(judged)) for repo, number, findings, judged in rows)


def all_validations_as(store: Store, view: type[T]) -> Iterator[tuple[Key, T]]:
    """A `view` that has fewer fields skips the decoding of the others."""
    decode = msgpack.Decoder(view).decode
    for table in _TABLES:
        for repo, number, encoded in store.execute(f"SELECT repo, number, validations FROM {table}"):
            yield (repo, number), decode(encoded)


def validations_of(store: Store, key: Key, findings: Findings) -> list[Validation]:
    """By rank, then toolchain. A downloaded verdict stands until we reach one of our own."""
    ranks = {reproducer.reproducer_id: reproducer.rank for reproducer in findings.reproducers}
    chosen: dict[tuple[int, str], Validation] = {}
    for table in _TABLES if ranks else ():
        for (encoded,) in store.execute(f"SELECT validations FROM {table} WHERE repo = ? AND number = ?", key):
            for validation in _decode(encoded):
                slot = ranks.get(validation.reproducer_id, -1), validation.toolchain_id
                if slot[0] >= 0 and not (slot in chosen and validation.verdict is Verdict.ERROR):
                    chosen[slot] = validation
    return [chosen[slot] for slot in sorted(chosen)]
