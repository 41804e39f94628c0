"""Runs a pipe on one toolchain, stage by stage, each in a sandbox of its own."""

import os
import re
import resource
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Self

from msgspec.structs import replace

from mlirbugs.core.results import Exceeded, Limits, Run, Settings
from mlirbugs.syntax.command import Case, Stage
from mlirbugs.syntax.tools import Work
from mlirbugs.validate.running.sandbox_view import View, stand_in
from mlirbugs.validate.running.seccomp import threads_only_filter
from mlirbugs.validate.running.symbolizer import Symbolizer, find_symbolizer
from mlirbugs.validate.running.watchdog import Watchdog, start_reaper
from mlirbugs.validate.toolchains.bubblewrap import ISOLATION, SCRATCH, find_bubblewrap, scratch_mounts
from mlirbugs.validate.toolchains.confinement import confinement
from mlirbugs.validate.toolchains.installation import Installation

# Of each stream, the start and the end are kept. A crash's message and trace stand at the end.
KEPT_START, KEPT_END = 64 << 10, 448 << 10
CUT_MARK = "\n[… cut …]\n"
STACK_BYTES = 8 << 20  # fixed, so that a stack overflow doesn't depend on the caller's shell

_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_OUT_OF_MEMORY = re.compile(r"^(?:LLVM ERROR: out of memory|terminate called .*std::bad_alloc)", re.M)
_NOT_LOADED = 127  # the dynamic loader's exit status
_SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "symbolize=0:detect_leaks=0",
    "UBSAN_OPTIONS": "symbolize=0:print_stacktrace=1:halt_on_error=1",
}
_NO_SANDBOX = re.compile(r"bwrap: (?!.*error: ).*\n")


class Executor:
    def __init__(self, installation: Installation, settings: Settings, jobs: int = 1) -> None:
        self._installation, self._limits = installation, settings.limits
        self._bubblewrap = find_bubblewrap() if settings.sandbox else None
        self._view = View(installation)
        # Made before any run starts: a script that another thread still writes cannot be executed.
        shown = self._view.environment if settings.sandbox else {"LLVM_SYMBOLIZER_PATH": stand_in("/bin/sh")}
        self._environment = shown | (_SANITIZER_OPTIONS if installation.toolchain.sanitizers else {})
        symbolizer = installation.symbolizer or find_symbolizer()
        confined = confinement(Path(symbolizer)) if settings.sandbox else []
        self._symbolizer = Symbolizer([*confined, symbolizer], self._view.modules)
        self._slots = threading.Semaphore(jobs)
        self.threads = jobs + 2  # the spare ones name frames and judge while `jobs` runs go on
        self.cancelled = threading.Event()
        self.started = 0

    def __enter__(self) -> Self:
        self._reaper = start_reaper()
        return self

    def __exit__(self, *_: object) -> None:
        self._symbolizer.close()
        self._reaper.communicate()

    def run(self, case: Case, seconds: float, whole: bool = False) -> Run:
        """`seconds` is for each stage. Raises OSError where the fault is ours or the machine's."""
        limits = replace(self._limits, seconds=seconds)
        with self._slots, ExitStack() as files:
            if self.cancelled.is_set():
                raise OSError("the validation was cancelled")
            start = time.monotonic()
            self.started += 1
            stdin, stderr = _memory_file(files, case.input.encode()), _memory_file(files)
            for index, stage in enumerate(case.command.stages):
                stdout = _memory_file(files)
                input_file = None if index else case.command.input_name
                status, exceeded = self._run_stage(stage, input_file, stdin, stdout, stderr, limits)
                stdin = stdout
                stdin.seek(0)
                if status or exceeded:
                    break
            taken = round(time.monotonic() - start, 3)
            sizes = [os.fstat(stream.fileno()).st_size for stream in (stdout, stderr)]
            output, errors = _kept(stdout, whole), _kept(stderr, whole)
        # Bubblewrap reports a signal as a shell does.
        number = -status if status < 0 else status - 128 if 128 < status < 160 else None
        if stage.work is Work.EXECUTES and status > 0:
            number = None if number in _FROM_OUTSIDE else number  # its code can exit, and print, as it likes
        elif not exceeded and (number in _FROM_OUTSIDE or status == _NOT_LOADED or _NO_SANDBOX.fullmatch(errors)):
            raise OSError(f"ended from outside by signal {number}" if number else errors.partition("\n")[0])
        if number == signal.SIGXFSZ or max(sizes) >= self._limits.output_bytes:
            exceeded = Exceeded.OUTPUT
        elif number == signal.SIGABRT and _OUT_OF_MEMORY.search(errors):
            exceeded = Exceeded.MEMORY
        if exceeded:
            end = None if whole else KEPT_START
            return Run(index, None, None, exceeded, taken, output[:end], self._public(errors[:end]))
        return Run(index, None if number else status, number, None, taken, output, self._public(errors))

    def _public(self, errors: str) -> str:
        """With named frames, and the toolchain's files as the sandbox shows them."""
        if not self._bubblewrap:
            errors = self._view.as_if_sandboxed(errors)
        return self._symbolizer.name_frames(errors)

    def _run_stage(
        self,
        stage: Stage,
        input_file: str | None,
        stdin: IO[bytes],
        stdout: IO[bytes],
        stderr: IO[bytes],
        limits: Limits,
    ) -> tuple[int, Exceeded | None]:
        arguments = (input_file, *stage.args) if input_file else stage.args
        with ExitStack() as resources:
            if self._bubblewrap:
                options, passed = self._sandbox_options(stage, input_file, stdin, resources)
                # Bubblewrap waits for its options, which leaves time to set the limits first.
                reading, writing = os.pipe()
                resources.callback(os.close, reading)
                gate: IO[bytes] = resources.enter_context(open(writing, "wb"))
                command = [self._bubblewrap, "--args", str(reading), self._view.tools[stage.tool], *arguments]
                passed, folder, environment = [*passed, reading], None, {}
            else:
                folder = resources.enter_context(tempfile.TemporaryDirectory())
                if input_file:
                    Path(folder, input_file).write_bytes(stdin.read())
                command, passed = [self._installation.tools[stage.tool], *arguments], []
                environment = self._environment | {"TMPDIR": folder}
            process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=passed,
                cwd=folder,
                env=environment,
                process_group=self._reaper.pid,
            )
            watchdog = Watchdog(process.pid, limits, self.cancelled)
            resources.callback(process.kill)
            resources.callback(watchdog.finished.set)
            self._limit(process.pid)
            if self._bubblewrap:
                gate.write(b"".join(os.fsencode(option) + b"\0" for option in options))
                gate.close()
            watchdog.start()
            return process.wait(), watchdog.exceeded

    def _sandbox_options(
        self, stage: Stage, input_file: str | None, stdin: IO[bytes], resources: ExitStack
    ) -> tuple[list[str], list[int]]:
        options = [
            *ISOLATION,
            *self._view.mounts(stage),
            *scratch_mounts(4 * self._limits.output_bytes),
        ]
        passed = []
        if input_file:
            passed.append(os.dup(stdin.fileno()))
            resources.callback(os.close, passed[-1])
            options += ["--file", str(passed[-1]), f"{SCRATCH}/{input_file}"]
        if stage.work is Work.EXECUTES:
            options.append("--new-session")  # or its code could signal the other runs, which share a process group
            if program := threads_only_filter():
                passed.append(_memory_file(resources, program).fileno())
                options += ["--seccomp", str(passed[-1])]
        for name, value in self._environment.items():
            options += ["--setenv", name, value]
        return [*options, "--remount-ro", "/"], passed

    def _limit(self, pid: int) -> None:
        limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_FSIZE: self._limits.output_bytes,
            resource.RLIMIT_STACK: STACK_BYTES,
        }
        if not self._installation.toolchain.sanitizers:  # they reserve terabytes
            # This stops what grows faster than the watchdog polls, with room for threads' stacks.
            limits[resource.RLIMIT_DATA] = 2 * self._limits.memory_bytes + STACK_BYTES * (os.cpu_count() or 1)
        for which, value in limits.items():
            with suppress(ProcessLookupError, PermissionError, ValueError):  # it has ended, or has a lower limit
                resource.prlimit(pid, which, (value, value))


def _memory_file(files: ExitStack, content: bytes = b"") -> IO[bytes]:
    file = files.enter_context(open(os.memfd_create("mlirbugs"), "w+b", buffering=0))  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file


def _kept(stream: IO[bytes], whole: bool) -> str:
    descriptor = stream.fileno()
    size = os.fstat(descriptor).st_size
    if whole or size <= KEPT_START + KEPT_END:
        return os.pread(descriptor, size, 0).decode(errors="replace")
    start, end = os.pread(descriptor, KEPT_START, 0), os.pread(descriptor, KEPT_END, size - KEPT_END)
    return start.decode(errors="replace") + CUT_MARK + end.decode(errors="replace")
