"""The part of a failure that tells one bug from another."""

import re
from collections.abc import Hashable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.findings import Failure, FailureKind, Phase
from mlirbugs.validate.judging.likeness import CULPRIT_DEPTH, culprits, message_key


class Role(Enum):
    """Why MLIR called the code that failed."""

    FOLDER = auto()
    PATTERN = auto()
    CONVERSION = auto()  # of a type, or a test of what is legal
    VERIFIER = auto()
    PARSER = auto()
    PASS = auto()


class Dispatcher(NamedTuple):
    role: Role
    example: str
    pattern: str


# Each calls the code of any dialect, so the frames below it say who met the bug, and not where it is.
DISPATCHERS = (
    Dispatcher(
        Role.FOLDER,
        "mlir::Operation::fold",
        r"mlir::(?:Operation::fold$|(?:Op|OperationName|RegisteredOperationName::Model)::\w*[fF]old\w*Hook)",
    ),
    Dispatcher(Role.PATTERN, "mlir::PatternApplicator::matchAndRewrite", r"mlir::PatternApplicator::"),
    Dispatcher(
        Role.CONVERSION,
        "mlir::TypeConverter::convertType",
        r"mlir::(?:TypeConverter::(?:convertType|wrapCallback)|ConversionTarget::isLegal)",
    ),
    Dispatcher(
        Role.VERIFIER,
        "mlir::Op::verifyRegionInvariants",
        r"mlir::(?:verify$|(?:Op|OperationName|RegisteredOperationName::Model)::verify)|.*\bOperationVerifier::",
    ),
    Dispatcher(
        Role.PARSER,
        "(anonymous namespace)::OperationParser::parseCustomOperation",
        r".*(?:OperationParser::parse(?:Custom|Generic)?|CustomOpAsmParser::parse)Operation$",
    ),
    Dispatcher(Role.PASS, "mlir::detail::OpToOpPassAdaptor::run", r"mlir::detail::OpToOpPassAdaptor::"),
)
_OP_CLASS = re.compile(r"(?:\w+::)+?(\w+)::(\w+)Op::\w+$")
_HEADER = re.compile(r".*\.(?:h|hpp|inc|tcc)$|[a-z_]+$")


class Reach(Enum):
    """How many bugs can end in one message."""

    ONE = auto()  # a dialect or a pass checks its own work
    SOME = auto()  # core code, errors, and messages of unknown origin
    MANY = auto()  # a cast, a container or another template


class Crash(Struct, frozen=True, gc=False):
    failure: Failure  # with only the frames above the dispatcher
    says: tuple[str, str | None] | None  # the message and its types, in one spelling
    site: tuple[str, ...]  # the functions that may be at fault, innermost first
    callees: tuple[str, ...]  # what the site had called
    role: Role | None  # None where the trace ends too early
    reach: Reach
    mark: Hashable  # equal for crashes that cannot be told apart

    @property
    def op(self) -> tuple[str, str] | None:
        """The dialect and name of the op whose own code was dispatched to."""
        found = next(filter(None, map(_OP_CLASS.match, reversed(self.failure.stack))), None)
        return found and (found[1].replace("_", "").lower(), found[2].lower())

    def is_cut_from(self, other: "Crash") -> bool:
        is_start = len(self.site) < len(other.site) and self.site == other.site[: len(self.site)]
        return is_start and not self.role and self.says == other.says

    @property
    def detail(self) -> tuple[bool, bool, int]:
        return bool(self.site), bool(self.says), len(self.site)

    @property
    def follows_a_pass(self) -> bool:
        """The verifier fell over what a pass had left, so the fault may be that pass's."""
        return self.role is Role.VERIFIER and self.failure.phase is Phase.PASSES


@lru_cache(maxsize=8192)
def role_of(function: str) -> Role | None:
    return next((each.role for each in DISPATCHERS if re.match(each.pattern, function)), None)


@lru_cache(maxsize=8192)
def _as_culprit(function: str) -> str | None:
    return next(iter(culprits(Failure(FailureKind.OTHER, stack=(function,)))), None)


def crash_of(failure: Failure) -> Crash:
    frames: list[str] = []
    site: list[str] = []
    callees: list[str] = []
    role = None
    for function in failure.stack:
        if role := role_of(function):
            break
        frames.append(function)
        if function.endswith("::runOnOperation"):  # it says no more than the command does
            continue
        if function == failure.function or not (culprit := _as_culprit(function)):
            if not site:
                callees.append(function)
        elif culprit not in site:
            site.append(culprit)
    # A sanitizer's word for a fault depends on what lay in the memory.
    has_words = failure.message and failure.kind is not FailureKind.SANITIZER
    says = (message_key(failure.message or ""), failure.types) if has_words else None
    near = replace(failure, stack=tuple(frames))
    # Two frames, since a helper has many callers.
    mark = failure.kind, says or tuple(callees[-1:]), tuple(site[:2]) or (failure.file, failure.stack)
    return Crash(near, says, tuple(site[:CULPRIT_DEPTH]), tuple(callees), role, _reach(failure), mark)


def message_start(failure: Failure) -> str | None:
    """What a message that was cut short still has."""
    return failure.message and message_key(failure.message)[:40]


def _reach(failure: Failure) -> Reach:
    if failure.kind is FailureKind.UNREACHABLE:
        return Reach.SOME if _HEADER.match(failure.file or "h") else Reach.ONE
    if failure.file and _HEADER.match(failure.file):
        return Reach.MANY
    return Reach.ONE if failure.file and failure.function and _as_culprit(failure.function) else Reach.SOME
