"""The ways to see a case, each with its steps, from the coarsest to the finest."""

from mlirbugs.reduce.changes import changed
from mlirbugs.reduce.driver import Form
from mlirbugs.reduce.steps import (
    arguments,
    attributes,
    blocks,
    deletion,
    lines,
    maps,
    nesting,
    operands,
    passes,
    ranks,
    slices,
    tokens,
    types,
)

KNOWN_PIPELINE = Form(passes.with_choices, [], [passes.fewer_passes, passes.last_options])  # its last pass fails
PIPELINE = Form(passes.with_choices, [passes.few_passes], KNOWN_PIPELINE.edits, leaps_in_order=True)
EARLIER_OPTIONS = Form(passes.with_choices, [], [passes.earlier_options])
STRUCTURE = Form(
    changed,
    [slices.around_each_op, slices.parts],
    [
        deletion.many_ops,
        deletion.single_ops,
        nesting.hoisting,
        nesting.emptying,
        blocks.branches,
        operands.bypasses,
        operands.shared_values,
        operands.fewer_operands,
        arguments.block_arguments,
        arguments.results,
        attributes.attributes,
        maps.simpler_maps,
        ranks.lower_ranks,
        types.simpler_types,
        types.smaller_numbers,
    ],
)
TEXT = Form(
    tokens.with_cuts,
    [lines.single_lines],
    [lines.fewer_lines, lines.aliases, tokens.brackets, tokens.list_items, tokens.runs],
)
# Of a program whose structure is as small as it gets.
PRINTED_TEXT = Form(tokens.with_cuts, [], [lines.aliases, tokens.trimmings])
