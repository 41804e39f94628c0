"""The command that prose implies by naming flags or passes, without giving a command line."""

import re
from itertools import takewhile

from mlirbugs.parse.prose.mentions import MAX_SENTENCE
from mlirbugs.parse.shell.pipes import read_commands, repair_typography
from mlirbugs.syntax.tools import MLIR_OPT, MLIR_TBLGEN, MLIR_TRANSLATE

MAX_LINES = 200

_FLAG_SPAN = re.compile(r"""(`|\*\*|(?<!\S)["']) ?(--?[a-z][^`*\n]{0,2000}?) ?\1(?![\w=-])""")
_BARE_FLAG = re.compile(
    r"""(?<![^\s(\[\]])(?:--[a-z]\w+|-[a-z]\w*-\w+|-(?:canonicalize|cse|inline|sccp|mem2reg|sroa)\b)[\w-]*+
        (?:=(?:"[^"]*+"|'[^']*+'|[^\s,`]++))?""",
    re.X,
)
_PIPELINE = re.compile(r"`\"?((?:builtin\.module|func\.func|any)\([^`\s\"][^`\"]*\))\"?`")
# A compiler's or a build's flags, and those that only show more.
_NO_CAUSE = re.compile(r"-(?:W|f[a-z]+-|std=|-?(?:target|build|config|parallel|version|help|debug|mlir-print)\b)")
# The flags on such a line are not an MLIR tool's.
_OTHER_PROGRAM = re.compile(
    r"\s*+(?:[$%>] )?(?:[\w.~${}-]*+/\S++|(?:clang|flang|gcc|g\+\+|cmake|ninja|python|pip|git|bazel|llc|opt|lit)\S*+) "
)
_PIPELINE_ALONE = re.compile(r"^\s*+(builtin\.module\([^`'\"]*\))\s*$")
_FLAGS_ALONE = re.compile(r"\s*+--?[a-z]\S*+(?: \\)?\s*$")

_ONE_WORD_PASS = r"canonicalize|cse|sccp|inline|mem2reg|sroa|sparsifier|sparsification"
# Most passes are named for their dialect, or start with one of a few verbs.
_PASS = (
    r"(?:acc|affine|amdgpu|arith|arm|async|buffer|bufferization|control-flow|convert|drop|eliminate|expand|finalize"
    r"|fold|gpu|int-range|lift|linalg|loop|lower|math|memref|normalize|nvgpu|one-shot|ownership|promote|reconcile"
    r"|remove|resolve|scf|sparse|spirv|symbol|tensor|test|tosa|transform|vector|xegpu)(?>(?:-[a-z0-9]++)+)"
)
_NAMED_PASS = re.compile(
    rf"""`([a-z][a-z0-9-]++)`\ [Pp]ass\b | \b[Pp]ass\ `([a-z]\w*+-[a-z0-9-]++)` | `({_PASS}|{_ONE_WORD_PASS})`
       | (?<![\w-])({_PASS}|{_ONE_WORD_PASS})\ [Pp]ass\b""",
    re.X,
)
# `memref-based` is an adjective, so a bare name needs three words.
_PASS_IN_TITLE = re.compile(rf"(?<![\w/.-])(?=\w++-\w++-)({_PASS})(?![\w/-]|\.\w)")
_NICKNAMES = {
    "canonicalize": r"canonicali[sz](?:er|e|ing|ation)",
    "inline": r"inliner",
    "transform-interpreter": r"transform interpreter",
    "one-shot-bufferize": r"one.shot.bufferiz(?:e|ation)",
    **{name: name for name in ("cse", "sccp", "mem2reg", "sroa")},
}
_TRANSLATION = re.compile(r"--?(?:mlir-to-|import-llvm|(?:de)?serialize-spirv|test-spirv-roundtrip)")


def mentioned_flags(text: str) -> tuple[str, ...]:
    """The flags that the first sentence to name any names."""
    lines = [line[:MAX_SENTENCE] for line in repair_typography(text).split("\n") if "-" in line or ".module(" in line]
    for index, line in enumerate(lines[:MAX_LINES]):
        if _OTHER_PROGRAM.match(line):
            continue
        listed = [each.rstrip(" \\") for each in takewhile(_FLAGS_ALONE.match, lines[index : index + MAX_LINES])]
        words = listed or dict.fromkeys(_flags_in(line))
        commands = read_commands(" ".join([MLIR_OPT, *words])) if words else []
        if commands and (flags := commands[0].first.args) and not all(map(_NO_CAUSE.match, flags)):
            return flags
    return ()


def _flags_in(sentence: str) -> list[str]:
    is_balanced = sentence.count("(") == sentence.count(")")
    pipelines = _PIPELINE.findall(sentence) or (_PIPELINE_ALONE.findall(sentence) if is_balanced else [])
    return (
        [flags for _, flags in _FLAG_SPAN.findall(sentence)]
        or [f"'--pass-pipeline={pipeline}'" for pipeline in pipelines]
        or [flag.rstrip(".") for flag in _BARE_FLAG.findall("".join(sentence.split("`")[::2]))]
    )


def mentioned_passes(title: str, prose: str) -> tuple[str, ...]:
    """The flags of the passes that a report names without their dashes."""
    for line in (title[:MAX_SENTENCE], *prose[:MAX_SENTENCE].split("\n")):
        names = ["".join(groups) for groups in _NAMED_PASS.findall(line)]
        if names := names or (_PASS_IN_TITLE.findall(line) if line == title else []):
            return tuple(dict.fromkeys(f"--{name}" for name in names))
    opening = f"{title}\n{prose[:500]}".lower()
    return tuple(f"--{name}" for name, words in _NICKNAMES.items() if re.search(rf"(?<![\w-]){words}\b", opening))[:1]


def tool_for(flags: tuple[str, ...]) -> str:
    if _TRANSLATION.match(flags[0]):
        return MLIR_TRANSLATE
    return MLIR_TBLGEN if flags[0].lstrip("-").startswith("gen-") else MLIR_OPT
