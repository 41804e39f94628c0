"""Whether two sightings, from different inputs, are of one bug.

Between two runs of one input, nearly anything short of a contradiction will do. Here there must be no contradiction
either, and something must also speak for them: a row of `RULES`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from msgspec import Struct

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind
from mlirbugs.triage.crashes import CHECKS, Crash, Reach, Role, crash_of
from mlirbugs.validate.judging.likeness import Ground, Likeness, compare_crashes
from mlirbugs.validate.judging.messages import same_message

# These run every dialect's folders, so they say little about where a bug is. By flag and by class.
_RUN_ALL_FOLDERS = frozenset({"canonicalize", "cse", "sccp", "inline", "Canonicalizer", "CSE", "SCCP", "InlinerPass"})
_COMMENT = re.compile(r"//.*")
_OP_NAME = re.compile(r"\b([a-z_]++)\.([a-z][\w.]*+)")


class Sighting(Struct, frozen=True, dict=True):
    """One bug as one issue or file shows it, perhaps on several builds."""

    failures: tuple[Failure, ...]
    passes: frozenset[str] | None = None  # None for a log that doesn't give the command
    inputs: tuple[str, ...] = ()
    fails_on: frozenset[str] = frozenset()  # toolchain ids
    clean_on: frozenset[str] = frozenset()

    @cached_property
    def crashes(self) -> list[Crash]:
        return list({crash.mark: crash for crash in map(crash_of, self.failures)}.values())

    @cached_property
    def clearest(self) -> list[Crash]:
        """Without assertions, different bugs of one function end in the same segfault, so a message is better."""
        if len(self.crashes) < 2:
            return self.crashes
        best = max(crash.detail[:2] for crash in self.crashes)
        return [crash for crash in _uncut(self.crashes) if crash.detail[:2] == best]

    @cached_property
    def input_hashes(self) -> frozenset[int]:
        return frozenset(hash("".join(_COMMENT.sub("", text).split())) for text in self.inputs)

    @cached_property
    def ops(self) -> frozenset[tuple[str, str]]:
        """Spelled as `Crash.op` is."""
        names = {name for text in self.inputs for name in _OP_NAME.findall(text)}
        return frozenset((dialect.replace("_", ""), re.sub(r"[_.]", "", name).lower()) for dialect, name in names)


def _uncut(crashes: list[Crash]) -> list[Crash]:
    return [crash for crash in crashes if not any(map(crash.is_cut_from, crashes))]


class Strength(IntEnum):
    NONE = 0
    SIMILAR = 1
    LIKELY = 2  # enough where no other bug fits as well
    STRONG = 3  # likewise, and it goes before a likely one
    SAME = 4


class Tie(NamedTuple):
    strength: Strength
    reason: str = ""


class Pair(NamedTuple):
    """`vague` has no more detail than `clear`."""

    vague: Crash
    clear: Crash
    vague_in: Sighting
    clear_in: Sighting

    @property
    def has_one_message(self) -> bool:
        first, second = self.vague.failure, self.clear.failure
        if not (self.vague.says and self.clear.says) or len({first.types, second.types} - {None}) > 1:
            return False
        return self.vague.says == self.clear.says or same_message(first.message or "", second.message or "")

    @property
    def may_be_one_fault(self) -> bool:
        """One build asserts where another faults, or a trace was pasted without its message."""
        kinds = {self.vague.failure.kind, self.clear.failure.kind}
        return not (self.vague.says and self.clear.says) and len(kinds & CHECKS) < 2

    @property
    def reach(self) -> Reach:
        """A message that was quoted without its place has the other's."""
        return self.vague.reach if self.vague.failure.file else self.clear.reach

    @property
    def has_one_site(self) -> bool:
        """Inlining hides frames and people cut traces, so one may be a part of the other."""
        first, second = self.vague.site, self.clear.site
        return bool(first and second) and ({*first[:2]} <= {*second} or {*second[:2]} <= {*first})

    @property
    def has_one_callee(self) -> bool:
        def leads_into(first: Crash, second: Crash) -> bool:
            # Where a cast goes unchecked, the fault comes in a method of its type.
            is_of_type = any(name.split("::")[-2:-1] == [first.failure.types] for name in second.callees)
            return is_of_type or not {first.failure.function, *first.callees[:1]}.isdisjoint(second.failure.stack)

        return leads_into(self.vague, self.clear) or leads_into(self.clear, self.vague)

    @property
    def shared_passes(self) -> frozenset[str]:
        """As the traces name them; else by the commands. Long pipelines overlap, so one must hold the other."""
        if (first := self.vague.failure.pass_class) and (second := self.clear.failure.pass_class):
            return frozenset({first} & {second})
        shorter, longer = sorted((self.vague_in.passes or frozenset(), self.clear_in.passes or frozenset()), key=len)
        return shorter if shorter <= longer else frozenset()

    @property
    def has_one_special_pass(self) -> bool:
        return bool(self.shared_passes - _RUN_ALL_FOLDERS)

    @property
    def has_the_op(self) -> bool | None:
        """Whether the input with the cut trace has the op that fails in the other; None where that is unknown."""
        if self.vague.role or not (self.vague_in.inputs and (op := self.clear.op)):
            return None
        return not self.vague_in.ops.isdisjoint({op, (op[0], op[1].removeprefix(op[0]))})

    def have_roles(self, *roles: Role | None) -> bool:
        return self.vague.role in roles and self.clear.role in roles


def _is_indistinguishable(pair: Pair) -> bool:
    """With no frame to blame, it takes the whole trace, the message and the command."""
    is_whole = pair.vague.says and pair.vague.role and pair.vague_in.passes == pair.clear_in.passes
    return bool(pair.vague.site or is_whole) and pair.vague.mark == pair.clear.mark


def _has_message_and_site(pair: Pair) -> bool:
    return pair.has_one_site and pair.has_one_message


def _has_message_and_frames(pair: Pair) -> bool:
    """No frame can be blamed, but both traces reach the dispatcher by the same function."""
    first, second = pair.vague.failure.stack, pair.clear.failure.stack
    is_whole = pair.vague.role and pair.have_roles(pair.vague.role) and not pair.clear.site
    return bool(is_whole and first and second) and (first[-1] in second or second[-1] in first) and pair.has_one_message


def _has_message_and_op(pair: Pair) -> bool:
    is_in_op = pair.vague.op and pair.vague.op == pair.clear.op and pair.have_roles(pair.vague.role)
    return pair.has_one_message and bool(is_in_op or (not pair.vague.site and pair.has_the_op))


def _has_message_helper_and_pass(pair: Pair) -> bool:
    """Any pass may call a folder, but a pass's patterns share their helpers' faults."""
    first, second = pair.vague.site, pair.clear.site
    has_helper = bool(first) and (first[0] in second or second[0] in first)
    is_own = pair.have_roles(Role.PATTERN, Role.CONVERSION, Role.PASS, None)
    return has_helper and is_own and pair.has_one_special_pass and pair.has_one_message


def _has_message_and_pass(pair: Pair) -> bool:
    if pair.vague.site or (pair.vague.role and not pair.have_roles(pair.vague.role, None)):
        return False
    is_enough = pair.reach is not Reach.MANY and pair.has_the_op is not False
    return pair.has_one_message and (pair.has_one_special_pass or (bool(pair.shared_passes) and is_enough))


def _has_telling_message(pair: Pair) -> bool:
    is_all_there_is = pair.reach is Reach.SOME and None in (pair.vague_in.passes, pair.clear_in.passes)
    is_telling = pair.reach is Reach.ONE or is_all_there_is
    return is_telling and not pair.vague.site and pair.has_one_message and pair.has_the_op is not False


def _has_site_and_callee(pair: Pair) -> bool:
    is_in_one_op = pair.vague.op and pair.vague.op == pair.clear.op
    return pair.may_be_one_fault and bool(pair.has_one_site or is_in_one_op) and pair.has_one_callee


def _has_small_site(pair: Pair) -> bool:
    """A pass's main function has several bugs, but a folder, a verifier, a pattern or a helper seldom has."""
    is_small = len(pair.vague.site) > 1 or not pair.have_roles(Role.PASS, None)
    # Two checks under one caller are one only if they are made by the same function.
    if CHECKS.issuperset((pair.vague.failure.kind, pair.clear.failure.kind)):
        is_small = is_small and pair.vague.failure.stack[:1] == pair.clear.failure.stack[:1]
    return is_small and pair.may_be_one_fault and pair.has_one_site


def _has_callee_and_pass(pair: Pair) -> bool:
    return not pair.vague.site and pair.may_be_one_fault and pair.has_one_special_pass and pair.has_one_callee


def _has_trace_and_command(pair: Pair) -> bool:
    """All that a stripped build shows."""
    is_whole = pair.vague.role and pair.vague_in.passes and pair.vague_in.passes == pair.clear_in.passes
    return bool(is_whole) and pair.vague.mark == pair.clear.mark


class Rule(NamedTuple):
    strength: Strength
    reason: str
    holds: Callable[[Pair], bool]


# The first that holds decides.
RULES = (
    Rule(Strength.SAME, "it has the same {what} and frames", _is_indistinguishable),
    Rule(Strength.STRONG, "it has the same message and place", _has_message_and_site),
    Rule(Strength.STRONG, "it has the same message and frames", _has_message_and_frames),
    Rule(Strength.STRONG, "it has the same message and op", _has_message_and_op),
    Rule(Strength.STRONG, "it fails in the same call", _has_site_and_callee),
    Rule(Strength.LIKELY, "it has the same message, helper and pass", _has_message_helper_and_pass),
    Rule(Strength.LIKELY, "it has the same message and pass", _has_message_and_pass),
    Rule(Strength.LIKELY, "it has the same message", _has_telling_message),
    Rule(Strength.LIKELY, "it fails in the same place", _has_small_site),
    Rule(Strength.LIKELY, "it fails in the same call, under the same pass", _has_callee_and_pass),
    Rule(Strength.LIKELY, "it has the same trace and passes", _has_trace_and_command),
)


def tie(first: Sighting, second: Sighting) -> Tie:
    best = max(map(_tie_of, _pairs(first, second)), key=lambda each: each.strength, default=Tie(Strength.NONE))
    if have_one_case(first, second) and any(_reproduce(a, b) for a in first.failures for b in second.failures):
        best = Tie(Strength.SAME, "it has the same input and the same failure")
    if best.strength > Strength.SIMILAR and (first.fails_on & second.clean_on or first.clean_on & second.fails_on):
        return Tie(Strength.SIMILAR, f"{best.reason}, but one runs clean on a build where the other fails")
    return best


def have_one_case(first: Sighting, second: Sighting) -> bool:
    """Only a run shows that an input, and not something that its report left out, makes the failure."""
    was_run = bool(first.fails_on or second.fails_on)
    return was_run and first.passes == second.passes and not first.input_hashes.isdisjoint(second.input_hashes)


def _pairs(first: Sighting, second: Sighting) -> Iterator[Pair]:
    """A weak likeness counts for nothing where a better comparison can be made."""
    for ours in first.clearest:
        for theirs in _most_comparable(ours, second.crashes):
            yield (
                Pair(ours, theirs, first, second) if ours.detail <= theirs.detail else Pair(theirs, ours, second, first)
            )


def _most_comparable(ours: Crash, others: list[Crash]) -> Iterable[Crash]:
    alike = [each for each in others if bool(each.says) == bool(ours.says)] or others
    framed = _uncut([each for each in alike if each.site] or alike)
    return [each for each in alike if each.mark == ours.mark or each in framed]


def _tie_of(pair: Pair) -> Tie:
    vague, clear = pair.vague, pair.clear
    site = next(iter(vague.site), None)
    rule = next((rule for rule in RULES if rule.holds(pair)), None)
    if rule and vague.follows_a_pass and clear.follows_a_pass and not pair.shared_passes:
        return Tie(Strength.SIMILAR, "the verifier fails in the same way, but after another pass")
    if rule and (vague.mark == clear.mark or not _contradict(vague.failure, clear.failure)):
        is_doubtful = rule.strength is Strength.STRONG and pair.has_the_op is False
        reason = rule.reason.format(what="message" if vague.says else "fault") + (f", in {site}" if site else "")
        return Tie(Strength.LIKELY if is_doubtful else rule.strength, reason)
    if vague.site and vague.site[0] in clear.site:
        how = "from another caller" if pair.has_one_message else "in another way"
        return Tie(Strength.SIMILAR, f"it fails in {site} too, but {how}")
    if pair.has_one_message:
        where = "in another place" if vague.site else "nothing shows that it is from the same place"
        return Tie(Strength.SIMILAR, f"it has the same message, but {where}")
    return Tie(Strength.NONE)


def _contradict(first: Failure, second: Failure) -> bool:
    return all(each.ground is Ground.CONFLICT for each in _likenesses(first, second))


def _reproduce(first: Failure, second: Failure) -> bool:
    return any(each.same for each in _likenesses(first, second))


@lru_cache(maxsize=8192)
def _likenesses(first: Failure, second: Failure) -> tuple[Likeness, ...]:
    """With either as the reported one."""
    if first.kind in CRASH_KINDS and second.kind in CRASH_KINDS:
        return compare_crashes(first, second, same_case=True), compare_crashes(second, first, same_case=True)
    has_one_message = bool(first.message and second.message and same_message(first.message, second.message))
    is_same = first.kind is second.kind and (first.kind is FailureKind.HANG or has_one_message)
    return (Likeness(Ground.KIND if is_same else Ground.CONFLICT, ""),)
