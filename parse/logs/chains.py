"""The way to a crash as people draw it, with an arrow before each call."""

import re

from mlirbugs.core.findings import Frame, Trace

MAX_CALLS = 100

_CALLEE, _CALLER = r"(?:→|⟶|↳|⮑|[-=]{1,2}>|[└╰├\\+`][─-]{1,3}[>▶►]?)", r"(?:←|<-{1,2})"
_NAME = (
    r"[`*]{0,2}((?:\(anonymous namespace\)::)?[A-Za-z_~]\w*+(?:<[^\n]{0,200}?>)?(?>(?:::~?\w++(?:<[^\n]{0,200}?>)?)*))"
)
_FIRST = re.compile(rf"[ \t]*+{_NAME}(.*)")
_LATER = re.compile(rf"[ \t│|]*+(?:{_CALLEE}|({_CALLER}))[ \t]*+{_NAME}(.*)")
_ARROW_LINE = re.compile(rf"\n[ \t│|]*+(?:{_CALLEE}|{_CALLER})")
_PLACE = re.compile(r"([\w./+-]{1,300}\.(?:cpp|h|inc|cc)):(\d{1,9})")
# IR's types follow arrows too, but have neither scopes nor capitals.
_CPP_NAME = re.compile(r"::|[a-z][A-Z]")
# The same drawing also explains wrong results and designs.
_CRASH_WORD = re.compile(
    r"crash|seg(?:mentation )?fault|\bfaults|sig(?:segv|abrt)|assert|abort|unreachable|nullptr", re.I
)


def drawn_trace(text: str) -> Trace:
    """The first, innermost call first; empty if there is none."""
    end = 0
    for arrow in _ARROW_LINE.finditer(text):
        if arrow.start() < end:
            continue
        start = text.rfind("\n", 0, arrow.start()) + 1
        calls, end = _calls(text, start, arrow.start())
        is_trace = len(calls) > 2 and any("::" in name for name, _ in calls)
        if is_trace and _CRASH_WORD.search(text, max(0, start - 400), end + 200):
            places = [_PLACE.search(rest[:400]) for _, rest in calls]
            return tuple(
                Frame(index, function=name, file=place[1] if place else None, line=int(place[2]) if place else None)
                for index, ((name, _), place) in enumerate(zip(calls, places, strict=True))
            )
    return ()


def _calls(text: str, start: int, end: int) -> tuple[list[tuple[str, str]], int]:
    """Each function with the rest of its line, and where the drawing ends. Its first line is from `start` to `end`."""
    first = _FIRST.match(text, start, end)
    calls = [(first[1], first[2])] if first else []
    points_to_caller = False
    while len(calls) < MAX_CALLS and (call := _LATER.match(text, end + 1)):
        calls.append((call[2], call[3]))
        points_to_caller, end = bool(call[1]), call.end()
    calls = [(name, rest) for name, rest in calls if _CPP_NAME.search(name.partition("<")[0])]
    return calls if points_to_caller else calls[::-1], end
