"""Names the frames of our own runs, through one resident llvm-symbolizer."""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.validate.toolchains.fetched import from_conda_forge

# LLVM prints at most 256 frames; a program can print what it likes.
MAX_FRAMES = 512
_UNNAMED = re.compile(r"^ *#(\d+) 0x[0-9a-f]+ +\((/[^\n]*?)\+(0x[0-9a-f]{1,16})\)(?: \(BuildId: \w+\))?$", re.M)

Name = tuple[str, str]  # a function and its place


def find_symbolizer() -> str:
    """For a toolchain that has none. Any release's will do, and without names a fifth of all crashes look new."""
    if plain := shutil.which("llvm-symbolizer"):
        return plain
    # Debian and Ubuntu install `llvm-symbolizer-18`, and the plain name only with a further package.
    versioned = {
        int(version): str(path)
        for folder in reversed(os.get_exec_path())
        for path in Path(folder).glob("llvm-symbolizer-*")
        if (version := path.name.rpartition("-")[2]).isdecimal() and shutil.which(path)
    }
    if versioned:
        return versioned[max(versioned)]
    try:
        return from_conda_forge("llvm-tools", "llvm-symbolizer")
    except MlirbugsError as error:
        raise MlirbugsError(f"crashes cannot be compared without llvm-symbolizer; put one on PATH ({error})") from error


class Symbolizer:
    def __init__(self, command: Sequence[str], modules: Mapping[str, str]) -> None:
        """Only `modules`, from the path in a trace to the file, are ever opened."""
        self._command, self._modules = command, modules
        self._names: dict[tuple[str, str], list[Name]] = {}
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def name_frames(self, log_text: str) -> str:
        """Each address becomes its offset, so that two runs of one crash read the same."""
        if "+0x" not in log_text:
            return log_text
        addresses = [(module, offset) for _, module, offset in _UNNAMED.findall(log_text)[:MAX_FRAMES]]
        with self._lock:
            for address in addresses:
                if address not in self._names and address[0] in self._modules:
                    self._names[address] = self._ask(*address)
        index = 0

        def named(match: re.Match[str]) -> str:
            nonlocal index
            number, module, offset = match.groups()
            index = 0 if number == "0" else index
            lines = []
            for function, place in self._names.get((module, offset)) or [("??", "??")]:
                where = f"({module}+{offset})" if place.startswith("??") else place
                name = "" if function == "??" else f"{function} "
                lines.append(f"{f'#{index}':>3} {int(offset, 16):#018x} {name}{where}")
                index += 1
            return "\n".join(lines)

        return _UNNAMED.sub(named, log_text)

    def _ask(self, module: str, offset: str) -> list[Name]:
        # A sandbox ends with the thread that started it, so one silence calls for a new start.
        for _ in range(2):
            self._process = self._process or self._start()
            with suppress(BrokenPipeError):
                print(f'"{self._modules[module]}" {offset}', file=self._process.stdin, flush=True)
            lines = list(takewhile(bool, map(str.strip, self._process.stdout or ())))
            if lines and self._process.poll() is None:
                return list(zip(lines[::2], lines[1::2], strict=False))
            self.close()
        raise OSError("llvm-symbolizer stopped answering")

    def _start(self) -> "subprocess.Popen[str]":
        # The empty environment keeps it from asking a debuginfod server.
        return subprocess.Popen(
            [*self._command, "--functions=linkage", "--inlining", "--demangle", "--basenames"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            errors="replace",
            env={},
            start_new_session=True,
        )
