"""Tells MLIR from the other things that people paste."""

import re
from enum import StrEnum

from mlirbugs.syntax.brackets import STRING_OR_COMMENT
from mlirbugs.syntax.command import Command


class Language(StrEnum):
    """By file extension."""

    MLIR = "mlir"
    LLVM = "ll"
    TABLEGEN = "td"
    PDLL = "pdll"


_STARTS = {
    Language.LLVM: r"""define\ .*@ | declare\ .*@ | target\ (?:triple|datalayout) | source_filename | ;\ ModuleID
        | @[\w.$]++\ =\  | %[\w.]++\ =\ type\  """,
    Language.TABLEGEN: r"""include\ "[^"]*\.td" | def\ ++\w*+\s*+: | class\ \w++\s*+<[^>]*+>\s*+[:{] | multiclass\ """,
    Language.PDLL: r"""(?:Pattern|Constraint|Rewrite)\b[^.{]{0,200}(?:\{|=>) | \#include\ "[^"]*\.(?:td|pdll)" """,
    Language.MLIR: r"""(?:builtin\.)?module\s*+(?:\{|@|attributes|$)
        | func\s++(?:private\s++)?@                                   # before LLVM 15
        | "\w++\.[\w.]++"\s?\(                                        # the generic form
        | %[\w.$-]++(?::\d++)?\s*+(?>(?:,\s*+%[\w.$:-]++\s*+)*)=\s*+"?[a-z]
        | [\#!][A-Za-z_][\w.$]*+\s*+=\s*+\S                           # an alias
        | [a-z_]\w*+\.[\w.]++\s++(?:(?:"?\w++"?\s++){0,4}@[\w"]|%\w|\{\s*+$|attributes\s*+\{|ins\(|failures\(|\(%
                                    |"\w++"\s*+\{|Logical|Physical|:\ benefit)
        | \{-\# | \^\w++[(:]""",
}
_START = re.compile(r"\s*+(?:" + "|".join(f"(?P<{name}>{start}\n)" for name, start in _STARTS.items()) + ")", re.X)
# Lines that say nothing about the language.
NEUTRAL = re.compile(r"\s*+(?:$|//|; |\.\.\.\s*$|#(?:ifndef|define|endif)\b)")
OPERATION = re.compile(r"\s*+[a-z_]\w*+\.[a-z][\w.]*+(?<!mlir)(?:$|[ (<])")
_ELISION = re.compile(r"^ *+\.\.\. *+$|[={] *+\.\.\.|\(\.\.\.\) *+[{:]", re.M)
# The first operation of a whole program can use no value.
_USES_A_VALUE = re.compile(r"(?>(?: *+(?://.*+)?\n)*) *+(?>(?:%[^=\n]*+=)?)[^%{@\n]*+%[\w.$-]++(?! *+=)")


def language_of(line: str) -> Language | None:
    """The language of a program that starts with this line."""
    match = _START.match(line)
    return Language(match.lastgroup) if match and match.lastgroup else None


def language_in(program: str) -> Language | None:
    return next(filter(None, map(language_of, program.split("\n", 50)[:50])), None)


def is_excerpt(program: str) -> bool:
    """Whether MLIR is cut from something larger, so that no tool could read it."""
    return bool(_USES_A_VALUE.match(program) or ("..." in program and _ELISION.search(code_only(program))))


def language_for(command: Command) -> Language:
    return Language(command.input_name.rpartition(".")[2])


def code_only(text: str) -> str:
    return STRING_OR_COMMENT.sub('""', text) if '"' in text or "//" in text else text


def open_brackets(text: str) -> int:
    code = code_only(text)
    return code.count("{") + code.count("(") - code.count("}") - code.count(")")
