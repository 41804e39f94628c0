"""Whether two messages of a tool say the same."""

import re
from functools import lru_cache
from typing import NamedTuple

from mlirbugs.parse.logs.failures import stable_message

# One fault, which each way of creating an operation words differently.
_UNLOADED_OP = re.compile(r"Building op `([\w.]+)` but it isn't|([\w.]+) created with unregistered dialect")
_EXPLANATION = re.compile(r'"(.{12,})"')
_WORD = re.compile(r"\w+")
# Around these, order has a meaning.
_RELATING = frozenset({"but", "got", "expected", "found", "instead", "than", "vs", "to", "from", "match", "with"})


class Check(NamedTuple):
    """One check that releases, or standard libraries, word differently."""

    name: str
    wordings: tuple[str, ...]


CHECKS = (
    Check("cast to another type", ('isa<To>(Val) && "cast<Ty>() argument of incompatible type!"', "isa<U>()")),
    Check(
        "cast of nothing",
        (
            'detail::isPresent(Val) && "dyn_cast on a non-existent value"',
            'Val && "isa<> used on a null pointer"',
            'impl && "isa<> used on a null type."',
            '*this && "isa<> used on a null type."',
            'impl && "isa<> used on a null attribute."',
        ),
    ),
    Check("empty optional", ("this->_M_is_engaged()", "this->has_value()", "hasVal")),
    Check("vector index", ("__n < this->size()", "__builtin_expect(__n < this->size(), true)", "__n < size()")),
    Check(
        "invalid type or attribute",
        (
            "succeeded(ConcreteT::verifyInvariants(getDefaultDiagnosticEmitFn(ctx), args...))",
            "succeeded(ConcreteT::verify(getDefaultDiagnosticEmitFn(ctx), args...))",
        ),
    ),
)


def _plain_key(message: str) -> str:
    """An assertion's condition is often reworded while its explanation stays."""
    explanation = _EXPLANATION.search(message) if "&&" in message else None
    return stable_message((explanation[1] if explanation else message).rstrip(":"))


_CHECK_KEYS = {_plain_key(wording): _plain_key(check.wordings[0]) for check in CHECKS for wording in check.wordings}


@lru_cache(maxsize=8192)
def message_key(message: str) -> str:
    if unloaded := _UNLOADED_OP.match(message):
        return f"unloaded {unloaded[1] or unloaded[2]}"
    key = _plain_key(message)
    return _CHECK_KEYS.get(key, key)


def same_message(reported: str, observed: str, exact_numbers: bool = False) -> bool:
    """A pasted message may be cut short, and LLVM may have added advice to its end."""
    keys = ("".join(each.split()) if exact_numbers else message_key(each) for each in (reported, observed))
    shorter, longer = sorted((key.rstrip(".…") for key in keys), key=len)
    is_telling = len(shorter) >= (20 if shorter.endswith("'") else 40)  # a quoted name makes it so
    return shorter == longer or (is_telling and longer.startswith(shorter)) or _is_reordered(reported, observed)


def _is_reordered(first: str, second: str) -> bool:
    """A hashed set prints its items in another order on each run."""
    if len(first.rstrip(".")) != len(second.rstrip(".")) or "&&" in first:
        return False
    ours, theirs = _WORD.findall(first), _WORD.findall(second)
    moved = [index for index, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]]
    is_list = bool(moved) and any(mark in first for mark in ",[{|")
    return is_list and sorted(ours) == sorted(theirs) and _RELATING.isdisjoint(ours[moved[0] : moved[-1]])


def quotes(quoted: str, message: str) -> bool:
    """Whether someone copied this from the message, or from the source that prints it."""
    part, whole = (stable_message(each.replace('"', "")) for each in (quoted, message))
    return part == whole or (len(part) > 11 and part in whole) or ("&&" in quoted and same_message(quoted, message))


def resembles(reported: str, observed: str) -> bool:
    """Whether most words of the shorter message are in the other."""
    first, second = (set(re.findall(r"[a-z][\w.]*", each.lower())) for each in (reported, observed))
    return len(first & second) > 0.75 * min(len(first), len(second))
