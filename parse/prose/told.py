"""The kind of a failure that has no log, by a report's words, its labels and what it shows."""

from collections.abc import Sequence
from itertools import islice

from mlirbugs.core.findings import CRASH_KINDS, FailureKind
from mlirbugs.parse.prose.complaint_cues import COMPLAINT_CUES, OTHER_TOPIC_CUES, Sign
from mlirbugs.parse.prose.cues import LIKELY, PLAIN, Claim, Hit
from mlirbugs.parse.prose.failure_cues import DENIAL_CUES, FAILURE_CUES, TITLE_CUES, WISH_CUES
from mlirbugs.parse.prose.posts import Post
from mlirbugs.parse.prose.roles import differing_results, shown_output

MAX_PROSE = 20_000
MAX_HITS = 100
TITLE_FACTOR = 2
# A maintainer's label says more than the prose, and less than a plain title.
LABEL_WEIGHT = PLAIN + LIKELY

_LABELS = {
    "miscompilation": FailureKind.MISCOMPILE,
    "hang": FailureKind.HANG,
    "crash": FailureKind.OTHER,
    "crash-on-valid": FailureKind.OTHER,
    "crash-on-invalid": FailureKind.OTHER,
    "rejects-valid": FailureKind.DIAGNOSTIC,
}

_Vote = tuple[int, Claim[FailureKind]]


def labelled_kinds(labels: Sequence[str]) -> list[Claim[FailureKind]]:
    return [Claim(kind, "a label", label) for label in labels if (kind := _LABELS.get(label.rpartition(":")[2]))]


def told_kind(title: str, labels: Sequence[str], body: Post) -> Claim[FailureKind]:
    """The kind with the most weight. Where none has enough, the signs of a wrong output decide."""
    votes = _votes(title, TITLE_FACTOR) + [(LABEL_WEIGHT, claim) for claim in labelled_kinds(labels)]
    is_bug = any(label.lower().split()[0].rpartition(":")[2] == "bug" for label in labels if label.strip())
    aside = TITLE_CUES.first(title.lower())
    if aside and not is_bug and all(weight < LABEL_WEIGHT for weight, _ in votes):
        return Claim(None, aside.cue.name, title)
    # The log of a trace has been read already.
    prose = (body.words if body.traces else body.without_code)[:MAX_PROSE]
    families: dict[FailureKind | None, list[_Vote]] = {}
    for vote in sorted(votes + _votes(prose, 1), key=lambda vote: -vote[0]):
        families.setdefault(FailureKind.OTHER if vote[1].value in CRASH_KINDS else vote[1].value, []).append(vote)
    best, second, *_ = sorted([*families.values(), [], []], key=_support, reverse=True)
    is_told = _support(best) >= (LIKELY if is_bug or body.shows_code else LIKELY * TITLE_FACTOR)
    claim = _strongest(best, second) if is_told else _wrong_output(title, labels, body, is_bug)
    is_doubtful = claim.value and _support(best) < PLAIN
    if is_doubtful and (wish := aside or WISH_CUES.first("\n".join([title, *labels, prose]).lower())):
        return Claim(None, wish.cue.name, wish.quote)
    return claim


def _strongest(best: list[_Vote], second: list[_Vote]) -> Claim[FailureKind]:
    if _support(second) == _support(best):
        return Claim(None, "two kinds are told alike", f"{best[0][1].text} / {second[0][1].text}")
    # `It crashes` leaves open how.
    return next(
        (claim for weight, claim in best if claim.value is not FailureKind.OTHER and weight >= LIKELY), best[0][1]
    )


def _wrong_output(title: str, labels: Sequence[str], body: Post, is_bug: bool) -> Claim[FailureKind]:
    """People seldom name this failure. They show what came out, and say what is the matter with it."""
    heading = "\n".join([title, *labels]).lower()
    words = f"{heading}\n{body.words[:MAX_PROSE].lower()}".replace("’", "'")
    hits = list(islice(COMPLAINT_CUES.hits(words), MAX_HITS))
    fault = next((hit for hit in hits if hit.cue.meaning is Sign.FAULT), None)
    subject = next((hit for hit in hits if hit.cue.meaning is Sign.OUTPUT), None)
    for hit in hits if is_bug or body.shows_code else ():
        if hit.cue.weight == LIKELY and hit.match.start() < len(title):
            return _on_topic(title.lower(), f"in the title, {hit.cue.name}", hit.quote)
    complains = any(hit.cue.meaning is not Sign.OUTPUT for hit in hits)
    output = shown_output(body.pieces)
    if output and fault:
        grounds = f"an input, its output, and {fault.cue.name}", fault.quote
    elif output and is_bug:
        grounds = "an input and its output, labelled as a bug", output.lead
    elif body.shows_code and (results := differing_results(body.pieces)):
        grounds = "one program, and two results", " / ".join(results)
    elif is_bug and subject and (complains or subject.match.start() < len(heading)):
        grounds = "a bug in what a tool writes", subject.quote
    else:
        return Claim(None, f"too little: {fault.cue.name}", fault.quote) if fault else Claim(None)
    return _on_topic(words, *grounds)


def _on_topic(words: str, cue: str, quote: str) -> Claim[FailureKind]:
    topic = OTHER_TOPIC_CUES.first(words)
    return Claim(None, topic.cue.name, topic.quote) if topic else Claim(FailureKind.MISCOMPILE, cue, quote)


def _support(votes: list[_Vote]) -> int:
    """The weightiest cue, and one more if another agrees. Repeating a word adds nothing."""
    return votes[0][0] + (len({claim.cue for _, claim in votes}) > 1) if votes else 0


def _votes(text: str, factor: int) -> list[_Vote]:
    return [(hit.cue.weight * factor, Claim(hit.cue.meaning, hit.cue.name, hit.quote)) for hit in affirmed(text)]


def affirmed(text: str) -> list[Hit[FailureKind | None]]:
    """The cues of a failure that is neither denied, past nor supposed."""
    text = text.lower().replace("’", "'")
    hits = []
    for hit in islice(FAILURE_CUES.hits(text), MAX_HITS):
        denial = hit.cue.meaning and DENIAL_CUES.first(text[max(0, hit.match.start() - 80) : hit.match.start()])
        if hit.cue.meaning and (not denial or denial.cue.meaning):
            hits.append(hit)
    return hits
