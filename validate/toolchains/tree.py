"""A checkout with its build folder, which moves from commit to commit, so that each build reuses the last."""

import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.fingerprint import digest
from mlirbugs.validate.toolchains import precompiled
from mlirbugs.validate.toolchains.compilers import compiler_options, find_cmake, find_ninja
from mlirbugs.validate.toolchains.families import Family, find_families
from mlirbugs.validate.toolchains.manifest import Manifest, read_manifest
from mlirbugs.validate.toolchains.recipe import CMAKE_OPTIONS
from mlirbugs.validate.toolchains.repository import git
from mlirbugs.validate.toolchains.steps import StepFailed, Steps

HEADERS_AT_ONCE = 4  # each takes up to 2 GB


class BuildTree:
    def __init__(self, folder: Path, log_file: Path, lock: IO[str]) -> None:
        self.folder, self.source, self.build = folder, folder / "source", folder / "build"
        self._precompiled = folder / "precompiled"
        self._steps = Steps(folder, log_file, lock)

    def make(self, cmake_options: Sequence[str]) -> None:
        with closing(self._steps):
            self._configure(cmake_options)
            manifest = read_manifest(self.build)
            if "mlir-opt" not in manifest.targets:
                raise MlirbugsError("this commit has no mlir-opt target")
            foreseen = subprocess.run([*self._ninja, "-n", *manifest.targets], capture_output=True, errors="replace")
            self._steps.expect(len(foreseen.stdout.splitlines()) - 1)
            self._precompile(find_families(self.source, manifest), manifest)
            self._run_ninja(manifest.targets, is_last=True)

    def _configure(self, cmake_options: Sequence[str]) -> None:
        command = [find_cmake(self.source), "-G", "Ninja", "-S", "source/llvm", "-B", "build", *CMAKE_OPTIONS]
        command += [f"-DCMAKE_MAKE_PROGRAM={self._ninja[0]}"]
        command += [f"-DPython3_EXECUTABLE={os.path.realpath(sys.executable)}"]
        command += [*precompiled.write_launchers(self._precompiled), *compiler_options(cmake_options), *cmake_options]
        scripts = git(self.source, "ls-files", "--stage", "*CMakeLists.txt", "*.cmake")
        settings = [os.environ.get(name, "") for name in ("CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS")]
        wanted, stamp = digest(*command, scripts, *settings), self.build / "configured"
        if not stamp.exists() or stamp.read_text() != wanted:
            # The cache would hold another commit's defaults, or the findings of a broken-off check.
            for stale in (stamp, self.build / "CMakeCache.txt"):
                stale.unlink(missing_ok=True)
            self._steps.run(command)
            stamp.write_text(wanted)
        self._run_ninja(["build.ninja"])

    def _precompile(self, families: list[Family], manifest: Manifest) -> None:
        precompiled.write_plans(self._precompiled, families)
        waves = sorted({family.rule.wave for family in families})
        for wave in waves:
            due = [family for family in families if family.rule.wave <= wave]
            reached = frozenset[str]().union(*(family.reached for family in due))
            # What is included is only guessed, so the last wave checks all families against all generated headers.
            is_last = wave and wave == waves[-1]
            self._run_ninja(sorted(name for path, name in manifest.generated.items() if is_last or path in reached))
            with ThreadPoolExecutor(min(HEADERS_AT_ONCE, os.cpu_count() or 1)) as pool:
                list(pool.map(partial(precompiled.refresh, self._precompiled), due))
            precompiled.offer_objects(self._precompiled, families)

    @cached_property
    def _ninja(self) -> list[str]:
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL")
        return [find_ninja(), "-C", str(self.build), *(["-j", jobs] if jobs else [])]

    def _run_ninja(self, targets: Sequence[str], is_last: bool = False) -> None:
        while targets:
            try:
                return self._steps.run([*self._ninja, *targets], is_last)
            except StepFailed as failure:
                if not precompiled.withdraw_plans(self._precompiled, self.build, failure.output):
                    raise
