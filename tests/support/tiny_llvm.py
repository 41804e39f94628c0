"""A git repository in LLVM's layout, whose mlir-opt is a few lines of C and builds in a second."""

import os
import subprocess

from reports import body

# Else each test with a cache of its own would fetch a compiler.
os.environ.setdefault("CC", "cc")

CMAKE = """cmake_minimum_required(VERSION 3.20)
project(Tiny C)
if(LLVM_ENABLE_ASSERTIONS)
  add_compile_options(-UNDEBUG)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_executable(mlir-opt ../mlir/opt.c)
add_custom_target(gate COMMAND sh -c "test ! -e '${GATE}'" VERBATIM)
add_dependencies(mlir-opt gate)
"""
PROGRAM = r"""#include <assert.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  int operands = 0;
  if (!strcmp(argv[1], "--version")) {
    puts("LLVM version 23.0.0git");
#ifndef NDEBUG
    puts("Optimized build with assertions.");
#endif
    return 0;
  }
  if (!strcmp(argv[1], "--show-dialects"))
    return !puts("Available Dialects: func,test,vector");
  if (argc > 2) {
    %s
  }
  return operands; /* %s */
}
"""
BEHAVIOURS = {
    "works": "",
    "bug": 'assert(operands > 0 && "an op needs its operands");',
    "other bug": 'assert(argc < 2 && "something else went wrong");',
    "broken": "this does not compile",
}
LOG = 'mlir-opt: /s/mlir/opt.c:17: main: Assertion `operands > 0 && "an op needs its operands"\' failed.'
REPORT = body("mlir-opt a.mlir --cse", log=LOG)


class TinyLlvm:
    def __init__(self, folder):
        self.folder, self.url = folder, folder.as_uri()
        for name, text in {"llvm/CMakeLists.txt": CMAKE, "mlir/opt.c": "", "clang/unneeded.c": ""}.items():
            (folder / name).parent.mkdir(parents=True)
            (folder / name).write_text(text)
        self.git("init", "--initial-branch=main")
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self._count = 0

    def git(self, *arguments):
        command = ["git", "-C", self.folder, "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, behaviour):
        self._count += 1
        return self.commit_files({"mlir/opt.c": PROGRAM % (BEHAVIOURS[behaviour], self._count)}, behaviour)

    def commit_files(self, files, message="change"):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "-m", message)
        return self.git("rev-parse", "HEAD")
