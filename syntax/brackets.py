"""Bracket-aware helpers for short pieces of MLIR. Each raises ValueError on text of another form."""

import re
from collections.abc import Iterable, Iterator

STRING = r'"(?>(?:[^"\\\n]|\\.)*)"?'  # in MLIR; one that is cut off ends with its line
STRING_OR_COMMENT = re.compile(rf"{STRING}|//.*")
TOKEN = re.compile(rf"@?{STRING}|->|<=|%[\w$.#-]++(?<!-)|[%^@#!]?[\w$.]++|\S")
OPENERS = {")": "(", "]": "[", "}": "{", ">": "<"}


def without_comments(text: str) -> str:
    return STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == "/" else found[0], text) if "//" in text else text


def count_tokens(text: str) -> int:
    """The size of an input: its strings, names with their sigils, arrows and other characters, outside comments."""
    return len(TOKEN.findall(without_comments(text)))


def outer_tokens(text: str) -> Iterator[re.Match[str]]:
    """The tokens outside all brackets, and the outermost brackets themselves."""
    stack: list[str] = []
    for match in TOKEN.finditer(text):
        token = match[0]
        if stack and OPENERS.get(token) == stack[-1]:
            stack.pop()
        if not stack:
            yield match
        if token in ("(", "[", "{", "<"):
            stack.append(token)


def split(text: str, separator: str = ",") -> list[str]:
    pieces, start = [], 0
    for match in outer_tokens(text):
        if match[0] == separator:
            pieces.append(text[start : match.start()].strip())
            start = match.end()
    return [*pieces, text[start:].strip()] if text.strip() else []


def has(text: str, token: str) -> bool:
    return any(match[0] == token for match in outer_tokens(text))


def cut(text: str, separator: str) -> tuple[str, str]:
    """What stands before and after the first separator outside brackets."""
    for match in outer_tokens(text):
        if match[0] == separator:
            return text[: match.start()].strip(), text[match.end() :].strip()
    raise ValueError(separator)


def group(text: str, brackets: str) -> tuple[str, str, str]:
    """What stands before, inside and after the first pair of these brackets."""
    opened = None
    for match in outer_tokens(text):
        if opened is not None:
            return (
                text[: opened.start()].strip(),
                text[opened.end() : match.start()].strip(),
                text[match.end() :].strip(),
            )
        if match[0] == brackets[0]:
            opened = match
    raise ValueError(brackets)


def inside(text: str, brackets: str) -> str:
    return group(text, brackets)[1]


def entries(text: str) -> dict[str, str]:
    """The entries of `a = 1, b`; a bare key has an empty value."""
    pairs = (cut(entry, "=") if has(entry, "=") else (entry, "") for entry in split(text))
    return {key.strip('"'): value for key, value in pairs}


def dictionary(pairs: dict[str, str]) -> str:
    return "{" + commas(f"{key} = {value}" if value else key for key, value in pairs.items()) + "}"


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def words(*pieces: str) -> str:
    return " ".join(piece for piece in pieces if piece)


def require(condition: object) -> None:
    """Leaves the op as it is unless it has the form that the rule mends."""
    if not condition:
        raise ValueError("another form")
