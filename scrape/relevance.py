"""Which of LLVM's issues are about MLIR."""

import re

from mlirbugs.core.reports import Report
from mlirbugs.syntax.tools import TOOL

_TOOL = rf"(?=mlir-)(?:{TOOL}|mlir-lsp-server)(?:-\d+|\.exe)?"
# A tag or a tool. A name such as `mlir::Value` is as likely to come from Flang or ClangIR.
_MLIR_TITLE = re.compile(rf"(?i)(?:^\W*|\[\s*)mlir\b(?!::)|\b{_TOOL}")
_TOOL_CRASHED = re.compile(rf"Program arguments: \S{{0,300}}{_TOOL}\s")
_OTHER_PROJECT = re.compile(
    r"""(?ix)\b(?:clang\w*|flang|lld|lldb|libc(?:xx|\+\+)?|libclc|libunwind|compiler-rt|bolt|polly|hlsl|directx|llc|offload|c\+\+\d\d
        |instcombine|simplifycfg|slp\w*|loopvectorize|globalisel|selectiondag|dagcombine\w*|aarch64|risc-?v|x86|powerpc
        |webassembly|loongarch|mips|hexagon|systemz|avr|backend|cir|clangir)(?!\w)"""
)
_BUILDING = re.compile(r"(?i)\b(?:build|compil)\w* (?:of )?(?:\w+ )?mlir\b")
_USES_MLIR = re.compile(rf"```mlir|\bfrom mlir[\w.]* import |{_TOOL}(?::\s\S+:\d+: |[ \xa0]+(?:--?\w|\S+\.mlir))")


def is_mlir_label(label: str) -> bool:
    return label.lower().partition(":")[0] == "mlir"


def names_other_project(title: str) -> bool:
    return "mlir" not in title.lower() and _OTHER_PROJECT.search(title) is not None


def is_about_mlir(report: Report) -> bool:
    """By its label, by its title, or because it runs an MLIR tool. A mere mention is not enough."""
    labels, body = report.labels or (), report.body or ""
    if any(map(is_mlir_label, labels)) or _MLIR_TITLE.search(report.title) or _TOOL_CRASHED.search(body):
        return True
    if _OTHER_PROJECT.search(" ".join((report.title, *labels))):
        return False
    if re.search(r"(?i)\bmlir\b", report.title) and not _BUILDING.search(report.title):
        return True
    return _USES_MLIR.search(body) is not None
