"""What a report says around its log, or in place of one, by which a run's failure can be recognized."""

import re
from itertools import islice

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind, Remarks

MAX_TEXT = 20_000
MAX_CITED = 12

_FENCED = re.compile(r"^ *+```.*?^ *+```", re.M | re.S)
_FUNCTION = re.compile(
    r"(?<![\w:])(?>(?:\w++::)+)~?\w++|\b(?:in|inside|at|from|within) `?([a-z]++[A-Z]\w++)\b(?![.:]\w)"
)
# A quick test for the next pattern: a search for one literal character is the fastest.
_CHECK_CALL = re.compile(r"\((?:(?<=sert\()|(?<=able\()|(?<=rror\()|(?<=[ter]\s\())")
# A line that a diff adds is a proposed fix.
_SOURCE_CHECK = re.compile(
    r"""(?m)^(?!\+).{0,200}?(?<![\w.])(?:assert|llvm_unreachable|report_fatal_error)\s?\(
        ((?:"[^"\n]*+"|[^";`]){1,600}?)\)(?=;|`|$)""",
    re.X,
)
_QUOTED_CHECK = re.compile(r"""ssert(?:ion|s)?(?: fail\w++| error)?:? (?:"([^"\n]{12,300})"|`([^`\n]{8,300})`)""")
_ARGUMENTS = re.compile(r"Program arguments: (.*)")

_FAILS = r"(?:crash|segfault|abort|assert|die|fault)\w*+"
_PASS_IN_TITLE = re.compile(r"(?<![\w-])--?[a-z][\w-]{2}|\bpass\b|canonicaliz|inliner|lowering|conversion", re.I)
_PASS_IN_PROSE = re.compile(
    rf"\b(?:pass|canonicalizer|inliner)`? {_FAILS}|{_FAILS} (?:in|inside|during) (?:\S++ ){{1,3}}pass\b", re.I
)


def find_remarks(title: str, text: str, failure: Failure | None, exits_zero: bool) -> Remarks:
    """`text` is the body without its traces."""
    if failure is None:
        return Remarks()
    text = f"{title}\n{text[:MAX_TEXT]}"
    typed = _ARGUMENTS.search(text)
    unexpanded = tuple(word for word in typed[1].split() if "%" in word or "$" in word)[:MAX_CITED] if typed else ()
    is_crash = failure.kind in CRASH_KINDS
    is_printed = failure.kind is FailureKind.ASSERTION and failure.file
    is_bare = is_crash and not failure.stack
    prose = _FENCED.sub("", text) if is_bare else ""
    return Remarks(
        functions=_cited(_FUNCTION, prose) if is_bare else (),
        checks=_checks(text) if is_crash and not is_printed else (),
        unexpanded=unexpanded,
        blames_pass=is_bare and bool(_PASS_IN_TITLE.search(title) or _PASS_IN_PROSE.search(prose)),
        exits_zero=exits_zero,
    )


def _checks(text: str) -> tuple[str, ...]:
    in_source = _cited(_SOURCE_CHECK, text) if _CHECK_CALL.search(text) else ()
    return in_source + _cited(_QUOTED_CHECK, text)


def _cited(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    found = (" ".join(each[each.lastindex or 0].split()) for each in islice(pattern.finditer(text), 4 * MAX_CITED))
    return tuple(dict.fromkeys(found))[:MAX_CITED]
