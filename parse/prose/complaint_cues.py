"""Words that name no failure by themselves, and tell of a wrong output only beside other evidence."""

from enum import StrEnum

from mlirbugs.parse.prose.cues import HINT, LIKELY, TITLE_START, Cue, Cues


class Sign(StrEnum):
    FAULT = "fault"
    UNEASE = "unease"  # as often said of a missed optimization
    OUTPUT = "output"  # the subject is what a tool writes


_NOT = r"(?:not|never|\w+n't)"
_IMPROVES = r"(?:fold|simplif|canonicaliz|optimiz|vectoriz|fus|inlin|hoist|eliminat|cse|dce|unroll|til(?:e|ing))\w*"
_CHECKS = r"(?:reject|diagnos|catch|caught|detect|check|verif|report)\w*"

# In a title, a likely one needs no output beside it.
COMPLAINT_CUES = Cues(
    Cue(
        "something is wrong",
        Sign.FAULT,
        LIKELY,
        r"""wrong(?:ly)?|incorrect(?:ly)?|illegally|erroneously
            |(?<!type )(?<!shape )(?<!rank )(?<!version )miss?match(?:es)?""",
        "wrong attribute after translation",
        "type mismatch in the call",
    ),
    Cue(
        "something is lost or doubled",
        Sign.FAULT,
        LIKELY,
        rf"""drops|dropped|lost|los(?:es|ses|ing)|deletes|deleting|ignor(?:es|ed|ing)|(?:is|are) gone|vanish\w+
            |disappears|twice|duplicates|{_NOT} (?:preserv|updat|respect|honou?r|renam|mangl|escap|propagat)\w*""",
        "the pass drops the store",
        "we could drop the flag",
    ),
    Cue(
        "a change of meaning",
        Sign.FAULT,
        HINT,
        rf"""semantic(?:s|ally)?|meaning|ub|undefined behaviou?r
            |(?:diverge(?:s|nce)|deviates|difference|disagrees) (?:with|from)
            |{_NOT} (?:\w+ )?(?:the same|right|valid|allowed|legal|safe)|unsafe|overflows?""",
        "this deviates from the specification",
        "it makes no difference",
    ),
    Cue(
        "what is due instead",
        Sign.FAULT,
        HINT,
        r"""should (?:instead )?be(?=:| `?-?\d)|(?:expected|correct) (?:\w+ )?(?:output|result|value|answer|behaviou?r)
            |expected(?=\W*:)|instead of the expected|must(?: not|n't| never)""",
        "this should be `31`",
        "this should be easy",
    ),
    Cue(
        "a complaint",
        Sign.FAULT,
        HINT,
        rf"bug(?:gy)?(?!\n)|broken|invalid|illegal|{_NOT} (?:work(?:ing)?|do the right)",
        "the output is broken",
        "the output is fine",
    ),
    Cue(
        "a surprise",
        Sign.UNEASE,
        HINT,
        r"breaks|breaking|bad|weird|unexpected\w*|not expected|missing|should(?: not|n't| never)",
        "the output looks weird",
        "the output looks fine",
    ),
    Cue(
        "what a tool writes",
        Sign.OUTPUT,
        HINT,
        r"emi(?:ts?|tted|tter|tting|ssion)|export(?:s|ed|er)?|generate[sd]|\w*verilog|(?<!/)output(?! ports?)",
        "the emitted name",
        "an output port",
    ),
)

# What else an input and its output are shown for.
OTHER_TOPIC_CUES = Cues(
    Cue(
        "a task",
        False,
        LIKELY,
        rf"""{TITLE_START}(?:should )?
            (?:remove|make|update|define|handle|use|extend|move|rename|replace|enable|guard|change) """,
        "[mlir] define the order of the output",
        "[mlir] remove-dead-values breaks a call",
    ),
    Cue(
        "an optimization that is not made",
        False,
        LIKELY,
        rf"""\b(?:{_NOT}(?<!should not)(?<!must not)(?<!shouldn't)|fails? to|could|can|should|missing|lack of(?: \w+)?)
                (?: (?:be|get|being|further|also))* {_IMPROVES}
            |\b(?:redundant|unnecessary|harmless|slower|(?:is|are) correct,? but)\b""",
        "the two loops are not fused",
        "the two loops must not be fused",
    ),
    Cue(
        "a check that is not made",
        False,
        LIKELY,
        rf"""\b(?:{_NOT}|should|missing|missed)(?: (?:be|also|appear|to))* {_CHECKS}
            |\b(?:should (?:be|give|produce|emit)|{_NOT} (?:give|produce|emit)) an error|\bno error|\baccepts\b""",
        "this should be rejected",
        "this is rejected",
    ),
    Cue(
        "by its title, about speed, or the tools around the compiler",
        False,
        LIKELY,
        r"""\A.*\b(?:slow\w*|performance|builds?|cmake|ci|tests?(?!-| ?case)|warnings|python|bindings|pyi
            |(?:ignores|wrong) (?:`?--?\w+|options?))\b""",
        "cse is slow\nit gives this",
        "cse drops a store\nmy build is new",
    ),
)
