"""Inputs, outputs and errors as the lines of a lit test. No word of theirs may become a directive."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from mlirbugs.syntax.brackets import STRING, STRING_OR_COMMENT

SPLIT = "// -----"
MAX_CHECKS = 40

# lit and FileCheck find these anywhere in a line, in a comment or not.
_DIRECTIVE = re.compile(r"(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE|CHECK[\w{}, -]{0,40}?)(?<! ):|END\.")
_EXPECTS = r"expected-(?=error|warning|note|remark)"
_EXPECTATION = re.compile(rf"// *{_EXPECTS}[\w-]+ *(?:@\S+)? *\{{\{{.*\}}\}}\s*")
_UNFIT = re.compile(rf"{_DIRECTIVE.pattern}|{_EXPECTS}|{SPLIT}|input\.mlir|/toolchain|[^ -~]")
_DIAGNOSTIC = re.compile(
    r"^(?:(?:within split at input\.mlir:(\d+) offset |input\.mlir):(\d+):\d+|\S*): (error|warning|remark|note): (.*)",
    re.M,
)
_TO_ESCAPE = re.compile(rf"(?P<name>%[\w$.-]*\w)|[\[{{]{{2,}}|{STRING}")


def inert(text: str, keeps_expectations: bool) -> str:
    """The same program without its comments, and with any name or string that looks like a directive respelt."""

    def piece(found: re.Match[str]) -> str:
        text = found[0]
        if text[0] == '"':
            return re.sub(
                rf"{_DIRECTIVE.pattern}|{_EXPECTS}", lambda word: f"{word[0][:-1]}\\{ord(word[0][-1]):X}", text
            )
        is_expectation = keeps_expectations and _EXPECTATION.fullmatch(text) and not _DIRECTIVE.search(text)
        return text if is_expectation or text.rstrip() == SPLIT else ""

    bare = STRING_OR_COMMENT.sub(piece, text)
    lines = _DIRECTIVE.sub(lambda word: word[0].replace(":", " :"), bare).split("\n")
    # An expectation counts the lines up to its op.
    kept = [
        new.rstrip()
        for old, new in zip(text.split("\n"), lines, strict=True)
        if keeps_expectations or new.strip() or not old.strip()
    ]
    return "\n".join(kept).strip("\n") + "\n"


def holds_a_directive(text: str) -> bool:
    return bool(_DIRECTIVE.search(text) or re.search(f"{_EXPECTS}|{SPLIT}", text))


def fit_part(message: str) -> str:
    """Its start, up to anything that names our files or that a tool would act on."""
    return _UNFIT.split(message, maxsplit=1)[0][:300].strip()


def with_expectations(text: str, stderr: str) -> str:
    """Each diagnostic stands above its line. Whether that is all of them, only a run can tell."""
    above: dict[int, list[str]] = defaultdict(list)
    for split, line, severity, message in _DIAGNOSTIC.findall(stderr):
        if line and not message.startswith("see current operation"):  # --verify-diagnostics leaves that out
            above[int(split or 1) + int(line) - 1].append(f"// expected-{severity} @below {{{{{fit_part(message)}}}}}")
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        indent = line[: len(line) - len(line.lstrip())]
        lines += [*(indent + expectation for expectation in above[number]), line]
    return "\n".join(lines)


def output_checks(stdout: str, whole: bool) -> list[str]:
    """Of a long output, unless `whole`, only the lines that open a symbol: the rest has little to do with the bug."""
    lines = [] if "\0" in stdout or "\ufffd" in stdout else stdout.split("\n")
    lines = [line for line in lines if line.strip() and not _UNFIT.search(line) and len(line) < 1000]
    if len(lines) > MAX_CHECKS and not whole:
        lines = [line for line in lines if "@" in line and line.endswith("{")][:MAX_CHECKS] or lines[:1]
    return checks(lines)


def checks(lines: Iterable[str]) -> list[str]:
    """FileCheck's patterns for these lines, with variables in place of the names of values."""
    scopes: list[list[str]] = [[]]
    for line in lines:
        scopes += [[]] if re.match(r"\s*\w+\.func ", line) else []
        scopes[-1].append(line)
    return [f"// CHECK: {pattern}" for scope in scopes for pattern in _patterns(scope)]


def _patterns(lines: list[str]) -> list[str]:
    uses = Counter(name for line in lines for name in {found["name"] for found in _TO_ESCAPE.finditer(line)})
    variables: dict[str, tuple[str, int]] = {}  # with the line that defines each

    def piece(found: re.Match[str]) -> str:
        name = found["name"]
        if not name:
            return re.sub(r"[\[{]{2,}", lambda run: "{{" + re.escape(run[0]) + "}}", found[0])
        if name not in variables and uses[name] > 1:
            variables[name] = f"V{len(variables)}", len(patterns)
            return f"%[[{variables[name][0]}:[^ ,:)#]+]]"
        # Within one line, FileCheck refers back to only nine variables.
        is_usable = name in variables and variables[name][1] < len(patterns)
        return f"%[[{variables[name][0]}]]" if is_usable else "%{{.*}}"

    patterns: list[str] = []
    for line in lines:
        patterns.append(_TO_ESCAPE.sub(piece, line))
    return patterns
