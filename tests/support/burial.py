"""Hides a failing input among generated ops and idle passes."""

import random
import re

BEFORE = ["--strip-debuginfo", "--loop-invariant-code-motion", "--control-flow-sink", "--topological-sort"]
AFTER = ["--cse", "--canonicalize", "--sccp", "--symbol-dce", "--inline"]
OPS = ("addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "shli")
_BODY = re.compile(r"^ *func\.func .*\{ *\n", re.M)


def _chain(prefix, count, chance):
    lines = [f"%{prefix}0 = arith.constant {chance.randrange(3, 99)} : i32"]
    for at in range(1, count):
        first, second = at - 1, chance.randrange(max(at - 20, 0), at)
        lines.append(f"%{prefix}{at} = arith.{chance.choice(OPS)} %{prefix}{first}, %{prefix}{second} : i32")
    return "".join(f"  {line}\n" for line in lines)


def buried(text, ops, seed=0):
    """Half of the ops go into the input's first function, if it has one, and the rest into functions around it."""
    chance = random.Random(seed)
    text, inside = _BODY.subn(lambda head: head[0] + _chain("noise", ops // 2, chance), text, count=1)
    functions = [
        f"func.func @noise{number}() -> i32 {{\n{_chain('n', 48, chance)}  return %n47 : i32\n}}\n"
        for number in range((ops - inside * ops // 2) // 50)
    ]
    middle = chance.randrange(len(functions) + 1)
    before, after = "".join(functions[:middle]), "".join(functions[middle:])
    if module := re.search(r"^module\b.*\{ *\n", text, re.M):
        return text[: module.end()] + before + after + text[module.end() :]
    return f"{before}{text}\n{after}"


def among_passes(flags):
    return [*BEFORE, *flags, *AFTER]
