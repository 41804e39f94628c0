"""Names the dialect or library whose code failed. A dialect has its ops' prefix, a library its folder in `mlir/lib`."""

import re

from mlirbugs.core.findings import Failure, FailureKind, Phase
from mlirbugs.parse.logs.frames import split_traces
from mlirbugs.parse.logs.symbols import short_name

# Dialects whose folder is more than their name in other letters.
_FOLDERS = {"LLVMIR": "llvm", "ControlFlow": "cf", "OpenACC": "acc", "OpenMP": "omp"}
_SEVERAL_WORDS = re.compile(r"^(Sparse|Arm|PDL|ML)(?=[A-Z])")
# These check what any caller hands them, so their assertions name no culprit.
_BYSTANDERS = ("IR", "Support", "Interfaces", "Dialect/Utils", "Transforms/Utils")
_FOLDER = re.compile(r"\bmlir/(?:lib|include/mlir)/((?:\w+/)+)[\w.]+:\d+")
_NAMESPACE = re.compile(
    r"\b(?:mlir|circt)::(?!detail|impl|intrange|\w+_(?:impl|detail)|matcher)([a-z]\w*|LLVM|NVVM|ROCDL)::"
)
_LIBRARY_NAMESPACES = {"dataflow": "Analysis", "presburger": "Analysis", "tblgen": "TableGen", "tracing": "Debug"}
_OP_IN_MESSAGE = re.compile(r"'([a-z_]\w*)\.[\w.]+'")
_PAST_THE_CULPRIT = ("mlir::detail::OpToOpPassAdaptor", "mlir::PassManager", "mlir::MlirOptMain")


def component_of(failure: Failure, log: str, guilty_pass: str | None) -> str | None:
    """None where the log doesn't say."""
    if failure.kind is FailureKind.DIAGNOSTIC:
        return op[1] if (op := _OP_IN_MESSAGE.search(failure.message or "")) else None
    traces, text = split_traces(log)
    folder = found[1].rstrip("/") if (found := _FOLDER.search(text)) else None
    if folder and not f"{folder}/".startswith(tuple(f"{each}/" for each in _BYSTANDERS)):
        return _of_folder(folder)
    # A pattern in no namespace still has its op among its parameters. Any pass may take a function.
    for frame in traces[-1] if traces else ():
        name = short_name(frame.function or "")
        if name.startswith(_PAST_THE_CULPRIT):
            break
        own = _NAMESPACE.search(name) or _NAMESPACE.search((frame.function or "").replace("mlir::func::", ""))
        if own and name in failure.stack:
            return _LIBRARY_NAMESPACES.get(own[1], own[1].lower())
    if guilty_pass and (own := re.search(rf"mlir::({re.escape(guilty_pass.partition('-')[0])}(?:_tensor)?)::", log)):
        return own[1]
    if folder and folder.startswith("Transforms"):
        return "Transforms"
    return "AsmParser" if failure.phase is Phase.PARSING else None


def _of_folder(folder: str) -> str:
    top, _, below = folder.partition("/")
    name = below.partition("/")[0]
    if top == "Dialect":
        return _FOLDERS.get(name) or _SEVERAL_WORDS.sub(r"\1_", name).lower()
    return f"{top}/{name}" if name and top in ("Conversion", "Target") else top
