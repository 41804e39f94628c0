"""The passes and dialects that a reproducer uses."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from mlirbugs.core.findings import Findings, Reproducer
from mlirbugs.parse.languages import Language, language_for
from mlirbugs.syntax.command import Case
from mlirbugs.syntax.passes import passes_of

_OPERATION = re.compile(r'\n[ \t]*+(?:%[^=\n]{0,200}+= *+)?"?([a-z_][a-z0-9_]*+)\.[A-Za-z_]')
_TYPE_OR_ATTRIBUTE = re.compile(r"[!#]([a-z_][a-z0-9_]*+)\.[a-z]")


def find_passes(reproducers: Iterable[Reproducer]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found.name for r in reproducers for found in passes_of(Case(r.pipe, r.input or ""))))


def find_dialects(reproducers: Iterable[Reproducer]) -> tuple[str, ...]:
    inputs = {r.input for r in reproducers if r.input and r.tool and language_for(r.pipe) is Language.MLIR}
    text = "\n" + "\n".join(inputs)
    prefixed = _TYPE_OR_ATTRIBUTE.findall(text) if "!" in text or "#" in text else ()
    return tuple(sorted({*_OPERATION.findall(text), *prefixed}))


def with_reproducers(findings: Findings, unranked: Iterable[Reproducer]) -> Findings:
    """In place of its own, with all that follows from them."""
    reproducers = tuple(replace(each, rank=rank) for rank, each in enumerate(unranked))
    passes, dialects = find_passes(reproducers), find_dialects(reproducers)
    return replace(findings, reproducers=reproducers, no_reproducer_reason=None, passes=passes, dialects=dialects)
