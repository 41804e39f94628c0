"""From the commits and pull requests that are named for an issue to its fixes, with their reverts and relands."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from mlirbugs.core.fixes import FoundBy
from mlirbugs.core.reports import Key
from mlirbugs.triage.fixes.commit_log import Commit
from mlirbugs.triage.fixes.messages import Name, gist

Claim = tuple[FoundBy, Name]

# "Fix the build" is the title of many unrelated commits.
MIN_TELLING_TITLE = 20


class Landed(NamedTuple):
    commit: Commit
    found_by: tuple[str, ...]
    reverted_by: str | None


class Lineage:
    """Commits are known here by their places in the log."""

    def __init__(self, commits: list[Commit]) -> None:
        self._commits = commits
        self._by_hash = {commit.hash: place for place, commit in enumerate(commits)}
        self._by_pr: dict[int, int] = {}
        self._by_title: dict[str, list[int]] = defaultdict(list)
        self._closing: dict[Key, list[int]] = defaultdict(list)
        for place, commit in enumerate(commits):
            message = commit.message
            self._by_title[message.title].append(place)
            # A backport, and some reverts, repeat the number.
            if message.pr:
                self._by_pr.setdefault(message.pr, place)
            for key in message.closes:
                self._closing[key].append(place)
        self._reverts: dict[int, int] = {}
        self._relands: dict[int | str, list[int]] = defaultdict(list)  # by the place or the gist of what they name
        for place, commit in enumerate(commits):
            message = commit.message
            if message.undoes or message.undoes_title:
                for undone in self._undone_by(place):
                    self._reverts.setdefault(undone, place)
            for redone in self._places(message.redoes):
                self._relands[redone].append(place)
            if message.is_reland:
                self._relands[gist(message.title)].append(place)

    def fixes(self, key: Key, claims: Iterable[Claim]) -> list[Landed]:
        """Oldest first. What upstream doesn't have is no fix."""
        found: dict[int, set[FoundBy]] = defaultdict(set)
        for place in self._closing.get(key, ()):
            found[self._original(place)].add(FoundBy.MESSAGE)
        for found_by, name in claims:
            for place in self._places([name]):
                found[self._original(place)].add(found_by)
        fixes: dict[int, int | None] = {}
        while waiting := found.keys() - fixes.keys() - set(fixes.values()):  # a fix's revert is none, whatever it says
            place = min(waiting)
            fixes[place] = revert = self._reverts.get(place)
            if revert is not None and (reland := self._reland(place, revert)) is not None:
                found[reland].add(FoundBy.RELAND)
        landed = [
            Landed(
                self._commits[place],
                tuple(each.value for each in FoundBy if each in found[place]),
                None if revert is None else self._commits[revert].hash,
            )
            for place, revert in fixes.items()
        ]
        return sorted(landed, key=lambda each: each.commit.time)

    @cached_property
    def _sorted_hashes(self) -> list[str]:
        return sorted(self._by_hash)

    def _places(self, names: Iterable[Name]) -> Iterator[int]:
        for name in names:
            if isinstance(name, str) and len(name) < 40:
                start = bisect_left(self._sorted_hashes, name)
                matches = [each for each in self._sorted_hashes[start : start + 2] if each.startswith(name)]
                name = matches[0] if len(matches) == 1 else ""
            if (place := self._by_pr.get(name) if isinstance(name, int) else self._by_hash.get(name)) is not None:
                yield place

    def _original(self, place: int) -> int:
        """A backport stands for its commit on main."""
        commit = self._commits[place]
        if commit.is_on_main:
            return place
        for other in reversed(self._by_title[commit.message.title]):
            twin = self._commits[other]
            is_same = (twin.message.pr, twin.message.closes) == (commit.message.pr, commit.message.closes)
            if twin.is_on_main and twin.time <= commit.time and is_same:
                return other
        return place

    def _follows(self, place: int, earlier: int) -> bool:
        """What happens on a release branch leaves main as it is."""
        return earlier < place and self._commits[place].is_on_main == self._commits[earlier].is_on_main

    def _undone_by(self, place: int) -> list[int]:
        message = self._commits[place].message
        named = [each for each in self._places(message.undoes) if self._follows(place, each)]
        if not named and message.undoes_title:
            named = [each for each in self._by_title.get(message.undoes_title, ()) if self._follows(place, each)][-1:]
        # Some relands say "reverts" of the very change that they bring back.
        return [each for each in named if not (message.is_reland and each in self._reverts)]

    def _reland(self, fix: int, revert: int) -> int | None:
        title = self._commits[fix].message.title
        candidates = [*self._relands.get(fix, ()), *self._relands.get(revert, ())]
        if len(title) >= MIN_TELLING_TITLE:
            candidates += [*self._relands.get(gist(title), ()), *self._by_title[title]]
        if revert in self._reverts:
            candidates.append(self._reverts[revert])
        return min((each for each in candidates if self._follows(each, revert)), default=None)
