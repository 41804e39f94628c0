"""What a stranger's case may be when it runs outside our sandbox.

A path that leaves the working folder needs a slash. So no argument may have one, no string in the input keeps one, and
the exported scripts run in an empty folder.
"""

import re

from mlirbugs.syntax.brackets import STRING_OR_COMMENT
from mlirbugs.syntax.command import Case, Flag, Stage
from mlirbugs.syntax.flags import Trait
from mlirbugs.syntax.tools import Work, tool_of

_HARMLESS_WORK = (Work.RUNS_PASSES, Work.TRANSLATES, Work.GENERATES, Work.COMPILES)
_ARGUMENT = re.compile(r"-(?:[^/\\\0]|\\(?!\w))*")
# Even without a slash, these name a program, or a file or a variable that the report doesn't give.
_NAMES_SOMETHING = re.compile(
    r"(?i)(?:paths?|(?<!pro)file|filename|dir|tool|toolkit|linker|command|cmd|program)\s*=(?!(?:[01]|true|false)$)"
    r"|\.(?:mlir|irdl|pdll)\b|\$[{(a-z]"
)
_FOREIGN_INCLUDE = re.compile(r'\binclude\s*+(?!"\w[\w/-]*+\.(?:td|pdll)")["/]')


def confined(case: Case) -> Case | None:
    """The case with its locations and other strings made harmless; None if it may not run."""
    if not all(map(_is_allowed, case.command.stages)):
        return None
    if case.command.first.work is Work.GENERATES:
        return None if _FOREIGN_INCLUDE.search(case.input) else case
    # The length stays, since a string's type may state it.
    text = re.sub(r"\\2[Ff]", r"\\5F", case.input)
    is_mlir = case.command.input_name.endswith(".mlir")
    return Case(case.command, STRING_OR_COMMENT.sub(_without_slashes, text) if is_mlir else text.replace("/", "_"))


def _without_slashes(found: re.Match[str]) -> str:
    """What looks like a comment may be code to the tool, as inside a dialect's attribute."""
    text = found[0]
    start = text.find('"')
    return text if start < 0 else text[:start] + text[start:].replace("/", "_")


def _is_allowed(stage: Stage) -> bool:
    is_harmless = tool_of(stage.tool).may_run and stage.work in _HARMLESS_WORK
    return is_harmless and all(_is_allowed_flag(flag, stage) for flag in stage.flags)


def _is_allowed_flag(flag: Flag, stage: Stage) -> bool:
    written = "=".join(flag.words)
    if stage.work is Work.GENERATES and written.startswith("-I"):  # only definitions are read from it
        return "\0" not in written
    if flag.has(Trait.LOADS_CODE, Trait.WRITES_FILE) or any(word.startswith("@") for word in flag.words):
        return False
    return _ARGUMENT.fullmatch(written if flag.name else f"-{written}") is not None and not _NAMES_SOMETHING.search(
        written
    )
