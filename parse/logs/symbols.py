"""C++ function names: one short spelling for all compilers, and which of them say nothing about a bug."""

import re
from functools import lru_cache

ANONYMOUS = "(anonymous namespace)"

_BRACKET = re.compile(r"operator\s?(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?)|->|[<>()]")
_ANONYMOUS_SPELLINGS = re.compile(r"\(anonymous namespace\)|\{anonymous\}|`anonymous.namespace'|\(anonymous\)")
_SUFFIX = re.compile(r"\[abi:\w+\]| \[clone .*")

# Signal handling and aborting. Symbolizers invent names for libc's static functions, so all above these goes too.
_MACHINERY = re.compile(
    r"""llvm::(sys::(PrintStackTrace|RunSignalHandlers|CleanupOnSignal)|report_fatal_|report_bad_alloc|reportFatal
              |llvm_unreachable_internal)
      | (\(anonymous\ namespace\)::)?(CrashRecoveryContextImpl::HandleCrash|CrashRecoverySignalHandler)
      | (PrintStackTrace)?SignalHandler$ | HandleAbort$ | LLVMUnhandledExceptionFilter
      | _*(GI_+)?(pthread_kill\w*|raise|gsignal|abort|assert\w*|restore_rt|sigtramp|sigaction|backtrace|wassert
                  |kernel_rt_sigreturn|libc_message\w*|malloc_printerr|stack_chk_fail|cxa_\w+|nl_load_domain)(\.cold.*)?$
      | _*(interceptor_|asan|ubsan|msan|tsan|sanitizer) | __gnu_cxx::__verbose | __cxxabiv1::""",
    re.X,
)
# Containers, casts and callbacks: the bug is in their caller.
_GENERIC = re.compile(
    r"""std:: | __gnu_cxx:: | mlir::detail::walk$ | operator\ (new|delete)
      | _*(memcpy|memmove|memset|memcmp|strlen|free|malloc|realloc|calloc|int_free|int_malloc)(_\w+)?$
      | llvm::(detail::|(dyn_)?cast|isa|Cast[A-Z]|DefaultDoCast|ValueIsPresent|simplify_type|function_ref
              |unique_function|(Mutable)?ArrayRef|Small(Vector|Ptr|Dense|Set|String|Bit)|Dense(Map|Set)|MapVector
              |SetVector|String(Ref|Map)|Pointer(IntPair|Union)|TinyPtrVector|BitVector|TypeSwitch|Optional
              |optional_detail|FailureOr|Expected|iplist|ilist|simple_ilist|\w*iterator|indexed_accessor|zip
              |enumerate|(all|any|none)_of|to_vector|for_each|find|interleave|hash|ScopedHashTable|getSingleElement)""",
    re.X,
)
# Frames that nearly every crash of a tool has.
_DRIVER = re.compile(
    r"""_*(main|start|libc_start\w*|start_thread|clone3?|call_init|pthread_start|thread_start)$
      | performActions | processBuffer | llvm::(Std)?ThreadPool | llvm::thread
      | mlir::(MlirOptMain|splitAndProcessBuffer|PassManager::|detail::OpToOpPassAdaptor|MLIRContext::executeAction
              |failableParallel|parallelFor|asMainReturnCode|mlirTranslateMain|JitRunnerMain|MlirTblgenMain)""",
    re.X,
)
# Frames that many unrelated crashes share, between the pass manager and the code at fault.
_FRAMEWORK = re.compile(
    r"""mlir::(PatternApplicator|apply(Op)?Patterns|apply(Partial|Full)Conversion|applyConversion|OperationConverter
              |(Op)?(Interface)?(Conversion|Rewrite)Pattern::|ConvertOpToLLVMPattern|detail::OpOrInterfaceRewrite
              |RegisteredOperationName::Model::(foldHook|verify|parse)|Op::|op_definition_impl::|verify$|Operation::(fold|walk)$
              |OperationName::|OperationFolder::|OpBuilder::(tryFold|createOrFold)|OpState::walk|(Region|Block)::walk
              |parse(Source|AsmSource)|detail::Parser::parseCommaSep|LogicalResult::)
      | llvm::LogicalResult:: | applyConversion$ | mlir::(failed|succeeded)$
      | \(anonymous\ namespace\)::(GreedyPatternRewriteDriver|RegionPatternRewriteDriver|OperationLegalizer
              |OperationConverter|OperationVerifier|(TopLevel)?OperationParser|CustomOpAsmParser::parseOperation)""",
    re.X,
)


def is_machinery(name: str) -> bool:
    return _MACHINERY.match(name) is not None


def is_generic(name: str) -> bool:
    return _GENERIC.match(name) is not None


@lru_cache(maxsize=8192)
def is_distinctive(name: str) -> bool:
    return not (_DRIVER.match(name) or _FRAMEWORK.match(name))


@lru_cache(maxsize=8192)
def short_name(function: str) -> str:
    """`bool a::B<int>::f(C&) const` gives `a::B::f`. A lambda gives the function around it."""
    text = _ANONYMOUS_SPELLINGS.sub("\0", function)
    kept, depth, start = "", 0, 0
    for bracket in _BRACKET.finditer(text):
        mark = bracket[0]
        if mark in "<(":
            if depth == 0:
                kept += text[start : bracket.start()]
                if mark == "(" and not kept.rstrip().endswith("decltype"):
                    break
            depth += 1
        elif mark in ">)" and depth:
            depth -= 1
            start = bracket.end()
    else:
        kept += "" if depth else text[start:]
    qualified, keyword, operator = _SUFFIX.sub("", kept).strip().partition("operator")
    without_return_type = qualified.rpartition(" ")[2].lstrip("*&")
    return (without_return_type + keyword + operator).removesuffix("::").replace("\0", ANONYMOUS)


_MANGLED_PART = re.compile(r"(\d{1,4})|L[a-z]n?\d+E|S[a-z]|[ST][0-9A-Z]{0,4}_|[CD]\d|D[Tt]|Ul|D[a-z]|A\d*_|.")
_OPERATORS = {"cl": "operator()", "ix": "operator[]", "de": "operator*", "pt": "operator->", "eq": "operator=="}


def demangled_name(symbol: str) -> str:
    """The qualified name in an Itanium symbol.

    A full demangler expands back-references, which a hostile symbol can make exponential.
    """
    position = start.end() if (start := re.match(r"_?_ZZ?L?(N[KRO]?)?", symbol)) else len(symbol)
    parts: list[str] = []
    depth = 0
    while start and (part := _MANGLED_PART.match(symbol, position)):
        code, position = part[0], part.end()
        if part[1]:
            name, position = symbol[position : position + int(code)], position + int(code)
            if depth == 0:
                parts.append(ANONYMOUS if name.startswith("_GLOBAL__N") else name)
                if not start[1]:
                    break
        elif code in ("I", "N", "X", "J", "F", "Z", "Dt", "DT", "Ul") or (code == "L" and depth):
            depth += 1
        elif code == "E":
            if depth == 0:
                break
            depth -= 1
        elif depth == 0 and code[0] == "S":
            parts.append("std")
        elif depth == 0 and code[0] in "CD" and parts:
            parts.append("~" * (code[0] == "D") + parts[-1])
        elif depth == 0 and code.islower():
            parts.append(_OPERATORS.get(symbol[position - 1 : position + 1], "operator"))
            break
    return "::".join(parts) or symbol
