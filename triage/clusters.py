"""Groups the reports of one bug. Issues that share a key are joined, so the cost grows linearly."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind
from mlirbugs.core.reports import Key
from mlirbugs.triage.evidence import Evidence
from mlirbugs.validate.judging.likeness import culprits, message_key, top_frames

# These run every dialect's code, so they say nothing about where a bug is.
_RUN_ALL_FOLDERS = frozenset({"canonicalize", "cse", "sccp", "inline"})


def find_clusters(evidence: Sequence[Evidence]) -> dict[Key, int]:
    """Each issue's cluster, named by its lowest number, which a newer issue therefore never changes."""
    parents = {each.key: each.key for each in evidence}

    def root(key: Key) -> Key:
        while parents[key] != key:
            parents[key] = parents[parents[key]]
            key = parents[key]
        return key

    marks = {each.key: list(_marks(each)) for each in evidence}
    first_with: dict[Hashable, Key] = {}
    for key in sorted(marks):
        for mark, _ in marks[key]:
            first_with.setdefault((key[0], mark), key)
    for each in evidence:
        repo = each.key[0]
        others = [first_with[repo, mark] for mark, joins in marks[each.key] if joins]
        if (repo, each.duplicate_of) in parents:
            others.append((repo, each.duplicate_of or 0))
        for other in others:
            low, high = sorted((root(each.key), root(other)))
            parents[high] = low
    return {key: root(key)[1] for key in parents}


def members(clusters: dict[Key, int]) -> dict[Key, list[int]]:
    """The clusters of more than one issue, largest first."""
    groups: dict[Key, list[int]] = defaultdict(list)
    for (repo, number), cluster in sorted(clusters.items()):
        groups[repo, cluster].append(number)
    return dict(
        sorted(((key, group) for key, group in groups.items() if len(group) > 1), key=lambda item: -len(item[1]))
    )


def _marks(evidence: Evidence) -> Iterator[tuple[Hashable, bool]]:
    """Each with whether the issue joins by it. It also bears the vaguer marks, by which cut traces find it."""
    failures = [*evidence.reproduced, *filter(None, [evidence.reported])]
    framed = [each for each in failures if each.kind in CRASH_KINDS and top_frames(each)]
    depth = max((len(culprits(each)) for each in framed), default=0)
    # Without assertions, different bugs of one function end in the same segfault, so a message is better evidence.
    for failure in [each for each in framed if _what(each)] or framed:
        what, callers = _what(failure), culprits(failure)
        # A lone frame of core code is where many bugs assert.
        frames = callers[:2] or top_frames(failure)[:2]
        yield (what or failure.crash_function, tuple(frames)), bool(callers or len(frames) > 1 or not what)
        if what and callers:
            yield (what, callers[0]), depth == 1
    for failure in failures:
        # Many bugs share a generic message, so without frames the passes must agree too.
        is_specific = failure.kind is FailureKind.UNREACHABLE or (failure.file or "").endswith(".cpp")
        if failure.message and (is_specific or not _RUN_ALL_FOLDERS.issuperset(evidence.passes)):
            yield (_what(failure) or failure.message, failure.file, evidence.passes), not culprits(failure)


def _what(failure: Failure) -> Hashable:
    if not failure.message or failure.kind is FailureKind.SANITIZER:
        return None
    return message_key(failure.message), failure.types
