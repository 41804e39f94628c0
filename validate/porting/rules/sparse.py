"""Sparse tensor encodings, which were respelled twice."""

import re

from mlirbugs.syntax.brackets import commas, cut, dictionary, entries, group, inside, require, split
from mlirbugs.syntax.ops import ScannedText
from mlirbugs.validate.porting.rule import Rule, in_function, on_ops, on_terms, since, unknown_op

_ENCODING = "#sparse_tensor.encoding"

_KEYS_OF_17 = {
    "dimLevelType": "lvlTypes",
    "dimOrdering": "dimToLvl",
    "pointerBitWidth": "posWidth",
    "indexBitWidth": "crdWidth",
    "slice": "dimSlices",
}
_FORMATS = {
    "dense": "dense",
    "compressed": "compressed",
    "singleton": "singleton",
    "compressed-hi": "loose_compressed",
    "compressed24": "structured[2, 4]",
}
_LEVEL = re.compile(r'"(\w+(?:-hi)?)(-nu)?(-no)?"')


def _rename_keys(parameters: str, _: ScannedText) -> str:
    old = entries(inside(parameters, "{}"))
    require(old.keys() & _KEYS_OF_17.keys())
    new = {_KEYS_OF_17.get(key, key): value for key, value in old.items()}
    require(len(new) == len(old))
    return f"{_ENCODING}<{dictionary(new)}>"


def _level(text: str) -> str:
    match = _LEVEL.fullmatch(text.replace("_", "-"))
    if not match:
        raise ValueError(text)
    properties = commas(name for name, found in (("nonunique", match[2]), ("nonordered", match[3])) if found)
    return _FORMATS[match[1]] + (f"({properties})" if properties else "")


def _as_map(parameters: str, source: ScannedText) -> str:
    old = entries(inside(parameters, "{}"))
    levels = [_level(level) for level in split(inside(old.pop("lvlTypes"), "[]"))]
    dims = expressions = [f"d{index}" for index in range(len(levels))]
    symbols = ""
    if "dimToLvl" in old:
        variables, results = cut(inside(source.resolve(old.pop("dimToLvl")), "<>"), "->")
        _, names, symbols = group(variables, "()")
        dims, expressions = split(names), split(inside(results, "()"))
    if "dimSlices" in old:
        slices = split(inside(old.pop("dimSlices"), "[]"))
        dims = [f"{dim} : #sparse_tensor<slice{bounds}>" for dim, bounds in zip(dims, slices, strict=True)]
    pairs = commas(f"{expression} : {level}" for expression, level in zip(expressions, levels, strict=True))
    return f"{_ENCODING}<{dictionary({'map': f'{symbols}({commas(dims)}) -> ({pairs})'} | old)}>"


def _example(parameters: str) -> str:
    return in_function(f"%t: tensor<5x7xf32, {_ENCODING}<{{{parameters}}}>>")


RULES = (
    Rule(
        name="sparse-encoding-keys",
        releases=since(17),
        reason="An encoding's keys tell levels from dimensions.",
        error=rf"^unexpected key: (?:{'|'.join(_KEYS_OF_17)})",
        steps=(on_terms(_ENCODING, _rename_keys),),
        example=_example('dimLevelType = ["dense", "compressed"], indexBitWidth = 16'),
    ),
    Rule(
        name="sparse-encoding-map",
        releases=since(18),
        reason="One map gives the levels, their order and their formats.",
        error=r"^unexpected key: (?:lvlTypes|dimToLvl|dimSlices)",
        steps=(on_terms(_ENCODING, _as_map),),
        example=_example('lvlTypes = ["compressed-nu", "singleton"], dimToLvl = affine_map<(r, c) -> (c, r)>'),
    ),
    Rule(
        name="sparse_tensor.insert->tensor.insert",
        releases=since(19),
        reason="The dense op serves sparse tensors too.",
        error=unknown_op("sparse_tensor.insert"),
        steps=(on_ops("sparse_tensor.insert", lambda op: op.renamed("tensor.insert")),),
        example=f'#list = {_ENCODING}<{{lvlTypes = ["compressed"]}}>\n'
        + in_function(
            "%t: tensor<5xf32, #list>, %x: f32, %i: index",
            "%r = sparse_tensor.insert %x into %t[%i] : tensor<5xf32, #list>",
        ),
        lossy=True,
    ),
)
