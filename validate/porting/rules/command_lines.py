"""Rules for the command line: passes and options that were renamed or removed, anchors and nesting."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.syntax.command import Stage
from mlirbugs.syntax.passes import Pass, as_pipeline, with_passes
from mlirbugs.validate.porting.rule import before, since

# Tries a stage on an empty module, and gives the build's complaint.
Probe = Callable[[Stage], str | None]


class FlagRule(Struct, frozen=True, kw_only=True):
    name: str
    releases: range
    reason: str
    error: str
    rewrite: Callable[[Stage, Probe], Stage]
    example: tuple[str, ...]  # arguments
    lossy: bool = False


# Release, old name, new name.
_RENAMED_PASSES = (
    (16, "eliminate-alloc-tensors", "eliminate-empty-tensors"),
    (16, "fold-memref-subview-ops", "fold-memref-alias-ops"),
    (16, "linalg-init-tensor-to-alloc-tensor", "empty-tensor-to-alloc-tensor"),
    (16, "tensor-copy-insertion", "test-tensor-copy-insertion"),
    (17, "scf-parallel-loop-collapsing", "test-scf-parallel-loop-collapsing"),
    (18, "sparse-compiler", "sparsifier"),
    (20, "openacc-legalize-data", "openacc-legalize-data-values"),
    (21, "convert-to-spirv", "test-convert-to-spirv"),
    (22, "convert-mesh-to-mpi", "convert-shard-to-mpi"),
    (22, "mesh-spmdization", "shard-partition"),
    (22, "linalg-named-op-conversion", "simplify-depthwise-conv"),
)


def _bufferize_only(dialect: str) -> tuple[Pass, ...]:
    return (Pass("one-shot-bufferize", f"dialect-filter={dialect} copy-before-write"),)


# Release, removed pass, the passes that do about the same. Options of the removed pass are dropped.
_REPLACED_PASSES: tuple[tuple[int, str, tuple[Pass, ...]], ...] = (
    (17, "convert-memref-to-llvm", (Pass("expand-strided-metadata"), Pass("finalize-memref-to-llvm"))),
    (18, "post-sparsification-rewrite", (Pass("lower-sparse-ops-to-foreach"),)),
    (18, "convert-linalg-to-llvm", ()),
    (19, "gpu-to-hsaco", (Pass("gpu-module-to-binary"),)),
    *(
        (19, f"{dialect}-bufferize", _bufferize_only(dialect))
        for dialect in ("arith", "bufferization", "linalg", "shape", "tensor", "vector")
    ),
    (20, "scf-bufferize", _bufferize_only("scf")),
    (20, "func-bufferize", (Pass("one-shot-bufferize", "bufferize-function-boundaries"),)),
    (20, "finalizing-bufferize", ()),
    (20, "arith-int-narrowing", (Pass("arith-int-range-narrowing", "int-bitwidths-supported=8,16,32"),)),
    (20, "math-legalize-to-f32", (Pass("math-extend-to-supported-types"),)),
    (21, "buffer-deallocation", (Pass("buffer-deallocation-pipeline"),)),
)

# Release, a pass that has the option, old name, new name, a value.
_RENAMED_OPTIONS = (
    (16, "convert-arith-to-spirv", "emulate-non-32-bit-scalar-types", "emulate-lt-32-bit-scalar-types", "false"),
    (21, "affine-loop-fusion", "fusion-compute-tolerance", "compute-tolerance", "0.5"),
    (21, "affine-loop-fusion", "fusion-fast-mem-space", "fast-mem-space", "2"),
    (21, "affine-loop-fusion", "fusion-local-buf-threshold", "local-buf-threshold", "64"),
    (21, "affine-loop-fusion", "fusion-maximal", "maximal", "true"),
)

# Release, a pass that had the option, the option, a value.
_REMOVED_OPTIONS = (
    (18, "convert-func-to-llvm", "use-opaque-pointers", "1"),
    (18, "one-shot-bufferize", "allow-return-allocs", "1"),
    (18, "one-shot-bufferize", "create-deallocs", "0"),
    (22, "tosa-validate", "profile", "pro_int"),
    (22, "tosa-validate", "level", "none"),
    (22, "tosa-validate", "extension", "bf16"),
)

# These ran on each `func.func`, and now run on any function, which a flag can't ask for.
_UNANCHORED_PASSES = ("linalg-detensorize", "affine-loop-unroll", "affine-loop-unroll-jam")


def _pass_rule(old: str, new: Callable[[Pass], list[Pass]], name: str, releases: range, lossy: bool) -> FlagRule:
    return FlagRule(
        name=f"--{old}->{name}",
        releases=releases,
        reason="The pass is gone, and its successor differs." if lossy else "The pass was renamed.",
        error=rf"Unknown command line argument '--?{old}[=']|'{old}' does not refer to a registered pass",
        rewrite=lambda stage, _: with_passes(stage, lambda found, _: new(found) if found.name == old else [found]),
        example=(f"--{old}",),
        lossy=lossy,
    )


def _renamed_pass(old: str, new: str, releases: range) -> FlagRule:
    return _pass_rule(old, lambda found: [Pass(new, found.options)], new, releases, lossy=False)


def _replaced_pass(old: str, new: tuple[Pass, ...], releases: range) -> FlagRule:
    return _pass_rule(old, lambda _: list(new), new[-1].name if new else "none", releases, lossy=True)


def _option_rule(owner: str, old: str, value: str, pattern: str, new: str, releases: range) -> FlagRule:
    """Replaces `pattern` in the options of each pass that the build says lacks the option."""
    error = rf"no such option {old}(?![\w-])"

    def rewrite(stage: Stage, probe: Probe) -> Stage:
        def in_pass(found: Pass, _: int) -> list[Pass]:
            options = re.sub(rf"(?<!\S){pattern}", new, found.options).strip()
            if options == found.options.strip():
                return [found]
            lacks_it = found.name == owner or re.search(
                error, probe(Stage(stage.tool, (f"--{found.name}={old}",))) or ""
            )
            return [Pass(found.name, options) if lacks_it else found]

        return with_passes(stage, in_pass)

    return FlagRule(
        name=f"option:{old}->{new or 'none'}",
        releases=releases,
        reason="The option was renamed." if new else "The option is gone.",
        error=error,
        rewrite=rewrite,
        example=(f"--{owner}={old}={value}",),
        lossy=not new,
    )


def _table_rules() -> Iterator[FlagRule]:
    for release, old, new in _RENAMED_PASSES:
        yield _renamed_pass(old, new, since(release))
        yield _renamed_pass(new, old, before(release))
    for release, old, successors in _REPLACED_PASSES:
        yield _replaced_pass(old, successors, since(release))
    for release, owner, old, new, value in _RENAMED_OPTIONS:
        yield _option_rule(owner, old, value, rf"{old}(?![\w-])", new, since(release))
        yield _option_rule(owner, new, value, rf"{new}(?![\w-])", old, before(release))
    for release, owner, old, value in _REMOVED_OPTIONS:
        yield _option_rule(owner, old, value, rf"{old}(?:=\S*+|(?!\S))", "", since(release))
    # Full unrolling overrode any factor, so a command that gives both is left alone.
    full = r"(?<!.)(?!.*unroll-factor)(.*?)(?<!\S)unroll-full(?:=(?:1|true))?(?!\S)"
    rule = _option_rule("affine-loop-unroll", "unroll-full", "true", full, r"\1unroll-factor=-1", since(22))
    yield replace(rule, name="option:unroll-full->unroll-factor")


def _nested(stage: Stage, probe: Probe) -> Stage:
    """A pipeline nests nothing by itself, so the build is asked where each outermost pass belongs."""

    def nest(found: Pass, depth: int) -> list[Pass]:
        complaint = (
            probe(Stage(stage.tool, (f"--pass-pipeline=builtin.module({found.name})",))) if depth == 1 else None
        ) or ""
        restricted = re.search(r"restricted to '([\w.]+)'", complaint)
        anchor = restricted[1] if restricted else "func.func" if "unable to schedule pass" in complaint else None
        return [Pass(f"{anchor}({found.as_element()})") if anchor else found]

    return with_passes(as_pipeline(stage), nest)


def _nested_if_unanchored(stage: Stage, probe: Probe) -> Stage:
    without = with_passes(
        stage, lambda found, depth: [] if depth == 1 and found.name in _UNANCHORED_PASSES else [found]
    )
    return stage if without == stage else _nested(stage, probe)


_NESTING_ERROR = r"unable to schedule pass|Can't add pass"

RULES = (
    *_table_rules(),
    FlagRule(
        name="pipeline-anchor",
        releases=since(16),
        reason="A pipeline names the op that it runs on.",
        error=r"wrapped with the anchor|can't run '[\w.]+' pass manager on 'builtin.module'",
        rewrite=lambda stage, _: as_pipeline(stage),
        example=("--pass-pipeline=func.func(cse),symbol-dce",),
    ),
    FlagRule(
        name="pipeline-with-pass-flags",
        releases=since(16),
        reason="A pipeline can't stand beside pass flags.",
        error=r"can't be used with individual pass options",
        rewrite=_nested,
        example=("--affine-loop-tile", "--pass-pipeline=builtin.module(symbol-dce)"),
    ),
    FlagRule(
        name="nest-function-passes",
        releases=since(17),
        reason="A pass that runs on any kind of function is no longer nested in `func.func` for us.",
        error=_NESTING_ERROR,
        rewrite=_nested_if_unanchored,
        example=("--affine-loop-tile", "--affine-loop-unroll"),
    ),
    FlagRule(
        name="nest-passes",
        releases=since(0),
        reason="A pass runs on another op than it did, and so may see less of the input.",
        error=_NESTING_ERROR,
        rewrite=_nested,
        example=("--pass-pipeline=builtin.module(affine-loop-tile)",),
        lossy=True,
    ),
)
