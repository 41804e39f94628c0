"""Where a pipeline stopped with an error. One more run tells, also inside a named or nested pipeline."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mlirbugs.syntax.command import Case, Command, Stage
from mlirbugs.syntax.passes import passes_of
from mlirbugs.validate.judging.refusals import bad_flags
from mlirbugs.validate.running.observation import Observation
from mlirbugs.validate.running.runner import Runner

# Old releases lack the later ones.
_PROBING_FLAGS = ("--verify-each=false", "--mlir-print-ir-after-failure", "--dump-pass-pipeline")
_REPLACED_FLAG = re.compile(r"verify-each|dump-pass-pipeline|(?:mlir-)?print-ir-")
# On one line, or since 21 on many.
_PIPELINE = re.compile(r"^Pass Manager with \d+ passes:\n(.*\)$|(?:.*\n)+?\)$)", re.M)
_FAILED = re.compile(r"^// -+// IR Dump After (\S.*?) Failed\W*+([a-z][\w-]*)?", re.M)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z][a-z]+")
# A pass's class and its flag differ in these words, and in the endings of the others.
_FILLERS = frozenset({"pass", "base", "convert", "conversion", "lower", "lowering", "op", "ops", "to", "impl"})
_STEM = 5


class Stop(NamedTuple):
    passes: tuple[str, ...]  # all that were to run, with named pipelines spelled out
    failed: int  # the earliest that may be the one that failed
    by_verifier: bool  # the pass succeeded, and left invalid IR

    @property
    def first_skipped(self) -> str | None:
        return self.passes[self.failed + 1] if self.failed + 1 < len(self.passes) else None

    def has_reached(self, pass_class: str | None) -> bool:
        """Surely so. Where the pass is unknown, all must have started."""
        return max(_named(pass_class or "", self.passes), default=len(self.passes) - 1) <= self.failed


def find_stop(case: Case, seen: Observation, runner: Runner) -> Stop:
    """`seen` is the run of `case`, which ended with an error in a stage that runs passes."""
    *earlier, stage = case.command.stages[: seen.run.stage + 1]
    kept = stage.with_flags(flag for flag in stage.flags if not _REPLACED_FLAG.match(flag.name))
    # The options in a reproducer file outrank the flags.
    text = case.input.replace("verify_each: true", "verify_each: false")
    for count in reversed(range(len(_PROBING_FLAGS) + 1)):
        probing = Command((*earlier, Stage(stage.tool, (*kept.args, *_PROBING_FLAGS[:count]))))
        probe = runner.observe(Case(probing, text)).run
        if not bad_flags(probe.stderr):
            break

    dumped = _PIPELINE.search(probe.stderr)
    listing = Stage(stage.tool, (f"--pass-pipeline={dumped[1]}",)) if dumped else stage
    passes = tuple(each.name for each in passes_of(Case(Command((listing,)), case.input)))
    failed = [
        index
        for pass_class, flag in _FAILED.findall(probe.stderr)
        for index in ([passes.index(flag)] if flag in passes else _named(pass_class, passes))
    ]
    is_error_gone = probe.exit_code == 0 or any(error not in probe.stderr for error in seen.errors)
    return Stop(passes, min(failed, default=0), is_error_gone)


def _named(pass_class: str, passes: Sequence[str]) -> list[int]:
    """The positions of the passes whose flag is most like this class."""
    stems = {word.lower()[:_STEM] for word in _WORD.findall(pass_class) if word.lower() not in _FILLERS}
    scores = [sum(stem in name.replace("-", "") for stem in stems) for name in passes]
    best = max(scores, default=0)
    return [index for index, score in enumerate(scores) if score == best] if 2 * best > len(stems) else []
