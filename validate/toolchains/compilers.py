"""The compiler, linker, CMake and Ninja of a build: the user's choice, else the machine's, else conda-forge's."""

import logging
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.folders import cache_folder
from mlirbugs.validate.toolchains.shelf import BUILD_TOOLS, locked

log = logging.getLogger(__name__)

Version = tuple[int, ...]

OLDEST_CMAKE = (3, 23)  # tells Ninja what each TableGen run reads
OLDEST_NINJA = (1, 10)  # takes a dependency file for a step with several outputs
OLDEST_CLANG = (20, 0)  # loads from a precompiled header only the specializations that a file uses
CONDA_CLANG = 21
CONDA_LIBSTDCXX = 12  # later ones include less than old commits rely on


def find_cmake(source: Path) -> str:
    asked = re.search(r"cmake_minimum_required\(VERSION ([\d.]+)", (source / "llvm/CMakeLists.txt").read_text())
    return _recent("cmake", max(OLDEST_CMAKE, _version_in(asked[1] if asked else "")))


def find_ninja() -> str:
    return _recent("ninja", OLDEST_NINJA)


def chosen_compiler(cmake_options: Sequence[str]) -> str | None:
    """The user's C++ compiler, which must exist."""
    named = [found[1] for option in cmake_options if (found := re.match(r"-DCMAKE_CXX_COMPILER(?::\w+)?=(.*)", option))]
    compiler = next(iter(named[-1:] or os.environ.get("CXX", "").split()), None)
    if compiler and not shutil.which(compiler):
        raise MlirbugsError(f"building LLVM needs a C++ compiler ({compiler}); install it, or let mlirbugs choose")
    return compiler


def compiler_options(cmake_options: Sequence[str]) -> list[str]:
    compiler = chosen_compiler(cmake_options)
    chooses_in_cmake = any(re.match("-DCMAKE_(C_COMPILER|TOOLCHAIN_FILE)[:=]|--toolchain", o) for o in cmake_options)
    if compiler or chooses_in_cmake or os.environ.get("CC"):
        return _linker_options(compiler or "")
    if (clang := shutil.which("clang++")) and _version_of(clang) >= OLDEST_CLANG:
        return [*_clang_options(Path(clang).parent), *_linker_options(clang)]
    arch = "64" if platform.machine() == "x86_64" else platform.machine()
    packages = [f"{name}={CONDA_CLANG}" for name in ("clangxx", "lld", "llvm-tools")]
    packages += [f"{name}-devel_linux-{arch}={CONDA_LIBSTDCXX}" for name in ("libstdcxx", "libgcc")]
    try:
        folder = _from_conda(f"clang-{CONDA_CLANG}", packages)
    except MlirbugsError as error:
        if not shutil.which("c++"):
            raise MlirbugsError(f"building LLVM needs a C++ compiler, and {error}") from error
        log.warning("%s; the machine's compiler takes about three times as long", error)
        return _linker_options("")
    # The tools must outlive the compiler's folder, and the machine's libraries don't fit its system headers.
    linking = [f"-DCMAKE_{kind}_LINKER_FLAGS=-static-libstdc++ -static-libgcc" for kind in ("EXE", "SHARED")]
    libraries = [f"-DLLVM_ENABLE_{name}=OFF" for name in ("ZLIB", "ZSTD", "LIBXML2", "TERMINFO", "LIBEDIT", "LIBPFM")]
    return [*_clang_options(folder), "-DLLVM_USE_LINKER=lld", *linking, *libraries]


def _linker_options(compiler: str) -> list[str]:
    if shutil.which("ld.lld"):
        return ["-DLLVM_USE_LINKER=lld"]
    if "clang" in Path(compiler).name:  # its precompiled headers are of no use without
        try:
            return [f"-DLLVM_USE_LINKER={_from_conda('lld', [f'lld={CONDA_CLANG}'])}/ld.lld"]
        except MlirbugsError as error:
            log.warning("%s; the build takes about three times as long", error)
    return []


def _clang_options(folder: Path) -> list[str]:
    return [f"-DCMAKE_C_COMPILER={folder}/clang", f"-DCMAKE_CXX_COMPILER={folder}/clang++"]


def _recent(program: str, oldest: Version) -> str:
    if (found := shutil.which(program)) and _version_of(found) >= oldest:
        return found
    version = ".".join(map(str, oldest))
    return str(_from_conda(f"{program}-{version}", [f"{program}>={version}"]) / program)


def _version_of(program: str) -> Version:
    return _version_in(subprocess.run([program, "--version"], capture_output=True, errors="replace").stdout)


def _version_in(text: str) -> Version:
    found = re.search(r"(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


def _from_conda(name: str, packages: Sequence[str]) -> Path:
    """Installs in place, since a package may hold its own path, and returns the folder of programs."""
    from mlirbugs.validate.toolchains.conda import install_packages, solve_packages

    prefix = cache_folder(BUILD_TOOLS) / name
    with locked(name):
        if not (prefix / "complete").exists():
            log.info("installing %s from conda-forge", packages[0])
            shutil.rmtree(prefix, ignore_errors=True)
            install_packages(solve_packages(*packages), prefix)
            (prefix / "complete").touch()
    return prefix / "bin"
