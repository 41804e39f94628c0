"""The store's verdicts. Each is kept with what it rests on: the issue's digest and the judge's version."""

from collections.abc import Iterator, Sequence

from msgspec import msgpack

from mlirbugs.core.findings import Findings, Reproducer
from mlirbugs.core.fingerprint import digest
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Settings, Validation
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


def unjudge_elsewhere(store: Store, key: Key, toolchain_id: str) -> None:
    """Its verdicts on the other builds are to be derived again."""
    store.execute(
        "UPDATE verdicts SET basis = NULL WHERE repo = ? AND number = ? AND toolchain_id != ?", (*key, toolchain_id)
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


def requests_on(store: Store, toolchain_id: str) -> list[tuple[Key, Settings]]:
    query = """SELECT repo, number, settings FROM requests JOIN parsed USING (repo, number)
               WHERE digest IS NOT NULL AND toolchain_id = ?"""
    rows = store.execute(query, (toolchain_id,))
    return [((repo, number), msgpack.decode(settings, type=Settings)) for repo, number, settings in rows]


def verdicts_of_hidden_issues(store: Store) -> list[tuple[Key, str]]:
    """Each excluded or withdrawn issue, with each toolchain that we judged it on."""
    query = "SELECT repo, number, toolchain_id FROM verdicts JOIN parsed USING (repo, number) WHERE digest IS NULL"
    return [((repo, number), toolchain_id) for repo, number, toolchain_id in store.execute(query)]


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


def stored_validations(store: Store, key: Key) -> list[Validation]:
    """As they were judged; the downloaded ones first."""
    downloaded, own = validations_by_origin(store, key)
    return downloaded + own


def validations_by_origin(store: Store, key: Key) -> list[list[Validation]]:
    """The downloaded ones, and our own."""
    query = "SELECT validations FROM {} WHERE repo = ? AND number = ?"
    return [[each for (row,) in store.execute(query.format(table), key) for each in _decode(row)] for table in _TABLES]


def own_validations(store: Store, key: Key, toolchain_id: str) -> list[Validation]:
    query = "SELECT validations FROM verdicts WHERE repo = ? AND number = ? AND toolchain_id = ?"
    row = store.value(query, (*key, toolchain_id))
    return _decode(row) if row else []


def remember_judged(store: Store, key: Key, findings: Findings) -> None:
    if findings.reproducers:
        identity = digest(*(each.reproducer_id for each in findings.reproducers))
        encoded = msgpack.encode(Findings(findings.reproducers))
        store.execute("INSERT OR IGNORE INTO judged_findings VALUES (?,?,?,?)", (*key, identity, encoded))


def judged_reproducers(store: Store, key: Key) -> dict[str, Reproducer]:
    """All that this issue's verdicts may be about, by id."""
    rows = store.execute("SELECT findings FROM judged_findings WHERE repo = ? AND number = ? ORDER BY rowid", key)
    return {each.reproducer_id: each for (row,) in rows for each in decode_findings(row).reproducers}
