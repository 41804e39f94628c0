"""Changes in the gpu dialect."""

import re

from mlirbugs.syntax.brackets import STRING, require
from mlirbugs.syntax.ops import Op
from mlirbugs.validate.porting.rule import Rule, before, in_function, on_ops, since, unknown_op


def _printf_separator(op: Op, old: str, new: str) -> str:
    rest, count = re.subn(rf"\A\s*+({STRING})\s*+{old}\s*+(?=%)", rf"\1{new} ", op.rest)
    require(count)
    return op.as_custom(rest)


RULES = (
    Rule(
        name="gpu-printf-comma",
        releases=since(20),
        reason="A comma follows the format.",
        error=r"^expected (?:integer number of results|'=' after SSA name)",
        steps=(on_ops("gpu.printf", lambda op: _printf_separator(op, "", ",")),),
        example=in_function("%x: i8", 'gpu.printf "x is %d" %x : i8'),
    ),
    Rule(
        name="gpu-printf-no-comma",
        releases=before(20),
        reason="No comma followed the format.",
        error=r"^expected operation name in quotes",
        steps=(on_ops("gpu.printf", lambda op: _printf_separator(op, ",", "")),),
        example=in_function("%x: i8", 'gpu.printf "x is %d", %x : i8'),
    ),
    Rule(
        name="gpu-module-end",
        releases=since(20),
        reason="A GPU module has no terminator.",
        error=unknown_op("gpu.module_end"),
        steps=(on_ops("gpu.module_end", lambda _: ""),),
        example="gpu.module @device {\ngpu.module_end\n}",
    ),
)
