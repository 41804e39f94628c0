"""Between the form that people read and the generic one. The tool under test does the printing."""

import re
from contextlib import suppress

from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.oracle import Oracle
from mlirbugs.reduce.program import read_generic
from mlirbugs.syntax.brackets import STRING_OR_COMMENT, without_comments
from mlirbugs.syntax.command import Case, Command

_UNVERIFIED = ("--mlir-very-unsafe-disable-verifier-on-parsing", "--mlir-print-assume-verified")
_GENERIC = "--mlir-print-op-generic"
_GENERIC_OP = re.compile(r'"\w+\.[\w.]+" ?\(')
# The parser puts a module around whatever isn't one.
_MODULE = re.compile(r'^(?:module|"builtin\.module"\(\)) \(?\{\n(.*)^\}(?:\) : \(\) -> \(\))?$', re.M | re.S)


def _printed(case: Case, oracle: Oracle, *flags: str) -> str | None:
    if (reading := oracle.reader(case.command)) is None:
        return None
    flags += () if oracle.was_valid else _UNVERIFIED
    words = dict.fromkeys((*reading.words[0], *flags))
    run = oracle.run(Case(Command.of(tuple(words)), case.input))
    return run.stdout if run.exit_code == 0 else None


def as_draft(case: Case, oracle: Oracle) -> Draft | None:
    """None for an input that doesn't parse."""
    with suppress(ValueError):
        return Draft(case.command, read_generic(_printed(case, oracle, _GENERIC, "--mlir-print-local-scope") or ""))
    return None


def has_generic_ops(text: str) -> bool:
    return _GENERIC_OP.search(text) is not None


def readable(case: Case, oracle: Oracle, may_be_generic: bool) -> Case | None:
    """In the custom form. Invalid IR may have none, or lose its failure in it."""
    for flags in ((), (_GENERIC,)) if may_be_generic else ((),):
        if text := _printed(case, oracle, *flags):
            texts = (without_comments(each) for each in (_MODULE.sub(r"\1", text), text))
            for each in dict.fromkeys(Case(case.command, tidied(each)) for each in texts):
                # The result is run once more anyway.
                if (oracle.batching and oracle.is_steady) or oracle.confirm(each):
                    return each
    return None


def tidied(text: str) -> str:
    """Without the gaps that cuts leave, and indented by its braces."""
    lines, depth = [], 0
    for line in filter(None, map(str.strip, text.split("\n"))):
        code = STRING_OR_COMMENT.sub("", line)
        indent = "  " * max(depth - (line[0] in "}^"), 0)
        lines.append(indent + re.sub(r'("(?:[^"\\]|\\.)*")| +(?=[ ,)\]])|(?<=[(\[]) +', r"\1", line))
        depth += code.count("{") - code.count("}")
    return "\n".join(lines) + "\n"
