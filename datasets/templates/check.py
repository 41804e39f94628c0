"""`check.py crash|error COMMAND…` fails if the command crashes or hangs, or with `error`, if it prints any error."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS = 60
FATAL = re.compile(rb"^LLVM ERROR: |^==\d+==ERROR: ", re.M)
NOTHING_TESTED = re.compile(Path(__file__).with_name("nothing-tested.regex").read_bytes(), re.X)

forbidden, *command = sys.argv[1:]
try:
    # In an empty folder, so that the input can name no file of yours.
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(command, stderr=subprocess.PIPE, timeout=SECONDS, cwd=tempfile.mkdtemp(dir=scratch))
except FileNotFoundError:
    sys.exit(f"{command[0]} was not found; give lit its folder with --param tools=FOLDER")
except subprocess.TimeoutExpired:
    sys.exit(f"{command[0]} was still running after {SECONDS} s")
sys.stderr.buffer.write(done.stderr)
if done.returncode > 0 and NOTHING_TESTED.search(done.stderr):
    sys.exit(f"{command[0]} lacks a flag, a syntax, a target or a file that the test needs, so nothing was tested")
has_crashed = done.returncode < 0 or (done.returncode > 0 and FATAL.search(done.stderr))
has_error = done.returncode != 0 or b"error: " in done.stderr
sys.exit(1 if has_crashed or (forbidden == "error" and has_error) else 0)
