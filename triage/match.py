"""Is this crash already reported?"""

import re
from collections.abc import Iterable

from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.findings import CRASH_KINDS, Failure
from mlirbugs.core.reports import Key, merge_reports
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import reports_of
from mlirbugs.parse.logs.tool_logs import parse_log
from mlirbugs.triage.evidence import Evidence, all_evidence
from mlirbugs.validate.judging.likeness import compare_crashes, culprits, same_message

MAX_LOG = 64 << 20
# A crash stands at the end of a long log.
READ_LOG = 4 << 20


class Match(Struct, frozen=True):
    repo: str
    number: int
    title: str
    state: str | None
    url: str | None
    score: float  # up to 1
    reason: str


def find_matches(store: Store, log: str, limit: int) -> list[Match]:
    if len(log) > MAX_LOG:
        raise MlirbugsError(f"the log is past the limit of {MAX_LOG >> 20} MB; give its last lines")
    failure = parse_log(log[-READ_LOG:])
    if failure is None or not (failure.message or failure.stack):
        raise MlirbugsError("the log holds no crash message, named frame or error; give the tool's standard error")
    arguments = re.search(r"Program arguments: .*", log[-READ_LOG:])
    words = set(re.findall(r"\w[\w-]*", arguments[0])) if arguments else set()
    ranked = rank_issues(failure, words, all_evidence(store))[:limit]
    reports = [(merge_reports(reports_of(store, key)), score, reason) for key, score, reason in ranked]
    return [
        Match(*report.key, report.title, report.state, report.url, round(score, 3), reason)
        for report, score, reason in reports
    ]


def rank_issues(failure: Failure, passes: set[str], issues: Iterable[Evidence]) -> list[tuple[Key, float, str]]:
    """Those that report this failure, best first, each with its score and the reason."""
    scores: dict[Failure, tuple[float, str]] = {}
    ranked = []
    for evidence in issues:
        known = [*filter(None, [evidence.reported]), *evidence.reproduced]
        scores |= {other: _score(failure, other) for other in known if other not in scores}
        score, reason = max(map(scores.__getitem__, known), default=(0.0, ""))
        if score:
            if shared := passes.intersection(evidence.passes):
                score, reason = score + 0.1, f"{reason}, and it runs {min(shared)} too"
            ranked.append((evidence.key, score, reason))
    return sorted(ranked, key=lambda each: (-each[1], each[0]))


def _score(ours: Failure, known: Failure) -> tuple[float, str]:
    shares_message = bool(ours.message and known.message and same_message(known.message, ours.message))
    if ours.kind not in CRASH_KINDS:
        return (0.4, "it has the same error") if shares_message and known.kind is ours.kind else (0.0, "")
    shared = set(ours.stack) & set(known.stack)
    if not (shares_message or shared) or not (likeness := compare_crashes(known, ours)).same:
        return 0.0, ""
    callers, known_callers = culprits(ours), culprits(known)
    overlap = len(shared) / max(len(set(ours.stack) | set(known.stack)), 1)
    same_culprit = bool(callers) and callers[:1] == known_callers[:1]
    agrees = shares_message or not (ours.message or known.message)
    return 0.1 + 0.3 * agrees + 0.35 * same_culprit + 0.15 * overlap, likeness.reason
