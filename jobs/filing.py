"""A report that is ready to file."""

import re

from mlirbugs.core.markdown import code_block, code_span
from mlirbugs.core.results import Toolchain
from mlirbugs.datasets.privacy import redact, without_build_folders, without_home_folders
from mlirbugs.reduce.reduction import Reduced
from mlirbugs.triage.crashes import crash_of

# GitHub takes 65,536 characters, and frames with templates are long.
MAX_LOG_LINES, MAX_LINE = 60, 600
_LINES_BEFORE_DUMP = 5
# Without the sandbox, the tool and its libraries stand where they are installed.
_PROGRAM_FOLDER = re.compile(r"(?<=\()/[^()\n]*/(?=[^/()\n]+\+0x)|(?<=Program arguments: )\S*/")


def draft_report(reduced: Reduced, toolchain: Toolchain) -> str:
    """Its first line is the title. All that comes from the input stands in code, where it stays text."""
    reduction, crash = reduced.reduction, crash_of(reduced.failure)
    site = crash.site or crash.failure.stack[-1:]
    component = f"[{reduction.component}]" if re.fullmatch(r"[\w-]+", reduction.component or "") else ""
    culprit = code_span(f"--{reduction.guilty_pass}" if reduction.guilty_pass else reduction.tool)
    commit = f", commit {toolchain.commit}" if toolchain.commit else ""
    parts = [
        f"# [mlir]{component} {culprit} fails" + (f" in {code_span(site[0])}" if site else ""),
        f"LLVM version {toolchain.version}{commit}, with{'' if toolchain.assertions else 'out'} assertions.",
        "## Input",
        code_block(reduction.input, "mlir"),
        "## Command",
        code_block(reduction.command, "sh"),
        "## Output",
        code_block(_excerpt(reduced.log), "text"),
    ]
    return without_home_folders(redact("\n\n".join(parts))) + "\n"


def _excerpt(log: str) -> str:
    lines = [line for line in log.splitlines() if not line.startswith("PLEASE submit")]
    start = next((index for index, line in enumerate(lines) if line.startswith("Stack dump")), 0)
    shown = (
        without_build_folders(_PROGRAM_FOLDER.sub("", line)) for line in lines[max(start - _LINES_BEFORE_DUMP, 0) :]
    )
    # A message ends in its condition, which must not be cut.
    cut = [line[:MAX_LINE] if line.lstrip().startswith("#") else line[-20 * MAX_LINE :] for line in shown]
    return "\n".join(cut[:MAX_LOG_LINES])
