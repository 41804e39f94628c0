"""What the words before a program, a command or a link say of it."""

from enum import StrEnum

from mlirbugs.parse.prose.cues import HINT, LIKELY, PLAIN, Cue, Cues


class Role(StrEnum):
    INPUT = "input"
    ACTUAL = "actual"
    EXPECTED = "expected"
    VARIANT = "variant"  # one that works, or another issue's: it has commands of its own
    ASIDE = "aside"  # a dump, an excerpt or a step in between


_CODE = r"(?:\w+ ){0,2}?(?:ir|mlir|code|program|module|function|snippet|example|file|circuit|input|test|case|op)"
_FAILURE = r"(?:crash|seg\w* ?fault|assert|error|failure|hang|abort|stack)\w*"

FAILS = Cue(
    "said to fail",
    Role.INPUT,
    LIKELY,
    rf"""(?:not|\w+n't|no longer|never) work(?:s|ing)?|crash\w*|segfaults|asserts|hangs|fails|failing|breaks
        |(?:produc|giv|get|result|generat|yield|emit)\w* (?:in )?(?:an? |this |the )?{_FAILURE}""",
    "this one does not work",
    "this one works",
)
WORKS = Cue(
    "said to work",
    Role.VARIANT,
    LIKELY,
    r"""works|working(?! (?:on|with)\b)|work.?around|(?:is|are|compiles|runs) (?:just )?(?:fine|ok)|succeeds
        |^(?:ok|fine|good)(?=\W*$)
            |(?:no|no longer|not|\w+n't) (?:\w+ an? )?(?:crash|fail|assert|segfault|happen|occur)\w*
        |(?:avoids|fixes|hides|solves) (?:it|this|the \w+)|goes away|disappears""",
    "with i32 it does not crash",
    "i am working on a lowering",
)
PRINTED = Cue(
    "what a tool gave",
    Role.ACTUAL,
    LIKELY,
    r"""actual(?:ly)?|outputs?|results?|resulting|produce[sd]?|generate[sd]|gets?|got|getting|gives|gave|yields
        |prints?|emits|becomes?|observed|obtain(?:ed|s)?|ends? up(?: with)?|replac\w+(?: it| this)? with
        |(?:lower|convert|transform|fold|canonicaliz|rewritt?|simplifi|optimiz|bufferiz)\w*(?: it| this)? (?:to|as)""",
    "it is lowered to",
    "the lowering",
)

# The weightiest cue of a sentence holds, and of equals the last.
ROLE_CUES = Cues(
    Cue(
        "a dump of the IR",
        Role.ASIDE,
        PLAIN,
        r"""(?:ir|mlir|module) (?:at|after) (?:the )?(?:point of |time of )?(?:the )?(?:failure|error|crash)
            |ir dump after""",
        "the ir at the point of failure is",
        "the ir that causes the failure is",
    ),
    Cue(
        "another issue's program",
        Role.VARIANT,
        PLAIN,
        r"(?:compare|for comparison)\b[^#]{0,40}#\d+",
        "compare the crash in #12",
        "reduced from #12",
    ),
    FAILS,
    WORKS,
    Cue(
        "the subject of the report",
        Role.INPUT,
        PLAIN,
        rf"""(?:running|lowering|compiling|parsing|converting|passing|feeding|given|consider|on|for
                |with) the following {_CODE}
                (?![^.]*(?:following|works|fine|succeeds|no crash|not crash|n't crash))
            |the following {_CODE} (?:causes|crashes|triggers|fails|produces|generates|results|leads|makes|should
                |is lowered|gets)""",
        "the following ir causes the pass to produce nonsense",
        "the pass produces the following ir",
    ),
    Cue(
        "called the input",
        Role.INPUT,
        LIKELY,
        r"""inputs?|reproducers?|repro|reproduce|test ?case|minimal|minimi[sz]ed|reduced|original|initial|before|payload
            |[\w-]+\.(?:mlir|td|ll)""",
        "a reduced test case",
        "a test run",
    ),
    Cue(
        "offered as an example",
        Role.INPUT,
        LIKELY,
        r"given|consider|take|source|example|sample|snippet|from|turns|(?:on|for) th(?:e|is)|(?:for|with|on)(?=\W*$)",
        "consider",
        "considerable",
    ),
    Cue(
        "what is wished for",
        Role.EXPECTED,
        LIKELY,
        r"expect\w*|should|desired|ideally|correct(?! (?:one|file))|would like|supposed",
        "i would like",
        "the correct file",
    ),
    PRINTED,
    Cue("a step in between", Role.ASIDE, LIKELY, r"intermediate", "the intermediate result", "the immediate result"),
    Cue("a later state", Role.ACTUAL, LIKELY, r"after|instead|currently|into", "after cse", "afterwards"),
)

# How the text after a program or a command opens.
VERDICT_CUES = Cues(
    Cue(
        "said afterwards to work",
        Role.VARIANT,
        PLAIN,
        r"""^\W*(?:(?:this|that|which|the above)(?: one)? )?(?:works|is fine|runs fine|compiles fine|succeeds)
            (?: fine| well| correctly| as expected)?[.,;]\s+(?:but|however|if|when|now|with|changing)\b""",
        "this works. but with i1:",
        "this works if the constant is removed.",
    ),
)

# The words before a link, with its text and its file name. True where it may hold the input.
LINK_CUES = Cues(
    Cue(
        "a picture, a patch, a log or FIRRTL, by its name",
        False,
        PLAIN,
        r"(?:\.(?:log|patch|diff|pdf|png|jpe?g|gif|svg|mp4|fir(?:\.\w+)?)|(?:trace|dump|log|output|error)\w*\.txt)$",
        "files/1/backtrace.txt",
        "files/1/error.mlir.txt",
    ),
    Cue(
        "an input, by its name or host",
        True,
        PLAIN,
        r"\.(?:mlir|td|ll)\b\S*$|godbolt\.org|compiler-explorer\.com",
        "files/1/a.mlir.txt",
        "files/1/a.txt",
    ),
    Cue(
        "called a log or an output",
        False,
        PLAIN,
        r"""\b(?:logs?|(?:back|stack ?)?traces?|outputs?|stderr|error messages?)\b
            (?:(?!input|repro|\bir\b|test ?case).){0,40}https?:""",
        "the full logs are here: https://example.org/1",
        "the log and the input: https://example.org/1",
    ),
    Cue(
        "called the input",
        True,
        LIKELY,
        r"\b(?:inputs?|repro\w*|ir|mlir|test ?cases?|examples?|modules?|programs?|models?)\b",
        "the reproducer: https://host.test/1",
        "my notes: https://host.test/1",
    ),
    Cue("an archive", True, HINT, r"\.(?:zip|gz|tgz)$", "files/1/bug.zip", "files/1/zip.txt"),
)
