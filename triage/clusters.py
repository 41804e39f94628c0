"""Groups the reports of one bug."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from mlirbugs.core.reports import Key
from mlirbugs.triage.evidence import Evidence
from mlirbugs.triage.grouping import Grouping


def find_clusters(evidence: Sequence[Evidence]) -> dict[Key, int]:
    """Each issue's cluster within its repository, named by its lowest number."""
    clusters: dict[Key, int] = {}
    for _, of_repo in groupby(sorted(evidence, key=lambda each: each.key), lambda each: each.key[0]):
        issues = list(of_repo)
        grouping = Grouping([each.bug for each in issues], named_duplicates(issues))
        clusters |= {each.key: issues[grouping.group_of(position)].key[1] for position, each in enumerate(issues)}
    return clusters


def named_duplicates(issues: Sequence[Evidence]) -> list[tuple[int, int]]:
    """As positions."""
    positions = {each.key: position for position, each in enumerate(issues)}
    targets = ((positions[each.key], (each.key[0], each.duplicate_of)) for each in issues if each.duplicate_of)
    return [(position, positions[target]) for position, target in targets if target in positions]


def members(clusters: dict[Key, int]) -> dict[Key, list[int]]:
    """The clusters of more than one issue, largest first."""
    groups: dict[Key, list[int]] = defaultdict(list)
    for (repo, number), cluster in sorted(clusters.items()):
        groups[repo, cluster].append(number)
    return dict(
        sorted(((key, group) for key, group in groups.items() if len(group) > 1), key=lambda item: -len(item[1]))
    )
