"""`index.html`: the dataset as one self-contained page."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from mlirbugs.core.findings import Failure, Frame, Reproducer
from mlirbugs.core.results import Status, Toolchain, Validation, Verdict, distinct_labels
from mlirbugs.datasets import TEMPLATES
from mlirbugs.datasets.masking import WITHHELD
from mlirbugs.datasets.rows import Entry
from mlirbugs.triage.dossier import fix_state
from mlirbugs.triage.status import is_fixed_between, is_gone
from mlirbugs.validate.judging.likeness import culprits

SHOWN_FRAMES, SHOWN_CHARACTERS, SEARCHED_CULPRITS = 30, 140, 6
# Each after those that it imports.
SCRIPTS = ("data", "dom", "address", "search", "filters", "issue", "list")
NOT_VALIDATED = "not validated"
MEANINGS = {
    Status.LIVE: "It reproduces on the newest build that it was run on",
    Status.FIXED: "It reproduced on one build, and is gone on a later one",
    Status.UNKNOWN: "It reproduced once, and no later build can tell",
    Status.UNCONFIRMED: "It never reproduced, so a clean run shows no fix",
    NOT_VALIDATED: "It was not run on any build",
    Verdict.REPRODUCED: "The reported failure",
    Verdict.OTHER_CRASH: "A crash, but not the reported one",
    Verdict.REJECTED: "An ordinary error in place of the failure",
    Verdict.CLEAN: "No failure, on a build that could have shown it",
    Verdict.INCONCLUSIVE: "This run could not have shown the bug, or nothing says what is right",
    Verdict.STALE: "This build doesn't know the input's syntax or the command's flags",
    Verdict.UNSUPPORTED: "A tool, pass or target is missing, or the command was refused",
    Verdict.TIMEOUT: "Too slow, where no hang was reported",
    Verdict.ERROR: "The run failed through no fault of the report",
}


def page_ends(toolchains: Sequence[Toolchain]) -> tuple[bytes, bytes]:
    """What stands before and after the pieces."""
    modules = b"\n".join((TEMPLATES / f"page-{name}.js").read_bytes() for name in SCRIPTS)
    page = (TEMPLATES / "page.html").read_bytes().replace(b"<!-- style -->", (TEMPLATES / "page.css").read_bytes())
    head, _, tail = page.partition(b"<!-- data -->")
    builds = [
        {"id": name, "label": label, "newerThan": [old.toolchain_id for old in toolchains if old.is_older_than(build)]}
        for build, (name, label) in zip(toolchains, distinct_labels(toolchains).items(), strict=True)
    ]
    header = {"builds": builds, "meanings": MEANINGS, "statuses": [*Status, NOT_VALIDATED]}
    script = re.sub(rb"(?m)^import .*\n|^export ", b"", modules)
    return head + _block(b"header", header), tail.replace(b"<!-- script -->", script)


def page_piece(entries: Sequence[Entry], toolchains: Sequence[Toolchain]) -> bytes:
    """Each issue's details are a data block of their own, which the browser parses only when it is opened."""
    labels = distinct_labels(toolchains)
    details = [_block(b"details", _details(entry, labels)) for entry in entries]
    return b"".join([_block(b"issues", [_listing(entry, toolchains) for entry in entries]), *details])


def _block(kind: bytes, value: object) -> bytes:
    # With no `<`, report text can neither end the block nor open a comment.
    content = msgspec.json.encode(value).replace(b"<", b"\\u003c")
    return b'<script type="application/json" class="%s">%s</script>\n' % (kind, content)


def _listing(entry: Entry, toolchains: Sequence[Toolchain]) -> dict[str, object]:
    report, findings, dossier = entry.issue.report, entry.issue.findings, entry.dossier
    runs = dossier.validations
    crashes = [run.failure for run in runs if run.verdict in (Verdict.REPRODUCED, Verdict.OTHER_CRASH)]
    failures = dict.fromkeys([findings.failure, *(each.failure for each in findings.reproducers), *crashes])
    witnesses = [name for name, run in dossier.deciding.items() if run.verdict is Verdict.REPRODUCED]
    return {
        "repo": report.repo,
        "number": report.number,
        "title": report.title,
        "state": report.state,
        "status": dossier.standing.status,
        "cluster": entry.cluster,
        "kind": findings.failure and findings.failure.kind,
        "failures": [_searched(each) for each in failures if each],
        "trace": _trace(entry.issue.traces[0][:SHOWN_FRAMES]) if entry.issue.traces else "",
        "passes": findings.passes,
        "dialects": findings.dialects,
        "guilty": dossier.reduction and dossier.reduction.guilty_pass,
        "component": dossier.reduction and dossier.reduction.component,
        "runnable": any(each.input for each in findings.reproducers),
        "verdicts": {name: each.verdict for name, each in dossier.deciding.items()},
        # For each build that is surely without the failure, the builds since which it counts as fixed.
        "gone": {
            build.toolchain_id: [name for name in witnesses if is_fixed_between(runs, name, build, findings.version)]
            for build in toolchains
            if (last := dossier.deciding.get(build.toolchain_id)) and is_gone(last)
        },
    }


def _searched(failure: Failure) -> dict[str, object]:
    facts = {"message": failure.message, "file": failure.file, "function": failure.function, "types": failure.types}
    return {name: value for name, value in facts.items() if value} | {"culprits": culprits(failure)[:SEARCHED_CULPRITS]}


def _details(entry: Entry, labels: Mapping[str, str]) -> dict[str, object]:
    findings, dossier, reduction = entry.issue.findings, entry.dossier, entry.dossier.reduction
    runs: dict[str, list[Validation]] = defaultdict(list)
    for run in sorted(dossier.validations, key=lambda run: list(labels).index(run.toolchain_id)):
        runs[run.reproducer_id].append(run)
    reproducers = [_reproducer(each, runs.pop(each.reproducer_id, [])) for each in findings.reproducers]
    return {
        "url": entry.issue.report.url,
        "standing": dossier.standing.explained(labels),
        "message": findings.failure and (findings.failure.message or findings.failure.crash_function),
        "reason": findings.no_reproducer_reason,
        "frames": len(entry.issue.traces[0]) if entry.issue.traces else 0,
        "reduction": reduction
        and {"build": reduction.toolchain_id, "command": reduction.command, "input": reduction.input},
        "fixes": _fixes(entry),
        "reproducers": reproducers + [_reproducer(None, former) for former in runs.values()],
    }


def _fixes(entry: Entry) -> list[dict[str, object]]:
    findings = entry.issue.findings
    if not entry.dossier.fixes and (findings.fix_commit or findings.fix_pr):
        return [{"commit": findings.fix_commit, "pr": findings.fix_pr, "state": "not verified", "files": []}]
    return [
        {"commit": fix.commit, "pr": fix.pr, "state": fix_state(fix), "files": fix.files} for fix in entry.dossier.fixes
    ]


def _reproducer(reproducer: Reproducer | None, runs: Sequence[Validation]) -> dict[str, object]:
    return {
        "title": f"Reproducer {reproducer.rank} ({reproducer.origin})" if reproducer else "No longer in the report",
        "withheld": reproducer and reproducer.origin == WITHHELD,
        "link": reproducer and reproducer.link,
        "actual": reproducer and reproducer.actual_output,
        "expected": reproducer and reproducer.expected_output,
        "runs": [
            {
                "build": r.toolchain_id,
                "verdict": r.verdict,
                "evidence": r.evidence,
                "rules": r.ported_by,
                "outdated": r.outdated,
            }
            for r in runs
        ],
        "forms": _forms(reproducer, runs),
    }


def _forms(reproducer: Reproducer | None, runs: Sequence[Validation]) -> list[dict[str, object]]:
    """As reported, and each way in which it was rewritten. The one that last reproduced comes first."""
    command, text = (reproducer.command, reproducer.input) if reproducer else (None, None)
    first = reported = ("As reported", command, text)
    forms: dict[tuple[str, str | None, str | None], list[str]] = {reported: []} if reproducer else {}
    for run in runs:
        form = reported
        if run.ported_by or run.run_input or run.run_reproducer_id or not reproducer:
            how = "As ported for" if run.ported_by else "As it ran on"
            form = how, run.run_command or command, run.ported_input or run.run_input or text
            forms.setdefault(form, []).append(run.toolchain_id)
        first = form if run.verdict is Verdict.REPRODUCED else first
    ordered = sorted(forms, key=lambda form: form != first)
    return [dict(zip(("how", "command", "input"), form, strict=True), builds=forms[form]) for form in ordered]


def _trace(frames: Sequence[Frame]) -> str:
    lines = [f"#{each.index} {each.function or each.module or each.address or ''}" for each in frames]
    return "\n".join([line[:SHOWN_CHARACTERS] for line in lines])
