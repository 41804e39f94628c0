"""What CMake wrote into a build folder: the files that the tools need, and how each is compiled."""

import os
import re
import shlex
from pathlib import Path

import msgspec
from msgspec import Struct

from mlirbugs.validate.toolchains.recipe import LIBRARIES, PROGRAMS


class CompileCommand(Struct, frozen=True):
    source: str
    output: str
    arguments: tuple[str, ...]  # with the compiler, and without the two files


class Manifest(Struct, frozen=True):
    targets: list[str]
    commands: list[CompileCommand]
    generated: dict[str, str]  # Ninja's name for each generated header, by its path
    can_precompile: bool


class _Entry(Struct):
    file: str
    command: str


def read_manifest(build: Path) -> Manifest:
    # `ninja -t inputs` would do, but its versions leave out different parts.
    text = (build / "build.ninja").read_text(errors="replace")
    inputs: dict[str, list[str]] = {}
    for outputs, rule in re.findall(r"^build (.*?): (.*)", text, re.M):
        inputs |= dict.fromkeys(outputs.split(), rule.replace("|", "").split()[1:])
    targets = [target for target in (*PROGRAMS, *LIBRARIES) if target in inputs]
    needed, found = set[str](), set(targets)
    while found:
        needed |= found
        found = {name for each in found for name in inputs.get(each, ())} - needed
    commands = []
    for entry in msgspec.json.decode((build / "compile_commands.json").read_bytes(), type=list[_Entry]):
        words = shlex.split(entry.command) if re.search(r"""["'\\]""", entry.command) else entry.command.split()
        *arguments, _, output, _, _ = words  # CMake ends each with `-o OUTPUT -c SOURCE`
        if output in needed:
            commands.append(CompileCommand(os.path.normpath(entry.file), output, tuple(arguments)))
    headers = [name for name in needed & inputs.keys() if re.fullmatch(r"[^/].*\.(?:h|inc|def)", name)]
    return Manifest(targets, commands, {f"{build}/{name}": name for name in headers}, _can_precompile(build, text))


def _can_precompile(build: Path, steps: str) -> bool:
    found = max(build.glob("CMakeFiles/*/CMakeCXXCompiler.cmake"), key=os.path.getmtime, default=None)
    is_clang = found is not None and 'CMAKE_CXX_COMPILER_ID "Clang"' in found.read_text(errors="replace")
    settings = (build / "CMakeCache.txt").read_text(errors="replace")
    is_launched = len(re.findall(r"_LAUNCHER:\w+=.*/precompiled/", settings)) == 2  # a user's own replaces ours
    is_static = not re.search(r"^(BUILD_SHARED_LIBS|\w+_LINK_\w+_DYLIB):\w+=(?i:ON|1|TRUE|YES)$", settings, re.M)
    # Only these linkers can pick among loose objects.
    return is_clang and is_launched and is_static and re.search(r"-fuse-ld=.*(lld|gold|mold)", steps) is not None
