"""The fixes, or the duplicate, that comments name."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from mlirbugs.core.reports import Closure, Report
from mlirbugs.parse.cleaning import written_texts
from mlirbugs.parse.prose.posts import Post


class Said(Enum):
    FIXED = auto()
    OFFERED = auto()  # it may never land
    PROMISED = auto()  # so it counts only once it has
    DUPLICATE = auto()


class Phrase(NamedTuple):
    said: Said
    pattern: str  # REF stands for a pull request or a commit, and REFS for a list of them
    example: str


_THIS = r"(?:this|it|the (?:issue|crash|bug|problem|assertion))\b"
_NEAR = r"[\w\s]{0,20}?\W{0,3}"
_MAKE = r"\b(?:made|created?|opened|submitted|sent|posted|put up|raised|proposed?|uploaded|have|here is|here's)\b"

# The first that fits a sentence holds.
PHRASES = (
    Phrase(
        Said.PROMISED, rf"\bwill be (?:fix|resolv|address)ed (?:by|in|with)\b{_NEAR}REFS", "It will be fixed by #7."
    ),
    Phrase(Said.PROMISED, rf"REF\)? (?:will|should) (?:fix|resolve|address) {_THIS}", "PR #7 will fix this."),
    Phrase(Said.PROMISED, rf"\bfixing (?:{_THIS} )?in\b{_NEAR}REFS", "I am fixing it in #7."),
    Phrase(
        Said.OFFERED,
        rf"{_MAKE} (?:a|the|my) fix(?: pr| patch)?(?: for {_THIS}(?: issue)?)?(?: in| at| here)?\W{{0,4}}REF",
        "I made [a fix PR](https://github.com/llvm/llvm-project/pull/7) for this issue.",
    ),
    Phrase(
        Said.OFFERED,
        rf"{_MAKE}{_NEAR}REF\W{{0,3}}(?:to|that|which) fix(?:es)? {_THIS}",
        "I opened PR #7 to fix the crash.",
    ),
    Phrase(
        Said.OFFERED,
        rf"{_MAKE} an? (?:pr|patch|pull request) to fix {_THIS}(?: issue)?(?: in| at| here)?\W{{0,4}}REF",
        "Sent a patch to fix this: #7",
    ),
    Phrase(
        Said.FIXED,
        rf"\b(?:fix(?:ed)?|resolved|addressed|closed|solved)(?: (?:{_THIS}|here|now|already|upstream|landed))?"
        rf"(?: (?:by|in|with|via|through|as|after)\b|:){_NEAR}REFS",
        "Fixed upstream by #7, please reopen if not.",
    ),
    Phrase(Said.DUPLICATE, rf"\b(?:dup(?:e|licated?)? (?:of|with|to)|duplicates)\b{_NEAR}REF", "A duplicate of #7."),
    Phrase(Said.FIXED, rf"REF\)? (?:has )?(?:fix|resolv|address)e[sd] {_THIS}", "I believe #7 resolved this."),
)
_STEMS = ("fix", "solve", "address", "closed", "dup")
# Doubt, denial and other bugs name no fix.
_UNSURE = re.compile(
    r"\b(?:not|maybe|perhaps|might|may|could|would|should have|if|whether|partial(?:ly)?|still"
    r"|(?:similar|related|another|different|separate) (?:\w+ )?(?:issue|bug|crash|problem))\b|n't|\?"
)
# Each URL is first brought into one of these forms; `##` is an issue, and no pull request.
_REF = r"(?<![\w/#])(?:##?\d{1,9}|(?!\d+\b)[0-9a-f]{7,40})\b"
_PATTERNS = [
    (
        each.said,
        re.compile(each.pattern.replace("REFS", rf"(REF(?:(?:,|,? \(?and) {_REF})*)").replace("REF", f"({_REF})")),
    )
    for each in PHRASES
]
_LINK = re.compile(r"\[([^\]\n]{0,100}+)\]\((https?://[^)\s]{1,300}+)\)")
_URL = re.compile(
    r"https?://(?:github\.com/([\w.-]++/[\w.-]++)/(pull|issues|commit)/([0-9a-f]++))?[^\s)]*(?<![.,:;!?])"
)


def find_closure(report: Report, posts: list[Post]) -> Closure:
    """The tracker's own record wins. Of the comments, the last wins, and a fix goes before an offer of one."""
    found: dict[Said, list[int | str]] = {said: [] for said in Said}
    for said, names in _statements(report, (post.text for post in posts[1:] if post.origin == "comment")):
        found[said].insert(0, names[0])
    fixes = found[Said.FIXED] or found[Said.OFFERED]
    recorded = report.closure or Closure()
    return Closure(
        recorded.fix_commit or next((name for name in fixes if isinstance(name, str)), None),
        recorded.fix_pr or next((name for name in fixes if isinstance(name, int)), None),
        recorded.duplicate_of or next((name for name in found[Said.DUPLICATE] if isinstance(name, int)), None),
    )


def named_fixes(report: Report) -> list[int | str]:
    """Every pull request and commit that a comment gives as the fix, whether or not it has landed."""
    texts = (text for origin, text, _ in written_texts(report) if origin == "comment") if report.comments else ()
    return [name for said, names in _statements(report, texts) if said is not Said.DUPLICATE for name in names]


def _statements(report: Report, comments: Iterable[str]) -> Iterator[tuple[Said, list[int | str]]]:
    repo = report.repo.lower()

    def short(url: re.Match[str]) -> str:
        return {"pull": "#", "issues": "##", "commit": ""}[url[2]] + url[3] if url[1] == repo else "<url>"

    for comment in comments:
        text = comment[:5000].lower()
        if not any(stem in text for stem in _STEMS):
            continue
        text = _LINK.sub(lambda link: link[2] if re.search(r"\d{3}|#", link[1]) else f"{link[1]} {link[2]}", text)
        text = _URL.sub(short, text).replace(f"{repo}#", "#").replace(f"{repo}@", "").replace("`", "")
        for sentence in re.split(r"(?<=[.!])\s+|\n", text):
            if re.search(_REF, sentence) and not _UNSURE.search(re.sub(r",? ?(?:please )?reopen.*", "", sentence)):
                yield from _statement(sentence, report.number)


def _statement(sentence: str, own_number: int) -> Iterator[tuple[Said, list[int | str]]]:
    for said, pattern in _PATTERNS:
        if found := pattern.search(sentence):
            written = [each for each in re.findall(_REF, found[1]) if said is Said.DUPLICATE or "##" not in each]
            names = [int(each.lstrip("#")) if each[0] == "#" else each for each in written]
            if own_number not in names and names and (said is Said.PROMISED or not re.search(r"\bwill\b", sentence)):
                yield said, names
            return
