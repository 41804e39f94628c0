"""Between the form that people read and the generic one. The tool under test does the printing."""

import re
from collections.abc import Iterator
from contextlib import suppress

from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.oracle import Oracle
from mlirbugs.reduce.program import read_generic
from mlirbugs.syntax.brackets import STRING_OR_COMMENT, without_comments
from mlirbugs.syntax.command import Case, Command

MOST_KEPT_GENERIC = 6  # names that are tried; each costs up to three processes

_UNVERIFIED = ("--mlir-very-unsafe-disable-verifier-on-parsing", "--mlir-print-assume-verified")
_GENERIC = "--mlir-print-op-generic"
_GENERIC_OP = re.compile(r'"(\w+\.[\w.]+)" ?\(')
_UNKNOWN = "kept_generic_"
# The parser puts a module around whatever isn't one.
_MODULE = re.compile(r'^(?:module|"builtin\.module"\(\)) \(?\{\n(.*)^\}(?:\) : \(\) -> \(\))?$', re.M | re.S)


def _printed(case: Case, oracle: Oracle, *flags: str) -> str | None:
    if (reading := oracle.reader(case.command)) is None:
        return None
    flags += () if oracle.was_valid else _UNVERIFIED
    added = (flag for flag in flags if not reading.first.has_flag(flag.lstrip("-")))
    run = oracle.run(Case(Command.of((*reading.words[0], *added)), case.input))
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
    for text in filter(None, _forms(case, oracle, may_be_generic)):
        texts = (without_comments(each) for each in (_MODULE.sub(r"\1", text), text))
        for each in dict.fromkeys(Case(case.command, tidied(each)) for each in texts):
            # The result is run once more anyway.
            if (oracle.batching and oracle.is_steady) or oracle.confirm(each):
                return each
    return None


def _forms(case: Case, oracle: Oracle, may_be_generic: bool) -> Iterator[str | None]:
    """All ops custom, then all but those of one name, then none."""
    yield _printed(case, oracle)
    if may_be_generic:
        for name in list(dict.fromkeys(reversed(_GENERIC_OP.findall(case.input))))[:MOST_KEPT_GENERIC]:
            # An op of a dialect that the tool doesn't know has no custom form.
            hidden = Case(case.command, case.input.replace(f'"{name}"', f'"{_UNKNOWN}{name}"'))
            text = _printed(hidden, oracle, "--allow-unregistered-dialect")
            yield text and text.replace(f'"{_UNKNOWN}', '"')
        yield _printed(case, oracle, _GENERIC)


def tidied(text: str) -> str:
    """Without the gaps that cuts leave, and indented by its braces."""
    lines, depth = [], 0
    for line in filter(None, map(str.strip, text.split("\n"))):
        code = STRING_OR_COMMENT.sub("", line)
        indent = "  " * max(depth - (line[0] in "}^"), 0)
        lines.append(indent + re.sub(r'("(?:[^"\\]|\\.)*")| +(?=[ ,)\]])|(?<=[(\[]) +', r"\1", line))
        depth += code.count("{") - code.count("}")
    return "\n".join(lines) + "\n"
