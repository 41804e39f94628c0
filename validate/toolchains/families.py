"""Sorts a build's files into families that include much the same, and chooses the headers to precompile for each.

No header is listed by hand, so the choice fits whichever commit is built.
"""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.fingerprint import digest
from mlirbugs.validate.toolchains.includes import IncludeScanner, Scanned
from mlirbugs.validate.toolchains.manifest import CompileCommand, Manifest


class FamilyRule(Struct, frozen=True):
    name: str
    sources: str  # a pattern for the start of a path; each text that its group matches makes a family
    marker: str  # a header that each member reaches
    example: str
    wave: int = 3  # generators are built from the families of earlier waves, and write headers for the later ones
    private_headers: bool = False
    optimized: bool = False


# A file belongs to the first that fits, and falls back on the next.
FAMILY_RULES = (
    # Unoptimized, TableGen would run for longer than optimizing it takes. Support is also most of a tool's start,
    # and the four single files are the symbolizer's, which sorts two million symbols.
    FamilyRule(
        "generators",
        r"llvm/(?:(?:lib/Support|lib/TableGen|utils/TableGen)/|lib/.*/(?:(?:Symbolizable|ELF|)ObjectFile|SymbolSize)\.)",
        "", "llvm/lib/TableGen/Record.cpp", wave=0, optimized=True,
    ),
    # Each target has megabytes of generated tables, and flags of its own.
    FamilyRule(
        "target", r"llvm/lib/Target/(\w+)/", "llvm/include/llvm/CodeGen/MachineFunction.h",
        "llvm/lib/Target/X86/X86ISelLowering.cpp", private_headers=True,
    ),
    FamilyRule("codegen", "llvm/", "llvm/include/llvm/CodeGen/MachineFunction.h", "llvm/lib/CodeGen/LiveInterval.cpp"),
    # Kept from MLIR's files, where `Value` and `Type` would become ambiguous.
    FamilyRule("llvm-ir", "llvm/", "llvm/include/llvm/IR/Value.h", "llvm/lib/Transforms/Scalar/GVN.cpp"),
    # The three largest sets of ops, which would slow down the files that don't use them.
    FamilyRule(
        "test-dialect", "mlir/", "mlir/test/lib/Dialect/Test/TestOps.h", "mlir/test/lib/IR/TestClone.cpp",
        private_headers=True,
    ),
    FamilyRule(
        "spirv", "mlir/", "mlir/include/mlir/Dialect/SPIRV/IR/SPIRVOps.h", "mlir/lib/Dialect/SPIRV/IR/CastOps.cpp"
    ),
    FamilyRule(
        "llvm-dialect", "mlir/", "mlir/include/mlir/Dialect/LLVMIR/LLVMDialect.h",
        "mlir/lib/Conversion/FuncToLLVM/FuncToLLVM.cpp",
    ),
    # Nearly every dialect that transforms code builds on arith.
    FamilyRule(
        "dialects", "mlir/", "mlir/include/mlir/Dialect/Arith/IR/Arith.h", "mlir/lib/Dialect/SCF/IR/SCF.cpp"
    ),
    # Linalg's generator links the core, so the core can't wait for Linalg's headers.
    FamilyRule("mlir-core", "mlir/", "mlir/include/mlir/IR/MLIRContext.h", "mlir/lib/IR/Block.cpp", wave=2),
    FamilyRule("support", "", "llvm/include/llvm/ADT/StringRef.h", "mlir/tools/mlir-tblgen/OpDocGen.cpp", wave=1),
)  # fmt: skip
# Precompiling a header costs about as much as parsing it this many times.
FEWEST_USERS = 5
SMALLEST_FAMILY = 10


class Family(Struct, frozen=True):
    name: str
    rule: FamilyRule
    arguments: tuple[str, ...]
    headers: dict[str, frozenset[str]]  # with what each reaches, which comes before it
    reached: frozenset[str]
    outputs: tuple[str, ...]  # of each file that may use it, as a member or as a fallback


def find_families(source: Path, manifest: Manifest) -> list[Family]:
    scanner = IncludeScanner(manifest.generated)
    files = {}
    for command in manifest.commands:
        # A shard of a large dialect is a generated copy of a source file.
        path = re.sub(r".*/tools/(mlir/.*)\.\d+\.cpp", lambda shard: f"{source}/{shard[1]}.cpp", command.source)
        if path.endswith(".cpp") and os.path.isfile(path) and _is_unoptimized(command):
            folders = [word[2:] for word in command.arguments if word.startswith("-I")]
            files[command] = (path.removeprefix(f"{source}/"), scanner.scan(path, folders))
    tested = scanner.tested_macros()

    def matters(argument: str) -> bool:
        if argument.startswith("-D"):  # the system's headers test the names with an underscore
            return argument.startswith("-D_") or argument[2:].partition("=")[0] in tested
        return not argument.startswith(("-I", "-W", "-pedantic"))

    flags = {command.output: tuple(filter(matters, command.arguments)) for command in files}
    families: list[Family] = []
    taken: set[str] = set()
    for rule in FAMILY_RULES:
        fitting: dict[tuple[str, tuple[str, ...]], dict[CompileCommand, Scanned]] = defaultdict(dict)
        for command, (path, scanned) in files.items():
            found = re.match(rule.sources, path)
            if found and (not rule.marker or f"{source}/{rule.marker}" in scanned.reached):
                fitting["-".join([rule.name, *found.groups()]), flags[command.output]][command] = scanned
        for (name, shared), candidates in fitting.items():
            members = {command: scanned for command, scanned in candidates.items() if command.output not in taken}
            if len(members) >= SMALLEST_FAMILY:
                families.append(_family(f"{name}-{digest(*shared)[:6]}", rule, shared, members, candidates, scanner))
                taken.update(families[-1].outputs)
    if manifest.can_precompile:
        return families
    return [replace(family, headers={}) for family in families if family.rule.optimized]


def _is_unoptimized(command: CompileCommand) -> bool:
    return [word for word in command.arguments if word.startswith("-O")][-1:] == ["-O0"]


def _family(
    name: str,
    rule: FamilyRule,
    flags: tuple[str, ...],
    members: dict[CompileCommand, Scanned],
    candidates: dict[CompileCommand, Scanned],
    scanner: IncludeScanner,
) -> Family:
    users = Counter(header for scanned in members.values() for header in scanned.reached)
    # What a source file includes itself can stand alone.
    direct = {header for scanned in members.values() for header in scanned.direct if header.endswith(".h")}
    headers = [each for each in direct if users[each] >= FEWEST_USERS and (rule.private_headers or "/include/" in each)]
    if rule.wave == 0:  # no generator exists yet
        headers = [each for each in headers if scanner[each].reached.isdisjoint(scanner.generated)]
    headers.sort(key=lambda header: (-users[header], len(scanner[header].reached), header))
    reaches = {header: scanner[header].reached for header in headers}
    reached = frozenset(headers).union(*reaches.values())
    tested = frozenset[str]().union(*(scanner[header].tested for header in reached))
    folders = dict.fromkeys(word for command in members for word in command.arguments if word.startswith("-I"))
    needed = [word for word in folders if any(each.startswith(f"{word[2:]}/") for each in reached)]
    outputs = [command.output for command, scanned in candidates.items() if not scanned.defined_early & tested]
    return Family(name, rule, (*flags, *needed), reaches, reached, tuple(outputs))
