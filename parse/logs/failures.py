"""Turns a log into a Failure. The same code reads pasted traces and our own runs."""

import re
from collections import Counter
from functools import lru_cache
from itertools import dropwhile, islice, takewhile

from mlirbugs.core.findings import Failure, FailureKind, Frame, Phase, Trace
from mlirbugs.parse.logs.callers import FRAMEWORK, Part, is_distinctive, part_of
from mlirbugs.parse.logs.headlines import Headline, crash_headlines, diagnostics
from mlirbugs.parse.logs.symbols import short_name
from mlirbugs.syntax.tools import base_name, tool_name

STACK_DEPTH = 12
# Without inlining, many more frames can lie above the code at fault.
MAX_STACK_DEPTH = 40
# LLVM prints 256 frames at most, and the sanitizers 250.
OVERFLOW_DEPTH = 200
# Signal and abort frames stand within this many of the top.
MACHINERY_DEPTH = 16
MAX_HEADLINES = 50

_SYSTEM_MODULE = re.compile(
    r"(?:^|[/\\])(?:lib(?:c|pthread|stdc\+\+|c\+\+|c\+\+abi|gcc_s)[.-]|libsystem_|linux-vdso|\[vdso|ld-|dyld"
    r"|ntdll|kernel32|kernelbase|ucrtbase|vcruntime)",
    re.I,
)
_SYSTEM_SOURCE = re.compile(r"glibc-|sysdeps/|^\./(?:nptl|intl|assert|stdlib|csu|signal|malloc|libio|string)/")
_SEGFAULT_WORDS = ("Segmentation fault", "segmentation fault", "SIGSEGV", "EXC_BAD_ACCESS", "0xC0000005", "Bus error")
_OTHER_SIGNALS = ("Floating point exception", "SIGFPE", "Illegal instruction", "SIGILL", "SIGABRT", "Aborted")
_ASSERT_FRAME = re.compile(r"_*(GI_+)?(assert|wassert|nl_load_domain)|std::.*_assert")
# Unnamed frames between an assertion and `abort`. Checks of the heap and uncaught exceptions take more.
_ASSERT_CALLS = (["libc", "libc"], ["libstdc++"])
_READERS = ("parseSourceFile", "parseAsmSourceFile", "OperationParser")
_REPORTED_BY_LLVM = (FailureKind.FATAL_ERROR, FailureKind.UNREACHABLE)
# Assertions of these headers fire for many unrelated bugs.
_GENERIC_FILES = re.compile(r".*\.h(\.inc)?$|[a-z_]+$")
_VARYING = re.compile(r"0x[0-9a-f]+|(?<![\w<])t?\d+\b|(?:/[\w.+-]+){2,}")


def read_failure(text: str, traces: tuple[Trace, ...]) -> Failure | None:
    """Of a post, where logs stand among prose. `text` and `traces` are what `split_traces` returns."""
    headline = told_crash(text, traces) or next(diagnostics(text), None)
    return headline and describe(headline, traces[0] if traces else (), text)


def told_crash(text: str, traces: tuple[Trace, ...]) -> Headline | None:
    """By the text alone, where the exit status is unknown."""
    if headline := _crash_headline(text):
        return headline
    kind = _kind_without_headline(text, traces[0] if traces else ())
    return Headline(kind, None) if kind else None


def describe(headline: Headline, trace: Trace = (), text: str = "") -> Failure:
    kind, message, file, function, types, _ = headline
    stack = telling_functions(_below_reporter(trace) if kind in _REPORTED_BY_LLVM else trace)
    program = re.search(r"Program arguments: +(\S+)", text)
    return Failure(
        kind=kind,
        message=message,
        file=file,
        function=function,
        types=types,
        stack=stack,
        signature=_signature(headline, stack),
        tool=program and tool_name(program[1]),
        phase=_phase(text, trace),
        pass_class=_pass_class(trace),
        recursion=_recursion(trace) if kind is FailureKind.SEGFAULT else (),
    )


def _crash_headline(text: str) -> Headline | None:
    """The first message. Prose often quotes one in part, so one that stands as it was printed is better."""
    found = sorted(islice(crash_headlines(text), MAX_HEADLINES), key=lambda headline: headline.position)
    # UBSan's findings don't stop the tool, so they rank behind one that does.
    found = [headline for headline in found if headline.kind is not FailureKind.SANITIZER] or found
    if not found:
        return None
    if found[0].kind is FailureKind.SANITIZER:
        # Any build shows these.
        return Headline(FailureKind.SEGFAULT, None) if found[0].message in ("SEGV", "stack-overflow") else found[0]
    printed = [each for each in found if each.file or text[each.position - 1 : each.position] in "\n"] or found
    return next((each for each in printed if each.file and each.kind is printed[0].kind), printed[0])


def _kind_without_headline(text: str, trace: Trace) -> FailureKind | None:
    names = [short_name(frame.function) for frame in trace[:MACHINERY_DEPTH] if frame.function]
    if "llvm::llvm_unreachable_internal" in names:
        return FailureKind.UNREACHABLE
    if "llvm::report_fatal_error" in names:
        return FailureKind.FATAL_ERROR
    if any(map(_ASSERT_FRAME.match, names)) or _libraries_under_abort(trace) in _ASSERT_CALLS:
        return FailureKind.ASSERTION
    if any(word in text for word in _SEGFAULT_WORDS):
        return FailureKind.SEGFAULT
    if any(word in text for word in _OTHER_SIGNALS):
        return FailureKind.OTHER
    if _was_interrupted(trace) and "abort" not in names:
        return FailureKind.SEGFAULT
    return FailureKind.OTHER if trace or "Stack dump:" in text else None


def _libraries_under_abort(trace: Trace) -> list[str]:
    from_abort = list(dropwhile(lambda frame: frame.function != "abort", trace[:MACHINERY_DEPTH]))
    return [base_name(frame.module or "").partition(".")[0] for frame in takewhile(_in_system, from_abort[1:])]


def _was_interrupted(trace: Trace) -> bool:
    """A fault interrupts the tool's own code, where an abort goes through several frames of libc."""
    top = trace[:MACHINERY_DEPTH]
    is_handler = [bool(frame.function and "SignalHandler" in frame.function) for frame in top]
    if not any(is_handler):
        return False
    below = top[is_handler.index(True) :]
    first = next((index for index, frame in enumerate(below[:5]) if _in_system(frame)), 0)
    return len(below) > first + 1 and not any(map(_in_system, below[first + 1 : first + 3]))


def _in_system(frame: Frame) -> bool:
    return _is_system_path(frame.module, frame.file)


# The frames of one trace share a few paths.
@lru_cache(maxsize=16)
def _is_system_path(module: str | None, file: str | None) -> bool:
    if module:
        return _SYSTEM_MODULE.search(module[-40:]) is not None
    return bool(file and _SYSTEM_SOURCE.search(file))


def _below_reporter(trace: Trace) -> Trace:
    """Drops LLVM's function that printed the message and aborted, where it bears a neighbour's name.

    Its call of `abort` is its last instruction, so the return address lies in whatever the linker put next.
    """
    top = trace[:MACHINERY_DEPTH]
    is_aborting = [_in_system(frame) or frame.function in ("abort", "__GI_abort") for frame in top]
    for index in range(1, len(top)):
        if is_aborting[index - 1] and not is_aborting[index] and top[index].index == top[index - 1].index + 1:
            name = top[index].function or ""
            return trace[index + 1 :] if ".cold" in name or short_name(name).startswith("llvm::") else trace
    return trace


def telling_functions(trace: Trace) -> tuple[str, ...]:
    """The top functions that are neither signal machinery, nor the system's, nor generic wrappers."""
    top = [frame.function and short_name(frame.function) for frame in trace[:MACHINERY_DEPTH]]
    start = max((index + 1 for index, name in enumerate(top) if name and part_of(name) is Part.MACHINERY), default=0)
    stack: list[str] = []
    depth = MAX_STACK_DEPTH
    for frame in trace[start:]:
        if (name := _telling_name(frame)) and name not in stack[-1:]:
            stack.append(name)
            depth = STACK_DEPTH if part_of(name) in FRAMEWORK else depth
            if len(stack) >= depth:
                break
    return tuple(stack)


def _telling_name(frame: Frame) -> str | None:
    if not frame.function or "::callback_fn<" in frame.function:
        return None
    name = short_name(frame.function)
    return None if part_of(name) is Part.GENERIC or _in_system(frame) else name


def _pass_class(trace: Trace) -> str | None:
    """The outermost, since a pass such as the inliner runs others."""
    for frame in reversed(trace):
        if frame.function and "::runOnOperation" in frame.function:
            scope, _, method = short_name(frame.function).rpartition("::")
            if method == "runOnOperation" and not scope.endswith("OpToOpPassAdaptor"):
                return scope.rpartition("::")[2]
    return None


def _recursion(trace: Trace) -> tuple[str, ...]:
    if not trace or trace[-1].index < OVERFLOW_DEPTH:
        return ()
    names = list(filter(None, map(_telling_name, trace[-OVERFLOW_DEPTH // 2 :])))
    counts = Counter(names)
    if any(part_of(name) is Part.DRIVER and counts[name] == 1 for name in names[-2:]):  # it is deep, but whole
        return ()
    return tuple(sorted(name for name, count in counts.items() if count > 2))


def _phase(text: str, trace: Trace) -> Phase | None:
    functions = "\n".join([frame.function for frame in trace if frame.function])
    if "OpToOpPassAdaptor" in functions or "PassManager::run" in functions or "runOnOperation" in functions:
        return Phase.PASSES
    if "MLIR Parser:" in text or any(name in functions for name in _READERS):
        return Phase.VERIFYING if "OperationVerifier" in functions or "mlir::verify(" in functions else Phase.PARSING
    return None


def stable_message(message: str) -> str:
    """A message without the numbers, paths and spacing that vary between machines and compilers."""
    return "".join(_VARYING.sub("#", message).split()).rstrip(".")


def _signature(headline: Headline, stack: tuple[str, ...]) -> str | None:
    kind, message, file, function, types, _ = headline
    parts = [" ".join(_VARYING.sub("#", message).split())[:200]] if message else []
    if types:
        parts.append(f"[{types}]")
    asserting = function or (file and stack and stack[0])
    if kind is FailureKind.ASSERTION and asserting and not _GENERIC_FILES.match(file or ""):
        # macOS prints the name without its scope, and Windows leaves it to the trace.
        parts.append(f"in {asserting.rpartition('::')[2]}")
    elif kind is FailureKind.UNREACHABLE and file:
        parts.append(f"in {file}")
    elif kind not in (FailureKind.DIAGNOSTIC, FailureKind.FATAL_ERROR) or not message:
        callers = [name for name in stack if is_distinctive(name) and name != function]
        parts += [f"in {name}" for name in callers[:1]]
    return f"{kind}: {' '.join(parts)}" if parts else None
