"""The fix or the duplicate that a comment names."""

import re

from mlirbugs.core.reports import Closure, Report
from mlirbugs.parse.prose.posts import Post

_FIXED = re.compile(
    r"\b(?:fix(?:ed)?|resolved|addressed|closed|solved)(?: (?:this|it|here|now|already|upstream|landed))?"
    r"(?: (?:by|in|with|via|through|as)\b|:)"
)
_DUPLICATE = re.compile(r"\b(?:dup(?:e|licated?)? (?:of|with|to)|duplicates)\b")
# `#12 fixes this` names the fix before the verb.
_FIXES_THIS = re.compile(r"(?<!\S)(\S++) (?:has )?(?:fix|resolv|address)e[sd] (?:this|it|the (?:issue|crash|bug))\b")
_STEMS = ("fix", "solve", "address", "closed", "dup")
# Doubt, denial and promises name no fix.
_UNSURE = re.compile(
    r"\b(?:not|n't|maybe|perhaps|might|may|could|will|would|should have|if|whether|partial(?:ly)?|still)\b|n't|\?"
)


def find_closure(report: Report, posts: list[Post]) -> Closure:
    """The tracker's own record wins. Of the comments, the last wins."""
    repo = re.escape(report.repo)
    found: dict[str, str] = {}
    for post in posts[1:]:
        text = post.text[:5000].lower()
        if post.origin != "comment" or not any(stem in text for stem in _STEMS):
            continue
        for sentence in re.split(r"(?<=[.!])\s+|\n", text):
            cue = _FIXED.search(sentence) or _DUPLICATE.search(sentence) or _FIXES_THIS.search(sentence)
            if not cue or _UNSURE.search(re.sub(r"https?://\S+|,? ?(?:please )?reopen.*", "", sentence)):
                continue
            target = cue[1] if cue.re is _FIXES_THIS else sentence[cue.end() : cue.end() + 200]
            number = re.match(
                rf"[\w\s]{{0,20}}?\W{{0,3}}(?:#|https://github\.com/{repo}/(?:pull|issues)/)(\d{{1,9}})\b", target, re.I
            )
            commit = re.match(
                rf"[\w\s]{{0,20}}?\W{{0,3}}(?:https://github\.com/{repo}/commit/)?\b([0-9a-f]{{7,40}})\b", target, re.I
            )
            if number and int(number[1]) != report.number:
                found["duplicate_of" if cue.re is _DUPLICATE else "fix_pr"] = number[1]
            elif commit and cue.re is not _DUPLICATE and not commit[1].isdigit():
                found["fix_commit"] = commit[1]
    recorded = report.closure or Closure()
    return Closure(
        recorded.fix_commit or found.get("fix_commit"),
        recorded.fix_pr or int(found.get("fix_pr", 0)) or None,
        recorded.duplicate_of or int(found.get("duplicate_of", 0)) or None,
    )
