"""Takes dimensions out of shaped types, with the indices and the entries of attributes that stand for them."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import partial

from mlirbugs.reduce.changes import Change, Rewrite
from mlirbugs.reduce.draft import Draft
from mlirbugs.reduce.program import SEGMENT_SIZES, SIGNATURE, Operation
from mlirbugs.reduce.steps.maps import without_unused_inputs
from mlirbugs.reduce.steps.types import SHAPE
from mlirbugs.syntax.brackets import commas, split

MAX_RANK = 6
# Arrays, and the results of a map.
_LIST = re.compile(r"(?<=\[)(?<!\)\[)[^\[\]]+(?=\])|(?<=array<i64: )[^>]+|(?<=-> \()[^>]+(?=\)>)")


def lower_ranks(draft: Draft) -> Iterator[Change]:
    ranks = {kind: shape[0].count("x") for kind in draft.types if (shape := SHAPE.search(kind)) and "*" not in shape[0]}
    for rank in sorted({rank for rank in ranks.values() if rank <= MAX_RANK}):
        alike = [kind for kind in ranks if ranks[kind] == rank]
        every = set(range(rank))
        choices = dict.fromkeys(map(frozenset, (every, *(every - {at} for at in every), *({at} for at in every))))
        for kinds in (alike, *([kind] for kind in alike if len(alike) > 1)):
            for gone in filter(None, choices):
                yield _lowered(draft, kinds, rank, gone)


def _lowered(draft: Draft, kinds: Sequence[str], rank: int, gone: Set[int]) -> Change:
    def narrowed(shape: re.Match[str]) -> str:
        return "".join(f"{size}x" for at, size in enumerate(shape[0].split("x")[:-1]) if at not in gone)

    pairs = [(kind, SHAPE.sub(narrowed, kind, count=1)) for kind in kinds]

    def retyped(text: str) -> str:
        return next((text.replace(old, new) for old, new in pairs if old in text), text)

    rewrites: dict[int, Rewrite] = {}
    indices: dict[tuple[int, int], None] = {}
    for op in draft.ops:
        types = [value.type for value in op.operands]
        if not any(value.type in kinds for value in (*op.operands, *op.results)):
            continue
        rewrites[op.key] = partial(_with_shorter_lists, rank, gone)
        has_map = any(value.startswith("affine_map") and name == "map" for name, value in op.entries)
        for position, kind in enumerate(types):
            if kind in kinds and not has_map and types[position + 1 : position + 1 + rank] == ["index"] * rank:
                indices |= {(op.key, position + 1 + at): None for at in gone}
        # An op that makes one takes an operand for each size that is left open.
        for made in (value.type for value in op.results if value.type in kinds and set(types) == {"index"}):
            sizes = next(SHAPE.finditer(made))[0].split("x")
            open_sizes = [at for at, size in enumerate(sizes) if size == "?"]
            indices |= {(op.key, position): None for position, at in enumerate(open_sizes) if at in gone}
    return Change(kinds[0], rewrites, operands=indices, terms=retyped)


def _with_shorter_lists(rank: int, gone: Set[int], op: Operation) -> list[Operation]:
    def shortened(found: re.Match[str]) -> str:
        items = split(found[0])
        return commas(item for at, item in enumerate(items) if at not in gone) if len(items) == rank else found[0]

    for name, value in op.entries:
        if name not in (SIGNATURE, *SEGMENT_SIZES) and (new := _LIST.sub(shortened, value)) != value:
            op = op.setting(name, new.replace("array<i64: >", "array<i64>"))
    return without_unused_inputs(op)
