"""C++ function names: one short spelling for all compilers."""

import re
from functools import lru_cache

ANONYMOUS = "(anonymous namespace)"

_BRACKET = re.compile(r"->|[<>()]")
_BRACKET_OR_OPERATOR = re.compile(r"operator\s?(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?)|->|[<>()]")
_ANONYMOUS_SPELLINGS = re.compile(r"\(anonymous namespace\)|\{anonymous\}|`anonymous.namespace'|\(anonymous\)")
_SUFFIX = re.compile(r"\[abi:\w+\]| \[clone .*")


@lru_cache(maxsize=8192)
def short_name(function: str) -> str:
    """`bool a::B<int>::f(C&) const` gives `a::B::f`. A lambda gives the function around it."""
    text = _ANONYMOUS_SPELLINGS.sub("\0", function) if "anonymous" in function else function
    kept, depth, start = "", 0, 0
    for bracket in (_BRACKET_OR_OPERATOR if "operator" in text else _BRACKET).finditer(text):
        mark = bracket[0]
        if mark in "<(":
            if depth == 0:
                kept += text[start : bracket.start()]
                if mark == "(" and not kept.rstrip().endswith("decltype"):
                    break
            depth += 1
        elif mark in ">)" and depth:
            depth -= 1
            start = bracket.end()
    else:
        kept += "" if depth else text[start:]
    qualified, keyword, operator = _SUFFIX.sub("", kept).strip().partition("operator")
    without_return_type = qualified.rpartition(" ")[2].lstrip("*&")
    return (without_return_type + keyword + operator).removesuffix("::").replace("\0", ANONYMOUS)


_MANGLED_PART = re.compile(r"(\d{1,4})|L[a-z]n?\d+E|S[a-z]|[ST][0-9A-Z]{0,4}_|[CD]\d|D[Tt]|Ul|D[a-z]|A\d*_|.")
_OPERATORS = {"cl": "operator()", "ix": "operator[]", "de": "operator*", "pt": "operator->", "eq": "operator=="}


def demangled_name(symbol: str) -> str:
    """The qualified name in an Itanium symbol.

    A full demangler expands back-references, which a hostile symbol can make exponential.
    """
    position = start.end() if (start := re.match(r"_?_ZZ?L?(N[KRO]?)?", symbol)) else len(symbol)
    parts: list[str] = []
    depth = 0
    while start and (part := _MANGLED_PART.match(symbol, position)):
        code, position = part[0], part.end()
        if part[1]:
            name, position = symbol[position : position + int(code)], position + int(code)
            if depth == 0:
                parts.append(ANONYMOUS if name.startswith("_GLOBAL__N") else name)
                if not start[1]:
                    break
        elif code in ("I", "N", "X", "J", "F", "Z", "Dt", "DT", "Ul") or (code == "L" and depth):
            depth += 1
        elif code == "E":
            if depth == 0:
                break
            depth -= 1
        elif depth == 0 and code[0] == "S":
            parts.append("std")
        elif depth == 0 and code[0] in "CD" and parts:
            parts.append("~" * (code[0] == "D") + parts[-1])
        elif depth == 0 and code.islower():
            parts.append(_OPERATORS.get(symbol[position - 1 : position + 1], "operator"))
            break
    return "::".join(parts) or symbol
