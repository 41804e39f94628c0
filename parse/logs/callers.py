"""What part a function plays in a stack trace. Few frames say anything about the bug."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class Part(Enum):
    MACHINERY = auto()  # handles the signal, or aborts
    GENERIC = auto()  # a container, cast or wrapper: the bug is in its caller
    DRIVER = auto()  # nearly every crash of a tool has it
    DISPATCHER = auto()  # calls any dialect's hooks, so what lies beyond it is only the way there
    RELAY = auto()  # passes control on, within one piece of code
    BYSTANDER = auto()  # core code that trips over what its caller got wrong
    ENTRY = auto()  # a pass's entry point, which all of that pass's bugs share
    CULPRIT = auto()  # all else


class Caller(NamedTuple):
    part: Part
    example: str
    pattern: str


_ANONYMOUS = r"(\(anonymous\ namespace\)::)?"
_MLIR = "(mlir::)?"  # people leave it out when they write a trace down

# The first row that fits the start of a name holds.
CALLERS = (
    Caller(
        Part.MACHINERY, "llvm::report_fatal_error",
        r"""llvm::(sys::(PrintStackTrace|RunSignalHandlers|CleanupOnSignal)|report_fatal_|report_bad_alloc|reportFatal
                  |llvm_unreachable_internal)""",
    ),
    Caller(
        Part.MACHINERY, "SignalHandler",
        rf"""{_ANONYMOUS}(CrashRecoveryContextImpl::HandleCrash|CrashRecoverySignalHandler)
            | (PrintStackTrace)?SignalHandler$ | HandleAbort$ | LLVMUnhandledExceptionFilter""",
    ),
    # Symbolizers invent names for libc's static functions, such as `_nl_load_domain` for the one that asserts.
    Caller(
        Part.MACHINERY, "__GI___assert_fail",
        r"""_*(GI_+)?(pthread_kill\w*|raise|gsignal|abort|assert\w*|restore_rt|sigtramp|sigaction|backtrace|wassert
                     |kernel_rt_sigreturn|libc_message\w*|malloc_printerr|stack_chk_fail|cxa_\w+|nl_load_domain)
            (\.cold.*)?$ | __gnu_cxx::__verbose | __cxxabiv1::""",
    ),
    Caller(Part.MACHINERY, "__asan_report_load8", r"_*(interceptor_|asan|ubsan|msan|tsan|sanitizer)"),
    Caller(
        Part.GENERIC, "__gnu_debug::_Safe_iterator_base::_M_reset",
        r"std:: | __gnu_(cxx|debug):: | __pstl:: | _M_ | operator\ (new|delete)",
    ),
    Caller(
        Part.GENERIC, "__memmove_avx_unaligned_erms",
        r"_*(libc_)?(memcpy|memmove|memset|memcmp|strlen|c?free|malloc|realloc|calloc|int_free|int_malloc)(_\w+)?$",
    ),
    Caller(
        Part.GENERIC, "llvm::SmallVectorImpl::resize",
        r"""llvm::(detail::|(dyn_)?cast|isa|Cast[A-Z]|DefaultDoCast|ValueIsPresent|simplify_type|function_ref
                  |unique_function|(Mutable)?ArrayRef|Small(Vector|Ptr|Dense|Set|String|Bit)|Dense(Map|Set)|MapVector
                  |SetVector|String(Ref|Map)|Pointer(IntPair|Union)|TinyPtrVector|BitVector|TypeSwitch|Optional
                  |\w+_detail::|FailureOr|Expected|iplist|ilist|simple_ilist|\w*iterator|indexed_accessor|zip
                  |enumerate|(all|any|none)_of|to_vector|for_each|find|interleave|hash|ScopedHashTable|getSingleElement)
            | report_(size_overflow|at_maximum_capacity)$ | mlir::detail::walk$""",
    ),
    # A return address just after a call lies in the inlined test of its result.
    Caller(Part.GENERIC, "llvm::failed", r"(llvm|mlir)::(LogicalResult::|(failed|succeeded)$)"),
    Caller(
        Part.GENERIC, "mlir::detail::StorageUserBase::get",
        rf"""mlir::(detail::(StorageUser|(Type|Attribute)Uniquer|StorageUniquerImpl)|StorageUniquer::
                     |(Type|Attribute)Storage::)
            | {_ANONYMOUS}ParametricStorageUniquer::""",
    ),
    Caller(
        Part.DRIVER, "__libc_start_main",
        r"""_*(main|start|libc_start\w*|start_thread|clone3?|call_init|pthread_start|thread_start)$
            | llvm::(Std)?ThreadPool | llvm::thread""",
    ),
    Caller(
        Part.DRIVER, "mlir::detail::OpToOpPassAdaptor::run",
        rf"""performActions | processBuffer
            | {_MLIR}(MlirOptMain|splitAndProcessBuffer|PassManager::|(detail::)?OpToOpPassAdaptor
                     |MLIRContext::executeAction|failableParallel|parallelFor|asMainReturnCode|mlirTranslateMain
                     |JitRunnerMain|MlirTblgenMain)""",
    ),
    # LLVM's own, in llc, opt and the serializers for GPUs.
    Caller(
        Part.DRIVER, "llvm::FPPassManager::runOnFunction",
        rf"""compileModule$ | optMain$ | {_ANONYMOUS}(MP|CG)PassManager::
            | llvm::(legacy::|\w*PassManager::|\w*PassAdaptor::|MachineFunctionPass::runOnFunction|runPassPipeline)""",
    ),
    Caller(
        Part.DISPATCHER, "mlir::PatternApplicator::matchAndRewrite",
        rf"""({_MLIR}|{_ANONYMOUS})(PatternApplicator|apply(Op)?Patterns|apply(Partial|Full)?Conversion|OperationConverter
                |((Op)?(Interface)?(Conversion|Rewrite)|ConvertOpToLLVM)Pattern::(match|rewrite|dispatch)
                |detail::OpOrInterfaceRewrite
                |(Greedy|Region|MultiOp)PatternRewriteDriver|OperationLegalizer|walkAndApplyPatterns)""",
    ),
    Caller(
        Part.DISPATCHER, "mlir::Operation::fold",
        rf"""{_MLIR}((RegisteredOperationName::Model|OperationName|Op|op_definition_impl)::(fold|verify|parse|print)
                    |Op::get\w+Fn|Operation::fold$|OperationFolder::|OpBuilder::tryFold)""",
    ),
    Caller(Part.DISPATCHER, "mlir::verify", rf"mlir::verify$ | {_ANONYMOUS}OperationVerifier"),
    # Where a build lacks the names of static functions, the ops around the one at fault come next.
    Caller(
        Part.DISPATCHER, "mlir::function_interface_impl::parseFunctionOp",
        rf"""{_ANONYMOUS}((TopLevel)?OperationParser|CustomOpAsmParser::parse(Operation|(Optional)?Region)$)
            | mlir::(parse(Source|AsmSource)|function_interface_impl::parseFunctionOp|ModuleOp::parse$)""",
    ),
    Caller(
        Part.RELAY, "mlir::Operation::walk",
        rf"""{_MLIR}((Operation|OpState|Region|Block)::walk$|OperationName::|(Forward|Reverse)\w*Iterator::
                    |detail::Parser::parseCommaSep)""",
    ),
    # Only an unoptimized build has frames for most of these.
    Caller(Part.RELAY, "mlir::Op::getOperation", r"mlir::(Op::|op_definition_impl::|OpBuilder::createOrFold)"),
    # With line tables for debug information, an inlined function has no scope.
    Caller(
        Part.RELAY, "getType",
        r"""(begin|end|size|empty|front|back|data|get|get(Type|Value|Impl|Pointer|Context|Int)|(dyn_)?cast|isa|doit
             |doCast|isPossible|create|build|walk|callback_fn|operator\W*)$""",
    ),
    Caller(Part.BYSTANDER, "mlir::spirv::ScalarType::classof", r"(.*::)?classof$"),
    # A parser of one kind of attribute or type has bugs of its own.
    Caller(
        Part.CULPRIT, "mlir::detail::Parser::parseDenseArrayAttr",
        r"mlir::detail::Parser::parse(?!Optional|Extended|NonFunction|Function)\w+(Attr|Type|Location)$",
    ),
    Caller(
        Part.BYSTANDER, "mlir::AsmParser::parseColonType",
        rf"""{_ANONYMOUS}CustomOpAsmParser:: | {_MLIR}(Op)?Asm(Parser|Printer)::(?!Impl::print[A-Z]\w+Attr)
            | mlir::(FieldParser::|Lexer::|Token::|parse(DynamicIndexList|Attribute|Type)$)""",
    ),
    Caller(Part.BYSTANDER, "llvm::APInt::tcMSB", r"llvm::(?!SPIRV|OpenMP|SelectionDAG|DAG)"),
    Caller(
        Part.BYSTANDER, "mlir::Block::getArgument",
        rf"""{_MLIR}(Operation|OperationState|OpState|Value|Type|Attribute|NamedAttribute|NamedAttrList|Block|Region
                    |Location|MLIRContext|RewriterBase|IRObjectWithUseList|IROperand|IRMapping|OpOperand|OpResult
                    |BlockArgument|AffineMap|SymbolTable|OpFoldResult|OpBuilder|ShapedType|Dialect|Identifier|TypeID
                    |Abstract(Type|Attribute))::
            | mlir::(detail|impl|OpTrait|RegisteredOperationName|\w*Range|\w*Builder|\w*Rewriter|\w+Type|\w+Attr
                    |Affine\w*Expr|\w+Interface|Value\w*Iterator|\w+::detail)::""",
    ),
    Caller(Part.BYSTANDER, "mlir::ConversionPattern::getTypeConverter", r"mlir::\w*Pattern::get\w+$"),
    # TableGen writes these.
    Caller(
        Part.BYSTANDER, "mlir::arith::AddIOp::getLhs",
        r"(.*::)?__mlir_ods | (\w+::){2,}\w+Op(::(build|create|get(?!Canon|Effects|Successor)\w+)$|\w*Adaptor::)",
    ),
    Caller(Part.ENTRY, "(anonymous namespace)::CSE::runOnOperation", r".*::runOn(Operation|Function)$"),
)  # fmt: skip

# Each group that captures slows every branch after it, so only an empty one at a row's end does.
_ANY_CALLER = re.compile(
    "|".join(
        "(?:" + re.sub(r"(?<!\\)\((?!\?)", "(?:", row.pattern) + f")(?P<row{index}>)"
        for index, row in enumerate(CALLERS)
    ),
    re.X,
)

# Frames at which the code at fault has ended.
FRAMEWORK = (Part.DRIVER, Part.DISPATCHER)


@lru_cache(maxsize=8192)
def part_of(name: str) -> Part:
    found = _ANY_CALLER.match(name)
    return CALLERS[int(found.lastgroup[3:])].part if found and found.lastgroup else Part.CULPRIT


def is_distinctive(name: str) -> bool:
    return part_of(name) not in (*FRAMEWORK, Part.RELAY)
