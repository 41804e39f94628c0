"""Which issues report these failures?"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from mlirbugs.core.findings import FailureKind
from mlirbugs.core.reports import Key
from mlirbugs.core.results import Status
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.observed import stored_toolchains
from mlirbugs.core.store.parsed import findings_of
from mlirbugs.core.store.received import merged_report
from mlirbugs.triage.clusters import named_duplicates
from mlirbugs.triage.crashes import failing_calls, message_start
from mlirbugs.triage.dossier import dossier_of
from mlirbugs.triage.evidence import Evidence
from mlirbugs.triage.grouping import MAX_RIVALS, Grouping, clues
from mlirbugs.triage.ties import Sighting, Strength, Tie, have_one_case, tie

# Of the issues that share one frame or message with a failure, this many are looked at for being similar.
MAX_SIMILAR = 200

_SCORES = {Strength.SAME: 0.9, Strength.STRONG: 0.8, Strength.LIKELY: 0.7}
_BY_WAY_OF_ANOTHER, _TWIN, _SIMILAR, _NOT_THE_REPORTED = 0.6, 0.5, 0.2, 0.1


class Match(Struct, frozen=True):
    repo: str
    number: int
    title: str
    state: str | None
    url: str | None
    score: float  # from 0.5 to 1 for the same bug, and below that for a similar one
    reason: str
    status: Status | None = None
    same_bug: bool = True
    reported: bool = True  # or the issue reports another failure, and its reproducer also ends in this one


class Lead(NamedTuple):
    key: Key
    score: float
    reason: str
    same_bug: bool
    reported: bool
    fits: bool = True  # it would be the same bug, unless others fit as well


class Bug(NamedTuple):
    members: list[int]  # positions of the sightings that were asked about
    leads: list[Lead]  # best first, one for each issue


class _Known(NamedTuple):
    key: Key
    sighting: Sighting
    reported: bool


def trace(ours: Sequence[Sighting], evidence: Sequence[Evidence]) -> list[Bug]:
    """Groups our sightings together with the issues', so an issue that shows two faces of a bug joins those too."""
    issues = _worth_comparing(ours, evidence)
    known = [_Known(each.key, each.bug, True) for each in issues]
    known += [_Known(each.key, other, False) for each in issues for other in each.others]
    grouping = Grouping([*(each.sighting for each in known), *ours], named_duplicates(issues))
    index: dict[Hashable, list[int]] = defaultdict(list)
    for position, each in enumerate(known):
        for clue in _clues_of(each.sighting, sought=False):
            index[clue].append(position)
    bugs = []
    for group in grouping.groups():
        if members := [position - len(known) for position in group if position >= len(known)]:
            inside = set(group[: -len(members)])
            sightings = [ours[member] for member in members]
            leads = list(_leads(sightings, known, inside, index))
            if not any(lead.same_bug for lead in leads):
                leads += _sole_twin(sightings[0], known, index)
            leads.sort(key=lambda lead: (-lead.score, lead.key))
            best = {lead.key: lead for lead in reversed(leads)}
            bugs.append(Bug(members, [lead for lead in leads if best[lead.key] is lead]))
    return bugs


def _clues_of(sighting: Sighting, sought: bool) -> set[Hashable]:
    return {clue for crash in sighting.crashes for clue in clues(crash, sighting, sought)} | sighting.input_hashes


def _worth_comparing(ours: Sequence[Sighting], evidence: Sequence[Evidence]) -> list[Evidence]:
    """A quick sieve, since most issues have nothing in common with a crash."""
    crashes = [crash for each in ours for crash in each.crashes]
    frames = {name for crash in crashes for name in (*crash.failure.stack, *failing_calls(crash.failure))}
    stacks = {failure.stack for each in ours for failure in each.failures if failure.stack}
    messages = {message_start(crash.failure) for crash in crashes} - {None}
    inputs = {each for sighting in ours for each in sighting.input_hashes}

    def is_near(sighting: Sighting) -> bool:
        return bool(inputs and inputs & sighting.input_hashes) or any(
            not frames.isdisjoint((*failure.stack, *failing_calls(failure)))
            or failure.stack in stacks
            or message_start(failure) in messages
            for failure in sighting.failures
        )

    near = {each.key for each in evidence if is_near(each.bug) or any(map(is_near, each.others))}
    named = [{each.key, (each.key[0], each.duplicate_of)} for each in evidence if each.duplicate_of]
    near.update(*[pair for pair in named if pair & near])
    return [each for each in evidence if each.key in near]


def _leads(
    ours: list[Sighting], known: list[_Known], inside: set[int], index: dict[Hashable, list[int]]
) -> Iterator[Lead]:
    # One of each face of the bug stands for the rest, but any input may be an issue's.
    faces = list({tuple(crash.mark for crash in each.crashes): each for each in ours}.values())[:MAX_RIVALS]
    pairs = [(face, position) for face in faces for position in inside.union(*_similar(face, index))]
    pairs += [(each, position) for each in ours for text in each.input_hashes for position in index.get(text, ())]
    for sighting, position in pairs:
        key, other, reported = known[position]
        found = tie(sighting, other)
        is_same = position in inside or found.strength is Strength.SAME
        is_an_error = sighting.failures[0].kind is FailureKind.DIAGNOSTIC  # as it is after a fix
        if not (is_same or is_an_error) and have_one_case(sighting, other):
            found, is_same, reported = Tie(Strength.SAME, "it is the same input"), True, False
        if is_same or found.strength:
            score, reason = _scored(found, is_same)
            score += 0.05 * _overlap(sighting, other) - _NOT_THE_REPORTED * (not reported)
            reason = reason if reported else f"it reports another failure, but for its reproducer {reason}"
            yield Lead(key, round(score, 3), reason, is_same, reported, is_same or found.strength > Strength.SIMILAR)


def _sole_twin(ours: Sighting, known: list[_Known], index: dict[Hashable, list[int]]) -> list[Lead]:
    """A log that says too little to be grouped still leads to the one issue that has that very log."""
    (failure, *_), (crash, *_) = ours.failures, ours.crashes
    if ours.fails_on or not (failure.message or crash.failure.stack):
        return []
    twins = {
        each.key
        for each in map(known.__getitem__, index.get(crash.mark, ()))
        if each.reported and each.sighting.failures[0] == failure and ours.passes in (None, each.sighting.passes)
    }
    return [
        Lead(key, _TWIN, "it alone has the same log, which says little", True, True) for key in twins if len(twins) == 1
    ]


def _similar(sighting: Sighting, index: dict[Hashable, list[int]]) -> Iterator[list[int]]:
    either = _clues_of(sighting, sought=True) | _clues_of(sighting, sought=False)
    return (index.get(clue, [])[:MAX_SIMILAR] for clue in either)


def _scored(found: Tie, is_same: bool) -> tuple[float, str]:
    if not is_same:
        doubt = ", but so may other bugs" if found.strength > Strength.SIMILAR else ""
        return _SIMILAR + 0.05 * (found.strength - 1), found.reason + doubt
    if found.strength in _SCORES:
        return _SCORES[found.strength], found.reason
    return _BY_WAY_OF_ANOTHER, "it is a duplicate of another that matches"


def _overlap(first: Sighting, second: Sighting) -> float:
    """Up to 2, for the same frames and the same passes."""
    frames = ({name for failure in each.failures for name in failure.stack} for each in (first, second))
    passes = (each.passes or frozenset() for each in (first, second))
    return sum(len(ours & theirs) / max(len(ours | theirs), 1) for ours, theirs in (frames, passes))


def described(store: Store, leads: Sequence[Lead]) -> list[Match]:
    toolchains = stored_toolchains(store)
    matches = []
    for key, score, reason, same_bug, reported, _ in leads:
        report = merged_report(store, key)
        status = dossier_of(store, key, findings_of(store, key), toolchains).standing.status
        matches.append(Match(*key, report.title, report.state, report.url, score, reason, status, same_bug, reported))
    return matches
