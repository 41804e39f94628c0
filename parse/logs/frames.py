"""Stack traces, in the formats of LLVM, sanitizers, debuggers and operating systems."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from mlirbugs.core.findings import Frame, Trace
from mlirbugs.parse.logs.chains import drawn_trace
from mlirbugs.parse.logs.prefixes import without_counted_prefixes
from mlirbugs.parse.logs.symbols import demangled_name

# Stands in the remaining text where frames were.
TRACE_MARK = "#0 0x0"
# A wrapped frame's remainder takes at most this many lines.
MAX_WRAPPED_LINES = 40
UNNUMBERED = -1

_HEX = r"0x[0-9a-fA-F]++"


def _frame(
    index: str | None,
    address: str | None,
    function: str | None,
    module: str | None = None,
    offset: str | None = None,
    place: str | None = None,
) -> Frame:
    if function in ("", "??", "???", "<unknown>", "(unknown)", "(null)", "<null>"):
        function = None
    elif function and function.startswith(("_Z", "__Z")):
        function = demangled_name(function)
    number = int(index) if index else UNNUMBERED
    if not place:
        return Frame(number, address, function, module, offset, place)
    file, _, line = place.rpartition(":")
    if not (file and line.isdecimal() and len(line) < 10):
        return Frame(number, address, function, module, offset, place)
    # LLVM prints 0 for a line or column that it doesn't know.
    head, _, middle = file.rpartition(":")
    if head and middle.isdecimal() and len(middle) < 10:
        return Frame(number, address, function, module, offset, head, int(middle) or None, int(line) or None)
    return Frame(number, address, function, module, offset, file, int(line) or None)


def _symbolized(match: re.Match[str]) -> Frame:
    index, address, is_in = match.groups()
    # A slice is much faster than `.*`, and most frames are long.
    address, rest = address or None, match.string[match.end() :].rstrip()
    if rest.endswith(")"):
        if rest.startswith("(BuildId: ", opening := rest.rfind(" (") + 1) and opening:
            rest = rest[: opening - 1]
            opening = rest.rfind(" (") + 1
        module, plus, offset = rest[opening + 1 : -1].rpartition("+0x")
        if plus and rest[opening] == "(":
            return _frame(index, address, rest[:opening].rstrip(), module, "0x" + offset.partition(")")[0])
    if is_in and (" at " in rest or " from " in rest or " (" in rest):
        return _gdb_frame(index, address, rest)
    function, _, place = rest.rpartition(" ")
    if (place[-1:].isdigit() and ":" in place.replace("::", "")) or (is_in and "/" in place):
        return _frame(index, address, function.rstrip(), place=place)
    return _frame(index, address, rest)


def _gdb_frame(index: str, address: str | None, rest: str) -> Frame:
    module = place = None
    if ") at " in rest or " at " in rest:
        rest, _, place = rest.rpartition(" at ")
    elif " from " in rest:
        rest, _, module = rest.rpartition(" from ")
    values = re.search(r" \((?:\)\s*$|\w+=)", rest)
    return _frame(index, address, rest[: values.start() if values else None].strip(), module, place=place)


def _lldb_frame(match: re.Match[str]) -> Frame:
    index, address, module, rest = match.groups()
    function, _, place = rest.partition(" at ")
    return _frame(index, address, function.partition(" + ")[0].strip(), module, place=place.partition(" ")[0] or None)


def _dladdr_frame(match: re.Match[str]) -> Frame:
    index, module, address, rest = match.groups()
    rest = rest.strip()
    function = "" if rest.startswith(("0x", "(")) else rest.partition(" + ")[0]
    return _frame(index, address, function, module)


def _windows_frame(match: re.Match[str]) -> Frame:
    address, module, offset, rest = match.groups()
    _, *details = rest.split(", ")
    function = details[0].partition("() + ")[0] if details else None
    line = re.search(r", ([^,]+), line (\d+)", rest)
    return _frame(None, address, function, module, offset, line and f"{line[1]}:{line[2]}")


def _racing_frame(match: re.Match[str]) -> Frame:
    index, rest, module, offset = match.groups()
    function, _, place = rest.rpartition(" ")
    return _frame(index, None, function, module, offset, None if place == "<null>" else place)


def _valgrind_frame(match: re.Match[str]) -> Frame:
    is_first, address, rest = match.groups()
    function, _, where = rest.rpartition(" (")
    module = where[3:-1] if where.startswith("in ") else None
    return _frame(is_first and "0", address, function, module, place=None if module else where[:-1] or None)


class Format(NamedTuple):
    name: str
    example: str
    pattern: re.Pattern[str]
    read: Callable[[re.Match[str]], Frame]


# The commonest stands first.
FORMATS = (
    Format(
        "LLVM with a symbolizer, sanitizers, gdb",
        " #4 0x000055d0c4101d25 mlir::f(int) /src/F.cpp:12:3",
        re.compile(rf"[\s`>]*+(?:\d\.\s++)?#[ \\]*+(\d{{1,6}})\s++({_HEX})\s*+(in )?"),
        _symbolized,
    ),
    Format(
        "LLVM without a symbolizer, macOS crash reports",
        "4  mlir-opt 0x00000001028e9e70 mlir::f(int) + 72",
        re.compile(r"[\s`>]*+(\d{1,6})\s++([^\s=%]++)\s++(0x[0-9a-fA-F]{8,16})\b(.*)"),
        _dladdr_frame,
    ),
    Format(
        "lldb",
        "  * frame #4: 0x0000000102b4c0d8 mlir-opt`mlir::f(x=1) at F.cpp:12:3",
        re.compile(rf"[\s*]*+frame #(\d{{1,6}}): (?:({_HEX}) ?)?(?:([^\s`]++)`)?(.*)"),
        _lldb_frame,
    ),
    Format(
        "ThreadSanitizer",
        "    #4 mlir::f(int) /src/F.cpp:12:3 (mlir-opt+0x3b07a31)",
        re.compile(rf"\s*+#(\d{{1,4}}) (.+?) \(([^\s(+]++)\+({_HEX})\)"),
        _racing_frame,
    ),
    Format(
        "gdb's innermost and inlined frames, which have no address",
        "#4  mlir::f (x=1) at /src/F.cpp:12",
        re.compile(r"\s*+#(\d{1,4})\s++(<signal handler called>|(?=.*\) (?:at|from) \S++\s*+$|\S++ \(\w++=).*)"),
        lambda match: _gdb_frame(match[1], None, match[2].strip()),
    ),
    Format(
        "abridged by hand",
        "#4 0x... mlir::f(...)  F.cpp:12",
        re.compile(
            r"\s*+#(\d{1,3}) ++()(?:(?:0x)?[.…]++ ++)?(in )?"
            r"(?=(?:void |bool |auto )?(?:\(anonymous |\w++(?:::|\()))"
        ),
        _symbolized,
    ),
    Format(
        "glibc's backtrace_symbols",
        "/usr/lib/libMLIR.so(_ZN4mlir1fEi+0x1b)[0x7f52c9d1140b]",
        re.compile(rf"[\s`>]*+([^\s(\[]++)(?:\(([^\s+)]*+)(?:\+({_HEX}))?\))? ?\[({_HEX})\]"),
        lambda match: _frame(None, match[4], match[2], match[1], None if match[2] else match[3]),
    ),
    Format(
        "Windows without a symbolizer",
        r"0x00007FF6A1B2C3D4, C:\bin\mlir-opt.exe(0x00007FF6A0000000) + 0x1B2C3D4 byte(s), mlir::f() + 0x14 byte(s)",
        re.compile(rf"\s*+({_HEX}),? (?:(.{{1,300}}?)\({_HEX}\) \+ ({_HEX}) byte\(s\)|\(0x)(.*)"),
        _windows_frame,
    ),
    Format(
        "Visual Studio",
        " \tmlir-opt.exe!mlir::f(int x) Line 12\tC++",
        re.compile(r"[\s>]*+(?:\[Inline Frame\] )?([\w.-]++)(?<=\.exe|\.dll)!([^\t]*+)"),
        lambda match: _frame(None, None, match[2].partition(" Line ")[0], match[1]),
    ),
    Format(
        "Valgrind",
        "==7==    by 0x4D07A31: mlir::f(int) (F.cpp:12)",
        re.compile(rf"\s*+==\d++== ++(?:(at)|by) ({_HEX}): (.*)"),
        _valgrind_frame,
    ),
    Format(
        "Abseil and glog, in Bazel builds",
        "    @     0x55e1a4d07a31        208  mlir::f()",
        re.compile(rf"\s*+@ ++({_HEX}) ++(?:(?:\d++|\(unknown\)) ++)?(.*)"),
        lambda match: _frame(None, match[1], match[2].strip()),
    ),
)


def _read_frame(line: str) -> Frame | None:
    for form in FORMATS:
        if match := form.pattern.match(line):
            return form.read(match)
    return None


def _unwrapped(frame: Frame, lines: list[str]) -> Frame:
    """Reads a frame again with the lines that a terminal or gdb wrapped it onto."""
    if frame.file or frame.offset or len(lines) > MAX_WRAPPED_LINES:
        return frame
    whole = _read_frame("".join(lines))
    return whole if whole and (whole.file or whole.offset) else frame


def split_traces(text: str) -> tuple[tuple[Trace, ...], str]:
    """Returns the traces, and the text with a mark in place of each run of frames."""
    traces, text = _printed_traces(without_counted_prefixes(text))
    drawn = () if traces else drawn_trace(text)
    return (drawn,) if drawn else traces, text


def _printed_traces(text: str) -> tuple[tuple[Trace, ...], str]:
    if not ("0x" in text or "#" in text or ".exe!" in text):
        return (), text
    traces: list[list[Frame]] = []
    rest: list[str] = []
    lines = text.split("\n")
    last: Frame | None = None
    last_line = -1
    for number, line in enumerate(lines):
        frame = _read_frame(line) if "#" in line or "0x" in line or "!" in line else None
        if frame is None:
            rest.append(line)
            continue
        gap = number - last_line - 1
        if last and not gap and frame.index > last.index and rest[-1] is TRACE_MARK and "`" not in line:
            traces[-1].append(last := frame)  # most frames just follow another
            last_line = number
            continue
        if frame.index == UNNUMBERED:
            frame = replace(frame, index=last.index + 1 if last and gap <= 1 else 0)
        if last is None or frame.index <= last.index:
            # A debugger shows the innermost frame on stopping, and again in the backtrace.
            if last and traces[-1] == [last] and (last.index, last.address) == (frame.index, frame.address):
                traces.pop()
            traces.append([])
        elif gap and (whole := _unwrapped(last, lines[last_line:number])) is not last:
            traces[-1][-1] = whole
            del rest[-gap:]
        if "`" in line and line.lstrip().startswith("```"):
            rest.append("```")
        if not rest or rest[-1] != TRACE_MARK:
            rest.append(TRACE_MARK)
        if line[-1] == "`":
            rest.append(line[len(line.rstrip("`")) :])
            frame = _read_frame(line.rstrip("`")) or frame
        traces[-1].append(frame)
        last, last_line = frame, number
    if last and last_line + 1 < len(lines) and ": " not in lines[last_line + 1]:
        traces[-1][-1] = _unwrapped(last, lines[last_line : last_line + 2])
    return tuple(map(tuple, traces)), "\n".join(rest)
