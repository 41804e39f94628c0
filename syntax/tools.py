"""The programs that read MLIR, and what each does with it."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

MLIR_OPT, MLIR_TRANSLATE, MLIR_TBLGEN = "mlir-opt", "mlir-translate", "mlir-tblgen"
RUNNERS = ("mlir-runner", "mlir-cpu-runner")  # one tool, renamed in LLVM 20


class Work(Enum):
    RUNS_PASSES = auto()
    TRANSLATES = auto()
    GENERATES = auto()  # code from a definition, which may include other files
    EXECUTES = auto()  # its input
    RUNS_SCRIPTS = auto()
    COMPILES = auto()
    UNKNOWN = auto()  # no compiler tool at all


class Tool(NamedTuple):
    pattern: str
    work: Work
    may_run: bool = False  # in our sandbox
    leads: bool = True  # a command that starts with it is an MLIR reproducer
    suffix: str = "mlir"  # of its input


# Projects built on MLIR name their tools after upstream's.
_PROJECT = r"[a-z][a-z0-9_]{0,20}(?:-[a-z0-9_]{1,20}){0,3}"

# The first row that fits a name holds.
TOOLS = (
    Tool(MLIR_OPT, Work.RUNS_PASSES, may_run=True),
    Tool(MLIR_TRANSLATE, Work.TRANSLATES, may_run=True),
    Tool(MLIR_TBLGEN, Work.GENERATES, may_run=True, suffix="td"),
    Tool("mlir-pdll", Work.GENERATES, may_run=True, suffix="pdll"),
    Tool("|".join(RUNNERS), Work.EXECUTES, may_run=True),
    Tool("mlir-(?:vulkan|spirv-cpu|cuda|rocm)-runner|iree-run-mlir", Work.EXECUTES),
    Tool("mlir-(?:transform|minimal)-opt", Work.RUNS_PASSES),
    Tool("mlir-reduce", Work.RUNS_SCRIPTS),
    Tool("mlir-(?:query|rewrite|linalg-ods-yaml-gen)|tco", Work.COMPILES),
    Tool("llc|opt", Work.COMPILES, may_run=True, leads=False),
    Tool("lli", Work.EXECUTES, may_run=True, leads=False),
    Tool("(?:llvm|wasm|spirv)-opt", Work.RUNS_PASSES),  # not MLIR's, though they stand beside its tools
    Tool(f"{_PROJECT}-opt", Work.RUNS_PASSES, may_run=True),
    Tool(f"{_PROJECT}-translate", Work.TRANSLATES, may_run=True),
    Tool("iree-compile|firtool", Work.COMPILES, may_run=True),
    Tool("arcilator|llhd-sim|handshake-runner", Work.EXECUTES),
    Tool("circt-(?:verilog|bmc|lec|synth)|hlstool", Work.COMPILES),
    Tool(r"iree-run[\w-]+", Work.EXECUTES, leads=False),
    Tool(r"(?:mlir|iree)-[\w-]+", Work.COMPILES, leads=False),
)
_UNKNOWN = Tool("", Work.UNKNOWN, leads=False)

TOOL = f"(?:{'|'.join(tool.pattern for tool in TOOLS if tool.leads)})"
# One pattern for all of them would have no common start, and be several times slower.
_TOOL_SUFFIX = re.compile(
    r"-(?:opt|translate|runner|tblgen|reduce|pdll|query|rewrite|compile|run-mlir|linalg-ods|sim|verilog|bmc|lec|synth)\b"
)


def may_name_tool(text: str) -> bool:
    """A quick test, which is never wrongly false."""
    return "tool" in text or "tco" in text or "arcilator" in text or _TOOL_SUFFIX.search(text) is not None


@lru_cache(maxsize=1024)
def tool_of(name: str) -> Tool:
    return next((tool for tool in TOOLS if re.fullmatch(tool.pattern, name)), _UNKNOWN)


def base_name(path: str) -> str:
    return path.rpartition("/")[2].rpartition("\\")[2]


@lru_cache(maxsize=1024)
def tool_name(path: str) -> str:
    """`/usr/bin/mlir-opt-18`, `mlir-opt.exe` and Bazel's `//mlir:mlir-opt` give `mlir-opt`."""
    name = base_name(path.strip("\"'"))[-100:].rpartition(":")[2].lstrip("%")
    return re.sub(r"(?:-\d+(?:\.\d+)*)?(?:\.exe)?$", "", name, count=1)
