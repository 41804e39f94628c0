"""Issues parsed a second on one core, and the speed of reading traces beside ClusterFuzz's stack parser.

python benchmarks/parsing.py

It reads the real reports in ../shared/corpus where they exist, else the project's own. All times are CPU times.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from mlirbugs.core.files import replacing_folder
from mlirbugs.core.reports import DEFAULT_REPO, Report
from mlirbugs.parse.cleaning import normalize
from mlirbugs.parse.issues import parse_report
from mlirbugs.parse.logs import callers, symbols
from mlirbugs.parse.logs.frames import split_traces
from mlirbugs.parse.logs.tool_logs import parse_log
from mlirbugs.parse.prose.markup import blocks
from mlirbugs.scrape.github_json import read_issue
from mlirbugs.syntax import tools

ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT.parent / "shared/corpus/issues.jsonl"
PEER = ROOT / ".tools/clusterfuzz"
ROUNDS = 7

PEER_PROGRAM = """
import json, sys, time
from clusterfuzz.stacktraces import StackParser
logs, parser = json.load(sys.stdin), StackParser()
parser.parse(logs[0])
start = time.process_time()
results = [parser.parse(log) for log in logs]
print(json.dumps([time.process_time() - start, sum(len(stack) for each in results for stack in each.frames)]))
"""


def load_reports() -> tuple[str, list[Report]]:
    path = CORPUS if CORPUS.exists() else ROOT / "examples/crashes.jsonl"
    return path.name, [read_issue(json.loads(line), DEFAULT_REPO) for line in path.read_bytes().splitlines()]


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        # A real run meets each report once, so no round may profit from the one before.
        for cached in (symbols.short_name, callers.part_of, tools.tool_name):
            cached.cache_clear()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return sorted(times)[ROUNDS // 2]


def run_peer(logs: list[str]) -> tuple[float, int]:
    """ClusterFuzz pins old libraries, so it gets an environment of its own, without the cloud clients it lists."""
    if not PEER.exists():
        with replacing_folder(PEER) as folder:
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            install = [str(folder / "bin/python"), "-m", "pip", "install", "--quiet"]
            subprocess.run([*install, "protobuf==3.20.3", "six", "PyYAML", "requests"], check=True)
            subprocess.run([*install, "--no-deps", "clusterfuzz==2.6.0"], check=True)
    command = [str(PEER / "bin/python"), "-I", "-c", PEER_PROGRAM]
    seconds, frames = json.loads(subprocess.check_output(command, input=json.dumps(logs), text=True))
    return seconds, frames


def main() -> None:
    name, reports = load_reports()
    seconds = median_seconds(lambda: [parse_report(report) for report in reports])
    print(f"{len(reports)} issues of {name}, with their comments: {len(reports) / seconds:,.0f} a second")

    texts = (block.text for report in reports for block in blocks(normalize(report.body or "")))
    logs = [text for text in texts if split_traces(text)[0]]
    frames = sum(len(trace) for log in logs for trace in split_traces(log)[0])
    peer_seconds, peer_frames = run_peer(logs)
    seconds = median_seconds(lambda: [parse_log(log) for log in logs])
    print(f"{len(logs)} traces\n{'':12}{'ms a trace':>12}{'frames':>8}")
    for parser, spent, found in (("mlirbugs", seconds, frames), ("ClusterFuzz", peer_seconds, peer_frames)):
        print(f"{parser:12}{spent / len(logs) * 1000:12.2f}{found:8}")
    print(f"mlirbugs is {peer_seconds / seconds:.0f} times as fast")


if __name__ == "__main__":
    main()
