"""Removes passes and their options."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from mlirbugs.reduce.batches import PIPELINE_FLAG
from mlirbugs.syntax.command import Case, Command, Stage
from mlirbugs.syntax.passes import Pass, PlacedPass, split_options, write_pipeline


class Choice(NamedTuple):
    target: object
    gone: Mapping[int, str | None]  # by a pass's position: None for all of it, "" for all its options, or one option


class Pipeline:
    def __init__(self, others: Stage, passes: Sequence[PlacedPass], text: str, as_flags: bool) -> None:
        """`others` has the flags that are no passes."""
        self.others, self.passes, self.text, self.as_flags = others, tuple(passes), text, as_flags

    @cached_property
    def case(self) -> Case:
        words = [each.found.as_flag() for each in self.passes]
        words = words if self.as_flags or not words else [PIPELINE_FLAG + write_pipeline(self.passes)]
        return Case(Command.of((self.others.tool, *self.others.args, *words)), self.text)

    @cached_property
    def size(self) -> int:
        """One pass more outweighs any options."""
        return sum(1000 + len(split_options(each.found.options)) for each in self.passes)


def with_choices(pipeline: Pipeline, choices: Sequence[Choice]) -> Pipeline:
    passes = []
    for position, (anchors, found) in enumerate(pipeline.passes):
        gone = {choice.gone[position] for choice in choices if position in choice.gone}
        if None not in gone:
            options = [each for each in split_options(found.options) if not gone & {each, ""}]
            passes.append(PlacedPass(anchors, Pass(found.name, " ".join(options))))
    return Pipeline(pipeline.others, passes, pipeline.text, pipeline.as_flags)


def few_passes(pipeline: Pipeline) -> Iterator[Choice]:
    """None, then each pass alone and with those before it.

    In this order the first to fail ends with the guilty pass, even where a later one would fail in the same way.
    """
    positions = range(len(pipeline.passes))
    yield Choice("few", dict.fromkeys(positions))
    for at in positions:
        yield Choice("few", dict.fromkeys(each for each in positions if each != at))
        yield Choice("few", dict.fromkeys(positions[at + 1 :]))


def without_pass(position: int) -> Choice:
    return Choice(position, {position: None})


def fewer_passes(pipeline: Pipeline) -> Iterator[Choice]:
    """The last may go too, since a smaller input can fail earlier."""
    return map(without_pass, range(len(pipeline.passes) if pipeline.passes[1:] else 0))


def last_options(pipeline: Pipeline) -> Iterator[Choice]:
    return _fewer_options(pipeline, range(len(pipeline.passes))[-1:])


def earlier_options(pipeline: Pipeline) -> Iterator[Choice]:
    return _fewer_options(pipeline, range(len(pipeline.passes))[:-1])


def _fewer_options(pipeline: Pipeline, positions: range) -> Iterator[Choice]:
    for at in positions:
        if options := split_options(pipeline.passes[at].found.options):
            yield Choice(at, {at: ""})
            yield from (Choice((at, option), {at: option}) for option in options)
