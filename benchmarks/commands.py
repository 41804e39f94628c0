"""Every command and its Python call, on invented reports: CPU seconds, peak memory, and growth with the issues."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from synthetic import EXAMPLES, report, write_reports

MLIRBUGS = Path(sys.executable).parent / "mlirbugs"
NEW, OLD = "21.1.8", "20.1.8"
ISSUE = next(number for number in range(1, 6) if "mlir-opt" in report(number)["body"])
CRASH = "// RUN: mlir-opt %s --cse\nmodule attributes {shape.lib = [@nowhere], other = 1} {\n}\n"
PYTHON = """
import os
from pathlib import Path
from mlirbugs.jobs import *
import mlirbugs.datasets.builder, mlirbugs.datasets.dataset, mlirbugs.parse.issues
start = sum(os.times()[:4])
{}
print(sum(os.times()[:4]) - start)
"""
ONE = f"ValidateOptions(issues={ISSUE})"
# In order: each step works on what those before it left. A name, the command, and the call.
STEPS = (
    ("scrape", "scrape reports.jsonl", "scrape('reports.jsonl')"),
    ("first build", "build", "build()"),
    ("scrape 10 more", "scrape more.jsonl", "scrape('more.jsonl')"),
    ("build again", "build", "build()"),
    ("validate", f"validate --llvm {NEW}", f"validate('{NEW}')"),
    ("validate again", f"validate --llvm {NEW}", f"validate('{NEW}')"),
    ("validate one", f"validate --llvm {OLD} --issue {ISSUE}", f"validate('{OLD}', options={ONE})"),
    ("run, no change", "run reports.jsonl", "run('reports.jsonl')"),
    ("list", "list --status live --sort size", "list_issues(None, Selection(statuses='live'), 'size')"),
    ("show", f"show {ISSUE}", f"show({ISSUE})"),
    ("repro", f"repro {ISSUE} --llvm {NEW}", f"repro({ISSUE}, '{NEW}')"),
    ("bisect", f"bisect {ISSUE} --llvm {OLD} {NEW}", f"bisect({ISSUE}, ['{OLD}', '{NEW}'])"),
    ("reduce", f"reduce crash.mlir --llvm {NEW}", f"reduce(Path('crash.mlir'), '{NEW}')"),
    ("match", "match crash.log", "match(Path('crash.log'))"),
    ("check", f"check crash.log crash.mlir --llvm {NEW}", f"check(['crash.log', 'crash.mlir'], '{NEW}')"),
    ("clusters", "clusters", "clusters()"),
    ("diff", "diff 15 16", "diff('15', '16')"),
    ("export files", "export files files", "export('files', 'files')"),
    ("export lit", "export lit suite", "export('lit', 'suite')"),
    ("export benchmark", "export benchmark fixes.jsonl", "export('benchmark', 'fixes.jsonl')"),
    ("publish", "publish out.tar.gz", "publish('out.tar.gz')"),
    ("download", "download mlirbugs-data/dataset --data copy", "download('mlirbugs-data/dataset', 'copy')"),
    ("prune", "prune --keep 1", "prune(1)"),
    ("toolchain list", "toolchain list", "list_toolchains()"),
)


class Cost(NamedTuple):
    seconds: float
    megabytes: int


def measure(command: list[str | Path], folder: Path) -> tuple[Cost, bytes]:
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=errors)
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        if status:
            sys.exit(f"{command} failed: {errors.read().decode()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10), printed


def through_command_line(step: tuple[str, str, str], folder: Path) -> Cost:
    return measure([MLIRBUGS, *step[1].split()], folder)[0]


def from_python(step: tuple[str, str, str], folder: Path) -> Cost:
    """The call alone, once the package is imported."""
    cost, printed = measure([sys.executable, "-c", PYTHON.format(step[2])], folder)
    return cost._replace(seconds=float(printed))


def timed_step(timed: Callable[[tuple[str, str, str], Path], Cost], step: tuple[str, str, str], folder: Path) -> Cost:
    if step[0] == "validate one":  # from here on, every issue has verdicts on two more builds
        inventing = f"import synthetic; synthetic.invent_verdicts({str(folder / 'mlirbugs-data')!r}, 2)"
        measure([sys.executable, "-c", inventing], Path(__file__).parent)
    return timed(step, folder)


def print_start_up(folder: Path) -> None:
    commands = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "--help": [MLIRBUGS, "--help"],
        "show": [MLIRBUGS, "show", str(ISSUE)],
    }
    rounds = [[measure(command, folder)[0].seconds for command in commands.values()] for _ in range(30)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(commands, medians, strict=True):
        print(f"{name:16}{median * 1000:6.0f} ms {median / medians[0]:5.1f} times Python's start")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5, 5000, 50_000])
    parser.add_argument("--only", choices=["command", "python"])
    parser.add_argument("--no-runs", action="store_true", help="leave out the validation of all issues")
    options = parser.parse_args()
    steps = [step for step in STEPS if not (options.no_runs and step[0] in ("validate", "validate again"))]
    os.environ.pop("MLIRBUGS_DATA", None)
    for release in (OLD, NEW):
        measure([MLIRBUGS, "toolchain", "install", release], Path.cwd())
    for interface, timed in {"command": through_command_line, "python": from_python}.items():
        if options.only not in (None, interface):
            continue
        costs = []
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                write_reports(folder / "reports.jsonl", size)
                write_reports(folder / "more.jsonl", 10, first=size + 1)
                (folder / "crash.log").write_text(EXAMPLES[2]["body"].split("```")[-2])
                (folder / "crash.mlir").write_text(CRASH)
                costs.append([timed_step(timed, step, folder) for step in steps])
                if interface == "command" and size == options.sizes[-1]:
                    print_start_up(folder)
        print(f"\n{interface:16}", *(f"{size:>17,}" for size in options.sizes), "  growth")
        for (name, *_), row in zip(steps, zip(*costs, strict=True), strict=True):
            growth = [f"{large.seconds / max(small.seconds, 0.01):7.1f}" for small, large in pairwise(row)][-1:]
            print(f"{name:16}", *(f"{each.seconds:8.2f} s {each.megabytes:3} MB" for each in row), *growth, flush=True)


if __name__ == "__main__":
    main()
