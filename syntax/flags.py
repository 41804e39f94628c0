"""The flags of MLIR's tools that are no passes, and what each does."""

from enum import Enum, auto


class Trait(Enum):
    TAKES_VALUE = auto()  # which may stand in the next word
    PIPELINE = auto()
    READING = auto()  # changes how the input is read
    LOADS_CODE = auto()
    WRITES_FILE = auto()
    IRRELEVANT = auto()  # to what a run does once it writes no file
    NEEDS_ASSERTIONS = auto()
    DOES_NO_WORK = auto()


_ROWS: tuple[tuple[str, set[Trait]], ...] = (
    ("pass-pipeline p", {Trait.PIPELINE, Trait.TAKES_VALUE}),
    ("e I D x c entry-point-result shared-libs march mattr mcpu mtriple dialect irdl-file", {Trait.TAKES_VALUE}),
    ("allow-unregistered-dialect split-input-file no-implicit-module", {Trait.READING}),
    ("mlir-very-unsafe-disable-verifier-on-parsing", {Trait.READING}),
    ("load-pass-plugin load-dialect-plugin", {Trait.LOADS_CODE, Trait.TAKES_VALUE}),
    ("load dlopen extra-object extra-archive", {Trait.LOADS_CODE}),
    # The first two would also turn a crash into an ordinary error.
    (
        "mlir-pass-pipeline-crash-reproducer pass-pipeline-crash-reproducer mlir-generate-reproducer",
        {Trait.WRITES_FILE},
    ),
    (
        "mlir-print-ir-tree-dir log-actions-to profile-actions-to dump-object-file object-filename o",
        {Trait.WRITES_FILE},
    ),
    ("mlir-pass-pipeline-local-reproducer pass-pipeline-local-reproducer write-if-changed color", {Trait.IRRELEVANT}),
    ("debug", {Trait.NEEDS_ASSERTIONS}),
    ("debug-only", {Trait.NEEDS_ASSERTIONS, Trait.TAKES_VALUE}),
    ("version help h help-hidden show-dialects list-passes", {Trait.DOES_NO_WORK}),
    ("verify-each verify-diagnostics verify-roundtrip run-reproducer dump-pass-pipeline time-passes", set()),
)
FLAGS = {name: frozenset(traits) for names, traits in _ROWS for name in names.split()}
# The other options of the driver and of LLVM's support library start with one of these.
_FAMILIES = ("mlir-", "debug", "emit-", "print-ir-", "output-split", "stats", "log-", "disable-", "elide-", "remark")


def flag_name(argument: str) -> str:
    return argument.lstrip("-").partition("=")[0]


def takes_next_word(argument: str) -> bool:
    if (name := argument.lstrip("-")) in FLAGS:
        return Trait.TAKES_VALUE in FLAGS[name]
    # Other tools' options are known by their names, such as `--annotation-file`.
    return name != argument and "=" not in name and name.endswith(("-file", "-dir", "-path"))


def is_pass(name: str) -> bool:
    """Whether a tool that runs passes takes a flag of this name for one."""
    return len(name) > 1 and name not in FLAGS and not name.startswith(_FAMILIES)
