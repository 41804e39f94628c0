"""What a run sees of the machine: system libraries, the toolchain under one fixed name, and nothing else."""

import os
import re
import shutil
from collections import Counter

from mlirbugs.core.folders import cache_folder
from mlirbugs.syntax.command import Stage
from mlirbugs.syntax.tools import Work
from mlirbugs.validate.running.fitting import INCLUDE_FOLDER, library_path
from mlirbugs.validate.toolchains.bubblewrap import SCRATCH, is_system, system_mounts
from mlirbugs.validate.toolchains.installation import Installation

# Each mount costs time, so a build of hundreds of shared libraries shows its library folder.
MAX_SINGLE_LIBRARIES = 24

# Starting llvm-symbolizer is most of a crash's time. With no names from this stand-in, LLVM prints module+offset.
_STAND_IN = "#!{shell}\nwhile read -r _; do printf '??\\n??:0:0\\n\\n'; done\n"
_SANDBOX_SHELL, _SANDBOX_STAND_IN = "/toolchain/libexec/sh", "/toolchain/libexec/llvm-symbolizer"
# Where a toolchain brings its own copy of these, their frames stay unnamed, like the system's.
_RUNTIME = re.compile(r"lib(?:c|stdc\+\+|c\+\+|c\+\+abi|gcc_s)\.so")


def stand_in(shell: str) -> str:
    script = cache_folder("stand-ins", shell.replace("/", "_")) / "llvm-symbolizer"
    if not script.exists():
        draft = script.with_suffix(f".{os.urandom(8).hex()}")  # threads, and machines, share the cache
        draft.write_text(_STAND_IN.format(shell=shell))
        draft.chmod(0o755)
        draft.replace(script)
    return str(script)


class View:
    def __init__(self, installation: Installation) -> None:
        self.tools = {name: f"/toolchain/bin/{name}" for name in installation.tools}
        # From the path that a run sees to the file on this machine.
        self.modules = {self.tools[name]: path for name, path in installation.tools.items()}
        self.runner_libraries = {library_path(name): path for name, path in installation.runner_libraries.items()}
        self._include, self._mounts = installation.include, {}
        self._needs_proc = bool(installation.toolchain.sanitizers)
        search_path = ["/toolchain/lib"]
        crowds = Counter(os.path.dirname(path) for path in installation.linked.values())
        for name, path in installation.linked.items():
            folder = os.path.dirname(path)
            if is_system(path):
                seen_folder = os.path.normpath(folder)
            elif crowds[folder] > MAX_SINGLE_LIBRARIES:
                seen_folder = f"/toolchain/lib{list(crowds).index(folder)}"
                self._mounts[seen_folder] = folder
            else:
                seen_folder = search_path[0]
                self._mounts[f"{seen_folder}/{name}"] = path
            search_path.append(seen_folder)
            if name.lower().startswith(("libllvm", "libmlir")) or not (is_system(path) or _RUNTIME.match(name)):
                self.modules[f"{seen_folder}/{name}"] = path
        self.environment = {
            "LD_LIBRARY_PATH": ":".join(dict.fromkeys(search_path)),
            "LLVM_SYMBOLIZER_PATH": _SANDBOX_STAND_IN,
            "TMPDIR": SCRATCH,  # without one, LLVM's crash handler turns a SIGSEGV into exit 1
        }
        self._mounts |= {_SANDBOX_SHELL: shutil.which("sh") or "/bin/sh", _SANDBOX_STAND_IN: stand_in(_SANDBOX_SHELL)}

    def as_if_sandboxed(self, log: str) -> str:
        """The log of a run outside the sandbox, with the paths that it would have had inside."""
        by_name = {os.path.basename(seen): seen for seen in self.modules}

        def module(found: re.Match[str]) -> str:
            name = os.path.basename(found[0])
            return found[0] if is_system(found[0]) else by_name.get(name, f"/toolchain/lib/{name}")

        for seen in self.tools.values():
            log = log.replace(self.modules[seen], seen)
        return re.sub(r"(?<=\()/[^\n()]+(?=\+0x)", module, log)

    def mounts(self, stage: Stage) -> list[str]:
        """Bubblewrap's arguments."""
        files = self._mounts | {self.tools[stage.tool]: self.modules[self.tools[stage.tool]]}
        if stage.work is Work.EXECUTES:
            files |= self.runner_libraries
        if self._include and stage.work is Work.GENERATES:
            files[f"{INCLUDE_FOLDER}/mlir"] = f"{self._include}/mlir"
        arguments = [*system_mounts(), "--dev-bind", "/dev/null", "/dev/null"]
        for seen, real in files.items():
            arguments += ["--ro-bind", real, seen]
        if stage.tool == "iree-compile":  # it starts its linker through the shell
            arguments += ["--symlink", _SANDBOX_SHELL, "/bin/sh"]
        return arguments + (["--proc", "/proc"] if self._needs_proc else [])
