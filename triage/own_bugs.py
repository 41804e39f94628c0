"""The bugs among a user's own failures."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from mlirbugs.triage.crashes import Crash, Reach
from mlirbugs.triage.evidence import Evidence
from mlirbugs.triage.exhibits import Exhibit
from mlirbugs.triage.match import Lead, trace
from mlirbugs.triage.ties import Sighting


class OwnBug(NamedTuple):
    exhibits: list[Exhibit]
    leads: list[Lead]

    @property
    def clearest(self) -> Crash:
        return max((crash for each in self.exhibits for crash in each.sighting.clearest), key=lambda each: each.detail)

    @property
    def is_known(self) -> bool:
        return any(lead.same_bug for lead in self.leads)

    @property
    def is_vague(self) -> bool:
        """Its failure says too little to be told from another."""
        crash = self.clearest
        return not (crash.site or (crash.says and (crash.role or crash.reach is not Reach.MANY)))

    @property
    def signature(self) -> str:
        crash = self.clearest
        said = crash.failure.signature or str(crash.failure.kind)
        places = [name for name in crash.site[:2] if name not in said]
        passes = [] if crash.site and not crash.follows_a_pass else sorted(self.exhibits[0].sighting.passes or ())
        return ", ".join([said, *(f"from {name}" for name in places), *([f"under {' '.join(passes)}"] * bool(passes))])


def own_bugs(exhibits: Sequence[Exhibit], evidence: Sequence[Evidence]) -> list[OwnBug]:
    """Largest first."""
    showing: dict[Sighting, list[Exhibit]] = defaultdict(list)
    for exhibit in exhibits:
        showing[exhibit.sighting].append(exhibit)
    sightings = list(showing)
    bugs: dict[Hashable, OwnBug] = {}
    for position, (members, leads) in enumerate(trace(sightings, evidence)):
        bug = OwnBug([exhibit for member in members for exhibit in showing[sightings[member]]], leads)
        # A thousand bare segfaults of one command are not a thousand bugs.
        is_lumped = bug.is_vague and not bug.is_known and not bug.exhibits[0].is_claimed
        if (key := bug.signature if is_lumped else position) in bugs:
            bugs[key].exhibits.extend(bug.exhibits)
        elif bug.is_known or any(each.is_a_bug for each in bug.exhibits):
            bugs[key] = bug
    return sorted(bugs.values(), key=lambda bug: (-len(bug.exhibits), min(each.file for each in bug.exhibits)))
