"""Whether two crashes are the same one."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind
from mlirbugs.parse.logs.callers import FRAMEWORK, Part, is_distinctive, part_of
from mlirbugs.parse.logs.symbols import ANONYMOUS
from mlirbugs.validate.judging.messages import message_key as message_key
from mlirbugs.validate.judging.messages import quotes
from mlirbugs.validate.judging.messages import same_message as same_message
from mlirbugs.validate.judging.wording import NOUNS

# Inlining adds or hides frames, so one trace's culprit may stand this far down in the other.
CULPRIT_DEPTH = 8
# Every dialect has functions of these names.
_HOOKS = frozenset({"matchAndRewrite", "runOnOperation", "verifyRegions", "inferReturnTypes", "verifyInvariantsImpl"})
# A dialect's code is in a namespace of its own, or in none.
_SHARED = re.compile(r"mlir::(?![a-z]\w*+(?<!_impl)::|(?:LLVM|NVVM|ROCDL)::)")


class Ground(Enum):
    """What two crashes were told by."""

    FRAMES = auto()  # they share the code at fault
    MESSAGE = auto()  # they share a message or its place, and their frames don't tell
    KIND = auto()  # the report gives no more than that
    CONFLICT = auto()  # a message or the code at fault differs
    NOTHING = auto()  # neither shows what the other does


class Likeness(NamedTuple):
    ground: Ground
    reason: str

    @property
    def same(self) -> bool:
        return self.ground in (Ground.FRAMES, Ground.MESSAGE, Ground.KIND)


class _Site(NamedTuple):
    """The frames above the framework that called them, innermost first."""

    frames: tuple[str, ...]
    own: tuple[str, ...]  # those that may be at fault
    helpers: frozenset[str]  # those of them that all dialects share
    is_whole: bool  # the trace was not cut before their end


@lru_cache(maxsize=8192)
def _plain(name: str) -> str:
    return name.replace(f"{ANONYMOUS}::", "").removeprefix("mlir::")


@lru_cache(maxsize=8192)
def _site(stack: tuple[str, ...]) -> _Site:
    parts = [part_of(name) for name in stack]
    end = next((index for index, part in enumerate(parts) if part in FRAMEWORK), len(parts))
    above = [(_plain(name), part) for name, part in zip(stack[:end], parts, strict=False) if part is not Part.RELAY]
    own = dict.fromkeys(name for name, part in above if part in (Part.CULPRIT, Part.ENTRY))
    helpers = frozenset(_plain(name) for name in stack[:end] if _SHARED.match(name))
    return _Site(tuple(name for name, _ in above), tuple(own), helpers, end < len(parts) or Part.ENTRY in parts)


def _is_entry(name: str) -> bool:
    return part_of(name) is Part.ENTRY


def is_among(name: str, names: Sequence[str]) -> bool:
    """People leave out namespaces, and code moves into new ones."""
    name = _plain(name)
    for other in names:
        short, long = (name, other) if len(name) < len(other) else (other, name)
        is_telling = "::" in short or (len(short) > 9 and short not in _HOOKS)
        if short == long or (is_telling and long.endswith(f"::{short}")):
            return True
    return False


def _callers(failure: Failure) -> list[str]:
    asserting = _plain(failure.function or "")
    return [name for name in _site(failure.stack).own if name != asserting][:CULPRIT_DEPTH]


def culprits(failure: Failure) -> list[str]:
    """The callers that tell one bug from another, innermost first.

    They end with the folder, pattern or verifier that the framework called, whichever pass led there. A pass's entry
    point is one only where it is the innermost.
    """
    return [name for index, name in enumerate(_callers(failure)) if not (index and _is_entry(name))]


def top_frames(failure: Failure) -> list[str]:
    return [_plain(name) for name in failure.stack if is_distinctive(name)][:3]


def innermost(failure: Failure) -> list[str]:
    """The functions of which someone would say that the crash is in them."""
    site = _site(failure.stack)
    names = [_plain(failure.function or ""), *site.frames[:2], *site.own[:3]]
    return [name for name in names if name and not _is_entry(name)]


def same_frames(first: Failure, second: Failure) -> bool | None:
    """None where one of them has too few frames to tell."""
    ours, theirs = _callers(first), _callers(second)
    if not (ours and theirs):
        return None
    # A helper that many ops use fails for the faults of each.
    helpers = _site(first.stack).helpers
    while (
        ours[0] == theirs[0]
        and ours[0] in helpers
        and all(rest and not _is_entry(rest[0]) for rest in (ours[1:], theirs[1:]))
    ):
        ours, theirs = ours[1:], theirs[1:]
    return is_among(ours[0], theirs) or is_among(theirs[0], ours)


def compare_crashes(reported: Failure, observed: Failure, same_case: bool = False) -> Likeness:
    """With `same_case`, both come from one input and command, so that less is needed to tie them."""
    if reported.kind not in CRASH_KINDS:
        return Likeness(Ground.CONFLICT, f"the reported {NOUNS[reported.kind]} is no crash")
    # A sanitizer stops a bug earlier than an assertion would, in other words.
    if reported.message and observed.message and FailureKind.SANITIZER not in {reported.kind} ^ {observed.kind}:
        return _by_messages(reported, observed, same_case)
    return (
        _by_recursion(reported, observed, same_case)
        or _by_asserting_function(reported, observed, same_case)
        or _by_culprits(reported, observed, same_case)
        or _by_what_is_left(reported, observed, same_case)
    )


def _elsewhere(reported: Failure, observed: Failure) -> Likeness:
    pairs = list(zip(_callers(observed), _callers(reported), strict=False))
    ours, theirs = next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])
    return Likeness(Ground.CONFLICT, f"it comes from {ours}, and the reported one from {theirs}")


def _by_messages(reported: Failure, observed: Failure, same_case: bool) -> Likeness:
    frames = same_frames(reported, observed)
    said, seen = reported.message or "", observed.message or ""
    # An assertion without its place was quoted by hand, often in part.
    is_quoted = reported.kind is FailureKind.ASSERTION and not reported.file
    if not (same_message(said, seen) or (is_quoted and quotes(said, seen))):
        if frames is not False and (_guards(reported, observed) or _guards(observed, reported)):
            return Likeness(Ground.FRAMES, "it is in the reported function, where one build checks earlier")
        # Its message is the line above, which in a report may be anything.
        is_one_unreachable = (
            reported.kind is observed.kind is FailureKind.UNREACHABLE and reported.file == observed.file
        )
        if same_case and frames and is_one_unreachable:
            return Likeness(Ground.FRAMES, "it has the reported file and frames")
        if frames is None and is_one_unreachable and said.endswith(seen):  # it was printed in mid-line
            return Likeness(Ground.MESSAGE, "it has the reported message and place")
        return Likeness(Ground.CONFLICT, "its message is not the reported one")
    if reported.types and observed.types and reported.types != observed.types:
        return Likeness(Ground.CONFLICT, f"it is about {observed.types}, and the reported one about {reported.types}")
    if frames:
        return Likeness(Ground.FRAMES, "it has the reported message and frames")
    if not _same_place(reported, observed):
        ours, theirs = (each.file or each.function for each in (observed, reported))
        return Likeness(Ground.CONFLICT, f"it is in {ours}, and the reported one in {theirs}")
    if frames is False and not (same_case and _may_have_moved(reported, observed)):
        return _elsewhere(reported, observed)
    if _asserts_for_itself(reported) and _asserts_for_itself(observed):
        return Likeness(Ground.FRAMES, "it has the reported message, in the reported function")
    return Likeness(Ground.MESSAGE, "it has the reported message" + (" and place" if reported.file else ""))


def _same_place(first: Failure, second: Failure) -> bool:
    """Code moves between files and gets renamed, but seldom both at once."""
    names = [(each.function or "").rpartition("::")[2] for each in (first, second)]
    checks = [a == b for a, b in ((first.file, second.file), names) if a and b]
    return any(checks) or not checks


def _guards(own: Failure, container: Failure) -> bool:
    """Whether a function asserts for itself what a container that it calls would assert."""
    is_container = part_of(container.function or "") is Part.GENERIC
    return is_container and bool(own.function) and own.function == container.crash_function


def _asserts_for_itself(failure: Failure) -> bool:
    """Whether the assertion is in a dialect's or a pass's code. macOS names no scope, which leaves that open."""
    name = failure.function or ""
    is_scoped = "::" in name or name in failure.stack
    return is_scoped and part_of(name) in (Part.CULPRIT, Part.ENTRY) and not _SHARED.match(name)


def _may_have_moved(reported: Failure, observed: Failure) -> bool:
    """Whether inlining, a refactoring or another pass explains why one assertion has other callers."""
    if _asserts_for_itself(observed) or not all(_site(each.stack).is_whole for each in (reported, observed)):
        return True
    # An analysis or a utility has bugs of its own, which the first pass to call it meets.
    has_other_pass = len({reported.pass_class, observed.pass_class} - {None}) == 2
    if has_other_pass and part_of(observed.function or "") is Part.CULPRIT and observed.function:
        return True
    return not _scopes(reported).isdisjoint(_scopes(observed))


def _scopes(failure: Failure) -> set[str]:
    """The classes and functions around the failure, which survive when a helper is split or renamed."""
    site = _site(failure.stack)
    accessors = [name for name in site.frames[:3] if "Op::" in name]
    scopes = set()
    for name in (*_callers(failure), *accessors):
        scope = name.rpartition("::")[0].rpartition("::")[2]
        if not (_is_entry(name) or name in site.helpers):
            scopes.add(scope if scope[:1].isupper() else name)
    return scopes


def _by_recursion(reported: Failure, observed: Failure, same_case: bool) -> Likeness | None:
    """A stack overflows in whichever function happens to be on top."""
    if reported.kind is not observed.kind:
        return None
    for endless, other in ((observed, reported), (reported, observed)):
        shared = [name for name in endless.recursion if name in (*other.stack, *other.recursion)]
        own = [name for name in shared if part_of(name) is Part.CULPRIT]
        # A crash in a hook also has the framework's frames.
        if own or (same_case and shared and (other.recursion or not _callers(other))):
            return Likeness(
                Ground.FRAMES, f"it is the reported endless recursion, through {_plain((own or shared)[0])}"
            )
    return None


def _by_asserting_function(reported: Failure, observed: Failure, same_case: bool) -> Likeness | None:
    frames = same_frames(reported, observed)
    for asserting, other in ((reported, observed), (observed, reported)):
        name, site = asserting.function, _site(other.stack)
        if not name or _is_entry(name):
            continue
        # Core code that fails says little where the callers differ, or where nothing else ties the two.
        is_culprit = is_among(name, site.own[:1]) and (same_case or frames is not False)
        if is_culprit or (same_case and frames is None and is_among(name, site.frames[:CULPRIT_DEPTH])):
            return Likeness(Ground.FRAMES, f"it is in the reported function, {_plain(name)}")
    return None


def _by_culprits(reported: Failure, observed: Failure, same_case: bool) -> Likeness | None:
    frames = same_frames(reported, observed)
    if frames is None:
        return None
    if not frames:
        # Each compiler may have inlined a function that the other kept.
        top = _site(observed.stack).frames[0]
        has_one_top = reported.kind is observed.kind and top == _site(reported.stack).frames[0]
        if same_case and has_one_top and not _scopes(reported).isdisjoint(_scopes(observed)):
            return Likeness(Ground.FRAMES, f"it is in the reported frames, at {top}")
        # The frames that a trace was cut before might have tied the two.
        ground = Ground.CONFLICT if _site(reported.stack).is_whole else Ground.NOTHING
        return _elsewhere(reported, observed)._replace(ground=ground)
    ours, theirs = _callers(observed), _callers(reported)
    shared = ours[0] if is_among(ours[0], theirs) else theirs[0]
    if _is_entry(shared):
        first, second = ([name for name in _site(each.stack).frames if name != shared] for each in (reported, observed))
        is_inlined = ours[0] == theirs[0] and reported.kind is observed.kind and not (first and second)
        if not (is_inlined or (first and is_among(first[0], second)) or (second and is_among(second[0], first))):
            return Likeness(Ground.NOTHING, f"it shares only {shared} with the reported {NOUNS[reported.kind]}")
    return Likeness(Ground.FRAMES, f"it is in the reported frames, at {shared}")


def _by_what_is_left(reported: Failure, observed: Failure, same_case: bool) -> Likeness:
    """One of them names no culprit."""
    same_kind = reported.kind in (observed.kind, FailureKind.OTHER)
    if reported.kind is FailureKind.UNREACHABLE and same_kind and reported.file and observed.file:
        if reported.file == observed.file:
            return Likeness(Ground.MESSAGE, f"it is in the reported file, {observed.file}")
        return Likeness(Ground.CONFLICT, f"it is in {observed.file}, and the reported one in {reported.file}")
    fewer, more = sorted((_site(each.stack).frames for each in (reported, observed)), key=len)
    if same_case:
        shares_top = bool(fewer) and (is_among(fewer[0], more) or is_among(more[0], fewer))
    else:
        shares_top = bool(fewer) and (fewer == more or (len(fewer) > 1 and fewer == more[: len(fewer)]))
    if shares_top:
        return Likeness(Ground.FRAMES, f"it is in the reported frames, at {fewer[0]}")
    if same_kind and not more and reported.stack and reported.stack[:2] == observed.stack[:2]:
        return Likeness(
            Ground.KIND, f"it is in {_plain(observed.stack[0])} too, and neither names the code that it calls"
        )
    if same_kind and not (reported.message or _site(reported.stack).frames or top_frames(reported)):
        return Likeness(Ground.KIND, "the report has no message or named frame to compare it with")
    return Likeness(Ground.NOTHING, f"nothing ties it to the reported {NOUNS[reported.kind]}")
