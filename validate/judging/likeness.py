"""Whether two failures are the same one."""

import re
from functools import lru_cache
from typing import NamedTuple

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind
from mlirbugs.parse.logs.failures import stable_message
from mlirbugs.parse.logs.symbols import ANONYMOUS, is_distinctive, is_generic

# Inlining adds or hides frames, so one trace's culprit may stand this far down in the other.
CULPRIT_DEPTH = 6

# Core IR classes and support code trip over what their caller got wrong.
_BYSTANDER = re.compile(
    r"""llvm::(?!SPIRV|OpenMP|SelectionDAG|DAG)|__mlir_ods|.*::__mlir_ods
      |mlir::(?:detail::|impl::|OpTrait::|RegisteredOperationName::
        |(?:Operation|OperationState|OpState|Value|Type|Attribute|Block|Region|Location|MLIRContext|\w*Range|\w*Builder|\w*Rewriter
           |RewriterBase|IRObjectWithUseList|IROperand|IRMapping|OpOperand|OpResult|BlockArgument|StorageUniquer
           |\w+Type|\w+Attr|AffineMap|Affine\w*Expr|SymbolTable|OpFoldResult|\w+Interface)::)
      |mlir::\w+::\w+Op::(?:build|create|get(?!Canon|Effects|Successor)\w+)$|mlir::\w+::detail::""",
    re.X,
)
# One fault, which each way of creating an operation words differently.
_UNLOADED_OP = re.compile(r"Building op `([\w.]+)` but it isn't|([\w.]+) created with unregistered dialect")
_EXPLANATION = re.compile(r'"(.{12,})"')


class Likeness(NamedTuple):
    same: bool
    reason: str


@lru_cache(maxsize=8192)
def _plain(name: str) -> str:
    return name.replace(f"{ANONYMOUS}::", "").removeprefix("mlir::")


@lru_cache(maxsize=8192)
def _can_be_culprit(name: str) -> bool:
    return is_distinctive(name) and not _BYSTANDER.match(name)


def culprits(failure: Failure) -> list[str]:
    """The callers that tell one bug from another, innermost first."""
    return [_plain(name) for name in failure.stack if _can_be_culprit(name) and name != failure.function]


def top_frames(failure: Failure) -> list[str]:
    return [_plain(name) for name in failure.stack if is_distinctive(name)][:3]


def same_frames(first: Failure, second: Failure) -> bool | None:
    """None where one of them has too few frames to tell."""
    ours, theirs = culprits(first)[:CULPRIT_DEPTH], culprits(second)[:CULPRIT_DEPTH]
    if ours and theirs:
        return ours[0] in theirs or theirs[0] in ours
    return None


def message_key(message: str) -> str:
    """An assertion's condition is often reworded while its explanation stays."""
    if unloaded := _UNLOADED_OP.match(message):
        return f"unloaded {unloaded[1] or unloaded[2]}"
    explanation = _EXPLANATION.search(message) if "&&" in message else None
    return stable_message(explanation[1] if explanation else message)


def same_message(reported: str, observed: str, exact_numbers: bool = False) -> bool:
    """A pasted message may be cut short, and LLVM may have added advice to its end."""
    keys = ("".join(each.split()) if exact_numbers else message_key(each) for each in (reported, observed))
    shorter, longer = sorted((key.rstrip(".…") for key in keys), key=len)
    is_telling = len(shorter) >= (20 if shorter.endswith("'") else 40)  # a quoted name makes it so
    return shorter == longer or (is_telling and longer.startswith(shorter))


def resembles(reported: str, observed: str) -> bool:
    """Whether most words of the shorter message are in the other."""
    first, second = (set(re.findall(r"[a-z][\w.]*", each.lower())) for each in (reported, observed))
    return len(first & second) > 0.75 * min(len(first), len(second))


def _same_place(first: Failure, second: Failure) -> bool:
    """Code moves between files and gets renamed, but seldom both at once."""
    names = [(each.function or "").rpartition("::")[2] for each in (first, second)]
    checks = [a == b for a, b in ((first.file, second.file), names) if a and b]
    return any(checks) or not checks


def compare_crashes(reported: Failure, observed: Failure) -> Likeness:
    if reported.kind not in CRASH_KINDS:
        return Likeness(False, f"the report is of a {reported.kind}, not a crash")
    # A sanitizer stops a bug earlier than an assertion would, in other words.
    if reported.message and observed.message and FailureKind.SANITIZER not in {reported.kind} ^ {observed.kind}:
        return _compare_messages(reported, observed)
    if _faults_where_other_asserts(observed, reported) or _faults_where_other_asserts(reported, observed):
        return Likeness(True, "it is in the reported function, where one build asserts and the other faults")
    frames = same_frames(reported, observed)
    if frames is not None:
        return (
            Likeness(True, f"it is in the reported frames, at {culprits(observed)[0]}")
            if frames
            else _elsewhere(reported, observed)
        )
    same_kind = reported.kind in (observed.kind, FailureKind.OTHER)
    if reported.kind is FailureKind.UNREACHABLE and same_kind and reported.file:
        return Likeness(
            reported.file == observed.file, f"it is in {observed.file}, and the reported one in {reported.file}"
        )
    theirs, ours = top_frames(reported), top_frames(observed)
    if theirs and ours:
        return Likeness(
            theirs[0] in ours or ours[0] in theirs, f"it is in {ours[0]}, and the reported one in {theirs[0]}"
        )
    if same_kind and not (reported.message or theirs):
        return Likeness(True, "it is of the reported kind, and the report has no message or named frame to compare")
    return Likeness(False, f"nothing ties it to the reported {reported.kind}")


def _faults_where_other_asserts(faulting: Failure, asserting: Failure) -> bool:
    return bool(asserting.function) and culprits(faulting)[:1] == [_plain(asserting.function or "")]


def _elsewhere(reported: Failure, observed: Failure) -> Likeness:
    return Likeness(False, f"it comes from {culprits(observed)[0]}, and the reported one from {culprits(reported)[0]}")


def _compare_messages(reported: Failure, observed: Failure) -> Likeness:
    frames = same_frames(reported, observed)
    said, seen = reported.message or "", observed.message or ""
    # An assertion without its place was quoted by hand, often in part.
    is_quoted = reported.kind is FailureKind.ASSERTION and not reported.file and len(said) > 12
    if not (same_message(said, seen) or (is_quoted and stable_message(said) in stable_message(seen))):
        if frames is not False and (_guards(reported, observed) or _guards(observed, reported)):
            return Likeness(True, "it is in the reported function, where one build checks earlier than the other")
        return Likeness(False, "its message is not the reported one")
    if reported.types and observed.types and reported.types != observed.types:
        return Likeness(False, f"it is about {observed.types}, and the reported one about {reported.types}")
    if frames:
        return Likeness(True, "it has the reported message and frames")
    if not _same_place(reported, observed):
        return Likeness(False, f"it is in {observed.file}, and the reported one in {reported.file}")
    if frames is False and _scopes(reported).isdisjoint(_scopes(observed)):
        return _elsewhere(reported, observed)
    return Likeness(True, "it has the reported message" + (" and place" if reported.file else ""))


def _guards(own: Failure, container: Failure) -> bool:
    """Whether a function asserts for itself what a container that it calls would assert."""
    is_container = bool(container.function and is_generic(container.function))
    return is_container and bool(own.function) and own.function == container.crash_function


def _scopes(failure: Failure) -> set[str]:
    """The dialect classes and functions next to the failure, which survive when a helper is split or renamed."""
    near = [
        name for name in top_frames(failure) if name != _plain(failure.function or "") and "runOnOperation" not in name
    ]
    return {
        name.rpartition("::")[0] if name.count("::") > 1 else name
        for name in near
        if _can_be_culprit(f"mlir::{name}") or "Op::" in name
    }
