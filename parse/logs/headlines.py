"""The lines with which a tool announces a failure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mlirbugs.core.findings import FailureKind
from mlirbugs.parse.logs.symbols import short_name
from mlirbugs.syntax.tools import base_name

MAX_LINE = 20_000


class Headline(NamedTuple):
    kind: FailureKind
    message: str | None
    file: str | None = None
    function: str | None = None
    types: str | None = None
    position: int = 0


class Form(NamedTuple):
    kind: FailureKind
    example: str
    pattern: re.Pattern[str]


def _form(kind: FailureKind, example: str, pattern: str) -> Form:
    return Form(kind, example, re.compile(pattern))


# Each pattern starts with a literal, which keeps the search fast. What stands before it is read afterwards.
CRASH_FORMS = (
    _form(
        FailureKind.ASSERTION,
        "mlir-opt: /src/F.cpp:12: void mlir::f(): Assertion `x > 0' failed.",
        r"Assertion\s{1,9}\\?[`'‘](?!`)"
        r"(?P<message>(?:(?!Assertion ).){1,2000}?(?:\n.{0,500}?){0,3}?)['’`]\s{1,9}failed",
    ),
    _form(
        FailureKind.ASSERTION,
        "Assertion failed: (x > 0), function f, file F.cpp, line 12.",
        r"Assertion failed: \((?P<message>.{1,2000}?)\),"
        r"\s+function\s+(?P<function>[^,\n]{1,300}),\s+file\s+(?P<file>[^,\n]+)",
    ),
    _form(
        FailureKind.ASSERTION,
        "Assertion failed: x > 0 (/src/F.cpp: f: 12)",
        r"Assertion failed: (?P<message>.{1,2000}?) \((?P<file>[^\s:]++): (?P<function>[^\s:]++): \d++\)",
    ),
    _form(
        FailureKind.ASSERTION,
        "/usr/include/c++/v1/vector:12: assertion x > 0 failed: index out of bounds",
        r": (?<=\d: )(?:libc\+\+ Hardening )?assertion (?P<message>.{1,500}?) failed: ",
    ),
    _form(
        FailureKind.ASSERTION,
        r"Assertion failed: x > 0, file C:\src\F.cpp, line 12",
        r"Assertion failed: (?P<message>.{1,2000}?)(?:, file (?P<file>[^,\n]{1,500}), line|(?=\n)|\Z)",
    ),
    _form(
        FailureKind.ASSERTION,
        "assertion failed at F.cpp:12 in void mlir::f(): x > 0",
        r"ssertion failed at (?P<file>[^\s:]++):\d++ in (?P<function>.{1,5000}?): (?P<message>.*)",
    ),
    _form(
        FailureKind.UNREACHABLE,
        "unknown kind\nUNREACHABLE executed at /src/F.cpp:12!",
        r"UNREACHABLE executed(?: at\s+(?P<file>\S{1,500}?):\d+)?",
    ),
    _form(FailureKind.FATAL_ERROR, "LLVM ERROR: no layout", r"LLVM ERROR: *(?P<message>.*)"),
    _form(
        FailureKind.SANITIZER,
        "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x1",
        r"Sanitizer: (?P<message>(?!nested|DEADLY)[A-Za-z][\w-]*(?: (?!on\b|in\b)[a-z-]+){0,3})",
    ),
    _form(
        FailureKind.SANITIZER,
        "F.cpp:12:3: runtime error: signed integer overflow",
        r": runtime error: (?<=\d: runtime error: )(?P<message>.*)",
    ),
    _form(
        FailureKind.SANITIZER,
        "==7== Invalid read of size 8",
        r"== (?<=\d== )(?P<message>Invalid (?:read|write|free)|Conditional jump|Use of uninitialised)",
    ),
    _form(
        FailureKind.OTHER,
        "terminate called after throwing an instance of 'std::bad_alloc'",
        r"terminat(?:e called after throwing an instance of|ing (?:with|due to) uncaught exception of type)"
        r" '?(?P<message>[\w:]+)",
    ),
)

_GLIBC_PREFIX = re.compile(r"(?P<file>[^\s:]{1,300}):\d{1,9}: ?\s?(?P<function>.*):\s*$", re.S)
# The template parameter that tells the users of one generic assertion apart. GCC separates with `;`, Clang with `,`.
_TELLING_TYPE = re.compile(r"[\[ ](?:To|ConcreteT|ConcreteType|X|U) = (.{1,300}?)(?:[;,] \w+ = |\]\s*$)")
_FENCE_OR_QUOTE = re.compile(r"^[ >]*+(?:[`~]{3,}+(?: *+[\w+-]*+ *+$)?)?")
_NAMESPACE = re.compile(r"\b\w+::|\bconst\b|\bclass\b|\s")

# glibc's complaints about the heap are aborts. The Python bindings put the place after `error:`.
_ERROR = re.compile(r"""error: ++(?!`?(?:free|malloc)\(\):)(?:"[^"\n]*+":\d++:\d++: |unknown: )?(.+)""")
# `x.mlir:1:2: `, `loc("x":1:2): `, `<unknown>:0: `, or nothing. A C++ compiler's errors are no tool's failure.
_NOT_A_TOOL = re.compile(
    r"\.(?:c|cc|cpp|cxx|h|hpp|inc|def|py|o|obj|cmake)\b|fatal "
    r"|\b(?:ld|lld|collect2|clang|gcc|g\+\+|c\+\+|ninja|make|cmake)\b"
    r"|expected-|//|runtime |\w$"
)
# FileCheck's and lit's own.
_OF_A_TEST = re.compile(
    r"[\w-]++: (?:(?:expected|excluded) string|is (?:not )?on the (?:same )?line)|command failed with exit status"
)
_TOOL_COMPLAINT = re.compile(r"Unknown command line argument '[^'\n]*'|Can't add pass [^\n]*|JIT session error: .*")


def crash_headlines(text: str) -> Iterator[Headline]:
    """Yields every crash message, form by form."""
    for form in CRASH_FORMS:
        for match in form.pattern.finditer(text):
            yield _read(form.kind, match, text)
            if match.start() > 50 * MAX_LINE:
                break


def _line_before(text: str, position: int, lines: int = 1) -> str:
    return "\n".join(text[max(0, position - MAX_LINE) : position].rsplit("\n", lines)[-lines:])


def _read(kind: FailureKind, match: re.Match[str], text: str) -> Headline:
    found: dict[str, str | None] = match.groupdict()
    message, file, function, types = found.get("message"), found.get("file"), found.get("function"), None
    if kind is FailureKind.UNREACHABLE:
        above, _, same_line = _line_before(text, match.start(), 2).rpartition("\n")
        message = (same_line.strip(" `>") or _FENCE_OR_QUOTE.sub("", above)).strip()
        if message.startswith(("$ ", "#", "**")) or message.endswith(":") or "-opt " in message:
            message = None
    elif kind is FailureKind.ASSERTION and not file:
        # A wrapped message has its place up to three lines above.
        before = (_line_before(text, match.start(), lines) for lines in (1, 2, 3, 4))
        if prefix := next(filter(None, map(_place_before_assertion, before)), None):
            file, function = prefix["file"], prefix["function"].replace("\n", "")
            if telling := _TELLING_TYPE.search(function):
                types = _NAMESPACE.sub("", telling[1])
    return Headline(
        kind,
        " ".join(message.replace("\n", "").split()) if message else None,
        file and base_name(file),
        (function and short_name(function.partition(" [")[0])) or None,
        types,
        match.start(),
    )


def _place_before_assertion(before: str) -> re.Match[str] | None:
    place = before.rstrip().endswith(":") and re.search(r"(?<![^\s:/\\])[A-Za-z_][\w.+-]{0,99}:\d{1,9}:\s", before)
    return _GLIBC_PREFIX.match(before, place.start()) if place else None


def diagnostics(text: str) -> Iterator[Headline]:
    """Yields the errors that an MLIR tool printed."""
    for match in _ERROR.finditer(text):
        before = text[max(0, match.start() - 300) : match.start()].rpartition("\n")[2]
        quoted = before.count("`") % 2 == 1
        prefix = before.rpartition("`")[2] if quoted else before
        in_sentence = prefix.endswith(" ") and prefix.strip(" >") and not prefix.endswith(": ")
        is_foreign = _NOT_A_TOOL.search(prefix) or _OF_A_TEST.match(match[1])
        if not is_foreign and not (in_sentence and not re.match(r"[`'\"]", match[1])):
            message = match[1].partition("`")[0] if quoted else match[1]
            if in_sentence and message.startswith(("`", '"')):
                message = message[1:].partition(message[0])[0]
            yield Headline(FailureKind.DIAGNOSTIC, message.strip().removesuffix("```"), position=match.start())
    if "Unknown command" in text or "Can't add" in text or "JIT session" in text:
        for match in _TOOL_COMPLAINT.finditer(text):
            yield Headline(FailureKind.DIAGNOSTIC, match[0], position=match.start())
