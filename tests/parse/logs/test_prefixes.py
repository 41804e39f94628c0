import subprocess

import pytest
from cases import report_in
from reports import CRASHING

from mlirbugs.parse.issues import parse_report
from mlirbugs.parse.logs.tool_logs import parse_log

# Each takes a line's number.
PREFIXES = {
    "Docker": lambda n: f"#12 {9.5 + n / 10:.3f} ",
    "gh run view --log": lambda n: f"build (linux, gcc)\tRun cmake --build\t2026-03-01T10:11:{n % 60:02}.1234567Z ",
    "ctest": lambda n: "12: ",
    "all three": lambda n: f"test\tBuild image\t2026-03-01T10:11:12.{n:07}Z #7 {n}.25 3: ",
    "docker compose": lambda n: "fuzzer-1  | ",
    "journald": lambda n: f"Mar 01 10:11:{n % 60:02} builder fuzz.sh[812]: ",
    "dmesg-like times": lambda n: f"[{7 * n:5}.001] ",
    "pytest": lambda n: "E       ",
    "cat -n": lambda n: f"{n + 1:6}\t",
    "a quote": lambda n: "> ",
}
LOGS = {
    "unreachable": "unknown kind\nUNREACHABLE executed at /src/Lane.cpp:12!\n",
    "no symbolizer": "3  libc.so.6 0x00007f4d218ba729\n4  mlir-opt  0x000055d0c4101d25 mlir::fold(int) + 72\n",
    "sanitizer": "==7==ERROR: AddressSanitizer: heap-use-after-free\n    #0 0x55d0c4 in mlir::fold() F.cpp:1\n",
    "error": 'a.mlir:2:3: error: no such lane\n  lane.drop "LLVM ERROR"\n  ^\n',
}


def prefixed(log, prefix):
    return "".join((prefix(number) + line).rstrip() + "\n" for number, line in enumerate(log.splitlines()))


@pytest.fixture(scope="module")
def crash(mlir_opt):
    return subprocess.run([mlir_opt(22)], input=CRASHING, capture_output=True, text=True).stderr


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefix_changes_nothing(crash, prefix):
    assert parse_log(crash).stack
    for log in (crash, crash[crash.index("Stack dump:") + 12 :], *LOGS.values()):
        assert parse_log("another step\n" + prefixed(log, PREFIXES[prefix])) == parse_log(log) is not None


def test_half_a_line_of_output_is_no_prefix():
    failure = parse_log("module {\n  func.func private LLVM ERROR: no name\n #0 0x55d0 mlir::printName()\n")
    assert (failure.message, failure.stack) == ("no name", ("mlir::printName",))


def test_a_report_may_hold_a_prefixed_log(crash):
    findings, _ = parse_report(report_in(f"# CI fails\n```\n{prefixed(crash, PREFIXES['ctest'])}```\n"))
    assert findings.failure == parse_log(crash)


def test_a_session_is_read_by_its_first_crash(crash):
    first = "Stack dump:\n #0 0x55d0 mlir::fold(int)\nSegmentation fault\n"
    assert parse_log(f"starting\n{first}next input\n{crash}") == parse_log(first)
