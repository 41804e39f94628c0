"""`index.html`: the dataset as one self-contained page."""

from collections.abc import Sequence

import msgspec

from mlirbugs.core.findings import Frame, Reproducer
from mlirbugs.core.results import Toolchain, Validation, distinct_labels
from mlirbugs.datasets import TEMPLATES
from mlirbugs.datasets.rows import Entry

SHOWN_FRAMES, SHOWN_CHARACTERS = 30, 140


def page_ends(toolchains: Sequence[Toolchain]) -> tuple[bytes, bytes]:
    """What stands before and after the pieces."""
    head, _, tail = (TEMPLATES / "page.html").read_bytes().partition(b"<!-- data -->")
    return head + _block(b"toolchains", list(distinct_labels(toolchains).items())), tail


def page_piece(entries: Sequence[Entry], toolchains: Sequence[Toolchain]) -> bytes:
    """Each issue's details are a data block of their own, which the browser parses only when it is opened."""
    ages = {each.toolchain_id: age for age, each in enumerate(toolchains)}
    details = [_block(b"details", _details(entry, ages)) for entry in entries]
    return b"".join([_block(b"issues", [_listing(entry) for entry in entries]), *details])


def _block(kind: bytes, value: object) -> bytes:
    # With no `<`, report text can neither end the block nor open a comment.
    content = msgspec.json.encode(value).replace(b"<", b"\\u003c")
    return b'<script type="application/json" class="%s">%s</script>\n' % (kind, content)


def _listing(entry: Entry) -> dict[str, object]:
    report, findings, failure = entry.issue.report, entry.issue.findings, entry.issue.findings.failure
    return {
        "repo": report.repo,
        "number": report.number,
        "title": report.title,
        "state": report.state,
        "kind": failure and failure.kind,
        "message": failure and (failure.message or failure.crash_function or ""),
        "words": " ".join((*findings.passes, *findings.dialects, (failure and failure.crash_function) or "")),
        "runnable": any(each.input for each in findings.reproducers),
        "verdicts": {name: each.verdict for name, each in entry.dossier.deciding.items()},
    }


def _details(entry: Entry, ages: dict[str, int]) -> dict[str, object]:
    report, findings = entry.issue.report, entry.issue.findings
    trace = entry.issue.traces[0] if entry.issue.traces else ()
    runs = sorted(entry.dossier.validations, key=lambda run: ages.get(run.toolchain_id, 0))
    return {
        "url": report.url,
        "reason": findings.no_reproducer_reason,
        "trace": _trace(trace[:SHOWN_FRAMES]),
        "frames": len(trace),
        "reproducers": [_reproducer(each, runs) for each in findings.reproducers],
    }


def _reproducer(reproducer: Reproducer, runs: Sequence[Validation]) -> dict[str, object]:
    own = [run for run in runs if run.reproducer_id == reproducer.reproducer_id]
    newest_port = [[run.toolchain_id, run.run_command, run.ported_input] for run in own if run.ported_by][-1:]
    return {
        "origin": reproducer.origin,
        "command": reproducer.command,
        "input": reproducer.input,
        "link": reproducer.link,
        "runs": [[run.toolchain_id, run.verdict, run.evidence, run.ported_by] for run in own],
        "ports": newest_port,
    }


def _trace(frames: Sequence[Frame]) -> str:
    lines = [f"#{each.index} {each.function or each.module or each.address or ''}" for each in frames]
    return "\n".join([line[:SHOWN_CHARACTERS] for line in lines])
