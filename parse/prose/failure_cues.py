"""How people tell of a failure in words. A row that means None is an everyday use of such words."""

from mlirbugs.core.findings import FailureKind
from mlirbugs.parse.prose.cues import LIKELY, PLAIN, TITLE_START, Cue, Cues

_VALUE = r"`?(?:[-\d\[]|true|false|nan|inf\b|poison)"
_GIVES = rf"(?:return|print|give|yield)s (?={_VALUE})"
_PRODUCT = r"(?:(?:system)?verilog|sv|firrtl|(?:llvm |ml)?irs?|code|outputs?|spir-?v|c\+\+|ptx|assembly)"
_MAKES = r"(?:produc|generat|emit|creat|output|result|yield|lead|giv|print|lower|export)\w*"

FAILURE_CUES: Cues[FailureKind | None] = Cues(
    Cue(
        "hanging, said of things",
        None,
        PLAIN,
        r"hang(?:s|ing)? (?:around|off|on to|onto|together)|(?:low|left).hanging|the hang of|i(?:'m| am| got) stuck",
        "a few constants are hanging around",
        "the pass is hanging",
    ),
    Cue(
        "the name of a feature",
        None,
        PLAIN,
        r"""crash[ -](?:reproducers?|recovery|handlers?|backtrace)
            |assert(?:ion)?s? (?:enabled|disabled|builds?|(?:on|off)(?! \w))
            |with assert(?:ion)?s(?! fail)|[a-z]+\.assert\w*""",
        "it writes a crash reproducer",
        "it is a crash",
    ),
    Cue(
        "asking what is wrong",
        None,
        PLAIN,
        r"""(?:doing|something|anything|went|goes|i am|i'm|what is|what's|(?:may|might|could) be) (?:wrong|incorrect)\w*
            |(?:wrong|incorrect|misleading) (?:comments?|doc\w*|descriptions?|links?|spelling|assumptions?)
            |(?:understanding|assumption|comment|guess|usage) (?:is|was) (?:wrong|incorrect)""",
        "am i doing something wrong",
        "the sum is wrong",
    ),
    Cue(
        "it hangs",
        FailureKind.HANG,
        PLAIN,
        r"""hang(?:s|ing|ed)?|hung|(?:it|opt|pass|tool|compiler) freezes|freezes(?= (?:on|when|with)\b|[,.])
            |(?:dead|live)locks?""",
        "it freezes on this input",
        "the driver freezes the patterns",
    ),
    Cue(
        "it does not end",
        FailureKind.HANG,
        PLAIN,
        r"""(?:never|not|\w+n't|fails? to) (?:(?:seem|appear)s? (?:to )?)?(?:terminat|finish)(?:e|es
                |ing)?(?! (?:with|the|an?)\b)
            |never (?:returns|completes|ends|exits|stops|converges)(?! (?:the|an?)\b)|non-?terminat(?:ion|ing)
            |(?:takes?|taking|runs?|running|loops?|looping|spins?) (?:forever|infinitely|indefinitely|endlessly)
            |(?:infinite|endless)(?:ly)?[ -](?:loop|rewrit|run|execution)\w*""",
        "it never completes",
        "the block is not terminated",
    ),
    Cue(
        "a time limit ends it",
        FailureKind.HANG,
        PLAIN,
        r"times out|timed out|timeout \d[^\n]{0,300}\n[^\n]{0,100}\$\?\n124",
        "timeout 9 mlir-opt a.mlir\n$ echo $?\n124",
        "timeout 9 mlir-opt a.mlir\n$ echo $?\n0",
    ),
    Cue(
        "it stays busy",
        FailureKind.HANG,
        LIKELY,
        r"""spins(?! up)|100 ?% cpu|(?:gets?|getting|got|is) stuck|forever|keeps running
            |(?:(?:runs?|running) (?:for|(?:for )?(?:over|more than))|(?:killed|stopped|interrupted) (?:it )?after)
             [ ]\w+ (?:min(?:ute)?s?|hours?)""",
        "i stopped it after two hours",
        "it spins up two threads",
    ),
    Cue(
        "an assertion fails",
        FailureKind.ASSERTION,
        PLAIN,
        r"""asserts(?! (?:an?|the|that|this|are|is|were|and|to|should)\b)|asserting(?= out| in| on|[.,])
            |assert(?:ion)?s? (?:(?:that|which|is|was|being) )*(?:fail|error|trigger|fir(?:e|ing)|hit|violat|crash)\w*
            |(?:hit|trigger|trip|fail|throw|violat|caus|rais|get|got|run\w* into)\w* (?:(?:an?|the|this|following) )*
                assert(?:ion)?s?
            |(?:with|in|on|at|to) an? (?:\w+ )?assert(?:ion)?(?! build| op)""",
        "it dies in an old assertion",
        "the verifier asserts that both types agree",
    ),
    Cue(
        "an assertion, and where",
        FailureKind.ASSERTION,
        LIKELY,
        r"assert(?:ion)? (?:in|when|at|on|during|while)",
        "assertion in the folder",
        "the assertion is stale",
    ),
    Cue(
        "unreachable code is reached",
        FailureKind.UNREACHABLE,
        PLAIN,
        r"llvm_unreachable|(?:hit|reach|trigger)\w* (?:an |the )?`?unreachable(?! code| block| region)",
        "the printer hits an unreachable",
        "it reaches unreachable blocks",
    ),
    Cue(
        "a sanitizer complains",
        FailureKind.SANITIZER,
        PLAIN,
        r"""(?:[amt]san|ubsan|\w+ ?sanitizer)\W{1,2}(?:report|fail|error|find|found|complain|detect|flag|catch|crash)\w*
            |(?:detected|found|reported|caught) (?:by|with|under) (?:[amt]san|ubsan)
            |heap.use.after.free|(?:heap|stack).buffer.overflow|use.after.(?:scope|poison)""",
        "asan reports a bad read",
        "my build is in /srv/asan/bin",
    ),
    Cue(
        "a segmentation fault",
        FailureKind.SEGFAULT,
        PLAIN,
        r"""seg[ -]?fault\w*|seg(?:mentation)?[ -](?:fault|violation|error)s?|(?:sig)?segv|access violation
            |signal:? 11
            |(?:exit|return)\w* (?:with )?(?:codes?|status)\W{1,5}(?:139|11(?<=-11)|0xc0000005|3221225477)""",
        "it dies with signal 11",
        "signal 11a is unused",
    ),
    Cue(
        "a cause of segmentation faults",
        FailureKind.SEGFAULT,
        LIKELY,
        r"stack.overflows?(?! question| post|\.com)|null[ -]?(?:pointer|ptr)?[ -]deref\w*",
        "deep nests end in a stack overflow",
        "see this stack overflow question",
    ),
    Cue(
        "it crashes",
        FailureKind.OTHER,
        PLAIN,
        r"""crash(?:es|ed|ing|ers?)?|abort(?:s|ed)|core.?dump(?:ed|s)?|dumps core|sigabrt|sigfpe
            |floating point exception""",
        "the pass crashes",
        "the pass should abort the rewrite",
    ),
    Cue(
        "it dies",
        FailureKind.OTHER,
        LIKELY,
        r"oom|out.of.memory|dies|blows up|double.free|(?:causes|with|get) a stack ?(?:trace|dump)",
        "it runs out of memory",
        "it runs out of registers",
    ),
    Cue(
        "an error that is badly worded",
        FailureKind.DIAGNOSTIC,
        PLAIN,
        r"""(?:wrong|incorrect|misleading|confusing) (?:error|diagnostic)s?
            |(?:error message|diagnostic) (?:is|has|says|points)""",
        "the error message is misleading",
        "an error message would help",
    ),
    Cue(
        "valid input is refused",
        FailureKind.DIAGNOSTIC,
        LIKELY + 1,
        r"""fail(?:s|ed|ing|ure)? to (?:parse|verify|legalize)|verif(?:ier|ication) (?:fail|error)\w*
            |(?:fails?|trips?|breaks?) (?:\w+ ){0,2}?verif(?:ier|ication)|(?:wrongly|incorrectly) reject\w+
            |(?:does not|doesn't|no longer|can't|cannot) (?:be )?(?:verif(?:y|ies)|parse[sd]?)|pars(?:e|er|ing) errors?
            |(?<=')\w+\.[\w.]+' op""",
        "the output fails to verify",
        "it fails to fold",
    ),
    Cue(
        "it gives an error",
        FailureKind.DIAGNOSTIC,
        LIKELY,
        r"""error(?:s|ing|ed) out|errors? (?:occur|is (?:thrown|emitted|raised))\w*|complain(?:s|ing)
            |(?:gets?|getting|got|gives|throws|throwing|emits|reports|raises|fails with) (?:an|this
                |the(?: following)?) error
            |rejects|is rejected""",
        "i get this error",
        "it should give an error",
    ),
    Cue(
        "a miscompilation",
        FailureKind.MISCOMPILE,
        PLAIN,
        r"""mis-?(?:compil|optimi)\w+|wrong[ -]code|unsound\w*|correctness (?:issue|bug|problem)
            |(?:semantics?|formal|results?|outputs?|simulation) (?:inconsistency|miss?match)
            |(?<!commit )(?<!this )changes (?:the )?(?:\w+ )?(?:semantics|results?|behaviou?r)(?! type)""",
        "the checker reports a formal mismatch",
        "the verifier reports a type mismatch",
    ),
    Cue(
        "a wrong result",
        FailureKind.MISCOMPILE,
        PLAIN,
        rf"""(?:wrong|incorrect|inconsistent) (?:[\w-]+ )?
                (?:results?|values?|answers?|constants?|lowering|fold(?:ing)?|{_PRODUCT})(?! types?)
            |(?:results?|outputs?) (?:(?:is|are) )?(?:wrong|incorrect|inconsistent|invalid)""",
        "the two results are inconsistent",
        "it checks for a wrong result type",
    ),
    Cue(
        "output that its readers refuse",
        FailureKind.MISCOMPILE,
        PLAIN,
        rf"""{_MAKES} (?:(?:in|to|an?|the|following|this|some) )*(?:syntactically )?(?:invalid|illegal|malformed
                |broken|bad)
                (?: \w+){{0,3}}? (?:{_PRODUCT}|names?)
            |(?:invalid|illegal) (?:(?:system)?verilog|output|emission)|(?<=%)error(?=[:-])""",
        "this results in illegal verilog",
        "the parser is given invalid input",
    ),
    Cue(
        "two values that should agree",
        FailureKind.MISCOMPILE,
        LIKELY,
        rf"""{_GIVES}[^\n]{{1,80}}? (?:instead of(?= {_VALUE})|(?:but|while|whereas)(?= [^.\n]{{0,60}}?{_GIVES}))
            |(?:different|differing|unexpected) (?:\w+ )?(?:results?|outputs?)(?! types?)
            |(?:results|outputs) (?:differ|are different)
            |expected(?: \w+)?\**:[^\n]{{1,200}}+\n\W{{0,9}}(?:actual|got|observed)(?=\**:)|actual (?:output|result)""",
        "it prints 3 instead of 7",
        "it prints a warning instead of an error",
    ),
    Cue(
        "a rewrite that is not allowed",
        FailureKind.MISCOMPILE,
        LIKELY,
        r"""(?:invalid(?:ly)?|illegal(?:ly)?|bad|incorrect(?:ly)?|wrongly|erroneous(?:ly)?) (?:[\w-]+ ){0,2}?
                (?:fold|transform|hoist|fus|rewrit|canonicaliz|lower|optimi|remov|eliminat|emi[ts]|convert|delet|drop
                |replac
                |propagat|simplif|bufferiz|vectoriz|creat|generat|chang|merg|reorder|translat)\w*
            |(?:emit|lower|fold|print|convert|translat|render)\w* (?:this |it )?(?:incorrectly|wrongly)
            |(?:not|isn't) (?:equivalent|sound)
            |(?:not|\w+n't) (?:being )?(?!work|pars|verif|buil|link|doc|check|report)\w+ correctly
            |silently (?:los|drop|ignor|truncat|chang)\w+
            |(?:transform\w*|fold\w*|rewrite|optimization|lowering|fusion) is (?:invalid|illegal|not valid)
            |not semantics.preserving|violates? (?:\S+ ){0,3}?dependenc\w+""",
        "the store is incorrectly removed",
        "an invalid operand is refused",
    ),
    Cue(
        "called wrong",
        FailureKind.MISCOMPILE,
        LIKELY,
        r"(?:is|are|was|looks|seems) (?:\w+ly )?(?:wrong|incorrect|not correct|not legal|illegal to)",
        "which is wrong unless it is zero",
        "is anything wrong",
    ),
)

# What stands just before a cue. True where the failure happens all the same.
DENIAL_CUES = Cues(
    Cue(
        "a wish that it would not",
        True,
        PLAIN,
        r"""(?:should|must|expected|ought)\b[^.]*(?:\bnot|n't|instead of|rather than|without)(?: \w+){0,2} $
            |(?:^|\] ?)(?:don't|do not) $""",
        "it should give an error instead of ",
        "it gives an error instead of ",
    ),
    Cue(
        "denied",
        False,
        PLAIN,
        r"""(?:\bno|\bnot|n't|\bnever|nothing|neither|\bnor|without|instead of|rather than|avoids?|prevents?)
            (?: (?!but|and|it\b|so\b)\w+){0,2} $""",
        "it does not ",
        "it does not fold and ",
    ),
    Cue(
        "supposed, asked for, or part of the program",
        False,
        PLAIN,
        r"""\b(?:would be|needs?|wants?|contains?|runtime|could pass)(?: an?)? $
            |\bif (?:this|it) $|\bshould $(?<!this should )""",
        "we need an ",
        "we hit an ",
    ),
    Cue("in the past", False, PLAIN, r"\b(?:used to|previously)(?: \w+){0,2} $", "it used to ", "i used it to "),
)

# What a title says of the whole report. False where its prose tells of no failure that was seen.
TITLE_CUES = Cues(
    Cue(
        "a request",
        False,
        PLAIN,
        rf"""{TITLE_START}
            (?:add|implement|support|allow|provide|document|improve|refactor|how (?:to|do|can)) (?!is\b)
            |\b(?:rfc|feature request|proposal|question)\b""",
        "[mlir] add a folder for shifts",
        "[mlir] add is folded twice",
    ),
    Cue(
        "about the documentation",
        False,
        PLAIN,
        r"\b(?:docs?|documentation|tutorial|typo)\b",
        "[docs] stale example",
        "docker image crashes",
    ),
)

# Anywhere in a report, these outweigh all but plain words.
WISH_CUES = Cues(
    Cue(
        "it describes a change",
        False,
        LIKELY,
        r"""\bthis (?:commit|change|patch|pr) (?:fixes|changes|adds|makes|extends|removes)\b|\nfix an issue\b
            |(?:\n|\. |this )(?:fixes|closes) (?:#|https://\S{1,100}/issues/)\d""",
        "this commit changes the order",
        "this commit is where it crashes",
    ),
    Cue(
        "a missed optimization",
        False,
        LIKELY,
        r"miss(?:ed|ing).(?:opt|fold|canonicaliz)|\bsub-?optimal",
        "missed fold of x + 0",
        "missing operand after folding",
    ),
    Cue(
        "labelled as no bug",
        False,
        LIKELY,
        r"\n(?:enhancement|question|new-feature|documentation|build-problem|accepts-invalid)\n",
        "title\nquestion\nbody",
        "title\nmlir\nthe question is why",
    ),
)

# Beside a logged error, these say that the error is not what is reported.
EXIT_CUES = Cues(
    Cue(
        "an error, but no failure",
        FailureKind.OTHER,
        PLAIN,
        r"""(?:error|diagnostic|message)\b[^.\n]{0,60}?
                (?:(?:does not|doesn't) (?:fail|signal)
                |(?:exits?|returns?|exit (?:code|status) is) (?:with )?(?:0|zero|success))
            |error: .*\n(?:.*\n){0,12}?.{0,40}echo \$\?\n0(?!\d)""",
        "it prints the error but exits with 0",
        "it prints the error and exits with 1",
    ),
    Cue(
        "a failure that is not signalled",
        FailureKind.OTHER,
        PLAIN,
        r"""(?<!non.)\bzero exit (?:code|status)
            |(?:missing|lacks|without|never|not|n't)(?: \w+){0,2} `?signalpassfailure
            |(?:but|yet|still)(?: \S+){0,3} (?:(?:returns|reports) success
                |exits (?:successfully|(?:with )?(?:0|zero)\b))""",
        "zero exit code on failure",
        "non-zero exit code on failure",
    ),
)
