"""`check.py crash|error COMMAND…` fails if the command crashes or hangs, or with `error`, if it prints any error."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS = 60
FATAL = re.compile(rb"^LLVM ERROR: |^==\d+==ERROR: ", re.M)
NOTHING_TESTED = re.compile(Path(__file__).with_name("nothing-tested.regex").read_bytes(), re.X)


def run(words: "list[str]", stdout: "int | None" = None) -> "subprocess.CompletedProcess[bytes]":
    try:
        # In an empty folder, so that the input can name no file of yours.
        with tempfile.TemporaryDirectory() as scratch:
            folder = tempfile.mkdtemp(dir=scratch)
            return subprocess.run(words, stdout=stdout, stderr=subprocess.PIPE, timeout=SECONDS, cwd=folder)
    except FileNotFoundError:
        sys.exit(f"{words[0]} was not found; give lit its folder with --param tools=FOLDER")
    except subprocess.TimeoutExpired:
        sys.exit(f"{words[0]} was still running after {SECONDS} s")


forbidden, *command = sys.argv[1:]
done = run(command)
sys.stderr.buffer.write(done.stderr)
if done.returncode > 0 and NOTHING_TESTED.search(done.stderr):
    sys.exit(f"{command[0]} lacks a flag, a syntax, a target or a file that the test needs, so nothing was tested")
has_crashed = done.returncode < 0 or (done.returncode > 0 and FATAL.search(done.stderr))
has_error = done.returncode != 0 or b"error: " in done.stderr
if has_crashed or (forbidden == "error" and has_error):
    sys.exit(1)
# Only a pipe's first stage names its input, and so can run again.
runs_passes = command[0].endswith("-opt") and any(word.endswith(".mlir") for word in command[1:2])
if done.returncode and runs_passes and run([*command, "--verify-each=false"], subprocess.DEVNULL).returncode <= 0:
    sys.exit("a pass left IR that the verifier refuses, which is no fix")
