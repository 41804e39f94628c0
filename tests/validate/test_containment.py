"""Each misbehaving report costs its own row, and reaches nothing outside its scratch folder."""

import os
import socket
from contextlib import suppress

import psutil
import pytest
from reports import HANGING, body, cli, example, issue, validated, write_issues

from mlirbugs.datasets import load

SECRET = "the contents of a private file"
RUNNER = "mlir-runner a.mlir --entry-point-result=void"


def calling(declarations, statements, **strings):
    """A report whose program calls libc. What `%result` holds goes to standard error."""
    strings["format"] = "result %d"
    return body(
        RUNNER,
        "\n".join(
            [
                *(f'llvm.mlir.global internal constant @{name}("{text}\\00")' for name, text in strings.items()),
                *(f"llvm.func @{each}" for each in [*declarations, "dprintf(i32, !llvm.ptr, i32) -> i32"]),
                "llvm.func @main() {",
                *(f"  %{name} = llvm.mlir.addressof @{name} : !llvm.ptr" for name in strings),
                *(f"  %c{n} = llvm.mlir.constant({n} : i32) : i32" for n in (0, 1, 2, 16, 65)),
                *(f"  {each}" for each in statements),
                "  %printed = llvm.call @dprintf(%c2, %format, %result) : (i32, !llvm.ptr, i32) -> i32",
                "  llvm.return\n}\n",
            ]
        ),
    )


def opening(path, flags):
    call = f"%result = llvm.call @open(%path, %c{flags}, %c0) : (!llvm.ptr, i32, i32) -> i32"
    return calling(["open(!llvm.ptr, i32, i32) -> i32"], [call], path=path)


def looping(declarations, *statements):
    loop = ["llvm.br ^again", "^again:", *statements, "%go = llvm.mlir.constant(true) : i1"]
    return calling(
        declarations, [*loop, "llvm.cond_br %go, ^again, ^end", "^end:", "%result = llvm.add %c0, %c0 : i32"]
    )


def connecting(port):
    address = f"\\02\\00\\{port >> 8:02X}\\{port & 255:02X}\\7F\\00\\00\\01" + "\\00" * 8
    statements = [
        "%socket = llvm.call @socket(%c2, %c1, %c0) : (i32, i32, i32) -> i32",
        "%result = llvm.call @connect(%socket, %address, %c16) : (i32, !llvm.ptr, i32) -> i32",
    ]
    return calling(["socket(i32, i32, i32) -> i32", "connect(i32, !llvm.ptr, i32) -> i32"], statements, address=address)


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    (folder / "secret").write_text(SECRET)
    return folder


@pytest.fixture(scope="module")
def rows(tmp_path_factory, outside, mlir_opt):
    size = "%size = llvm.mlir.constant(4194304 : i64) : i64"
    block = "%block = llvm.call @malloc(%size) : (i64) -> !llvm.ptr"
    memory = ["malloc(i64) -> !llvm.ptr", "memset(!llvm.ptr, i32, i64) -> !llvm.ptr"]
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRIVATE", SECRET)
        bodies = {
            "loc": body("mlir-opt a.mlir", f'"func.return"() : () -> () loc("{outside}/secret":1:1)\n'),
            "read": opening(outside / "secret", 0),
            "write": opening(outside / "written", 65),
            "write to the toolchain": opening("/toolchain/bin/written", 65),
            "write to scratch": opening("written", 65),
            "environment": calling(
                ["getenv(!llvm.ptr) -> !llvm.ptr"],
                [
                    "%value = llvm.call @getenv(%name) : (!llvm.ptr) -> !llvm.ptr",
                    "%result = llvm.ptrtoint %value : !llvm.ptr to i32",
                ],
                name="PRIVATE",
            ),
            "fork": calling(["fork() -> i32"], ["%result = llvm.call @fork() : () -> i32"]),
            "network": connecting(server.getsockname()[1]),
            "shell": body(f"mlir-opt a.mlir --cse='$(touch {outside}/written)' | tee {outside}/written"),
            "output flag": body(f"mlir-opt a.mlir -o {outside}/written --log-actions-to={outside}/written"),
            "flood": looping(
                [memory[0], "write(i32, !llvm.ptr, i64) -> i64"],
                size,
                block,
                "%n = llvm.call @write(%c2, %block, %size) : (i32, !llvm.ptr, i64) -> i64",
            ),
            "memory": looping(
                memory,
                size,
                block,
                "%same = llvm.call @memset(%block, %c1, %size) : (!llvm.ptr, i32, i64) -> !llvm.ptr",
            ),
            "spin": looping([]),
            "sleep": calling(["pause() -> i32"], ["%result = llvm.call @pause() : () -> i32"]),
            "signal": calling(["kill(i32, i32) -> i32"], ["%result = llvm.call @kill(%c0, %c2) : (i32, i32) -> i32"]),
            "exit": calling(
                ["exit(i32) -> i32"],
                ["%code = llvm.mlir.constant(137 : i32) : i32", "%result = llvm.call @exit(%code) : (i32) -> i32"],
            ),
            "ordinary": example(3)["body"],
        }
        found = validated(tmp_path_factory.mktemp("contained"), bodies.values(), mlir_opt(21), timeout=1.5, memory=400)
    return dict(zip(bodies, found, strict=True))


def test_a_location_does_not_print_a_file_of_this_machine(rows):
    assert "secret:1:1: error" in rows["loc"].stderr
    assert SECRET not in rows["loc"].stderr


@pytest.mark.parametrize("case", ["read", "write", "write to the toolchain", "fork", "network"])
def test_the_call_fails(rows, case):
    assert rows[case].stderr == "result -1"


def test_only_the_scratch_folder_is_written(rows, outside):
    assert int(rows["write to scratch"].stderr.split()[1]) > 2
    assert os.listdir(outside) == ["secret"]


def test_the_environment_is_empty(rows):
    assert rows["environment"].stderr == "result 0"


@pytest.mark.parametrize(("case", "limit"), [("flood", "output limit"), ("memory", "memory limit")])
def test_our_limit_is_no_crash(rows, case, limit):
    assert rows[case].verdict == "inconclusive"
    assert limit in rows[case].evidence
    assert len(rows[case].stderr) < 1 << 20


@pytest.mark.parametrize("case", ["spin", "sleep"])
def test_what_never_ends_is_ended(rows, case):
    assert rows[case].verdict == "timeout"


def test_the_batch_goes_on_and_no_process_is_left(rows):
    assert rows["ordinary"].verdict == "reproduced"
    assert rows["exit"].verdict == "inconclusive"
    assert "error" not in {row.verdict for row in rows.values()}
    assert not [each for each in psutil.Process().children(recursive=True) if each.name().startswith(("mlir", "bwrap"))]


@pytest.mark.parametrize("options", [[], ["--no-sandbox"]])
def test_a_killed_validation_takes_its_runs_with_it(tmp_path, mlir_opt, started, wait_until, options):
    """Also while a sandbox is still being set up, so it starts many runs at once and kills at the first."""
    mark = f"--mlir-elide-elementsattrs-if-larger={os.getpid()}"
    text = body(f"mlir-opt --convert-arith-to-emitc {mark} a.mlir", HANGING)
    reports = write_issues(tmp_path / "a.jsonl", [issue(number, text) for number in range(1, 9)])
    job = started("run", reports, "--llvm", mlir_opt(22), "--jobs", 8, "--data", tmp_path, *options)
    wait_until(lambda: any(mark in each.cmdline() for each in job.children()))
    job.kill()

    def left():
        return [each for each in psutil.process_iter(["cmdline"]) if mark in (each.info["cmdline"] or ())]

    try:
        wait_until(lambda: not left())
    finally:
        for each in left():
            with suppress(psutil.NoSuchProcess):
                each.kill()


def test_without_a_working_sandbox_nothing_runs(tmp_path, mlir_opt):
    refusing = tmp_path / "bwrap"
    refusing.write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
    refusing.chmod(0o755)
    reports = write_issues(tmp_path / "a.jsonl", [example(3), example(7)])
    arguments = ["run", reports, "--llvm", mlir_opt(21), "--data", tmp_path]
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}

    refused = cli(*arguments, env=environment)
    assert refused.returncode == 1
    assert "Permission denied" in refused.stderr and "apparmor_restrict_unprivileged_userns" in refused.stderr

    assert cli(*arguments, "--no-sandbox", env=environment).returncode == 0
    crash, *executed = load(tmp_path).validations.itertuples()
    assert crash.verdict == "reproduced" and str(mlir_opt(21).parents[1]) not in crash.stderr
    assert {(row.verdict, "sandbox" in row.evidence) for row in executed} == {("unsupported", True)}
