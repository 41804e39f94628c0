"""The store's parsed issues. `jobs.parse_cache.refresh` brings them up to date."""

from collections.abc import Iterator

from msgspec import msgpack

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.findings import Findings, Issue, Trace
from mlirbugs.core.fingerprint import digest
from mlirbugs.core.reports import Key, Report, Source, merge_reports
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import T, reports_of

decode_findings = msgpack.Decoder(Findings).decode
decode_traces = msgpack.Decoder(tuple[Trace, ...]).decode


def parsed_bases(store: Store, only: Key | None = None) -> dict[Key, str]:
    """What each issue was parsed with."""
    query = f"SELECT repo, number, basis FROM parsed {'WHERE repo = ? AND number = ?' if only else ''}"
    return {(repo, number): basis for repo, number, basis in store.execute(query, only or ())}


def save_parsed(
    store: Store, reports: list[Report], basis: str, parsed: tuple[Findings, tuple[Trace, ...]] | None
) -> None:
    """None is for an issue that is excluded."""
    encoded = [msgpack.encode(part) for part in parsed or ()]
    content = (digest(msgpack.encode(reports), *encoded), *encoded) if parsed else (None, None, None)
    store.execute("REPLACE INTO parsed VALUES (?,?,?,?,?,?)", (*reports[0].key, basis, *content))


def digests(store: Store) -> dict[Key, str]:
    """Every issue that is not excluded, in order, with a digest of all that is known about it."""
    rows = store.execute("SELECT repo, number, digest FROM parsed WHERE digest IS NOT NULL ORDER BY repo, number")
    return {(repo, number): digest for repo, number, digest in rows}


def findings_of(store: Store, key: Key) -> Findings:
    findings = store.value("SELECT findings FROM parsed WHERE repo = ? AND number = ?", key)
    if findings is None:
        raise MlirbugsError(f"issue {key[1]} is excluded by overrides.toml, or was withdrawn from its tracker")
    return decode_findings(findings)


def all_findings(store: Store) -> Iterator[tuple[Key, Findings]]:
    return all_findings_as(store, Findings)


def all_findings_as(store: Store, view: type[T]) -> Iterator[tuple[Key, T]]:
    """A `view` that has fewer fields skips the decoding of the others."""
    decode = msgpack.Decoder(view).decode
    rows = store.execute("SELECT repo, number, findings FROM parsed WHERE digest IS NOT NULL ORDER BY repo, number")
    return (((repo, number), decode(findings)) for repo, number, findings in rows)


def issue_of(store: Store, key: Key) -> Issue:
    reports = reports_of(store, key)
    sources = {name for r in reports for name in (r.copied_from if r.source is Source.DATASET else (r.source.value,))}
    findings = findings_of(store, key)
    traces = decode_traces(store.value("SELECT traces FROM parsed WHERE repo = ? AND number = ?", key))
    return Issue(merge_reports(reports), tuple(sorted(sources)), findings, traces)


def matching_keys(store: Store, issue: int | str) -> list[Key]:
    """The stored issues that `N` or `OWNER/REPO#N` can mean."""
    repo, _, number = str(issue).rpartition("#")
    if not (number.isdecimal() and len(number) < 15):
        raise UsageError(f"{issue!r} is no issue; give a number, or OWNER/REPO#NUMBER")
    query = "SELECT DISTINCT repo, number FROM reports WHERE number = ?1 AND (?2 = '' OR repo = ?2 COLLATE NOCASE)"
    keys = store.execute(query, (int(number), repo)).fetchall()
    if len(keys) > 1:
        raise MlirbugsError(f"issue {number} is ambiguous; write {' or '.join(f'{r}#{n}' for r, n in keys)}")
    return keys


def find_key(store: Store, issue: int | str) -> Key:
    for key in matching_keys(store, issue):
        return key
    raise MlirbugsError(f"the store in {store.data} has no issue {issue}")
