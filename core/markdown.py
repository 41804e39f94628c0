"""Strangers' text in Markdown that GitHub will render. It stays text, links nowhere and mentions nobody."""

import re


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code_block(text: str, language: str = "") -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def code_span(text: str) -> str:
    """On one line. Escaping would not do, since GitHub finds mentions and links after it has rendered the text."""
    line = " ".join(text.split())
    ticks = _ticks(line, 1)
    padding = " " if "`" in line or not line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"
