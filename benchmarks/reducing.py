"""`reduce` against mlir-reduce, on the whole corpus, and on crashes that are buried in generated code."""

import argparse
import ctypes
import json
import os
import resource
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from mlirbugs.core.results import Outcome, Settings, Verdict
from mlirbugs.core.store.judged import own_validations
from mlirbugs.core.store.parsed import all_findings
from mlirbugs.jobs import batch
from mlirbugs.jobs.access import reading
from mlirbugs.jobs.validation import ValidateOptions
from mlirbugs.reduce.issues import start_of
from mlirbugs.reduce.reduction import reduce_case
from mlirbugs.syntax.brackets import count_tokens
from mlirbugs.syntax.command import Case, Command
from mlirbugs.syntax.flags import is_pass
from mlirbugs.validate.judging.likeness import compare_crashes
from mlirbugs.validate.running.runner import open_runner
from mlirbugs.validate.toolchains.specs import BuildOptions, resolve

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/support"))
from burial import among_passes, buried  # noqa: E402

MLIRBUGS = Path(sys.executable).parent / "mlirbugs"
CORPUS = ROOT.parent / "shared/corpus/issues.jsonl"
# The fewest tokens that mlir-reduce, C-Vise, shrinkray or picire left in 60 s. The first is on LLVM 21.
BEST_PEER = {171303: 351, 180029: 359, 184000: 282, 184939: 178, 185366: 284, 188187: 127}
PEER_SECONDS = 60
PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds():
    """Of this process and all that it has started. A sandbox's first process is an orphan, which we adopt."""
    with suppress(ChildProcessError):
        while os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG):
            pass
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def crashes(data, build):
    """By issue: the case that reproduces a crash on this build, and that crash."""
    with reading(data) as store:
        for key, findings in all_findings(store):
            runs = own_validations(store, key, build.toolchain.toolchain_id)
            runs = [each for each in runs if each.outcome is Outcome.CRASH]
            if start := start_of(findings, runs, Verdict.REPRODUCED):
                yield key[1], (start.case, next(r.failure for r in runs if r.reproducer_id == start.reproducer_id))


def with_mlir_reduce(case, failure, build, folder, by_frames):
    """Its test looks for the crash's message. Only by also looking for its top frame does it keep to one call site."""
    (folder / "input.mlir").write_text(case.input)
    command = shlex.join([build.tools["mlir-opt"], *case.command.first.args])
    naming = f"LLVM_SYMBOLIZER_PATH={shlex.quote(build.symbolizer)}" if by_frames else "LLVM_DISABLE_SYMBOLIZATION=1"
    wanted = [failure.message or "Stack dump", *[failure.stack[0].rpartition("::")[2]] * by_frames]
    checks = "".join(f'case "$log" in *{shlex.quote(each)}*) ;; *) exit 0 ;; esac\n' for each in wanted)
    script = folder / "test.sh"
    script.write_text(f'#!/bin/sh\nlog=$({naming} {command} "$1" 2>&1 >/dev/null)\n{checks}exit 1\n')
    script.chmod(0o755)
    peer = Path(build.tools["mlir-opt"]).with_name("mlir-reduce")
    words = [peer, "input.mlir", f"-reduction-tree=traversal-mode=0 test={script}", "-o", "peer.mlir"]
    start = cpu_seconds()
    process = subprocess.Popen(
        words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )
    try:
        process.wait(PEER_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    left = (folder / "peer.mlir").read_text() if process.returncode == 0 else case.input
    return min(count_tokens(left or case.input), count_tokens(case.input)), cpu_seconds() - start


def against_peers(data, builds, numbers):
    """Whole commands, with their start."""
    found = [dict(crashes(data, build)) for build in builds]
    rows = []
    print("issue   reported  best peer | tokens (CPU s) of mlir-reduce by message, by frames, and ours")
    for number in numbers:
        build, (case, failure) = next(
            (b, each[number]) for b, each in zip(builds, found, strict=True) if number in each
        )
        with tempfile.TemporaryDirectory() as scratch:
            results = [with_mlir_reduce(case, failure, build, Path(scratch), by_frames) for by_frames in (False, True)]
        best = min(BEST_PEER.get(number, results[0][0]), *(tokens for tokens, _ in results))
        start = cpu_seconds()
        words = [MLIRBUGS, "reduce", str(number), "--data", data, "--llvm", build.tools["mlir-opt"], "--json"]
        ours = json.loads(subprocess.run([*words, "--budget", "600"], capture_output=True, check=True).stdout)
        results.append((ours["tokens_after"], cpu_seconds() - start))
        rows.append((best, ours["tokens_after"], *(seconds for _, seconds in results)))
        cells = "  ".join(f"{tokens:4} ({seconds:5.1f})" for tokens, seconds in results)
        print(f"{number}  {ours['tokens_before']:8}  {best:9} | {cells}", flush=True)
    columns = list(zip(*rows, strict=True))
    peers, ours = map(statistics.geometric_mean, columns[:2])
    by_message, by_frames, own = map(statistics.median, columns[2:])
    print(f"tokens, geometric mean: {ours:.0f} against {peers:.0f}, {ours / peers:.2f} of the best peer's")
    for test, theirs in (("message", by_message), ("frames", by_frames)):
        print(f"CPU, median: {own:.2f} s against {theirs:.2f} s, {own / theirs:.2f} of mlir-reduce's by {test}")


def whole_corpus(data, build):
    """Each result is run again, and must be the same crash by the judge's test, and valid if the report was."""
    faults, rows = Counter(), []
    with open_runner(build, Settings(), 2) as runner:
        for number, (case, failure) in crashes(data, build):
            runs = runner.runs_started
            result = reduce_case(case, runner, 600)
            reduction, runs = result.reduction, runner.runs_started - runs
            smaller = Case(Command.of_line(reduction.command), reduction.input)
            seen = runner.observe(smaller)
            was_valid, is_valid = (
                each.command.reading_only
                and runner.observe(Case(each.command.reading_only, each.input)).outcome is Outcome.CLEAN
                for each in (case, smaller)
            )
            faults["another crash"] += not (seen.failure and compare_crashes(failure, seen.failure).same)
            faults["made invalid"] += bool(was_valid and not is_valid)
            faults["larger"] += reduction.tokens_after > reduction.tokens_before
            faults["stopped"] += bool(result.stopped)
            rows.append((reduction.tokens_before, reduction.tokens_after, runs))
            print(number, *rows[-1], reduction.passes_needed, reduction.component, flush=True)
    before, after, runs = zip(*rows, strict=True)
    print(f"{len(rows)} crashes; faults: {dict(faults)}; median processes: {statistics.median(runs)}")
    print(f"tokens, geometric mean: {statistics.geometric_mean(before):.0f} to {statistics.geometric_mean(after):.0f}")


def burials(data, build, count):
    """Of crashes with one pass or none, every nth. One that burying loses or changes is passed over."""
    single = [
        (number, case, failure)
        for number, (case, failure) in crashes(data, build)
        if len(flags := list(case.command.flags)) < 2
        and all(is_pass(f.name) and "pipeline" not in f.name for f in flags)
    ]
    print("issue   ops    reported  left  right pass  CPU s")
    for index, (number, case, failure) in enumerate(single[:: max(len(single) // count, 1)][:count]):
        command = Command.of(("mlir-opt", *among_passes(case.command.first.args)))
        for ops in (2_000, 20_000)[: 2 if index % 4 == 0 else 1]:
            large, start = Case(command, buried(case.input, ops, number)), cpu_seconds()
            with open_runner(build, Settings(), 2) as runner:
                seen = runner.observe(large)
                if seen.outcome is not Outcome.CRASH or not compare_crashes(failure, seen.failure).same:
                    print(number, "passed over")
                    break
                reduction = reduce_case(large, runner, 600).reduction
            is_right = reduction.passes_needed == tuple(flag.name for flag in case.command.flags)
            print(
                f"{number}  {ops:5}  {count_tokens(case.input):8}  {reduction.tokens_after:4}  "
                f"{'yes' if is_right else str(reduction.passes_needed):>10}  {cpu_seconds() - start:5.1f}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("peers", "corpus", "buried"))
    parser.add_argument("--data", type=Path, help="a store with the corpus (default: it is made)")
    parser.add_argument("--issue", type=int, nargs="+", default=list(BEST_PEER), help="for `peers`")
    parser.add_argument("--count", type=int, default=12, help="for `buried`")
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    paths = [ROOT / f".tools/assertions-{release}" for release in (22, 21)]
    builds = [resolve(str(path), BuildOptions()) for path in paths]
    with tempfile.TemporaryDirectory() as scratch:
        if not (data := options.data):
            subprocess.run([MLIRBUGS, "scrape", CORPUS, "--no-links", "--data", data := scratch], check=True)
            batch.validate(paths, data, ValidateOptions(timeout=5))
        start = time.monotonic()
        if options.part == "peers":
            against_peers(data, builds, options.issue)
        elif options.part == "corpus":
            whole_corpus(data, builds[0])
        else:
            burials(data, builds[0], options.count)
        print(f"{time.monotonic() - start:.0f} s in all")


if __name__ == "__main__":
    main()
