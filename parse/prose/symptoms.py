"""The failure that an issue reports: by its log where it has one, else by its words and labels."""

import re
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind
from mlirbugs.parse.languages import Source
from mlirbugs.parse.logs.failures import describe, read_failure
from mlirbugs.parse.logs.headlines import Headline
from mlirbugs.parse.prose.cues import HINT, LIKELY, PLAIN, Claim, Hit
from mlirbugs.parse.prose.failure_cues import DENIAL_CUES, EXIT_CUES, FAILURE_CUES, TITLE_CUES, WISH_CUES
from mlirbugs.parse.prose.posts import Post

MAX_PROSE = 20_000
MAX_HITS = 100
TITLE_FACTOR = 2
# A maintainer's label says more than the prose, and less than a plain title.
LABEL_WEIGHT = PLAIN + LIKELY

_LABELS = {"miscompilation": FailureKind.MISCOMPILE, "hang": FailureKind.HANG, "crash": FailureKind.OTHER}
_FROM_TRACE = ("stack", "tool", "phase", "pass_class", "recursion")
_BUILD_PROBLEM = re.compile(
    r"FAILED: |CMake Error|undefined (?:reference|symbol)|ninja: build stopped|error (?:C|LNK)\d{4}"
)
# Titles often quote an assertion without the words around it.
_BARE_CONDITION = re.compile(r"(?:Assertion )?(`[^`']{3,300}')(?: failed|\.?$)")

_Vote = tuple[int, Claim[FailureKind]]


def find_failure(title: str, labels: Sequence[str], posts: list[Post]) -> Claim[Failure]:
    title, prose = title[:MAX_PROSE], posts[0].without_programs[:MAX_PROSE]
    claim = _main_failure(title, labels, posts)
    if not (failure := claim.value):
        return claim
    if failure.kind is FailureKind.DIAGNOSTIC and (hit := EXIT_CUES.first(f"{title}\n{prose}".lower())):
        return Claim(describe(Headline(hit.cue.meaning, None)), hit.cue.name, hit.quote)
    if failure.kind in CRASH_KINDS and " hang" in prose:
        also_hangs = any(hit.cue.meaning is FailureKind.HANG for hit in _affirmed(prose))
        return claim._replace(value=replace(failure, also_hangs=also_hangs))
    return claim


def _logged(failure: Failure, place: str) -> Claim[Failure]:
    return Claim(failure, f"the log in {place}", failure.message or failure.crash_function or "")


def _main_failure(title: str, labels: Sequence[str], posts: list[Post]) -> Claim[Failure]:
    body = posts[0]
    failure = body.failure
    if failure and (failure.message or failure.kind is FailureKind.SEGFAULT):
        return _logged(failure, "the body")
    if not body.traces and not any(piece.language for piece in body.pieces) and _BUILD_PROBLEM.search(body.text):
        return Claim(None, "a problem with building")
    is_assertion = "' failed" in title or "assert" in title.lower()
    titled = read_failure(_BARE_CONDITION.sub(r"Assertion \1 failed", title) if is_assertion else title, ())
    titled = titled if titled and titled.message else None
    is_open = not failure or failure.kind is FailureKind.OTHER
    kind, cue, text = _told(title, labels, body) if is_open else Claim(None)
    if failure:
        # A trace that was pasted without its headline may have it in the title or the prose.
        if titled and titled.kind in CRASH_KINDS:
            return _logged(replace(titled, **{name: getattr(failure, name) for name in _FROM_TRACE}), "the title")
        if kind and kind not in (FailureKind.MISCOMPILE, FailureKind.DIAGNOSTIC):
            signature = failure.signature and failure.signature.replace("other", kind, 1)
            return Claim(replace(failure, kind=kind, signature=signature), cue, text)
        return _logged(failure, "the body")
    if later := _logged_later(posts, kind):
        return _logged(later, "a comment or a linked file")
    if titled:
        return _logged(titled, "the title")
    return Claim(describe(Headline(kind, None)) if kind else None, cue, text)


def _logged_later(posts: list[Post], told: FailureKind | None) -> Failure | None:
    """Anyone may add the log of a crash that the report speaks of; only the reporter may say what the failure is."""
    for post in posts[1:]:
        if not ((logged := post.failure) and logged.signature):
            continue
        if logged.kind in CRASH_KINDS if told in CRASH_KINDS else post.by_reporter and told in (None, logged.kind):
            return logged
    return None


def _told(title: str, labels: Sequence[str], body: Post) -> Claim[FailureKind]:
    """The kind with the most weight."""
    votes = _votes(title, TITLE_FACTOR)
    for label in labels:
        if kind := _LABELS.get(label.rpartition(":")[2]):
            votes.append((LABEL_WEIGHT, Claim(kind, "a label", label)))
    aside = TITLE_CUES.first(title.lower())
    if aside and all(weight < LABEL_WEIGHT for weight, _ in votes):
        return Claim(None, aside.cue.name, title)
    prose = body.without_programs[:MAX_PROSE]
    votes += _votes(prose, 1)
    families: dict[FailureKind | None, list[_Vote]] = {}
    for weight, claim in sorted(votes, key=lambda vote: -vote[0]):
        families.setdefault(FailureKind.OTHER if claim.value in CRASH_KINDS else claim.value, []).append(
            (weight, claim)
        )
    if not families:
        return Claim(None)
    best, *others = sorted(families.values(), key=_support, reverse=True)
    if _support(best) < _needed(best[0][1].value, body):
        return Claim(None, f"too little: {best[0][1].cue}", best[0][1].text)
    if _support(best) < PLAIN and (wish := WISH_CUES.first("\n".join([title, *labels, prose]).lower())):
        return Claim(None, wish.cue.name, wish.quote)
    if others and _support(others[0]) == _support(best):
        return Claim(None, "two kinds are told alike", f"{best[0][1].text} / {others[0][0][1].text}")
    # `It crashes` leaves open how.
    return next(
        (claim for weight, claim in best if claim.value is not FailureKind.OTHER and weight >= LIKELY), best[0][1]
    )


def _needed(kind: FailureKind | None, body: Post) -> int:
    """The more a report shows, the less it has to say. An input and its output, with no log, are there to compare."""
    programs = sum(1 for piece in body.pieces if piece.language or piece.source in (Source.FIRRTL, Source.VERILOG))
    if programs > 1 and kind is FailureKind.MISCOMPILE:
        return HINT
    return LIKELY if programs or body.links or any(piece.source for piece in body.pieces) else LIKELY * TITLE_FACTOR


def _support(votes: list[_Vote]) -> int:
    """The weightiest cue, and one more if another agrees. Repeating a word adds nothing."""
    return votes[0][0] + (len({claim.cue for _, claim in votes}) > 1)


def _votes(text: str, factor: int) -> list[_Vote]:
    return [(hit.cue.weight * factor, Claim(hit.cue.meaning, hit.cue.name, hit.quote)) for hit in _affirmed(text)]


def _affirmed(text: str) -> list[Hit[FailureKind | None]]:
    text = text.lower().replace("’", "'")
    affirmed = []
    for hit in islice(FAILURE_CUES.hits(text), MAX_HITS):
        denial = DENIAL_CUES.first(text[max(0, hit.match.start() - 80) : hit.match.start()])
        if hit.cue.meaning and (not denial or denial.cue.meaning):
            affirmed.append(hit)
    return affirmed
