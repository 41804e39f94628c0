"""The part of a failure that tells one bug from another."""

import re
from collections.abc import Hashable
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind, Phase
from mlirbugs.parse.logs.callers import Part, part_of
from mlirbugs.validate.judging.likeness import culprits
from mlirbugs.validate.judging.messages import message_key


class Role(Enum):
    """As what the framework called the code that failed."""

    FOLDER = auto()
    VERIFIER = auto()
    PARSER = auto()
    PATTERN = auto()
    CONVERSION = auto()  # of a type, or a test of what is legal
    PASS = auto()


class Reach(Enum):
    """How many bugs can end in one message."""

    ONE = auto()  # a dialect or a pass checks its own work
    SOME = auto()  # core code, errors, and messages of unknown origin
    MANY = auto()  # a cast, a container or another template


# Each of these is a check that the code makes on purpose, so two that differ are two checks.
CHECKS = frozenset({FailureKind.ASSERTION, FailureKind.UNREACHABLE, FailureKind.FATAL_ERROR})
_DISPATCHED = {"fold": Role.FOLDER, "verif": Role.VERIFIER, "pars": Role.PARSER}  # by a word in the dispatcher's name
# A callback that one pattern sets off fails for all the others too.
_CONVERSION = re.compile(r"mlir::(?:TypeConverter::(?:convertType|wrapCallback)|ConversionTarget::isLegal)")
_OP_CLASS = re.compile(r"(?:\w+::)+?(\w+)::(\w+)Op::\w+$")
_HEADER = re.compile(r".*\.(?:h|hpp|inc|tcc)$|[a-z_]+$")


class Crash(Struct, frozen=True, gc=False):
    failure: Failure  # with only the frames above the framework
    says: tuple[str, str | None] | None  # the message and its types, in one spelling
    site: tuple[str, ...]  # the functions that may be at fault, innermost first
    callees: tuple[str, ...]  # what the site had called
    role: Role | None  # None where the trace ends too early
    mark: Hashable  # equal for crashes that cannot be told apart

    @property
    def op(self) -> tuple[str, str] | None:
        """The dialect and name of the op whose own code was running."""
        found = next(filter(None, map(_OP_CLASS.match, reversed(self.failure.stack))), None)
        return found and (found[1].replace("_", "").lower(), found[2].lower())

    @property
    def reach(self) -> Reach:
        file, function = self.failure.file, self.failure.function
        if self.failure.kind is FailureKind.UNREACHABLE:
            return Reach.ONE if file and not _HEADER.match(file) else Reach.SOME
        if file and _HEADER.match(file):
            return Reach.MANY
        return Reach.ONE if file and function and part_of(function) in (Part.CULPRIT, Part.ENTRY) else Reach.SOME

    @property
    def detail(self) -> tuple[bool, bool, int]:
        return bool(self.site), bool(self.says), len(self.site)

    @property
    def follows_a_pass(self) -> bool:
        """The verifier fell over what a pass had left, so the fault may be that pass's."""
        return self.role is Role.VERIFIER and self.failure.phase is Phase.PASSES

    def is_cut_from(self, other: "Crash") -> bool:
        is_start = len(self.site) < len(other.site) and self.site == other.site[: len(self.site)]
        return is_start and not self.role and self.says == other.says


@lru_cache(maxsize=8192)
def role_of(function: str) -> Role | None:
    """Of the code that this function calls, if it is the framework's."""
    part = part_of(function)
    if part is Part.DISPATCHER:
        return next((role for word, role in _DISPATCHED.items() if word in function.lower()), Role.PATTERN)
    return Role.PASS if part is Part.DRIVER else Role.CONVERSION if _CONVERSION.match(function) else None


def crash_of(failure: Failure) -> Crash:
    dispatcher = next(filter(role_of, failure.stack), None)
    frames = failure.stack[: failure.stack.index(dispatcher)] if dispatcher else failure.stack
    role = role_of(dispatcher) if dispatcher else None
    # A stack overflows in whichever function happens to be on top, and a pass's entry point is no evidence.
    telling = tuple(name for name in sorted(failure.recursion) or frames if part_of(name) is not Part.ENTRY)
    site = tuple(culprits(replace(failure, stack=telling)))
    callees = tuple(takewhile(lambda name: name == failure.function or part_of(name) is not Part.CULPRIT, telling))
    # A sanitizer's word for a fault depends on what lay in the memory.
    has_words = failure.message and failure.kind is not FailureKind.SANITIZER
    says = (message_key(failure.message or ""), failure.types) if has_words else None
    # Two frames, since a helper has many callers.
    where = site[:2] or (failure.file, frozenset(failure.recursion) or failure.stack)
    # A log seldom says which signal it was.
    kind = FailureKind.SEGFAULT if failure.kind in CRASH_KINDS - CHECKS else failure.kind
    return Crash(replace(failure, stack=frames), says, site, callees, role, (kind, says or callees[:1], where))


def message_start(failure: Failure) -> str | None:
    """What a message that was cut short still has."""
    return failure.message and message_key(failure.message)[:40]


def failing_calls(failure: Failure) -> set[str]:
    """What an assertion shares with the fault that comes in its place: a function, or the type of a failed cast."""
    top = failure.stack[:2]
    classes = (scope for name in top for scope in name.split("::")[-2:-1] if not failure.message)
    return {*filter(None, (failure.function, failure.types)), *top, *classes}
