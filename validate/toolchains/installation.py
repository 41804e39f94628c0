"""A build of LLVM on this machine: its files, its identity and what it can show."""

import hashlib
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.fingerprint import code_version, digest
from mlirbugs.core.folders import cache_folder
from mlirbugs.core.results import Toolchain
from mlirbugs.syntax.tools import MLIR_OPT, RUNNERS, Work, tool_of
from mlirbugs.validate.toolchains.bubblewrap import is_system
from mlirbugs.validate.toolchains.confinement import confinement, may_load

_ID_ORDER = ("mlir-opt", "mlir-translate", "mlir-tblgen", "mlir-pdll", "llc", "opt", *RUNNERS, "lli")
_RUNNER_LIBRARY = re.compile(
    r"lib(mlir_(?:c_runner_utils|runner_utils|async_runtime|float16_utils|apfloat_wrappers))\.so[.\w]*"
)
_LAYOUTS = ("bin", ".", "build/bin", "*/bin", "lib/python*/site-packages/mlir/bin", "*/*/bin")
# IREE's wheel comes first, since the `bin` of its environment holds Python scripts of the same names.
_DOWNSTREAM_LAYOUTS = ("*/*/_mlir_libs", "lib/python*/site-packages/*/*/_mlir_libs", "tools", *_LAYOUTS)
# What IREE's compiler looks for beside its library: its linker, and bitcode for GPUs.
_COMPANIONS = ("iree-lld", "iree_platform_libs/*/*.bc")
_SANITIZERS = {"address": "ASAN", "undefined": "UBSAN", "memory": "MSAN", "thread": "TSAN"}


class Installation(Struct, frozen=True):
    toolchain: Toolchain
    program: str  # mlir-opt, or a downstream project's counterpart
    tools: dict[str, str]
    runner_libraries: dict[str, str]
    linked: dict[str, str]  # by the name that the loader, or a tool, asks for
    symbolizer: str | None
    include: str | None

    @property
    def files(self) -> list[str]:
        return [*self.tools.values(), *self.runner_libraries.values(), *self.linked.values()]


class _Probed(Struct):
    stamps: dict[str, tuple[int, int, int]]
    installation: Installation


def find_mlir_opt(path: Path) -> Path:
    return _find_program(path)[1]


def _find_program(path: Path) -> tuple[str, Path]:
    """The tool that speaks for a build, and its file. One that is given by itself serves as mlir-opt."""
    if path.is_file():
        if "opt" not in path.name:
            raise MlirbugsError(f"{path} is not mlir-opt; give that, or the folder that holds it")
        return MLIR_OPT, path.resolve()
    for layout in _LAYOUTS:
        for found in sorted(path.glob(f"{layout}/mlir-opt")):
            return MLIR_OPT, found.resolve()
    for layout in _DOWNSTREAM_LAYOUTS:
        for found in sorted(path.glob(f"{layout}/*-opt")):
            if (tool := tool_of(found.name)).may_run and tool.work is Work.RUNS_PASSES and found.is_file():
                return found.name, found.resolve()
    raise MlirbugsError(
        f"{path} holds no mlir-opt, nor a project's own, such as iree-opt; "
        "give a build folder, an install, or mlir-opt itself"
    )


def inspect(path: Path, origin: str, commit: str | None = None, committed_at: str | None = None) -> Installation:
    """Probing and hashing take a moment, so the result is kept until one of the files changes."""
    name, mlir_opt = _find_program(path)
    memo = cache_folder("probes") / digest(name, os.fsencode(mlir_opt), code_version("validate/toolchains"))
    installation = None
    with suppress(OSError, msgspec.DecodeError):
        probed = msgspec.msgpack.decode(memo.read_bytes(), type=_Probed)
        if probed.stamps == _stamps(probed.installation):
            installation = probed.installation
    if installation is None:
        installation = _probe(name, mlir_opt)
        memo.write_bytes(msgspec.msgpack.encode(_Probed(_stamps(installation), installation)))
    found = installation.toolchain
    found = replace(found, origin=origin, commit=commit or found.commit, committed_at=committed_at)
    return replace(installation, toolchain=found)


def files_in_use(path: Path) -> list[str]:
    """The tools of the build in this folder, and all that they load."""
    found = _probe(*_find_program(path))
    return found.files + ([found.symbolizer, *_linked_by(found.symbolizer).values()] if found.symbolizer else [])


def _stamps(installation: Installation) -> dict[str, tuple[int, int, int]]:
    # The folder's own time changes when a tool is added.
    files = [os.path.dirname(installation.program), *installation.files]
    return {file: ((stat := os.stat(file)).st_size, stat.st_mtime_ns, stat.st_ino) for file in files}


def version_of(mlir_opt: Path) -> str:
    return _version_in(_output(mlir_opt, "--version"), mlir_opt)


def _version_in(banner: str, mlir_opt: Path) -> str:
    version = re.search(r"LLVM version (\d+\.\d+\.\d+(?:git|-?rc\d+)?)", banner)
    if not version:
        said = banner.strip().partition("\n")[0][:200]
        raise MlirbugsError(f"{mlir_opt} does not work as mlir-opt: `--version` says {said!r}")
    # Some builders of main clear the suffix. Since 18, no release has the minor version 0.
    return f"{version[1]}git" if version[1].endswith(".0.0") and int(version[1].partition(".")[0]) >= 18 else version[1]


def _output(
    program: Path | str, *arguments: str, environment: dict[str, str] | None = None, loading: str | None = None
) -> str:
    """`loading` is the file whose code may run, if that is not the program."""
    sandbox = confinement(Path(loading or program), environment)
    try:
        return subprocess.run(
            [*sandbox, program, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=120,
            env={} if sandbox else os.environ | (environment or {}),
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MlirbugsError(f"cannot run {program}: {getattr(error, 'strerror', error)}") from error


def _linked_by(*programs: str) -> dict[str, str]:
    """Takes programs of one build."""
    found = re.findall(r"^\s+(\S+) => (/.*?) \(0x", _output("ldd", *programs, loading=programs[0]), re.M)
    return {name: path for name, path in found if may_load(Path(programs[0]), path)}


def _probe(tool: str, mlir_opt: Path) -> Installation:
    asking_sanitizers = {f"{prefix}_OPTIONS": "help=1" for prefix in _SANITIZERS.values()}
    banner = _output(mlir_opt, "--version", environment=asking_sanitizers)
    version = _version_in(banner, mlir_opt)
    # A split package keeps LLVM's own tools beside its library.
    llvm_libraries = [Path(path) for name, path in _linked_by(str(mlir_opt)).items() if name.startswith("libLLVM")]
    roots = list(dict.fromkeys([mlir_opt.parent.parent, *(path.parent.parent.resolve() for path in llvm_libraries)]))
    folders = [mlir_opt.parent, *(root / "bin" for root in roots[1:] if root != Path("/usr"))]
    search_path = os.pathsep.join(map(str, folders))
    names = {
        path.name for folder in folders if folder.is_dir() for path in folder.iterdir() if tool_of(path.name).may_run
    }
    found = {name: shutil.which(name, path=search_path) for name in sorted(names, key=_upstream_order)}
    tools = {name: path for name, path in found.items() if path} | {tool: str(mlir_opt)}
    libraries = {
        name[1]: str(path)
        for path in sorted(roots[0].glob("lib/libmlir_*"))
        if (name := _RUNNER_LIBRARY.fullmatch(path.name)) and path.exists()
    }
    linked = _linked_by(*tools.values(), *libraries.values())
    if tool != MLIR_OPT:
        companions = [path for pattern in _COMPANIONS for path in mlir_opt.parent.glob(pattern)]
        linked |= {str(path.relative_to(mlir_opt.parent)): str(path) for path in companions}
    own_files = [
        *tools.values(),
        *libraries.values(),
        # A downstream tool may be a stub around one library, of any name.
        *(
            path
            for name, path in sorted(linked.items())
            if re.match("lib(LLVM|MLIR)", name) or (tool != MLIR_OPT and not is_system(path))
        ),
    ]
    with ThreadPoolExecutor() as pool:
        dialects = pool.submit(copy_context().run, _output, mlir_opt, "--show-dialects")
        flags = pool.submit(copy_context().run, _output, mlir_opt, "--help-hidden")
        identity = digest(*pool.map(_file_digest, own_files))[:12]
    revision = roots[0] / "include/llvm/Support/VCSRevision.h"
    commit = re.search(r"LLVM_REVISION R?\W+([0-9a-f]{40})", revision.read_text()) if revision.exists() else None
    test_passes = re.search(r"[\s,]test[\s,]", dialects.result()) is not None
    toolchain = Toolchain(
        toolchain_id=identity,
        version=version,
        commit=commit[1] if commit else None,
        assertions="with assertions" in banner,
        test_passes=test_passes,
        origin="path",
        optimized="DEBUG build" not in banner,
        tools=tuple(sorted(tools)),
        libraries=tuple(sorted(libraries)),
        sanitizers=tuple(name for name in _SANITIZERS if f"flags for {name}" in banner.lower()),
        test_flags=None if test_passes else tuple(sorted(set(re.findall(r" --(test-[\w-]+)", flags.result())))),
    )
    symbolizer = shutil.which("llvm-symbolizer", path=search_path)
    has_headers = (roots[0] / "include/mlir/IR/OpBase.td").exists()
    include = str(roots[0] / "include") if has_headers else None
    return Installation(toolchain, str(mlir_opt), tools, libraries, linked, symbolizer, include)


def _file_digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _upstream_order(name: str) -> tuple[int, str]:
    """The order of the files is part of a toolchain's id."""
    return (_ID_ORDER.index(name) if name in _ID_ORDER else len(_ID_ORDER)), name
