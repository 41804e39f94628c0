"""The CPU time of compiling a seeded sample of a build's files: GCC at -O3 against the recipe.

Needs a finished build tree, which it only reads: run `mlirbugs toolchain install COMMIT` first.
"""

import argparse
import os
import random
import resource
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlirbugs.validate.toolchains import precompiled
from mlirbugs.validate.toolchains.compilers import find_cmake
from mlirbugs.validate.toolchains.families import find_families
from mlirbugs.validate.toolchains.manifest import read_manifest
from mlirbugs.validate.toolchains.options import BuildOptions
from mlirbugs.validate.toolchains.recipe import CMAKE_OPTIONS
from mlirbugs.validate.toolchains.shelf import trees

OPTIMIZED = ("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_COMPILER=gcc", "-DCMAKE_CXX_COMPILER=g++")
seconds: Counter[str] = Counter()


@contextmanager
def charged(*accounts: str) -> Iterator[None]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    yield
    for account in accounts:
        seconds[account] += sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compare(tree: Path, scratch: Path, count: int, seed: int) -> None:
    manifest, optimized, headers = read_manifest(tree / "build"), scratch / "optimized", scratch / "precompiled"
    configure = [find_cmake(tree / "source"), "-GNinja", "-S", tree / "source/llvm", "-B", optimized]
    subprocess.run([*configure, *CMAKE_OPTIONS, *OPTIMIZED], check=True, capture_output=True)
    baseline = {command.output: command for command in read_manifest(optimized).commands}
    commands = sorted((each for each in manifest.commands if each.source.endswith(".cpp")), key=lambda c: c.output)

    families = find_families(tree / "source", manifest)
    precompiled.write_launchers(headers)
    precompiled.write_plans(headers, families)
    for family in families:
        with charged("headers"):
            precompiled.refresh(headers, family)

    for command in random.Random(seed).sample(commands, count):
        (scratch / "build" / command.output).parent.mkdir(parents=True, exist_ok=True)
        files = ["-MD", "-o", command.output, "-c", command.source]
        # Both read the tree's generated headers.
        old = [word.replace(str(optimized), str(tree / "build")) for word in baseline[command.output].arguments]
        part = "MLIR" if command.output.startswith("tools/mlir") else "LLVM"
        for side, arguments in (("old", old), ("new", [headers / "compile", *command.arguments])):
            with charged(side, f"{side} {part}", f"{side} {command.output}"):
                subprocess.run([*arguments, *files], cwd=scratch / "build", check=True, capture_output=True)
        old_time, new_time = (seconds[f"{side} {command.output}"] for side in ("old", "new"))
        print(f"{old_time:6.1f} {new_time:5.2f}  {os.path.relpath(command.source, tree)}", flush=True)

    share = seconds["headers"] * count / len(commands)
    print(f"\n{count} of {len(commands)} files, seed {seed}. The baseline: {shlex.join(OPTIMIZED)}")
    for part in ("LLVM", "MLIR"):
        print(f"{part}: {seconds[f'old {part}']:.0f} s against {seconds[f'new {part}']:.1f} s")
    print(f"{len(families)} precompiled headers: {seconds['headers']:.0f} s, of which the sample bears {share:.1f} s")
    print(f"In all: {seconds['old']:.0f} s against {seconds['new'] + share:.1f} s", end=", ")
    print(f"{seconds['old'] / (seconds['new'] + share):.1f} times as much")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    if not (found := trees().get(BuildOptions().tree_name)):
        parser.error("the cache has no build tree; run `mlirbugs toolchain install COMMIT` first")
    with tempfile.TemporaryDirectory() as folder:
        compare(found, Path(folder), chosen.files, chosen.seed)
