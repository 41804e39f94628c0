"""How long the source `fixes` takes on an invented history, beside git's own printing of the same log and patches."""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from mlirbugs import jobs
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.mended import fixes_of
from mlirbugs.core.store.received import report_keys

FIX_EVERY = 50
REASON = "The folder assumed a static shape, which the verifier does not promise.\n" * 4


def commits(first: int, last: int) -> Iterator[str]:
    """For `git fast-import`."""

    def data(text: str) -> str:
        return f"data {len(text)}\n{text}\n"

    for index in range(first, last + 1):
        name, is_fix = f"Dialect/D{index % 37}/F{index % 11}", index % FIX_EVERY == 0
        closing = f"Fixes #{index // FIX_EVERY}\n" if is_fix else f"See also #{index % 2000}\n"
        yield f"commit refs/heads/main\ncommitter A <a@example.org> {1_600_000_000 + 600 * index} +0000\n"
        yield data(f"[mlir] Fold case {index} (#{1_000_000 + index})\n\n{REASON}\n{closing}")
        yield "from refs/heads/main^0\n" if index == first > 1 else ""
        yield f"M 644 inline mlir/lib/{name}.cpp\n" + data(f"{REASON}int change = {index};\n")
        if is_fix:
            test = f"// RUN: mlir-opt %s --canonicalize\nfunc.func @case{index}() {{\n  return\n}}\n"
            yield f"M 644 inline mlir/test/{name}.mlir\n" + data(test)


def git(clone: Path, *arguments: str, stdin: str = "") -> str:
    return subprocess.run(
        ["git", "-C", clone, *arguments], input=stdin, capture_output=True, text=True, check=True
    ).stdout


def measure(name: str, work: Callable[[], object]) -> float:
    def cpu() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    started, used = time.monotonic(), cpu()
    work()
    print(f"{name}: {(used := cpu() - used):.1f} CPU s, {time.monotonic() - started:.1f} s", flush=True)
    return used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=100_000)
    parser.add_argument("--clone", type=Path, help="keep the history in this folder, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, count = Path(scratch), options.commits
        os.environ["MLIRBUGS_CACHE"] = str(folder / "cache")
        clone = (options.clone or folder / "clone").resolve()
        if not clone.exists():
            git(folder, "init", "--bare", "--initial-branch=main", str(clone))
            git(clone, "config", "uploadpack.allowFilter", "true")
            git(clone, "fast-import", stdin="".join(commits(1, count)))
            git(clone, "tag", "start")
        issues = ({"number": n, "title": "A crash", "body": "It crashes."} for n in range(1, count // FIX_EVERY + 3))
        (folder / "issues.jsonl").write_text("".join(json.dumps(each) + "\n" for each in issues))
        for name, source in {"a clone": str(clone), "a URL": clone.as_uri()}.items():
            git(clone, "update-ref", "refs/heads/main", "start")
            compare(name, source, clone, folder, count)


def compare(name: str, source: str, clone: Path, folder: Path, count: int) -> None:
    data, options = folder / name, jobs.ScrapeOptions(llvm_repo=source, links=False)

    def read() -> None:
        assert not jobs.scrape("fixes", data, options).problems

    jobs.scrape(folder / "issues.jsonl", data, options)
    own = measure("git log --patch --grep", lambda: git(clone, "log", "--patch", "--grep=^Fixes #", "main"))
    print(f"  {measure(f'{name}, at first', read) / own:.1f} times git's")
    git(clone, "fast-import", stdin="".join(commits(count + 1, count + 2 * FIX_EVERY)))
    measure(f"{name}, after {2 * FIX_EVERY} more commits", read)
    with Store(data) as store:
        found = sum(bool(fix.patch and fix.tests) for key in report_keys(store) for fix in fixes_of(store, key))
    print(f"  {found} fixes with a patch and tests, of {count // FIX_EVERY + 2}")


if __name__ == "__main__":
    main()
