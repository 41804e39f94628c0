import subprocess

import pytest
from reports import CRASHING

from mlirbugs.core.findings import FailureKind
from mlirbugs.parse.logs.headlines import CRASH_FORMS
from mlirbugs.parse.logs.symbols import demangled_name, short_name
from mlirbugs.parse.logs.tool_logs import parse_log

MESSAGES = {"x > 0", "unknown kind", "no layout", "heap-use-after-free", "signed integer overflow", "std::bad_alloc"}


@pytest.mark.parametrize("form", CRASH_FORMS, ids=lambda form: form.example[:40])
def test_each_headline_reads_its_example(form):
    assert form.pattern.search(form.example)
    failure = parse_log(form.example)
    assert failure.kind is form.kind
    assert failure.message in {*MESSAGES, "Invalid read"}


def test_one_assertion_has_one_signature_on_every_system():
    logs = [
        "mlir-opt: /a/lib/Lane.cpp:41: void mlir::fold(mlir::Value): Assertion `width > 0' failed.",
        "opt: ../lib/Lane.cpp:97: void mlir::fold(Value): Assertion `width > 0' failed.",
        "Assertion failed: (width > 0), function fold, file Lane.cpp, line 44.",
        "Assertion failed: width > 0 (/b/Lane.cpp: fold: 41)",
        "Assertion failed: width > 0, file C:\\Lane.cpp, line 41\n#0 0x1 mlir::fold C:\\Lane.cpp:41:0",
    ]
    assert {parse_log(log).signature for log in logs} == {"assertion: width > # in fold"}


def test_casts_differ_by_their_type_but_not_by_their_compiler():
    def signature(types):
        return parse_log(f"o: Casting.h:5: auto llvm::cast(From&) [{types}]: Assertion `isa<To>(V)' failed.").signature

    gcc = signature("with To = mlir::VectorType; From = mlir::Type")
    assert gcc == signature("To = mlir::VectorType, From = mlir::Type")
    assert gcc != signature("To = mlir::TensorType, From = mlir::Type")


def test_a_segfault_is_signed_by_its_first_telling_frame():
    symbolized = (
        "#0 0x1 llvm::SmallVector<int>::size() V.h:1:2\n#1 0x2 mlir::fold(int) /a/F.cpp:3:4\nSegmentation fault"
    )
    mangled = "libMLIR.so(_ZN4mlir4foldEi+0x1b)[0x7f52]\nSegmentation fault"
    assert parse_log(symbolized).signature == parse_log(mangled).signature == "segfault: in mlir::fold"


@pytest.mark.parametrize(
    ("libraries", "kind"),
    [
        (["libc.so.6"] * 2, FailureKind.ASSERTION),
        (["libstdc++.so.6"], FailureKind.ASSERTION),
        (["libc.so.6"] * 4, FailureKind.OTHER),
    ],
)
def test_an_abort_without_its_message_is_told_by_the_frames_under_it(libraries, kind):
    frames = ["abort (libc.so.6+0x1)", *(f"({library}+0x1)" for library in libraries), "mlir::f() (opt+0x1)"]
    assert parse_log("\n".join(f"#{index} 0x1 {frame}" for index, frame in enumerate(frames))).kind is kind


def test_the_log_of_a_real_crash(mlir_opt, tmp_path):
    (tmp_path / "a.mlir").write_text(CRASHING)
    run = subprocess.run([mlir_opt(22), "a.mlir"], cwd=tmp_path, capture_output=True, text=True)
    failure = parse_log(run.stderr)
    assert (failure.kind, failure.tool) == (FailureKind.ASSERTION, "mlir-opt")
    assert (failure.file, failure.types) == ("Casting.h", "FunctionLibraryOp")


@pytest.mark.parametrize(
    ("function", "name"),
    [
        ("bool a::B<int, c::D<e>>::f(C&) const", "a::B::f"),
        ("void {anonymous}::Pass::run()", "(anonymous namespace)::Pass::run"),
        ("`anonymous namespace'::Pass::run", "(anonymous namespace)::Pass::run"),
        ("a::f(int)::$_0::operator()(int) const", "a::f"),
        ("a::B::operator[](unsigned long)", "a::B::operator[]"),
        ("a::B::operator<(B const&)", "a::B::operator<"),
        ("decltype(auto) llvm::cast<a::B>(a::C&)", "llvm::cast"),
        ("a::name[abi:cxx11]()", "a::name"),
    ],
)
def test_short_names(function, name):
    assert short_name(function) == name


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN4mlir9Operation5eraseEv", "mlir::Operation::erase"),
        ("_ZNK4llvm8ArrayRefIlEixEm", "llvm::ArrayRef::operator[]"),
        ("_ZN12_GLOBAL__N_13CSE3runEv", "(anonymous namespace)::CSE::run"),
        ("_ZN4mlir5BlockD2Ev", "mlir::Block::~Block"),
        ("__ZL4foldi", "fold"),
        ("_Z", "_Z"),
    ],
)
def test_mangled_names(symbol, name):
    assert demangled_name(symbol) == name
