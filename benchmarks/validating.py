"""A cold `validate` against lit on the same commands, with and without LLVM's own symbolizing. Two jobs each."""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from synthetic import write_reports

from mlirbugs.datasets import load
from mlirbugs.jobs import batch
from mlirbugs.jobs.validation import ValidateOptions
from mlirbugs.validate.toolchains.specs import BuildOptions, resolve

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
CORPUS = ROOT.parent / "shared/corpus/issues.jsonl"
JOBS = 2


def without_hangs(reports: Path, llvm: Path, scratch: Path) -> Path:
    """A store with nothing but these reports, less those that run out of time."""
    trial = scratch / "trial"
    subprocess.run(
        [BIN / "mlirbugs", "scrape", reports, "--no-links", "--data", trial], capture_output=True, check=True
    )
    batch.validate(llvm, trial, ValidateOptions(timeout=3))
    hanging = set(load(trial).validations.query("outcome == 'timeout'").number)
    kept = scratch / "reports.jsonl"
    kept.write_bytes(b"".join(line for line in reports.open("rb") if json.loads(line)["number"] not in hanging))
    subprocess.run([BIN / "mlirbugs", "run", kept, "--no-links", "--data", scratch / "cold"], capture_output=True)
    return scratch / "cold"


def write_suite(data: Path, tools: dict[str, str], suite: Path) -> list[tuple[str, Path]]:
    """Each reproducer as its command states it. Returns the commands with their folders."""
    commands = []
    for each in load(data).reproducers.dropna(subset=["input", "command"]).itertuples():
        if all(stage[0] in tools for stage in [[each.tool], *each.later_stages]):
            folder = suite / each.reproducer_id
            folder.mkdir(parents=True)
            (folder / shlex.split(each.command)[1]).write_text(each.input)
            (folder / "run.test").write_text(f"RUN: cd %S\nRUN: {each.command.replace('%', '%%')}\n")
            commands.append((each.command, folder))
    (suite / "lit.cfg").write_text(
        "import os, lit.formats\nconfig.name = 'reports'\nconfig.suffixes = ['.test']\n"
        "config.test_format = lit.formats.ShTest()\nconfig.environment = dict(os.environ)\n"
    )
    return commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm", type=Path, default=ROOT / ".tools/assertions-22", help="a build with assertions")
    parser.add_argument("--reports", type=Path, help="JSON Lines that you trust: lit runs them without a sandbox")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    build = resolve(options.llvm, BuildOptions())
    folders = dict.fromkeys(os.path.dirname(path) for path in build.tools.values())
    symbolizing = os.environ | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
    symbolizing["LLVM_SYMBOLIZER_PATH"] = build.symbolizer
    silent = symbolizing | {"LLVM_DISABLE_SYMBOLIZATION": "1"}

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        reports = options.reports or (CORPUS if CORPUS.exists() else write_reports(scratch / "invented.jsonl", 140))
        cold, data, suite = without_hangs(reports, options.llvm, scratch), scratch / "data", scratch / "suite"
        commands = write_suite(cold, build.tools, suite)
        validate = [BIN / "mlirbugs", "validate", "--llvm", options.llvm, "-j", str(JOBS), "--data", data, "--json"]
        lit = [BIN / "lit", f"-j{JOBS}", suite]

        def bare(command: tuple[str, Path]) -> None:
            subprocess.run(command[0], shell=True, cwd=command[1], env=silent, capture_output=True)

        contenders = {
            "validate": lambda: subprocess.run(validate, capture_output=True, check=True),
            "validate, repeated": lambda: subprocess.run(validate, capture_output=True, check=True),
            "validate, from Python": lambda: batch.validate(options.llvm, data, ValidateOptions(jobs=JOBS)),
            "lit": lambda: subprocess.run(lit, env=symbolizing, capture_output=True),
            "lit, no symbolizing": lambda: subprocess.run(lit, env=silent, capture_output=True),
            "bare commands, no symbolizing": lambda: list(ThreadPoolExecutor(JOBS).map(bare, commands)),
        }
        seconds, results = {name: [] for name in contenders}, {}
        for _ in range(options.rounds):
            for name, contender in contenders.items():
                if "repeated" not in name:
                    shutil.rmtree(data, ignore_errors=True)
                    shutil.copytree(cold, data)
                start = time.perf_counter()
                results[name] = contender()
                seconds[name].append(time.perf_counter() - start)

    first, again = (json.loads(results[name].stdout)["toolchains"][0] for name in list(contenders)[:2])
    print(f"{len(commands)} commands of {reports.name} on {build.toolchain.label}, median of {options.rounds} rounds")
    print(f"validate starts {first['runs_started']} runs, and a repeat {again['runs_started']}")
    for name, times in seconds.items():
        median = statistics.median(times)
        print(f"{name:32}{median:7.2f} s {median / statistics.median(seconds['validate']):6.2f} times validate")


if __name__ == "__main__":
    main()
