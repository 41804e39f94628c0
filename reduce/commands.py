"""Shrinks a case's command: to the stage that fails, the flags that it needs, and the fewest passes."""

import re
from collections.abc import Iterator, Sequence

from mlirbugs.reduce.driver import Form, shrink
from mlirbugs.reduce.forms import EARLIER_OPTIONS, KNOWN_PIPELINE, PIPELINE
from mlirbugs.reduce.oracle import Oracle
from mlirbugs.reduce.steps.passes import Choice, Pipeline, with_choices, without_pass
from mlirbugs.syntax.brackets import without_comments
from mlirbugs.syntax.command import Case, Command, Flag, Stage
from mlirbugs.syntax.flags import Trait, is_pass
from mlirbugs.syntax.passes import Pass, PlacedPass, embedded_pipeline, read_pipeline
from mlirbugs.syntax.tools import Work

_DUMPED = re.compile(r"^(?:Pass Manager with \d+ passes:\n)?([\w.]+\(.*\))$", re.M | re.S)
_REPRODUCER = re.compile(r"mlir_reproducer: *\{(?:\"(?:[^\"\\]|\\.)*\"|[^{}\"])*\},?")
_EMPTY_RESOURCES = re.compile(r"\{-#\s*external_resources: *\{\s*\}\s*#-\}")
# These make a file several inputs, or tie it to its comments.
_OF_TEST_FILES = ("split-input-file", "verify-diagnostics")


def _runs_passes(stage: Stage, flag: Flag) -> bool:
    return stage.work is Work.RUNS_PASSES and (is_pass(flag.name) or flag.has(Trait.PIPELINE))


def one_input(case: Case, oracle: Oracle) -> Case:
    """Without comments and idle flags, with its pipeline in its command, and only one part of a split file."""
    stage, text = case.command.first, case.input
    if case.command.reading_only is None or len(case.command.stages) > 1:
        return case
    if stage.has_flag("run-reproducer") and (pipeline := embedded_pipeline(text)):
        others = stage.with_flags(flag for flag in stage.flags if flag.name != "run-reproducer")
        unverified = ("--verify-each=false",) if re.search(r"verify_each: *false", text) else ()
        stage = Stage(stage.tool, (*others.args, *unverified, f"--pass-pipeline={pipeline}"))
        text = _EMPTY_RESOURCES.sub("", _REPRODUCER.sub("", text))
    marker = next((flag.value or "// -----" for flag in stage.flags if flag.name == _OF_TEST_FILES[0]), None)
    parts = [without_comments(part) for part in (text.split(marker) if marker else [text])]
    flags = [flag for flag in stage.flags if flag.name not in _OF_TEST_FILES]
    needed = [flag for flag in flags if _runs_passes(stage, flag) or flag.has(Trait.READING)]
    choices = (needed, flags) if stage.work is Work.RUNS_PASSES else (flags,)
    cases = [Case(Command((stage.with_flags(each),)), part) for each in choices for part in parts]
    if cases[0].command == case.command:
        return cases[0]
    return case if (found := oracle.first(cases)) is None else cases[found]


def fewer_flags(case: Case, oracle: Oracle) -> Iterator[Case]:
    for flag in case.command.first.flags:
        stage, *later = case.command.stages
        if not _runs_passes(stage, flag):
            rest = stage.with_flags(each for each in stage.flags if each != flag)
            if oracle.first([shorter := Case(Command((rest, *later)), case.input)]) is not None:
                yield (case := shorter)


def _as_written(case: Case) -> Pipeline:
    stage = case.command.first
    flags = [flag for flag in stage.flags if _runs_passes(stage, flag) and len(case.command.stages) == 1]
    as_flags = not any(flag.has(Trait.PIPELINE) for flag in flags)
    passes = [
        each
        for flag in flags
        for each in ([PlacedPass((), Pass(flag.name, flag.value))] if as_flags else read_pipeline(flag.value))
    ]
    return Pipeline(stage.with_flags(flag for flag in stage.flags if flag not in flags), passes, case.input, as_flags)


def fewer_passes(case: Case, oracle: Oracle) -> Iterator[Case]:
    """What has left the input may have been all that a pass was needed for."""
    return (each.case for each in _shorter(_as_written(case), KNOWN_PIPELINE, oracle))


def _shorter(pipeline: Pipeline, form: Form[Pipeline, Choice], oracle: Oracle) -> Iterator[Pipeline]:
    best = pipeline
    for best in shrink(pipeline, form, oracle):
        yield best
    for plainer in shrink(best, EARLIER_OPTIONS, oracle):
        # Without its options an earlier pass may do more, and fail in place of the guilty one.
        if oracle.first([with_choices(plainer, [without_pass(len(plainer.passes) - 1)]).case]) is not None:
            return
        yield plainer


def fewest_passes(case: Case, oracle: Oracle) -> Iterator[Case]:
    """Named pipelines are taken apart. What is left is given as flags, unless it needs its nesting."""
    as_written = best = _as_written(case)
    if not (written := as_written.passes):
        return
    others = as_written.others
    expanded = Pipeline(others, _expanded(case.command.first, written, oracle), case.input, as_flags=False)
    is_named = [each.found for each in expanded.passes] != [each.found for each in written]
    # A pipeline that the tool printed doesn't always read back.
    for start in (expanded, as_written) if expanded.passes else (as_written,):
        if len(start.passes) > 1 or start.passes[0].found.options or not oracle.is_in_pass:
            for best in _shorter(start, PIPELINE, oracle):
                yield best.case
        if best is as_written and is_named and oracle.first([start.case]) is not None:
            best = start
        if best is not as_written or not is_named:
            break
    flat = Pipeline(others, best.passes, case.input, as_flags=True)
    if best.passes and not best.as_flags:
        yield best.case if oracle.first([flat.case]) is None else flat.case


def _expanded(stage: Stage, written: Sequence[PlacedPass], oracle: Oracle) -> list[PlacedPass]:
    """The passes as the tool nests them. It prints every option, so a pass that was written keeps its own."""
    run = oracle.run(Case(Command.of((stage.tool, *stage.args, "--dump-pass-pipeline")), ""))
    dumped = _DUMPED.search(run.stderr.partition("\n\n")[0])
    passes = read_pipeline(dumped[1]) if dumped else []
    if [each.found.name for each in passes] == [each.found.name for each in written]:
        return [PlacedPass(placed.anchors, own.found) for placed, own in zip(passes, written, strict=True)]
    return passes
