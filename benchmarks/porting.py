"""How many of MLIR's own test chunks that an old build accepts and a new one refuses can be ported.

python benchmarks/porting.py --tests OLD/mlir/test --old OLD/bin/mlir-opt --new NEW/bin/mlir-opt
"""

import argparse
import dbm
import hashlib
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, MutableMapping
from pathlib import Path

from mlirbugs.syntax.command import Command
from mlirbugs.syntax.ops import ScannedText
from mlirbugs.validate.porting.diagnostic import first_error
from mlirbugs.validate.porting.port import Attempt, port

DIALECTS = {
    *("affine", "arith", "bufferization", "builtin", "cf", "complex", "func", "gpu", "index", "linalg", "llvm"),
    *("math", "memref", "scf", "shape", "sparse_tensor", "spirv", "tensor", "tosa", "vector"),
}
BATCH = 200
SEPARATOR = "\n// -----\n"
# A chunk that always fails, and so marks in stderr where the chunk before it ended.
MARKER = "end_of_chunk"
MARKER_ERROR = re.compile(rf"^.*custom op '{MARKER}'.*\n{MARKER}\n\^\n", re.MULTILINE)
LOCATION = re.compile(r"^within split at input\.mlir:(\d+) offset :(\d+)|^input\.mlir:(\d+)", re.MULTILINE)


class Build:
    """An mlir-opt that is asked about many inputs in one process, since starting it costs more than parsing."""

    def __init__(self, path: Path, cache: MutableMapping[str | bytes, bytes] | None = None) -> None:
        self.path = path.absolute()
        self.cache = {} if cache is None else cache
        self.release = int(re.findall(r"version (\d+)", self.run("", "--version").stdout)[0])

    def run(self, text: str, *args: str) -> subprocess.CompletedProcess[str]:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "input.mlir").write_text(text)
            environment = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
            command = [str(self.path), "input.mlir", *args]
            return subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
            )

    def complaints(self, texts: Iterable[str]) -> dict[str, str | None]:
        """Any error counts as a refusal, since some builds print one, drop what they can't read, and exit 0."""
        keys = {text: hashlib.sha256(f"{self.path}{text}".encode()).hexdigest() for text in texts}
        waiting = [text for text, key in keys.items() if key not in self.cache]
        while waiting:
            answers = self._ask(waiting[:BATCH])
            for text, stderr in zip(waiting, answers, strict=False):
                self.cache[keys[text]] = stderr.encode() if "error:" in stderr else b""
            del waiting[: len(answers)]
        return {text: self.cache[key].decode() or None for text, key in keys.items()}

    def port_all(self, texts: Iterable[str]) -> dict[str, tuple[Attempt | None, str | None]]:
        """Each text's port, and the last complaint about it. All texts advance by one round for each batch."""
        waiting = {text: text for text in texts}
        known: dict[str, str | None] = {}
        results = {}

        def refusal(attempt: Attempt) -> str | None:
            return known[attempt.input]

        while waiting:
            known.update(self.complaints(waiting.values()))
            for text in list(waiting):
                last = waiting.pop(text)
                try:
                    ported = port(Attempt(Command.of(["mlir-opt"]), text), self.release, refusal)
                    results[text] = ported, known[last]
                except KeyError as unasked:
                    waiting[text] = unasked.args[0]
        return results

    def _ask(self, texts: list[str]) -> list[str]:
        """Answers for the texts up to the first that crashes the build."""
        joined = "".join(f"{SEPARATOR}{text}{SEPARATOR}{MARKER}" for text in texts)
        *answers, _ = MARKER_ERROR.split(self.run(joined + "\n", "--split-input-file", "-o", "/dev/null").stderr)
        separator_line = 2
        for index, answer in enumerate(answers):
            answers[index] = _with_own_lines(answer, separator_line)
            separator_line += texts[index].count("\n") + 4
        return answers if len(answers) == len(texts) else [*answers, "build: error: crashed"]


def _with_own_lines(stderr: str, separator_line: int) -> str:
    """Locations as the chunk alone would give them."""
    return LOCATION.sub(lambda at: f"input.mlir:{int(at[2]) - 1 if at[2] else int(at[3]) - separator_line}", stderr)


def chunks(folder: Path) -> Iterator[tuple[str, str]]:
    """Each chunk with its half. The half goes by the file's path, so all releases of a file are in the same one."""
    for path in sorted(folder.rglob("*.mlir")):
        digest = hashlib.sha256(path.relative_to(folder).as_posix().encode()).digest()
        for chunk in path.read_text(errors="replace").split("// -----"):
            source = ScannedText(re.sub(r"//.*expected-.*", "", chunk.lstrip("-")))
            dialects = {op.name.partition(".")[0] for op in source.ops if "." in op.name}
            if dialects and dialects <= DIALECTS:
                code = "\n".join(line.rstrip() for line in source.code.splitlines() if line.strip())
                yield ("held-out" if digest[0] % 2 else "development"), code


def stale_chunks(folders: list[Path], half: str, old: list[Build], new: Build) -> list[str]:
    halves: dict[str, set[str]] = {"development": set(), "held-out": set()}
    for folder in folders:
        for name, code in chunks(folder):
            halves[name].add(code)
    halves["held-out"] -= halves["development"]  # tests get copied between files
    refused = [text for text, complaint in new.complaints(sorted(halves[half])).items() if complaint]
    return sorted({text for build in old for text, complaint in build.complaints(refused).items() if not complaint})


def report(results: dict[str, tuple[Attempt | None, str | None]], causes: bool) -> None:
    ported = [attempt for attempt, _ in results.values() if attempt]
    exact = sum(not attempt.lossy for attempt in ported)
    print(f"{len(results)} stale chunks, {len(ported)} ported ({len(ported) / max(len(results), 1):.1%})")
    print(f"{exact} of them without a lossy rule")
    if causes:
        errors = (first_error(stderr or "") for attempt, stderr in results.values() if not attempt)
        for message, count in Counter(error.message[:100] for error in errors if error).most_common():
            print(f"{count:5} {message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tests", type=Path, nargs="+", required=True, help="mlir/test folders")
    parser.add_argument("--old", type=Path, nargs="+", required=True, help="a chunk counts if one of these accepts it")
    parser.add_argument("--new", type=Path, required=True, help="the mlir-opt to port to")
    parser.add_argument("--half", choices=("held-out", "development"), default="held-out")
    parser.add_argument("--cache", help="a file that keeps the builds' answers between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, dbm.open(options.cache or f"{scratch}/cache", "c") as cache:
        new = Build(options.new, cache)
        stale = stale_chunks(options.tests, options.half, [Build(path, cache) for path in options.old], new)
        # Causes are shown for the development half only, so that no rule gets written from the other.
        report(new.port_all(stale), causes=options.half == "development")


if __name__ == "__main__":
    main()
