"""Logs in which Docker, a CI service, ctest or a logger has put something before each line.

No list of those could be complete. Some lines of a crash have a known start, so what precedes one is the prefix.
"""

import re
from itertools import islice

MAX_PREFIX = 300

# The surest first: the others can also follow half a line of output.
_LINE_STARTS = tuple(
    map(
        re.compile,
        (
            r"Stack dump:",
            r"#\d{1,3} ++0x[0-9a-f]{4}",
            r"(?<!\S)\d{1,3} ++\S++ ++0x[0-9a-f]{12}",
            r"PLEASE submit a bug|LLVM ERROR: |UNREACHABLE executed|==\d++==ERROR|Assertion failed: ",
            r"(?<!\S)[^\s:]++:\d++:\d++: (?:runtime )?error: ",
        ),
    )
)
_VARYING = re.compile(r"(\s*\d+)|(\s+)|.")


def without_prefixes(log: str) -> str:
    for start in _LINE_STARTS:
        if found := start.search(log):
            prefix = _before(log, found.start())
            if not prefix:
                break
            if (stripped := _stripped(log, prefix)) is not None:
                return stripped
    return log


def without_counted_prefixes(text: str) -> str:
    """For a post, where a prefix with no number in it may mark a quote or a comment."""
    prefix = _before(text, max(text.find("Stack dump:"), 0))
    return (any(map(str.isdigit, prefix)) and _stripped(text, prefix)) or text


def _before(text: str, position: int) -> str:
    return text[text.rfind("\n", 0, position) + 1 : position].rstrip()


def _stripped(text: str, prefix: str) -> str | None:
    """None unless several lines have it. Times and counters vary, and so does their padding."""
    if len(prefix) > MAX_PREFIX:
        return None
    shape = _VARYING.sub(
        lambda part: r"[ \t]*+\d++" if part[1] else r"[ \t]++" if part[2] else re.escape(part[0]), prefix
    )
    pattern = re.compile(rf"^{shape}[ \t]?", re.M)
    return pattern.sub("", text) if len(list(islice(pattern.finditer(text), 2))) == 2 else None
