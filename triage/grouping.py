"""Groups sightings by bug. Each is compared with a bounded number of others, so the cost grows linearly."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product

from mlirbugs.triage.crashes import Crash, failing_calls, message_start
from mlirbugs.triage.ties import Sighting, Strength, tie

# What more different crashes than this have in common is no evidence.
MAX_RIVALS = 32


class Grouping:
    """Sightings go by their position. `joined` are pairs that people have called one bug."""

    def __init__(self, sightings: Sequence[Sighting], joined: Iterable[tuple[int, int]] = ()) -> None:
        self._sightings = sightings
        self._parents = list(range(len(sightings)))
        self._builds = [(each.fails_on, each.clean_on) for each in sightings]
        self._index: dict[Hashable, dict[int, int]] = defaultdict(dict)
        self._faces: dict[Hashable, int] = {}  # numbered, since the index would hash each many times
        for first, second in joined:
            self._join(first, second)
        self._join_equals()
        for members in sorted(self.groups(), key=self._detail, reverse=True):
            self._attach(members)

    def group_of(self, position: int) -> int:
        """The position of its group's first member."""
        parents = self._parents
        while parents[position] != position:
            parents[position] = parents[parents[position]]
            position = parents[position]
        return position

    def groups(self) -> list[list[int]]:
        members = defaultdict(list)
        for position in range(len(self._sightings)):
            members[self.group_of(position)].append(position)
        return list(members.values())

    def _join(self, first: int, second: int) -> None:
        low, high = sorted((self.group_of(first), self.group_of(second)))
        (fails, clean), (also_fails, also_clean) = self._builds[low], self._builds[high]
        self._parents[high], self._builds[low] = low, (fails | also_fails, clean | also_clean)

    def _may_join(self, first: int, second: int) -> bool:
        """What one fix mends is one bug, so no member may be clean on a build where another fails."""
        ours, theirs = (self._builds[self.group_of(each)] for each in (first, second))
        return ours[0].isdisjoint(theirs[1]) and ours[1].isdisjoint(theirs[0])

    def _join_equals(self) -> None:
        bearers: dict[Hashable, list[int]] = defaultdict(list)
        for position, sighting in enumerate(self._sightings):
            for crash in sighting.clearest:
                if crash.site:
                    earlier = bearers[crash.mark, crash.follows_a_pass and sighting.passes]
                    twin = next((each for each in earlier[:MAX_RIVALS] if self._may_join(each, position)), None)
                    if twin is None:
                        earlier.append(position)
                    else:
                        self._join(twin, position)

    def _detail(self, members: list[int]) -> tuple[bool, bool, int]:
        crashes = (crash for member in members for crash in self._sightings[member].clearest)
        return max((crash.detail for crash in crashes), default=(False, False, -1))

    def _attach(self, members: list[int]) -> None:
        """A group joins at most one clearer one, so a vague report never bridges two bugs."""
        best, candidates = Strength.LIKELY, set[int]()
        for member in members[:MAX_RIVALS]:
            for other in self._neighbours(member):
                strength = tie(self._sightings[member], self._sightings[other]).strength
                if strength >= best and self._may_join(member, other):
                    best, candidates = strength, {self.group_of(other), *(candidates if strength == best else ())}
        if len(candidates) == 1:
            self._join(members[0], *candidates)
        group = self.group_of(members[0])
        for member in members:
            sighting = self._sightings[member]
            for crash in sighting.crashes:
                face = self._faces.setdefault((group, crash.mark), len(self._faces))
                for key in clues(crash, sighting, sought=False):
                    if len(bearers := self._index[key]) < MAX_RIVALS:
                        bearers.setdefault(face, member)

    def _neighbours(self, position: int) -> set[int]:
        sighting = self._sightings[position]
        keys = (key for crash in sighting.clearest for key in clues(crash, sighting, sought=True))
        return {other for key in keys if key in self._index for other in self._index[key].values()}


def clues(crash: Crash, sighting: Sighting, sought: bool) -> Iterator[Hashable]:
    """Of two crashes that are tied, one seeks a clue that the other offers."""
    # An input counts only if one of the two was run.
    kinds = ("run" if sought else "any", *["any" if sought else "run"] * bool(sighting.fails_on))
    yield from product(kinds, sighting.input_hashes)
    if crash.site:
        # The innermost function of either stands somewhere in the other's site.
        yield from (("top" if sought else "within", name) for name in crash.site)
        yield "within" if sought else "top", crash.site[0]
    # One with a site seeks only clearer ones, which have a site too.
    if not (sought and crash.site):
        for what in filter(None, (message_start(crash.failure), *failing_calls(crash.failure))):
            yield what
            yield from ((what, name) for name in sighting.passes or ())
        if crash.says or crash.role or crash.failure.stack:
            yield crash.mark
