"""What prose says was run, where it gives no command line."""

from mlirbugs.parse.prose.cues import LIKELY, PLAIN, Cue, Cues

# No one else can run such code, and its words are not about upstream's passes.
OWN_CODE_CUES = Cues(
    Cue(
        "the reporter's own code",
        True,
        LIKELY,
        r"\b(?:my|our|custom|out.of.tree) (?:\w+ )?(?:pass|dialect|tool|driver|compiler|pattern)(?:e?s)?\b",
        "my own pass calls the inliner",
        "my input goes through the inliner",
    ),
)

# Upstream's passes, by what people call them.
PASS_CUES = Cues(
    Cue(
        "the canonicalizer",
        "--canonicalize",
        LIKELY,
        r"(?<![\w-])canonicali[sz](?:er|e|ing|ation)\b(?!-)",
        "the canonicalizer drops a store",
        "scf-for-loop-canonicalization drops a store",
    ),
    Cue("the inliner", "--inline", LIKELY, r"(?<![\w-])inliner\b(?! ?interface)", "inliner crash", "inliner interface"),
    Cue(
        "the transform interpreter",
        "--transform-interpreter",
        LIKELY,
        r"\btransform interpreter\b",
        "the transform interpreter crashes",
        "the python interpreter crashes",
    ),
    Cue(
        "one-shot bufferization",
        "--one-shot-bufferize",
        LIKELY,
        r"\bone.shot.bufferiz(?:e|ation)\b",
        "one-shot bufferization crashes",
        "bufferization crashes",
    ),
    *(
        Cue(name, f"--{name}", LIKELY, rf"(?<![\w-]){name}\b(?!-)", f"{name} crashes", f"early-{name} crashes")
        for name in ("cse", "sccp", "mem2reg", "sroa")
    ),
)

# True where a tool that is named without flags was run without any.
BARE_RUN_CUES = Cues(
    Cue(
        "no flags",
        True,
        PLAIN,
        r"\b(?:no|without(?: any)?) (?:\w+ )?(?:pass|option|flag|argument)",
        "it needs no options",
        "it needs two options",
    ),
    Cue(
        "a compiler that brings its own pipeline",
        True,
        LIKELY,
        r"""\b(?:through|with|running) `?(?:firtool|arcilator)`?(?: on \w+)? (?:produces|gives|crashes|triggers|fails
                |results)""",
        "running it through `firtool` produces",
        "running it through `firtool` with dedup produces",
    ),
    Cue(
        "a pass ran",
        False,
        LIKELY,
        r"\b(?:after|during|in|by|running) (?:\S+ ){0,3}?(?:pass|lowering|conversion|pipeline)\b",
        "the verifier fails after the tiling pass",
        "the verifier fails on this op",
    ),
    Cue(
        "it fails while reading or printing",
        True,
        LIKELY,
        r"\b(?:pars(?:e|er|ing)|verif(?:ier|ication|y|ying)|rejects?|rejected|print(?:er|ing)|round.?trip\w*)\b",
        "the parser crashes",
        "sparse tensors crash",
    ),
)
