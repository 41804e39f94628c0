"""Runs many cases in one process, which costs as much to start as some 200 small inputs cost to run."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from mlirbugs.core.results import Run, Toolchain
from mlirbugs.syntax.command import Case, Command, Stage
from mlirbugs.syntax.tools import Work
from mlirbugs.validate.running.runner import Runner

# The tool indexes the lines of the whole batch anew for each input, so a batch's time grows with its square.
MAX_CASES_TIMES_CHARACTERS = 40_000_000
MAX_CASES, MAX_CHARACTERS = 300, 2 << 20
PIPELINE_FLAG = "--pass-pipeline="
# What the pass manager says when a pass has failed, or has crashed and been recovered from.
RECOVERED = "error: Failures have been detected while processing an MLIR pass pipeline"

_SPLIT = "// -----"
# An input that doesn't parse stands between two cases: its error parts their messages.
_DIVIDER = f"\n{_SPLIT}\n`next\n{_SPLIT}\n"
_DIVIDER_ERROR = re.compile(r"error: unexpected character\n`next\n\^\n")
_BATCH_FLAGS = ("--split-input-file", "--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false")
_RECOVERY_FLAG = "--mlir-pass-pipeline-crash-reproducer=recovered.mlir"
_FIRST_TO_RUN_REPRODUCERS = 17


def can_batch(command: Command) -> bool:
    is_single = len(command.stages) == 1 and command.first.work in (Work.RUNS_PASSES, Work.TRANSLATES)
    own_splits = any(command.first.has_flag(name) for name in ("split-input-file", "verify-diagnostics"))
    return is_single and command.reading_only is not None and not own_splits


def in_batches(cases: Iterable[Case], toolchain: Toolchain, batching: bool) -> Iterator[list[Case]]:
    """Neighbours that differ only in their input and their textual pipeline go together."""
    embeds = toolchain.release >= _FIRST_TO_RUN_REPRODUCERS
    batch: list[Case] = []
    characters, fits = 0, False
    for case in cases:
        characters += len(case.input)
        if batch and not (
            fits
            and len(batch) < MAX_CASES
            and characters < min(MAX_CHARACTERS, MAX_CASES_TIMES_CHARACTERS // len(batch))
            and (case.command == batch[0].command or (embeds and _rest(case.command) == _rest(batch[0].command)))
        ):
            yield batch
            batch, characters = [], len(case.input)
        if not batch:
            fits = batching and can_batch(case.command)
        batch.append(case)
    if batch:
        yield batch


def _rest(command: Command) -> Stage:
    return Stage(command.first.tool, tuple(word for word in command.first.args if not word.startswith(PIPELINE_FLAG)))


def run_batch(runner: Runner, cases: Sequence[Case], seconds: float, recovering: bool) -> list[Run]:
    """The runs of the first cases, at least of one: a crash ends the process, unless a pass's is recovered from."""
    stage, texts = cases[0].command.first, [case.input.replace(_SPLIT[:-1], "//") for case in cases]
    if any(case.command != cases[0].command for case in cases):
        stage = Stage(stage.tool, (*_rest(cases[0].command).args, "--run-reproducer"))
        texts = [text + _as_resource(case.command.first) for text, case in zip(texts, cases, strict=True)]
    own = {word.lstrip("-").partition("=")[0] for word in stage.args}
    added = [flag for flag in _BATCH_FLAGS if flag[2:].partition("=")[0] not in own] + [_RECOVERY_FLAG] * recovering
    run = runner.run_whole(Case(Command.of((stage.tool, *stage.args, *added)), _DIVIDER.join(texts)), seconds)
    *finished, last = _DIVIDER_ERROR.split(run.stderr, len(cases) - 1) if len(cases) > 1 else [run.stderr]
    logs = [log[: log.rfind("\n") + 1] for log in finished]
    runs = [Run(0, int("error: " in log), None, None, 0, "", log) for log in logs]
    # A limit is for one case, so the one that met it is blamed only where it had the process to itself.
    return runs if run.exceeded and runs else [*runs, replace(run, stdout="", stderr=last)]


def _as_resource(stage: Stage) -> str:
    pipelines = [word.removeprefix(PIPELINE_FLAG) for word in stage.args if word.startswith(PIPELINE_FLAG)]
    quoted = [each.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ") for each in pipelines]
    return "".join(f'\n{{-# external_resources: {{mlir_reproducer: {{pipeline: "{each}"}}}} #-}}' for each in quoted)
