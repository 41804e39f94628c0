"""Why a build refused a command: it lacks a part, it doesn't know the flags or the syntax, or the input is wrong."""

import re
from collections.abc import Iterator

from mlirbugs.core.findings import CRASH_KINDS, Failure, Phase
from mlirbugs.core.results import Toolchain
from mlirbugs.syntax.command import Command
from mlirbugs.validate.judging.wording import shortened

EMPTY_MODULE = "module {}\n"

_BAD_FLAGS = re.compile(
    r"""Unknown\ command\ line\ argument | does\ not\ refer\ to\ a\ registered\ pass | no\ such\ option
        | for\ the\ -\S+\ option:
      | Can't\ add\ pass | unable\ to\ schedule\ pass | wrapped\ with\ the\ anchor | can't\ run\ '.*'\ pass\ manager
      | can't\ be\ used\ with\ individual\ pass | Too\ many\ positional | failed\ to\ add\ `
        | parsing\ (?:pass\ )?pipeline
      | Translation\ to\ perform""",
    re.X,
)
_UNKNOWN_SYNTAX = re.compile(
    r"""custom\ op\ '.*'\ is\ unknown | unregistered\ operation\ '.*'\ found | not\ found\ for\ custom\ op
        | unregistered\ dialect
      | unknown\ +(?:\w+\ )?(?:type|attribute) | has\ no\ custom\ assembly\ form | provides\ no\ (?:type
        |attribute)\ parsing""",
    re.X,
)
_TEST_PASS = re.compile(r"argument '-+([\w-]*\btest\b[\w-]*)|'([\w-]*\btest\b[\w-]*)' does not refer")
_TEST_DIALECT = re.compile(r"""(?m)(?:["!#]|^[ \t]*|= )(?:test(?:_dyn)?\.(?!mlir\b|cp?p?\b|py\b)\w|transform\.test_)""")
_MISSING_PART = re.compile(
    r"""(?:[Ff]ailed|[Uu]nable)\ to\ (?:lookup|find|get)\ target | target\ (?:was|is)\ not\ built
        | No\ available\ targets | invalid\ target
      | (?:CUDA|ROCm)\ (?:toolkit|path) | ptxas | fatbinary | ocloc | ld\.lld | [Ll]ib[Dd]evice | ROCm\ amdgcn\ bitcode
      | [Cc]ould\ not\ find\ include | Unable\ to\ open\ include | Symbols\ not\ found | serializing\ the\ module
      | cannot\ open\ (?:input|output)\ file | No\ such\ file\ or\ directory | directory\ does\ not\ exist
      | failed\ to\ link\ executable | linker\ tool\ .*\ not\ found
      | Read-only\ file\ system | Failed\ to\ create\ MemoryBuffer""",
    re.X,
)
# For exported lit suites, which compile it themselves.
NOTHING_TESTED = "|".join(each.pattern for each in (_BAD_FLAGS, _UNKNOWN_SYNTAX, _MISSING_PART))


_AROUND_MESSAGE = re.compile(r"^[a-z]+-[\w-]+: | +Try: '.*")
_ASIDE = re.compile(r"(?i)\b(?:note|remark|warning): ")


def _messages(stderr: str) -> Iterator[str]:
    """The lines that may say why a tool failed. One that repeats the input is followed by a caret."""
    lines = stderr[:100_000].split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        is_aside = _ASIDE.search(line[:2000].partition("error: ")[0])
        if line.strip(" \t~^") and following.strip(" \t~") != "^" and not is_aside:
            yield line[:2000]


def complaint(stderr: str) -> str | None:
    """For a failure that is no diagnostic. Indented lines continue a message, or are IR."""
    return next((line.strip() for line in _messages(stderr) if not line.startswith((" ", "\t", '"', "}", "//"))), None)


def line_with(pattern: re.Pattern[str], stderr: str) -> str | None:
    found = next(filter(pattern.search, _messages(stderr)), None)
    return found and shortened(_AROUND_MESSAGE.sub("", found.rpartition("error: ")[2]).strip())


def bad_flags(stderr: str) -> str | None:
    return line_with(_BAD_FLAGS, stderr)


def unknown_syntax(stderr: str) -> str | None:
    return line_with(_UNKNOWN_SYNTAX, stderr)


def is_unlowered(stderr: str) -> bool:
    """Whether a later stage of a pipe met ops that it doesn't handle."""
    return bool(unknown_syntax(stderr)) or "missing `LLVMTranslationDialectInterface`" in stderr


def missing_part(stderr: str, text: str, toolchain: Toolchain) -> str | None:
    """What this build or the sandbox lacks, as a sentence."""
    if not toolchain.test_passes:
        if test_pass := _TEST_PASS.search(stderr):
            return f"This build has no test passes, and the command needs {test_pass[1] or test_pass[2]}."
        if unknown_syntax(stderr) and uses_test_dialect(text) and re.search(r"""['"`!#.]test[._"'`]""", stderr):
            return "This build has no test dialect, and the input needs it."
    part = line_with(_MISSING_PART, stderr)
    return part and f"A target, a file or an outside program is missing: {part}"


def crashed_on_reading(reported: Failure | None, command: Command) -> bool:
    """Whether the reported crash came before any pass, so that refusing the input may be its fix."""
    if not reported or reported.kind not in CRASH_KINDS or reported.phase is Phase.PASSES:
        return False
    return reported.phase is not None or command == command.reading_only


def uses_test_dialect(text: str) -> bool:
    return _TEST_DIALECT.search(text) is not None
