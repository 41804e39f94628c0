"""The failure that an issue reports: by its log where it has one, else by its words and labels."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind
from mlirbugs.parse.logs.failures import describe, read_failure
from mlirbugs.parse.logs.headlines import Headline
from mlirbugs.parse.prose.posts import Post

MAX_PROSE = 20_000

# In order of precedence. 124 is the exit status of `timeout`.
_WORDS = {
    FailureKind.HANG: r"""hang(?:s|ing|ed)? | (?:infinite|endless)(?:ly)?[\ -](?:loop|rewrit|run|execution)\w*
        | forever | (?:loops?|looping|runs?|running|spins?)\ (?:infinitely|indefinitely|endlessly)
        | (?:never|not|\w+n't)\ (?:(?:seem|appear)s?\ (?:to\ )?)?(?:terminat|finish|return(?=s\b))\w* | non-?terminat\w+
        | (?:gets?|getting|got|is)\ stuck | deadlocks? | times\ out | timed\ out
        | timeout\ \d[^\n]{0,300}\n[^\n]{0,100}\$\?\n124""",
    FailureKind.SANITIZER: r"asan|ubsan|msan|tsan|use.after.(?:free|scope|poison)|heap.buffer.overflow",
    FailureKind.ASSERTION: r"""asserts(?!\ (?:an?|the|that|this)\ )
        | assert(?:ion)?s?\ (?:fail|error|in\b|when|trigger|at\b)\w*
        | (?:hits?|trigger\w*|fail\w*|throws?|violat\w+)\ (?:(?:an?|the|this)\ )?assert\w*
        | with\ (?:an?\ )?assert(?:ion)?(?!\ (?:enabled|on\b|build))""",
    FailureKind.UNREACHABLE: r"llvm_unreachable|(?:hits?|reach\w+)\ (?:an\ )?unreachable",
    FailureKind.SEGFAULT: r"""seg-?faults?\w* | seg(?:mentation)?\ (?:fault|violation) | sigsegv | stack\ overflow
        | null\ ?(?:pointer|ptr)?\ deref\w* | access\ violation""",
    FailureKind.MISCOMPILE: r"""mis-?(?:compil|optimi)\w+ | wrong[\ -]code | unsound\w*
        | correctness\ (?:issue|bug|problem) | semantic\ (?:inconsistency|mismatch) | silently\ (?:los|drop)\w+
        | changes\ (?:the\ )?(?:\w+\ )?(?:semantics|results?|values?|behaviou?r)
        | (?:wrong|incorrect|inconsistent|different|differing|unexpected)\ (?:\w+\ )?
          (?:results?|outputs?|values?|answers?|constants?|code|ir|lowering|fold(?:ing)?)
        | (?:results?|outputs?|values?)\ (?:(?:is|are)\ )?(?:wrong|incorrect|inconsistent|different|invalid)""",
    FailureKind.OTHER: r"crash(?:es|ed|ing)?(?![\ -]reproducer)|abort(?:s|ed)|core\ dump(?:ed)?|double.free",
}
_VALUE = r"`?(?:[-\d\[]|true|false|nan|inf\b|poison)"
_GIVES = rf"(?:return|print|give|yield)s\ (?={_VALUE})"
# `prints 3 instead of 7`, or `one returns 3, but the other returns 7`.
_TWO_VALUES = rf"""{_GIVES}[^\n]{{1,80}}?
    \ (?:instead\ of(?=\ {_VALUE})|(?:but|while|whereas)(?=\ [^.\n]{{0,60}}?{_GIVES}))"""
# These count only where there is an input to compile, and nothing plainer is said.
_VAGUE_WORDS = {
    FailureKind.HANG: r"""spins(?!\ up) | 100\ ?%\ cpu
        | (?:(?:runs?|running)\ (?:for\ )?(?:over|more\ than)|(?:killed|stopped|interrupted)\ (?:it\ )?after)
          \ \w++\ (?:min(?:ute)?s?|hours?)""",
    FailureKind.OTHER: r"oom | out.of.memory",
    FailureKind.DIAGNOSTIC: r"""errors\ out | errors?\ (?:occur|is\ (?:thrown|emitted|raised))\w*
        | (?<=')\w++\.[\w.]++'\ op
        | (?:get|gets|getting|got|gives?|throws?|emits?|with)\ (?:an|this|the(?:\ following)?)\ error
        | fail(?:s|ed)?\ to\ (?:parse|verify|legalize) | verif\w+\ (?:fail|error)\w*
        | (?:does\ not|doesn't|no\ longer)\ (?:verif(?:y|ies)|parses?) | complain(?:s|ing)
        | (?:error\ message|diagnostic)\ (?:is|has|says|points)""",
    FailureKind.MISCOMPILE: _TWO_VALUES
    + r"""
        | (?<!doing\ |thing\ )(?<!went\ |goes\ |i\ am\ )(?<!what\ is\ )(?<!what's\ )(?<!i'm\ )wrong(?:ly)?
        | incorrect(?:ly)? | erroneous(?:ly)? | illegally
        | expected(?:\ \w++)?\**+:[^\n]{1,200}+\n\W{0,9}(?:actual|got|observed)(?=\**:)
        | (?:not|isn't)\ (?:correct|equivalent|sound) | actual\ (?:output|result)
        | (?:invalid(?:ly)?|illegal|bad)\ (?:[\w-]++\ ){0,2}?
          (?:fold|transform|hoist|fus|output|rewrit|canonicaliz)\w*""",
}
_PATTERNS, _VAGUE_PATTERNS = (
    {kind: re.compile(rf"\b(?:{words})\b", re.X) for kind, words in table.items()} for table in (_WORDS, _VAGUE_WORDS)
)
_LABELS = {"miscompilation": FailureKind.MISCOMPILE, "hang": FailureKind.HANG, "crash": FailureKind.OTHER}
_MISSED_OPTIMIZATION = re.compile(r"miss(?:ed|ing).(?:opt|fold|canonicaliz)")
_NEGATED = re.compile(r"(?:\bno|\bnot|n't|nothing|neither|without|instead of|rather than|avoid|prevent)(?: \w+){0,2} $")
# A title that asks for something, or is about the documentation, reports no failure.
_REQUEST = re.compile(
    r"""(?>(?:[^\w\[]*+\[[^\]]{0,30}\])*)\W*+
        (?:add|implement|support|allow|provide|document|improve|refactor|how\ (?:to|do|can))\b(?!\ is\b)
       |.{0,200}?\b(?:docs?|documentation|typo|rfc|feature\ request)\b""",
    re.X,
)
_BUILD_PROBLEM = re.compile(
    r"FAILED: |CMake Error|undefined (?:reference|symbol)|ninja: build stopped|error (?:C|LNK)\d{4}"
)
# Titles often quote an assertion without the words around it.
_BARE_CONDITION = re.compile(r"(?:Assertion )?(`[^`']{3,300}')(?: failed|\.?$)")


def find_failure(title: str, labels: Sequence[str], posts: list[Post]) -> Failure | None:
    failure = _main_failure(title[:MAX_PROSE], labels, posts)
    prose = posts[0].without_programs[:MAX_PROSE]
    if failure and failure.kind in CRASH_KINDS and " hang" in prose and _said(prose.lower()) is FailureKind.HANG:
        return replace(failure, also_hangs=True)
    return failure


def _main_failure(title: str, labels: Sequence[str], posts: list[Post]) -> Failure | None:
    body = posts[0]
    failure = body.failure
    if failure and (failure.message or failure.kind is FailureKind.SEGFAULT):
        return failure
    has_input = any(piece.language for piece in body.pieces)
    if not has_input and not body.traces and _BUILD_PROBLEM.search(body.text):
        return None
    is_assertion = "' failed" in title or "assert" in title.lower()
    titled = read_failure(_BARE_CONDITION.sub(r"Assertion \1 failed", title) if is_assertion else title, ())
    titled = titled if titled and titled.message else None
    prose = body.without_programs[:MAX_PROSE]
    said = _described_kind(title.lower(), labels, prose.lower())
    if failure:
        return _refined(failure, titled, said)
    if logged := _logged_later(posts, said) or titled:
        return logged
    if not said and has_input and not _REQUEST.match(title.lower()):
        words = "\n".join((title, *labels, prose)).lower()
        said = None if _MISSED_OPTIMIZATION.search(words) else _said(words, _VAGUE_PATTERNS)
    return describe(Headline(said, None)) if said else None


def _described_kind(title: str, labels: Sequence[str], prose: str) -> FailureKind | None:
    """The title outranks the labels, and those the prose, which may still say what sort of crash it is."""
    labelled = (_LABELS.get(label.rpartition(":")[2]) for label in labels)
    kind = _said(title) or next(filter(None, labelled), None)
    if kind is FailureKind.OTHER:
        detail = _said(prose)
        return detail if detail in CRASH_KINDS else kind
    return kind or (None if _REQUEST.match(title) else _said(prose))


def _logged_later(posts: list[Post], said: FailureKind | None) -> Failure | None:
    """Anyone may add the log of a crash that the report speaks of; only the reporter may say what the failure is."""
    for post in posts[1:]:
        logged = post.failure
        fits = logged and (logged.kind in CRASH_KINDS if said in CRASH_KINDS else post.by_reporter and not said)
        if logged and logged.signature and fits:
            return logged
    return None


def _refined(failure: Failure, titled: Failure | None, said: FailureKind | None) -> Failure:
    """A trace that was pasted without its headline may have it in the title or the prose."""
    if titled and titled.kind in CRASH_KINDS:
        return replace(titled, stack=failure.stack, tool=failure.tool, phase=failure.phase)
    if failure.kind is FailureKind.OTHER and said and said is not FailureKind.MISCOMPILE:
        return replace(failure, kind=said, signature=failure.signature and failure.signature.replace("other", said, 1))
    return failure


def _said(text: str, patterns: dict[FailureKind, re.Pattern[str]] = _PATTERNS) -> FailureKind | None:
    for kind, pattern in patterns.items():
        for match in pattern.finditer(text):
            if not _NEGATED.search(text[max(0, match.start() - 40) : match.start()]):
                return kind
    return None
