"""A project in C++, just large enough for its headers to be precompiled, built with conda-forge's clang."""

import re
import subprocess
from pathlib import Path

import pytest

from mlirbugs.core.folders import cache_folder
from mlirbugs.validate.toolchains import compilers
from mlirbugs.validate.toolchains.families import FAMILY_RULES
from mlirbugs.validate.toolchains.options import BuildOptions
from mlirbugs.validate.toolchains.specs import resolve

CMAKE = """cmake_minimum_required(VERSION 3.20)
project(Tiny CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_link_options(-fuse-ld=${LLVM_USE_LINKER} -Wl,--export-dynamic)
include_directories(include ${CMAKE_BINARY_DIR}/include)
set(table ${CMAKE_SOURCE_DIR}/include/Table.td)
add_custom_command(OUTPUT include/Table.inc COMMAND cp ${table} include/Table.inc DEPENDS ${table})
file(GLOB parts lib/IR/*.cpp)
add_executable(mlir-opt ../mlir/opt.cpp ${parts} include/Table.inc)
"""
VALUE = """#pragma once
#include "Table.inc"
inline int value() { return %d * FACTOR; }
#ifdef NEGATED
static int sign() { return -1; }
#else
static int sign() { return 1; }
#endif
"""
PART = '#include "llvm/IR/Value.h"\n%s\nint part%d() { return %s; }\n'
PARTS = range(13)
MAIN = f"""extern "C" int printf(const char *, ...);
int {", ".join(f"part{n}()" for n in PARTS)};
int main() {{ printf("LLVM version 23.0.0git\\n"); {" ".join(f'printf("%d ", part{n}());' for n in PARTS)} }}
"""
COMMON = "llvm/include/llvm/IR/Common.h"
PROJECT = {
    "llvm/CMakeLists.txt": CMAKE,
    "llvm/include/Table.td": "#define FACTOR 1\n",
    "llvm/include/llvm/IR/Value.h": VALUE % 1,
    COMMON: "#pragma once\nstruct Clash {};\nint pick(int);\n",
    "llvm/include/llvm/IR/Windows.h": "#pragma once\n#include <windows.h>\n",
    "mlir/opt.cpp": MAIN,
    **{
        f"llvm/lib/IR/Part{n}.cpp": PART
        % ('#include "llvm/IR/Common.h"\n#ifdef _WIN32\n#include "llvm/IR/Windows.h"\n#endif', n, "value()")
        for n in PARTS[:10]
    },
    # With the common headers, the first does not compile, the second does not link, and the third means something else.
    "llvm/lib/IR/Part10.cpp": PART % ("struct Clash { uint8_t n; };", 10, "Clash{10}.n"),
    "llvm/lib/IR/Part11.cpp": PART % ("static int pick(long n) { return n; }", 11, "pick(11)"),
    "llvm/lib/IR/Part12.cpp": "#define NEGATED\n" + PART % ("", 12, "sign()"),
}


@pytest.fixture(scope="module")
def build_tools():
    """Fetched once, into the cache that all tests share."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CC", "CXX"):
            patch.delenv(name, raising=False)
        compilers.compiler_options([])
        yield list(cache_folder("build-tools").iterdir())


@pytest.fixture
def build(build_tools, tiny_llvm, own_cache):
    for tools in build_tools:
        (cache_folder("build-tools") / tools.name).symlink_to(tools)

    def build(changes, *cmake_options):
        """Returns what the program prints, and the files that were compiled."""
        commit = tiny_llvm.commit_files(changes)
        options = BuildOptions(tiny_llvm.url, cmake_options)
        printed = subprocess.check_output([resolve(commit, options).tools["mlir-opt"]], text=True)
        log = (own_cache / f"logs/{options.shelf_name(commit)}.log").read_text()
        return list(map(int, printed.splitlines()[1].split())), set(re.findall(r"Building CXX .*/(\w+)\.cpp", log))

    return build


def shares_code(cache, part):
    (built,) = cache.glob(f"builds/*/build/**/Part{part}.cpp.o")
    return b".text._Z5valuev" not in built.read_bytes()


def test_a_tree_with_precompiled_headers_follows_each_change(build, own_cache):
    # Like LLVM's `dump` methods, it calls into a library that this program lacks.
    dump = "int elsewhere();\n[[gnu::used, gnu::retain]] inline int dump() { return elsewhere(); }\n"
    assert build(PROJECT | {COMMON: PROJECT[COMMON] + dump})[0] == [*[1] * 10, 10, 11, -1]
    assert shares_code(own_cache, 0)

    changed = {"llvm/lib/IR/Part0.cpp": PROJECT["llvm/lib/IR/Part0.cpp"].replace("value()", "value() + 4")}
    assert build(changed) == ([5, *[1] * 9, 10, 11, -1], {"Part0"})

    printed, compiled = build({"llvm/include/llvm/IR/Value.h": VALUE % 2})
    assert printed[:3] == [6, 2, 2]
    assert "opt" not in compiled

    assert build({"llvm/include/Table.td": "#define FACTOR 10\n"})[0][:3] == [24, 20, 20]
    assert shares_code(own_cache, 0)


@pytest.mark.parametrize("option", ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_COMPILER=c++"])
def test_an_optimized_build_and_a_users_compiler_do_without(build, own_cache, option):
    project = PROJECT | {"llvm/CMakeLists.txt": re.sub("add_link_options.*", "", CMAKE)}
    assert build(project, option)[0] == [*[1] * 10, 10, 11, -1]
    assert not list(own_cache.glob("builds/*/precompiled/*/headers.pch"))
    (commands,) = own_cache.glob("builds/*/build/compile_commands.json")
    assert ("-O3" if "Release" in option else "/c++ ") in commands.read_text()


@pytest.mark.parametrize("rule", FAMILY_RULES, ids=lambda rule: rule.name)
def test_each_family_takes_its_example(rule):
    assert re.match(rule.sources, rule.example)


def test_a_cmake_that_is_too_old_for_the_commit_is_replaced(tiny_llvm, monkeypatch):
    monkeypatch.setattr(compilers, "_from_conda", lambda name, packages: Path(*packages))
    assert Path(compilers.find_cmake(tiny_llvm.folder)).name == "cmake"
    (tiny_llvm.folder / "llvm/CMakeLists.txt").write_text("cmake_minimum_required(VERSION 99.1.0)")
    assert compilers.find_cmake(tiny_llvm.folder) == "cmake>=99.1/cmake"
