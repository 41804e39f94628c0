"""The command that prose implies by naming flags or passes, without giving a command line."""

import re
from itertools import takewhile

from mlirbugs.core.findings import Failure, Phase
from mlirbugs.parse.languages import Source
from mlirbugs.parse.projects import LLVM, Project
from mlirbugs.parse.prose.command_cues import BARE_RUN_CUES, OWN_CODE_CUES, PASS_CUES
from mlirbugs.parse.prose.cues import Claim
from mlirbugs.parse.prose.mentions import MAX_SENTENCE, clauses, commands_in_sentence, named_tool
from mlirbugs.parse.prose.posts import Post
from mlirbugs.parse.prose.role_cues import ROLE_CUES, WORKS
from mlirbugs.parse.shell.pipes import Certainty, WrittenCommand, read_commands, repair_typography
from mlirbugs.syntax.command import Stage
from mlirbugs.syntax.flags import flag_name, is_pass
from mlirbugs.syntax.tools import MLIR_OPT, MLIR_TBLGEN, MLIR_TRANSLATE, Work, tool_of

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
_TAG = re.compile(r"\[[^\]\n]{0,30}\]")
# The flags that stand beside an unknown shell variable may be only some of them.
_VARIABLE_ARGUMENT = re.compile(r'-opt [^$`\n]{0,500}+(?<=[ ="])\$[{A-Za-z@]')
_TRANSLATION = re.compile(r"--?(?:mlir-to-|import-llvm|(?:de)?serialize-spirv|test-spirv-roundtrip)")


Flags = tuple[str, ...]


def implied_command(
    title: str, body: Post, failure: Failure | None, stated: list[WrittenCommand], project: Project
) -> WrittenCommand | None:
    """What the title or the prose says was run, where the body states no command."""
    if commands := commands_in_sentence(title):
        return commands[0]
    if any(command.certainty is not Certainty.MENTION for command in stated):
        return None
    if failure and failure.tool and not tool_of(failure.tool).leads:
        return None
    prose = "\n".join(
        line for line in body.without_programs.split("\n") if "error:" not in line and "ERROR" not in line
    )
    if _VARIABLE_ARGUMENT.search(prose):
        return None
    modules = (frame.module or "" for trace in body.traces for frame in trace)
    tool = named_tool(title) or named_tool(prose) or next(filter(None, map(named_tool, modules)), None)
    runs_passes = not tool or tool_of(tool).work is Work.RUNS_PASSES
    if not runs_passes and any(piece.source is Source.FIRRTL for piece in body.pieces):
        return None
    claim = Claim(stated[0].first.args if stated else None, "flags in a sentence", stated[0].text if stated else "")
    for text in (prose, title):
        claim = claim if claim.value else _mentioned_flags(text)
    if not claim.value and runs_passes and failure and failure.phase in (None, Phase.PASSES):
        claim = _mentioned_passes(title, prose, project)
    if not claim.value and tool and failure and failure.phase is not Phase.PASSES:
        claim = Claim((), "it fails before any pass") if failure.phase else _bare_run(f"{title}\n{prose}")
    if claim.value is None or not (tool := named_tool(claim.text) or tool or _tool_for(claim, project)):
        return None
    return WrittenCommand((Stage(tool, claim.value),), Certainty.MENTION, cue=claim.cue, text=claim.text)


def _bare_run(text: str) -> Claim[Flags]:
    hit = BARE_RUN_CUES.first(text[:MAX_SENTENCE].lower())
    return Claim((), hit.cue.name, hit.quote) if hit and hit.cue.meaning else Claim(None)


def _mentioned_flags(text: str) -> Claim[Flags]:
    """The flags that the first sentence to name any names."""
    lines = [line[:MAX_SENTENCE] for line in repair_typography(text).split("\n") if "-" in line or ".module(" in line]
    for index, line in enumerate(lines[:MAX_LINES]):
        if _OTHER_PROGRAM.match(line) or not (_flags_in(line) or _FLAGS_ALONE.match(line)):
            continue
        listed = [each.rstrip(" \\") for each in takewhile(_FLAGS_ALONE.match, lines[index : index + MAX_LINES])]
        words = listed or dict.fromkeys(_flags_in(_without_cures(line)))
        commands = read_commands(" ".join([MLIR_OPT, *words])) if words else []
        if commands and (flags := commands[0].first.args) and not all(map(_NO_CAUSE.match, flags)):
            return Claim(flags, "flags in a sentence", line)
    return Claim(None)


def _without_cures(line: str) -> str:
    """Drops the clauses about flags that work, and puts `B after A` in the order in which they run."""
    kept = []
    for clause in clauses(line):
        words = re.sub(r"`[^`]*`", "FLAG", clause.lower())
        if all(hit.cue is not WORKS for hit in ROLE_CUES.hits(words)):
            kept.append(" ".join(reversed(clause.split(" after ", 1))))
    return "".join(kept)


def _flags_in(sentence: str) -> list[str]:
    is_balanced = sentence.count("(") == sentence.count(")")
    pipelines = _PIPELINE.findall(sentence) or (_PIPELINE_ALONE.findall(sentence) if is_balanced else [])
    return (
        [flags for _, flags in _FLAG_SPAN.findall(sentence)]
        or [f"'--pass-pipeline={pipeline}'" for pipeline in pipelines]
        or [flag.rstrip(".") for flag in _BARE_FLAG.findall("".join(sentence.split("`")[::2]))]
    )


def _mentioned_passes(title: str, prose: str, project: Project) -> Claim[Flags]:
    """The flags of the passes that a report names without their dashes."""
    for line in (title[:MAX_SENTENCE], *prose[:MAX_SENTENCE].split("\n")):
        groups = _NAMED_PASS.findall(_without_cures(line)) if _NAMED_PASS.search(line) else []
        names = ["".join(each) for each in groups]
        if names := names or (_PASS_IN_TITLE.findall(line) if line == title else []):
            return Claim(tuple(dict.fromkeys(f"--{name}" for name in names)), "a pass by its name", line)
    # Other projects have inliners and canonicalizers of their own, and a tag names an area of the code.
    opening = _TAG.sub("", f"{title}\n{prose[:500]}").lower() if project is LLVM else ""
    hits = list(PASS_CUES.hits("\n".join(map(_without_cures, opening.split("\n")))))
    if len({hit.cue for hit in hits}) == 1 and not OWN_CODE_CUES.first(opening):
        return Claim((hits[0].cue.meaning,), hits[0].cue.name, hits[0].quote)
    return Claim(None)


def _tool_for(claim: Claim[Flags], project: Project) -> str | None:
    flag = claim.value[0] if claim.value else ""
    if project is not LLVM:
        # Its other tools have flags of their own, which only a pass can be told from.
        is_a_pass = re.search(r"\bpass\b", claim.text.lower()) or flag_name(flag).startswith(("lower", "convert"))
        return project.opt if (is_a_pass and is_pass(flag_name(flag))) or "pass-pipeline" in flag else None
    if _TRANSLATION.match(flag):
        return MLIR_TRANSLATE
    return MLIR_TBLGEN if flag_name(flag).startswith("gen-") else MLIR_OPT
