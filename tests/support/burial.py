"""Hides a failing input among generated ops and idle passes."""

import random
import re

BEFORE = ["--strip-debuginfo", "--loop-invariant-code-motion", "--control-flow-sink", "--topological-sort"]
AFTER = ["--cse", "--canonicalize", "--sccp", "--symbol-dce", "--inline"]
OPS = ("addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "shli")
# A line that defines a value, after one that ends a statement or opens a region.
_STATEMENT = re.compile(r"(?<=[\w>{}]\n)(?= +%[\w:]+ = )")


def _chain(prefix, count, chance):
    lines = [f"%{prefix}0 = arith.constant {chance.randrange(3, 99)} : i32"]
    for at in range(1, count):
        first, second = at - 1, chance.randrange(max(at - 20, 0), at)
        lines.append(f"%{prefix}{at} = arith.{chance.choice(OPS)} %{prefix}{first}, %{prefix}{second} : i32")
    return "".join(f"  {line}\n" for line in lines)


def buried(text, ops, seed=0):
    """Half of the ops go between the input's own, where there is room, and the rest into functions around it."""
    chance = random.Random(seed)
    gaps = len(_STATEMENT.findall(text))
    text = _STATEMENT.sub(lambda gap: _chain(f"noise{gap.start()}_", ops // 2 // gaps, chance), text)
    functions = [
        f"func.func @noise{number}() -> i32 {{\n{_chain('n', 48, chance)}  return %n47 : i32\n}}\n"
        for number in range((ops // 2 if gaps else ops) // 50)
    ]
    middle = chance.randrange(len(functions) + 1)
    before, after = "".join(functions[:middle]), "".join(functions[middle:])
    if module := re.search(r"^module\b.*\{ *\n", text, re.M):
        return text[: module.end()] + before + after + text[module.end() :]
    return f"{before}{text}\n{after}"


def among_passes(flags):
    return [*BEFORE, *flags, *AFTER]
