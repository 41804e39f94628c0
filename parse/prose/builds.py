"""The commit or release that the reporter ran."""

import re
from itertools import chain, islice

from mlirbugs.parse.prose.posts import Post

MAX_HASHES = 50

# `git describe` puts `-g` before the hash.
_HASH = re.compile(r"([0-9a-f](?=[0-9a-f]{6})(?:(?<![0-9a-zA-Z].)|(?<=-g.))[0-9a-f]{6,39}+)(?![0-9a-zA-Z_])")
_COMMIT_URL = re.compile(r"github\.com/([\w.-]+/[\w.-]+)/(?:commits?|tree|pull/\d+/(?:commits|changes))/$")
_RAN = re.compile(
    r"""\b(?:commit|version|revision|rev|hash|sha1?|head|main|master|trunk|tot|git|buil[dt]|tested|test\ on|using|llvm
           |mlir|check(?:ed)?\ ?out|sources?|based\ on|as\ of|reproduc\w+|repro)\b|版本|提交""",
    re.X,
)
# A hash after these words is a cause or a cure, not the build.
_OTHER = re.compile(
    r"""\b(?:fix\w*|introduc\w+|regress\w*|bisect\w*|caus\w+|culprit|revert\w*|added|removed|implemented|broke\w*|blame
           |works|worked|good|first\ bad|related|similar|started|due\ to|changed|landed|patch|buildid
           |cherry.pick|backport)\b|\[x\]
       |\b(?:since|after|before|until|see)\b(?:\W++\w++){0,2}\W*$|\b(?:container|image|sha256|address)\W*$""",
    re.X,
)
_ABOUT_OWN_BUILD = re.compile(r"\b(?:my|i am|i'm|i used|i built|i (?:can )?reproduced?|forgot)\b")
_CAUSE_AFTER = re.compile(r"[^\s.]*+ ++(?:\w++ )?(?:introduc|broke|caus|added|changed|fix|is the (?:first|culprit))")
_VERSION = re.compile(
    r"""(?:llvm|mlir|version|release|opt(?<![\w.]opt))(?:org|-project|-opt)?[\s:：*`=_(|-]{0,6}
        (?:(?:version|release|is|tag)[\s:：*`|]{1,6}){0,2}
        v?([123]\d(?:\.\d{1,2}\.\d{1,2}(?:git|-rc\d)?|(?:\.[\dx])?(?![\w.]?\d)))""",
    re.X,
)
_OTHER_PRODUCT = re.compile(
    r"(?:clang|gcc|g\+\+|ubuntu|debian|fedora|macos|xcode|cuda|python|cmake|os|node|apple|windows)\W{0,4}$"
)


def find_commit(repo: str, title: str, posts: list[Post]) -> str | None:
    """The body's, else the title's, else one that the reporter adds in a comment."""
    later = (post.text[:5000] for post in posts[1:] if post.by_reporter and post.origin == "comment")
    sentences = (sentence for text in later for sentence in re.split(r"(?<=[.!?])\s|\n\n", text))
    own = (each for each in sentences if _ABOUT_OWN_BUILD.search(each.lower()) and not _OTHER.search(each.lower()))
    return next(filter(None, (_commit_in(text, repo) for text in chain((posts[0].without_programs, title), own))), None)


def _commit_in(text: str, repo: str) -> str | None:
    matches = list(islice(_HASH.finditer(text), MAX_HASHES))
    best = max(matches, key=lambda match: _evidence(match, repo), default=None)
    if not (best and _evidence(best, repo)):
        return None
    # A link's text is often a shorter form of its target.
    return max((match[1] for match in matches if match[1].startswith(best[1])), key=len)


def _evidence(match: re.Match[str], repo: str) -> int:
    """2 where words call this hash the build, 1 where it may be, and 0 where it is something else."""
    commit, text = match[1], match.string
    before = text[max(0, match.start() - 300) : match.start()]
    word = re.split(r"[\s(\[<]", before)[-1]
    if url := _COMMIT_URL.search(word):
        if url[1] != repo and not url[1].lower().endswith("/llvm-project"):
            return 0
    elif ("/" in word or word.endswith((*"%@^.=", "issuecomment-"))) and not word.endswith(("project@", "main@")):
        return 0
    context = _context(before.removesuffix(word) if url else before)
    if _OTHER.search(context) or _CAUSE_AFTER.match(text, match.end()):
        return 0
    looks_like_hash = not commit.isdigit() and not commit.isalpha()
    if _RAN.search(context) and (url or looks_like_hash or re.search(r"(?:commit|hash|version)\W*$", context)):
        return 2
    return int(bool(url or (looks_like_hash and (len(commit) == 40 or re.search(r"\b(?:at|on|with)\W*$", context)))))


def _context(before: str) -> str:
    """The clause so far, or the line above where the hash stands alone."""
    before = re.sub(r"https?://\S*|\[[0-9a-f`]+\]|```\w*", " ", before.lower())
    lines = [line for line in before.split("\n") if re.search(r"[^\W\d]{2}", line)]
    is_label = lines and (
        "\n" not in before.rpartition(lines[-1])[2] or len(lines[-1]) < 40 or lines[-1].rstrip().endswith(":")
    )
    return re.split(r"[.!?;] |, (?:but|and) |\((?=tested|built|using|at |on )", lines[-1])[-1] if is_label else ""


def find_version(title: str, body: Post) -> str | None:
    """The first release that a sentence names; else one in a path or a banner."""
    for text in (body.without_programs.lower(), title.lower()):
        for match in _VERSION.finditer(text):
            before = text[max(0, match.start() - 30) : match.start()]
            is_bare = "." not in match[1] and not match[0].startswith(("llvm", "mlir"))
            if (
                not is_bare
                and not _OTHER_PRODUCT.search(before)
                and not re.search(r"(?:works?|worked|fine|fixed) \w+ $", before)
            ):
                return match[1]
    return None
