"""Changes in the LLVM dialect, apart from its pointers."""

import re
from collections.abc import Iterator

from mlirbugs.syntax.brackets import STRING, commas, cut, entries, group, has, inside, require, split, words
from mlirbugs.syntax.ops import MAX_DEFINITION, Op, ScannedText
from mlirbugs.validate.porting.call import read_call, signature
from mlirbugs.validate.porting.rule import Edit, Rule, in_function, on_ops, on_terms, since

_FUNCTION_HEAD = re.compile(r"[\w\s]*+(@[\w$.]++)\s*+\(([^(){}]*\.\.\.)\s*+\)")
_STRING_OR_NARROW_LAYOUT = re.compile(
    rf'{STRING}|(#dlti\.dl_entry<[^",#]{{1,60}}+,\s*+dense<[^>#]*+>\s*+:\s*+vector<\d+x)i32'
)


def _memory_effects(parameters: str, _: ScannedText) -> str:
    """Each new kind of memory was a part of an old kind."""
    old = entries(parameters)
    new = {"errnoMem": old["other"], "targetMem0": old["inaccessibleMem"], "targetMem1": old["inaccessibleMem"]}
    require(new.keys() - old.keys())
    return f"#llvm.memory_effects<{commas(f'{key} = {value}' for key, value in (new | old).items())}>"


def _attributes_first(op: Op) -> str:
    head, tail = op.custom()
    types, attributes, _ = group(tail, "{}")
    return op.as_custom(f"{head} {{{attributes}}} : {types}")


def _lifetime(op: Op) -> str:
    if op.generic:
        call = read_call(op)
        call.take("size")
        return call.text()
    head, pointer = op.custom()
    size, value = cut(head, ",")
    int(size)
    return op.as_custom(f"{value} : {pointer}")


def _structors(op: Op) -> str:
    call = read_call(op) if op.generic else None
    attributes, key = call.attributes if call else entries(inside(op.rest, "{}")), op.name.rpartition("_")[2]
    require(len(attributes) == 2)
    data = commas("#llvm.zero" for _ in split(inside(attributes[key], "[]")))
    if call:
        call.add("data", f"[{data}]")
        return call.text()
    return op.as_custom(f"{key} = {attributes[key]}, priorities = {attributes['priorities']}, data = [{data}]")


def _vector(parameters: str, _: ScannedText) -> str:
    match = re.fullmatch(r"(\?\s*+x\s*+)?(\d++)\s*+x\s*+(.+)", parameters, re.DOTALL)
    if not match:
        raise ValueError(parameters)
    element = f"!llvm.{match[3]}" if match[3].startswith(("ptr", "ppc_fp128")) else match[3]
    return f"vector<[{match[2]}]x{element}>" if match[1] else f"vector<{match[2]}x{element}>"


def _variadic_calls(source: ScannedText) -> Iterator[Edit]:
    heads = (_FUNCTION_HEAD.match(op.rest[:MAX_DEFINITION]) for op in source.ops if op.name == "llvm.func")
    parameters = {head[1]: re.sub(r"%\w+\s*:", "", head[2]) for head in heads if head}

    def add_callee_type(op: Op) -> str:
        head, types = op.custom()
        require(not has(head, "vararg"))
        callee, arguments, attributes = group(head, "()")
        callee_type = f"!llvm.func<{commas(signature(types)[1]) or 'void'} ({parameters[callee]})>"
        return op.as_custom(words(f"{callee}({arguments}) vararg({callee_type})", attributes, ":", types))

    yield from on_ops("llvm.call", add_callee_type)(source)


def _wide_layout(op: Op) -> str:
    text = _STRING_OR_NARROW_LAYOUT.sub(lambda match: f"{match[1]}i64" if match[1] else match[0], op.text)
    require(text != op.text)
    return text


def _coroutine_end(op: Op) -> str:
    call = read_call(op)
    require(len(call.operands) == 2)
    call.prelude.append(f"{op.fresh('none')} = llvm.mlir.none : !llvm.token")
    call.add_operand(op.fresh("none"), "!llvm.token")
    return call.text()


def _branch_weights(op: Op) -> str:
    condition, weights, targets = group(op.rest, "()")
    require(condition.endswith("weights") and weights.startswith("dense"))
    values = inside(weights, "<>")
    return op.as_custom(f"{condition}({values if '[' in values else f'[{values}, {values}]'}){targets}")


RULES = (
    Rule(
        name="llvm-memory-effects",
        releases=since(22),
        reason="Memory effects name three more kinds of memory.",
        error=r"^expected ','|missing required parameter: (?:errno|target)Mem",
        steps=(on_terms("#llvm.memory_effects", _memory_effects),),
        example="llvm.func @example() attributes"
        " {memory_effects = #llvm.memory_effects<other = none, argMem = write, inaccessibleMem = read>}",
    ),
    Rule(
        name="llvm-intrinsic-attributes",
        releases=since(21),
        reason="An intrinsic call's attributes stand before its type.",
        error=r"^expected operation name in quotes",
        steps=(on_ops("llvm.call_intrinsic", _attributes_first),),
        example=in_function(
            "%x: f32", '%r = llvm.call_intrinsic "llvm.fabs"(%x) : (f32) -> f32 {fastmathFlags = #llvm.fastmath<nnan>}'
        ),
    ),
    Rule(
        name="llvm-lifetime-size",
        releases=since(22),
        reason="A lifetime marker has no size, and covers the whole allocation.",
        error=r"^expected SSA operand|^'llvm\.intr\.lifetime.*not support properties",
        steps=(on_ops(r"llvm.intr.lifetime.\w+", _lifetime),),
        example=in_function("%p: !llvm.ptr", "llvm.intr.lifetime.end 12, %p : !llvm.ptr"),
        lossy=True,
    ),
    Rule(
        name="llvm-global-structors",
        releases=since(21),
        reason="Lists of constructors and destructors have their own syntax, and a datum for each entry.",
        error=r"expected '[cd]tors'|op requires attribute 'data'",
        steps=(on_ops("llvm.mlir.global_[cd]tors", _structors),),
        example="llvm.func @start() { llvm.return }\nllvm.mlir.global_ctors {ctors = [@start], priorities = [7 : i32]}",
    ),
    Rule(
        name="llvm-builtin-vectors",
        releases=since(21),
        reason="Builtin vectors hold pointers, so the dialect's own vector types are gone.",
        error=r"^unknown LLVM type: vec",
        steps=(on_terms("!llvm.vec", _vector), on_terms("vec", _vector)),
        example=in_function("%v: !llvm.vec<? x 3 x ptr>"),
        lossy=True,
    ),
    Rule(
        name="llvm-variadic-callee",
        releases=since(18),
        reason="A variadic call states its callee's type.",
        error=r"^'llvm\.call' op missing \w*callee.type attribute for vararg call",
        steps=(_variadic_calls,),
        example="llvm.func @log(i8, ...) -> i32\n"
        + in_function("%x: i8", "%r = llvm.call @log(%x, %x) : (i8, i8) -> i32"),
    ),
    Rule(
        name="llvm-branch-weights",
        releases=since(17),
        reason="Branch weights are a plain list.",
        error=r"^expected '\['|^invalid kind of attribute|custom op 'llvm.cond_br' invalid kind of attribute",
        steps=(on_ops("llvm.cond_br", _branch_weights),),
        example=in_function("%c: i1", "llvm.cond_br %c weights(dense<[1, 9]> : vector<2xi32>), ^next, ^next", "^next:"),
    ),
    Rule(
        name="llvm-coroutine-end",
        releases=since(18),
        reason="A coroutine's end takes a token for its results.",
        error=r"^expected ','|^'llvm\.intr\.coro\.end' op expected 3 operands",
        steps=(on_ops("llvm.intr.coro.end", _coroutine_end),),
        example=in_function("%h: !llvm.ptr, %u: i1", "%r = llvm.intr.coro.end %h, %u : (!llvm.ptr, i1) -> i1"),
    ),
    Rule(
        name="data-layout-width",
        releases=since(18),
        reason="Sizes and alignments in a data layout have 64 bits.",
        error=r"^expected a dense i64 elements attribute in the data layout|^expected i64 parameters for",
        steps=(on_ops(r"(?:\w+\.)?module", _wide_layout),),
        example="module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<i16, dense<32> : vector<2xi32>>>} {}",
    ),
)
