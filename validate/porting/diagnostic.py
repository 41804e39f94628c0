"""The first error of a refusal, and whether an edit is at the place that it names."""

import re

from msgspec import Struct

from mlirbugs.syntax.ops import ScannedText

MAX_MESSAGE = 1000

# Echoed input is indented or lacks the location, so a message quoted in the input doesn't count.
_ERROR = re.compile(r"^(?:input\.mlir:(\d{1,9}):\d+|[^\s\"][^\n]{0,300}?): error: ([^\n]*)", re.MULTILINE)


class Diagnostic(Struct, frozen=True):
    message: str
    line: int | None  # in vain where the input's own `loc(...)` names the place

    def matches(self, pattern: str) -> bool:
        return re.search(pattern, self.message) is not None

    def span(self, source: ScannedText) -> tuple[int, int]:
        """Where the culprit stands. A parser blames the token after an op that ended early, so this starts before."""
        if self.line is None or '"input.mlir"' in source.code:
            return 0, len(source.code)
        lines = source.code.split("\n", self.line)
        earlier = "\n".join(lines[: self.line - 1])
        end = len("\n".join(lines[: self.line]))
        is_syntax_error = not self.message.startswith("'")
        return (len(earlier.rstrip()) if is_syntax_error else len(earlier) + 1), end


def first_error(stderr: str) -> Diagnostic | None:
    match = _ERROR.search(stderr)
    return Diagnostic(_shortened(match[2]), int(match[1]) if match[1] else None) if match else None


def _shortened(message: str) -> str:
    """An error about properties quotes them all before it names the op. This gives it the form of the others."""
    if message.startswith("invalid properties"):
        name, _, cause = message.rpartition(" for op ")[2].partition(":")
        message = f"'{name}' op invalid properties:{cause}"
    return message[:MAX_MESSAGE]
