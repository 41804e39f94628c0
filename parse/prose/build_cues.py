"""What the words around a hash or a version number say of it: is it the build that the reporter ran?

In the clause that a row sees, THIS stands for the candidate, LINK for a link to it, and OURS for the project's name.
"""

from mlirbugs.parse.prose.cues import HINT, LIKELY, PLAIN, Cue, Cues

_IT = "(?:THIS|LINK)"
_LABEL = r"(?:commit|version|revision|rev|hash|sha1?|head|checkout|版本|提交)"
_GAP = r"(?:\W|\b(?:id|is|was|at|of|hash|sha|number|used|tested|OURS|git|commit)\b){0,14}"
_NEIGHBOUR = (
    r"(?:clang|gcc|g\+\+|xcode|cuda|rocm|python|cmake|(?:py)?torch(?:[-_]mlir)?|tensorflow|jax|xla|onnx(?:-mlir)?|iree"
    r"|triton|circt|firtool|stablehlo|polygeist|chisel|chipyard|yosys|verilator|slang|kernel|docker|container|image)"
)

_FAILS = r"(?:crash|fail|happen|reproduc|occur|assert|hang|segfault|broken|present|see|exist)\w*"

# It rules out every other mention of the same build too.
CAUSE = Cue(
    "a cause or a cure",
    False,
    PLAIN,
    rf"""\b(?:fix(?:e[ds])?|resolved|introduc\w+|regress\w*|bisect\w*|caused by|culprit|revert\w*|added|removed
            |implemented|broke|broken by|blame|first (?:bad|appear\w*|seen)|bad|offending|suspect\w*|started|due to
            |because of|changed|changes? (?:in|from)|patch(?:es)? (?:is|at|in|here)|landed|merged|deprecated|exposed
            |cherry.pick\w*|backport\w*|related|similar)\b(?:(?!\b(?:{_FAILS}|ran it|tested) (?:at|on)\b).){{0,80}}{_IT}
        |{_IT}\W+(?:(?:which|that|has|have|seems|appears|to|also|recently) )*
            (?:introduc|broke|breaks|caus|add(?:ed|s|ing)|chang|fix|remov|made|updat|enabl|expos|switch|renam|moved
            |reverted|applied|is the (?:first|culprit|cause|one)|is responsible)
        |{_IT}'s""",
    "THIS introduced the check",
    "it is a regression, and crashes at THIS",
)

_HISTORY = (
    Cue(
        "a build that still fails",
        True,
        PLAIN,
        rf"""\bstill (?:\w+ )?(?:{_FAILS}|there)
            (?:(?!since|after|because|from).){{0,50}}{_IT}""",
        "still broken on main at THIS",
        "still broken since THIS",
    ),
    Cue(
        "a build that works",
        False,
        PLAIN,
        rf"""\b(?:works?|worked|working|fine|good|ok|passes|passed|succeed\w*)\b(?<!not work)(?<!n't work)
            \W+(?:(?:fine|well|correctly|in|on|at|with|for|me|OURS|{_LABEL})\W+)*{_IT}
            |{_IT}\W+(?:it |this )?(?:works|worked|is fine|was fine|is ok|passes
                |(?:does|did)(?: not|n't) (?:crash|have))(?! (?:on|at|in|with) (?:OURS )?[0-9a-f]{{2}})
            |(?:\bnot|n't|\bno|no longer) (?:\w+ )?(?:crash|reproduc|happen|occur|fail|present|affect).{{0,30}}{_IT}""",
        "it worked at THIS",
        "it doesn't work with OURS THIS",
    ),
    CAUSE,
    Cue(
        "a point in the history",
        False,
        PLAIN,
        rf"""\b(?:since|after|before|until|prior to|see|between|starting (?:with|from|at)|up(?:grad|dat)\w+ from)
            \W+(?:(?:the|this|a|OURS|{_LABEL}|bump)\W+)*{_IT}|{_IT}\.\.|\.\.{_IT}""",
        "since commit THIS it crashes",
        "after building OURS at THIS it crashes",
    ),
    Cue("a box that is not ticked", False, PLAIN, rf"\[ \].*{_IT}", "- [ ] OURS THIS", "- [x] OURS THIS"),
)

COMMIT_CUES = Cues(
    Cue(
        "a line that holds only its label",
        True,
        PLAIN,
        rf"^[\s*#-]*(?:(?:OURS|git|test|tested) )?{_LABEL}[\s*:：`[]*{_IT}\W*$",
        "**git version**: THIS",
        "bad commit: THIS",
    ),
    Cue(
        "the project's version string",
        True,
        PLAIN,
        r"OURS[\w .-]{0,30}?(?:-\d+-g|g\d{8}_|\+g?)THIS|OURS@THIS|OURS(?:\.git)? THIS\)",
        "OURS-1.62.0-7-gTHIS",
        "simulator v4.2-70-gTHIS",
    ),
    Cue(
        "part of a path, a name or a literal",
        False,
        PLAIN,
        r"""(?<!main@)(?<!head@)(?<!master@)(?<!commit=)(?<!hash=)(?<!sha=)(?<!: OURS-)(?<=[/\\%@^.=#_$-])THIS
            |THIS(?:[/\\@-]|\.\w)
            |\w\(["']THIS|(?:sha256|md5|build ?id|address|uuid|seed|checksum)\W*THIS""",
        'val mask = lit("THIS")',
        "seen on main@THIS",
    ),
    Cue(
        "another program's hash",
        False,
        PLAIN,
        rf"""\b(?!OURS|{_LABEL})[a-z][\w+-]* (?:version )?v?\d+\.\d\S* \((?:(?!OURS).){{0,20}}THIS|\bv\d[\d.]*-\d+-gTHIS
            |\b{_NEIGHBOUR}(?:'s)?\W+(?:(?:{_LABEL}|git|at|is|main|master|build|built|from|id)\W+)*{_IT}""",
        "prover 3.1 (git sha1 THIS, gcc 12)",
        "OURS 20.1.0 (THIS)",
    ),
    *_HISTORY,
    Cue(
        "labelled as the build",
        True,
        PLAIN,
        rf"""(?:(?:^|, )\W*(?:[\w/-]+ ){{0,3}}|\b(?:my|OURS|git|test|tested) )(?:{_LABEL}|OURS|build|sources?)
                (?: \w+)?[*_` ]*[:：|=]{_GAP}(?:\d[\w.]* ?\W{{0,3}})?{_IT}
            |\b(?:my|OURS|git|tested)[ -]{_LABEL}{_GAP}{_IT}
            |(?:^|, )\W*(?:(?:OURS|git|test) )?(?:{_LABEL}|OURS){_GAP}{_IT}\W*(?:$|\(|on |with )
            |\bgit (?:rev-parse|describe|log|reset --hard).*THIS""",
        "my git version is THIS",
        "commit THIS tidies the folder",
    ),
    Cue(
        "said to be built or run",
        True,
        LIKELY,
        rf"""\b(?:buil[dt]|building|compiled|tested|test on|testing|us(?:ing|es?|ed)|running|check(?:ed)? ?out|checked
                |based on|as of|updat\w+ to|reproduc\w+|repro|observed|seen|found(?! that)|verified|confirmed|tried
            |i'm|i am|we're|we are)\b
            (?:.{{0,60}}\b(?:at|on|with|against|OURS|{_LABEL})| from| sources? from)?{_GAP}{_IT}""",
        "observed in the lowering at THIS",
        "the test was written for THIS",
    ),
    Cue(
        "beside the name of the project or its branch",
        True,
        LIKELY,
        rf"""\b(?:OURS|main|master|trunk|tot|top.of.(?:the.)?tree|head|latest|upstream|version)\b
            (?:\W+(?:branch|repo\w*|build|{_LABEL}|v?\d[\w.-]*))*{_GAP}{_IT}""",
        "on main (THIS)",
        "the main loop was rewritten in THIS",
    ),
    Cue(
        "where it fails",
        True,
        HINT,
        rf"""(?:^\W*|\b(?:{_FAILS}|error|bug|issue|problem|result)\b.{{0,40}}\b)(?:at|on
                |with)\W+(?:(?:the|git|{_LABEL})\W+)*{_IT}
            |\((?:commit|rev|revision)\W+{_IT}""",
        "cse crashes at THIS",
        "tiling learnt this in THIS",
    ),
    Cue(
        "stands by itself",
        True,
        HINT,
        rf"^\W*(?:(?:details|environment|env|setup|system|info\w*)\W+)?{_IT}[`*)]*(?:$|[.,])",
        "environment: THIS",
        "THIS is worth a look",
    ),
)

VERSION_CUES = Cues(
    Cue(
        "the tool's banner",
        True,
        PLAIN,
        r"^[\s*#`-]*OURS version[\s*:`]*THIS\W*$",
        "  OURS version THIS",
        "apple OURS version THIS",
    ),
    Cue(
        "a line of a file, a count, or the start of a branch",
        False,
        PLAIN,
        r"THIS(?:-init|\.(?:OURS|log|txt|ll)\b|\W?(?:bits?|ops?|tests?|files?|times)\b)|\.OURS\W{0,2}THIS",
        "input.OURS:THIS: error",
        "OURS: THIS",
    ),
    Cue(
        "the compiler that built it",
        False,
        PLAIN,
        r"""(?:apple|compiler|host)\W+(?:OURS|version).{0,12}THIS
            |THIS/bin/(?!OURS(?!-[a-z])|OURS-(?:translate|runner|cpu|tblgen))|linker
            |THIS/(?:include|lib)/(?:c\+\+|clang)""",
        "-dcmake_c_compiler=/usr/lib/OURS-THIS/bin/clang",
        "/usr/lib/OURS-THIS/bin/OURS",
    ),
    *_HISTORY,
    Cue(
        "a release that is to come",
        False,
        PLAIN,
        r"\b(?:into|in time for|milestone|planned for|will be \w+ in)\W+(?:the )?(?:OURS\W*)?THIS",
        "this should go into OURS THIS",
        "this is in OURS THIS",
    ),
    Cue(
        "labelled as the version",
        True,
        PLAIN,
        r"""OURS\W{1,4}(?:version|release)(?: used| tested)?(?:\W|\bis\b|OURS){1,9}v?THIS
            |^\W*OURS[*` ]*[:：|]\W*v?THIS|^\W*(?:version|release)\W+(?:OURS\W*)?v?THIS""",
        "homebrew OURS version THIS",
        "gcc version THIS",
    ),
    Cue(
        "a folder or library of a release",
        True,
        HINT,
        r"/lib/OURS-THIS/|(?:/|lib|\w-)OURS[/@-](?:OURS-)?THIS(?:\.so|\.src|/)|release/THIS",
        "/usr/lib/OURS-THIS/bin",
        "/srv/run-THIS/bin",
    ),
    Cue(
        "beside the name of the project",
        True,
        LIKELY,
        r"(?<![/\\])OURS(?:[ `*(:@=_-]|\b(?:tag|branch|is|from)\b){0,5}v?THIS|THIS (?:release )?of OURS",
        "i use OURS THIS",
        "OURS takes THIS seconds",
    ),
    Cue(
        "a release, with no other product named",
        True,
        HINT,
        r"\b(?:the|on|in|with|using|at|my) (?:version|release|tag)\W+(?:is )?v?THIS|\bthe THIS (?:release|branch)",
        "it crashes on version THIS",
        "it crashes on macos version THIS",
    ),
)

# A comment names a build only where its author speaks of their own.
OWN_BUILD_CUES = Cues(
    Cue(
        "the reporter's own build",
        True,
        PLAIN,
        r"\b(?:my|i am|i'm|i used|i built|i (?:can )?reproduced?|forgot)\b",
        "sorry, my commit is THIS",
        "tested on THIS",
    ),
)
