"""Invented logs, as a build with a symbolizer prints them."""

FOLD = ("mlir::Operation::fold(int)",)
PATTERN = ("mlir::PatternApplicator::matchAndRewrite(int)",)
PASS = ("(anonymous namespace)::SomePass::runOnOperation()", "mlir::detail::OpToOpPassAdaptor::run(int)")


def _log(headline, frames, home, flags):
    return "\n".join(
        [
            headline,
            *([] if flags is None else ["Stack dump:", f"0.\tProgram arguments: {home}/mlir-opt a.mlir {flags}"]),
            *(f"#{n} 0x{len(home) * 4096 + n:016x} {name} ({home}/mlir-opt+0x{n}0)" for n, name in enumerate(frames)),
        ]
    )


def failed_check(file, function, condition, *callers, home="/a", flags=None):
    frames = ["SignalHandler(int)", "abort", "__assert_fail", *callers] if callers else []
    return _log(
        f"mlir-opt: {home}/{file}:{560 + len(home)}: {function}: Assertion `{condition}' failed.", frames, home, flags
    )


def failed_cast(to, *callers, **details):
    function = f"decltype(auto) llvm::cast(const From&) [with To = mlir::{to}; From = mlir::Type]"
    condition = 'isa<To>(Val) && "cast<Ty>() argument of incompatible type!"'
    return failed_check("Casting.h", function, condition, *callers, **details)


def segfault(*callers, home="/a", flags=None):
    return _log("Segmentation fault", ["SignalHandler(int)", *callers], home, flags)
