"""Tells MLIR from the other things that people paste."""

import re
from enum import StrEnum
from typing import NamedTuple

from mlirbugs.syntax.brackets import STRING_OR_COMMENT
from mlirbugs.syntax.command import Command


class Language(StrEnum):
    """By file extension."""

    MLIR = "mlir"
    LLVM = "ll"
    TABLEGEN = "td"
    PDLL = "pdll"


class Source(StrEnum):
    """A language that is not read."""

    FIRRTL = "FIRRTL"
    VERILOG = "Verilog"
    CPP = "C or C++"
    PYTHON = "Python"
    SCALA = "Scala"
    FORTRAN = "Fortran"


class SourceForm(NamedTuple):
    source: Source
    example: str
    line: str  # one that no other language has
    tags: tuple[str, ...] = ()  # of a fence. They are often wrong, so the text must look like code too
    suffixes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()  # that make a tool read it


SOURCE_FORMS = (
    SourceForm(
        Source.FIRRTL,
        "circuit Top :",
        r"FIRRTL version \d|circuit \w++ *+:|(?:public |ext)?module \w++ *+:",
        ("firrtl", "fir"),
        ("fir",),
        ("import-firrtl", "format=fir"),
    ),
    SourceForm(
        Source.VERILOG,
        "module Top(",
        r"module (?!attributes)\w++ *+[(#;]|endmodule",
        ("verilog", "systemverilog", "sv"),
        ("v", "sv"),
        ("import-verilog",),
    ),
    SourceForm(Source.CPP, "#include <vector>", r"#include *+<|int main *+\(", ("c", "cpp", "c++", "cc"), ("c", "cpp")),
    SourceForm(Source.PYTHON, "from mlir import ir", r"from [\w.]++ import |def \w++\(", ("python", "py"), ("py",)),
    SourceForm(Source.SCALA, "class Top extends Module {", r"class \w++.{0,80} extends |val \w++ = ", ("scala",)),
    SourceForm(Source.FORTRAN, "end subroutine", r"end (?:program|subroutine)", ("fortran", "f90"), ("f90",)),
)
_BY_SUFFIX = {language.value: language for language in Language}
_SOURCE_LINE = re.compile(r"\n *+(?:" + "|".join(f"({form.line})" for form in SOURCE_FORMS) + ")")
_SOURCE_SUFFIXES = {suffix: form.source for form in SOURCE_FORMS for suffix in form.suffixes}
_SOURCE_FLAGS = {flag: form.source for form in SOURCE_FORMS for flag in form.flags}
_STATEMENT = re.compile(r"[;{:)] *+(?:\n|$)")
_VALUE = re.compile(r"%[\w$.-]++")
_RESULTS = re.compile(r"^ *+%[^=\n]*+=", re.M)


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


def source_in(code: str, tag: str = "") -> Source | None:
    """The language of code that is no program of ours."""
    if (line := _SOURCE_LINE.search("\n" + code[:2000])) and line.lastindex:
        return SOURCE_FORMS[line.lastindex - 1].source
    tagged = next((form.source for form in SOURCE_FORMS if tag in form.tags), None)
    return tagged if tagged and _STATEMENT.search(code[:300]) and "Traceback" not in code[:300] else None


def source_read(file: str | None, arguments: tuple[str, ...]) -> Source | None:
    """The language that a command reads in place of MLIR."""
    by_flag = (_SOURCE_FLAGS[flag] for argument in arguments if (flag := argument.lstrip("-")) in _SOURCE_FLAGS)
    return _SOURCE_SUFFIXES.get((file or "").rpartition(".")[2].lower()) or next(by_flag, None)


def is_excerpt(program: str) -> bool:
    """Whether MLIR is cut from something larger, so that no tool could read it."""
    if _USES_A_VALUE.match(program) or ("..." in program and _ELISION.search(code_only(program))):
        return True
    # Without a region, only results define values.
    code = "" if "{" in program else code_only(program)
    return "@" not in code and bool({*_VALUE.findall(code)} - {*_VALUE.findall(" ".join(_RESULTS.findall(code)))})


def language_for(command: Command) -> Language:
    return _BY_SUFFIX[command.input_name.rpartition(".")[2]]


def code_only(text: str) -> str:
    return STRING_OR_COMMENT.sub('""', text) if '"' in text or "//" in text else text


def open_brackets(text: str) -> int:
    code = code_only(text)
    return code.count("{") + code.count("(") - code.count("}") - code.count(")")
