"""Removes attributes, and shortens the lists inside them."""

import re
from collections.abc import Iterator
from functools import partial

from mlirbugs.reduce.changes import Change
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.program import SEGMENT_SIZES, SIGNATURE, Operation
from mlirbugs.reduce.steps.tokens import shorter_terms

_FIRST_ELEMENT = re.compile(r"dense<\[+([^\[\](),]+)[^>]*>")
_HEXADECIMAL = re.compile(r'dense<"0x\w*">|dense_resource<\w*>')


def attributes(draft: Draft) -> Iterator[Change]:
    for op in (draft.root, *draft.ops):
        for name, value in op.entries:
            if name in SEGMENT_SIZES or (name == SIGNATURE and op.is_function):
                continue
            splats = (
                _FIRST_ELEMENT.sub(r"dense<\1>", value),
                *(_HEXADECIMAL.sub(f"dense<{x}>", value) for x in (0, 0.0)),
            )
            for new in dict.fromkeys((None, *splats, *shorter_terms(value))):
                if new != value:
                    yield Change((op.key, name), {op.key: partial(with_attribute, name, new)})


def with_attribute(name: str, value: str | None, op: Operation) -> list[Operation]:
    return [op.setting(name, value)]
