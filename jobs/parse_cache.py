"""Keeps the parsed form of each stored issue up to date with its reports and fixes, the parser and the overrides."""

from mlirbugs.core.findings import Findings, Trace
from mlirbugs.core.fingerprint import code_version, digest
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reports import Key, Report, Source, merge_reports
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.downloaded import downloaded_findings
from mlirbugs.core.store.mended import fixes_of
from mlirbugs.core.store.parsed import parsed_bases, save_parsed
from mlirbugs.core.store.received import report_keys, reports_of, stored_links
from mlirbugs.jobs.overrides import Override, apply_override, read_overrides

BATCH = 500


def refresh(store: Store, only: Key | None = None) -> int:
    """Parses what changed, and returns how many issues did."""
    overrides = read_overrides(store)
    version = code_version("syntax", "core", "parse", "triage/fixes", "jobs")
    keys, known = [only] if only else report_keys(store), parsed_bases(store, only)
    bases = dict.fromkeys(keys, version) | {key: digest(version, repr(value)) for key, value in overrides.items()}
    stale = [key for key in keys if known.get(key) != bases[key]]
    if stale:
        with progress_bar("parsing", len(stale)) as bar:
            for start in range(0, len(stale), BATCH):
                with store.transaction():
                    for key in stale[start : start + BATCH]:
                        reports = reports_of(store, key)
                        save_parsed(
                            store, reports, bases[key], _parsed(store, merge_reports(reports), overrides.get(key))
                        )
                        bar.update()
    return len(stale)


def _parsed(store: Store, report: Report, override: Override | None) -> tuple[Findings, tuple[Trace, ...]] | None:
    if report.withdrawn or (override and override.exclude):
        return None
    findings, traces = _read(store, report)
    if fixes := fixes_of(store, report.key):
        from mlirbugs.triage.fixes.completion import with_fixes

        findings = with_fixes(findings, report, fixes)
    return apply_override(override, report.key, findings) if override else findings, traces


def _read(store: Store, report: Report) -> tuple[Findings, tuple[Trace, ...]]:
    if report.source is Source.DATASET:
        # Its text is redacted and its links are not there, so parsing it again could lose reproducers.
        return downloaded_findings(store, report.key)
    # Compiling the parser's patterns takes longer than `show` does.
    from mlirbugs.parse.issues import parse_report
    from mlirbugs.parse.prose.links import linked_urls

    return parse_report(report, stored_links(store, linked_urls(report)))
