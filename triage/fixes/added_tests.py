"""The cases that a commit adds to lit tests, each without the rest of its file."""

import re
from collections.abc import Iterable

from mlirbugs.core.fixes import AddedTest
from mlirbugs.parse.shell.embedded import DIRECTIVE
from mlirbugs.syntax.brackets import STRING_OR_COMMENT

MAX_CASES = 5
MAX_INPUT = 100_000

_SPLIT = re.compile(r"^// -----[ \t\r]*$\n?", re.M)
_SYMBOL = re.compile(r"@[\w$.]+")


def added_tests(versions: Iterable[tuple[str, str, str]]) -> tuple[AddedTest, ...]:
    """Takes each file's path, old text and new text. New cases go before those that were only adjusted."""
    found: list[tuple[bool, AddedTest]] = []
    for path, old, new in versions:
        script = _script(new)
        is_split = "split-input-file" in script
        known = {_code(case) for case in (_SPLIT.split(old) if is_split else [old])} | {""}
        symbols = set(_SYMBOL.findall(old))
        for case in _SPLIT.split(new) if is_split else [new]:
            if script and len(case) <= MAX_INPUT and (code := _code(case)) not in known:
                text = "".join(line for line in case.splitlines(keepends=True) if not DIRECTIVE.search(line))
                is_adjusted = bool(old) and symbols.issuperset(_SYMBOL.findall(code))
                found.append((is_adjusted, AddedTest(path, script, text.strip("\r\n") + "\n")))
    return tuple(test for _, test in sorted(found, key=lambda each: each[0])[:MAX_CASES])


def _script(text: str) -> str:
    return "".join(f"{line[0].rstrip()}\n" for line in DIRECTIVE.finditer(text))


def _code(text: str) -> str:
    """What stays the same when only the checks change."""
    return " ".join(STRING_OR_COMMENT.sub(lambda each: "" if each[0][0] == "/" else each[0], text).split())
