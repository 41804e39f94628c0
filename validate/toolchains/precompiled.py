"""Precompiled headers for a build tree. Launchers slip them in, so LLVM's sources and CMake files stay as they are.

Clang names each header of a precompiled one in the dependencies of its users, so Ninja still knows what to rebuild.
"""

import logging
import os
import re
import shlex
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from mlirbugs.validate.toolchains.families import Family

log = logging.getLogger(__name__)

# Old commits rely on other headers to include <cstdint>, and have what newer compilers warn of, or refuse by default.
LENIENT = ("-w", "-Wno-everything", "-include", "cstdint")
MOST_ATTEMPTS = 2
MOST_DROPPED_HEADERS = 8

# Given the precompiled header as its input, Clang 21 fails on templates that use initializer lists.
_GENERATING = (
    *("-include-pch", "headers.pch", "-Xclang", "-building-pch-with-obj", "-ffunction-sections", "-fdata-sections"),
    # LLVM's `dump` methods ask the linker to keep them, with all they call. Code for an old assembler cannot ask.
    *("-Xclang", "-no-integrated-as"),
    *("-c", "-xc++", os.devnull, "-o", "headers.o"),
)
# Shell scripts start in a millisecond. Ninja runs them in the build folder.
_COMPILE = f"""#!/bin/sh
# Tries the precompiled headers that the object's plan names, and then none.
for argument; do [ "$previous" = -o ] && plan=../precompiled/plans/$argument; previous=$argument; done
[ -f "$plan" ] && while read -r family; do
  [ -f "../precompiled/$family/ready" ] || continue
  "$@" "@../precompiled/$family/ready" 2>>../precompiled/refusals.log && exit
done <"$plan"
exec "$@" {" ".join(LENIENT)}
"""
_LINK = """#!/bin/sh
# Adds the code of the precompiled headers to a program. What no file calls must be dropped, and so not be exported,
# since it may need libraries that the program lacks.
case " $* " in *" -shared "*) exec "$@" ;; esac
[ -s ../precompiled/objects ] || exec "$@"
exec "$@" -Wl,--gc-sections,--no-export-dynamic,--start-lib @../precompiled/objects -Wl,--end-lib
"""


class _Stamp(Struct):
    command: list[str]
    read: dict[str, int]


def write_launchers(folder: Path) -> list[str]:
    """Returns the CMake options that use them. Nothing is precompiled until `refresh` has checked it."""
    folder.mkdir(exist_ok=True)
    for stale in [*folder.glob("*/ready"), folder / "objects", folder / "refusals.log"]:
        stale.unlink(missing_ok=True)
    for name, script in (("compile", _COMPILE), ("link", _LINK)):
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    return [f"-DCMAKE_CXX_COMPILER_LAUNCHER={folder}/compile", f"-DCMAKE_CXX_LINKER_LAUNCHER={folder}/link"]


def write_plans(folder: Path, families: Sequence[Family]) -> None:
    plans = defaultdict(list)
    for family in families:
        for output in family.outputs:
            plans[output].append(family.name)
    # Ninja rebuilds the users of a family that is gone, since they depend on its files.
    for stale in set(folder.glob("*/")) - {folder / family.name for family in families}:
        shutil.rmtree(stale)
    for output, names in plans.items():
        plan = folder / "plans" / output
        plan.parent.mkdir(parents=True, exist_ok=True)
        plan.write_text("".join(f"{name}\n" for name in names[:MOST_ATTEMPTS]))


def withdraw_plans(folder: Path, build: Path, output: str) -> bool:
    """Has the objects that a linker complains of compiled plainly, and tells whether there were any."""
    blamed = set(re.findall(r"^>>>.*?([^/\s]+\.o):\(", output, re.M))
    plans = [plan for plan in folder.glob("plans/**/*.o") if plan.name in blamed]
    for plan in plans:
        plan.unlink()
        (build / plan.relative_to(folder / "plans")).unlink(missing_ok=True)
    # Where the shared code itself does not link, its family goes, and Ninja rebuilds those that used it.
    homes = [shared.parent for shared in folder.glob("*/headers.o") if f"{shared}:(" in output and not plans]
    for home in homes:
        shutil.rmtree(home)
        offered = (folder / "objects").read_text().splitlines(keepends=True)
        (folder / "objects").write_text("".join(line for line in offered if f"/{home.name}/" not in line))
    return bool(plans or homes)


def refresh(folder: Path, family: Family) -> None:
    """Keeps the header as long as nothing in it changes, even if others would be chosen by now."""
    home = folder / family.name
    level = ["-O1"] if family.rule.optimized else []
    command = [*family.arguments, *level, *LENIENT]
    if not _is_current(home, command):
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        # Code that is generated once, for all files, could not be inlined.
        sharing = [] if family.rule.optimized else ["-fpch-codegen"]
        if family.headers and _precompile(home, [*command, *sharing], family.headers):
            _write_stamp(home, command)
        elif family.headers:
            log.warning("the headers of %s could not be precompiled, so this build takes longer", family.name)
    using = ["-ferror-limit=1", "-include-pch", str(home / "headers.pch")] if (home / "stamp").exists() else []
    if level or using:
        # `--version` would call the whole build optimized if Support saw this macro.
        (home / "ready").write_text(shlex.join([*level, "-U__OPTIMIZE__", *LENIENT, *using]))


def offer_objects(folder: Path, families: Sequence[Family]) -> None:
    # The general ones come first, so that a small tool takes no more than it needs.
    homes = [folder / family.name for family in reversed(families)]
    objects = [str(path) for home in homes if (home / "ready").exists() for path in home.glob("headers.o")]
    (folder / "objects").write_text("".join(f"{shlex.quote(each)}\n" for each in objects))


def _write_stamp(home: Path, command: list[str]) -> None:
    _, *read = re.findall(r"(?:\\.|[^\s\\])+", (home / "headers.d").read_text())
    files = [command[0], *(re.sub(r"\\(.)", r"\1", file) for file in read)]
    stamp = _Stamp(command, {file: os.stat(file).st_mtime_ns for file in files})
    (home / "stamp").write_bytes(msgspec.json.encode(stamp))


def _is_current(home: Path, command: list[str]) -> bool:
    with suppress(OSError, msgspec.DecodeError):
        stamp = msgspec.json.decode((home / "stamp").read_bytes(), type=_Stamp)
        return stamp.command == command and all(os.stat(file).st_mtime_ns == time for file, time in stamp.read.items())
    return False


def _precompile(home: Path, command: list[str], headers: dict[str, frozenset[str]]) -> bool:
    """Leaves out each header that the compiler refuses, and those that include it."""
    listing = home / "headers.h"
    parsing = ["-fpch-instantiate-templates", "-MD", "-MF", "headers.d", "-MT", "headers", "-xc++-header", str(listing)]
    for _ in range(MOST_DROPPED_HEADERS):
        listing.write_text("".join(f'#include "{header}"\n' for header in headers))
        errors = _errors_of([*command, *parsing, "-ferror-limit=1", "-c", "-o", "headers.pch"], home)
        if errors is None:
            return "-fpch-codegen" not in command or _errors_of([*command, *_GENERATING], home) is None
        if not (line := re.search(r"/headers\.h:(\d+):", errors)):
            break
        refused = list(headers)[int(line[1]) - 1]
        headers = {header: reached for header, reached in headers.items() if refused not in {header, *reached}}
    return False


def _errors_of(command: list[str], home: Path) -> str | None:
    done = subprocess.run(command, cwd=home, capture_output=True, errors="replace")
    with (home.parent / "refusals.log").open("a") as kept:
        kept.write(done.stderr)
    return done.stderr if done.returncode else None
