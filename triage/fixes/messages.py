"""What a commit's message says: its pull request, the issues that it closes, and what it undoes or brings back."""

import re
from collections.abc import Iterator

from msgspec import Struct

from mlirbugs.core.reports import Key

MAX_MESSAGE = 20_000

Name = int | str  # a pull request's number, or the start of a commit's hash


class Message(Struct, frozen=True, array_like=True, gc=False, omit_defaults=True):
    title: str  # the subject, without its pull request
    pr: int | None = None
    closes: tuple[Key, ...] = ()
    undoes: tuple[Name, ...] = ()
    undoes_title: str | None = None
    is_reland: bool = False
    redoes: tuple[Name, ...] = ()


_REPO = r"[\w.-]{1,100}+/[\w.-]{1,100}+"
_NUMBERED = rf"(?:https?://github\.com/({_REPO})/(?:issues|pull)/|(?:({_REPO}))?#|gh-)(\d{{1,9}})\b(?:[#/][\w-]*+)?"
_HASH = r"(?:https?://github\.com/[\w./-]{1,200}?/commit/|\b)([0-9a-f]{7,40})\b"
_REFERENCE = re.compile(rf"{_NUMBERED}|{_HASH}")
_LINK = re.compile(r"\[[^\]\n]{0,100}+\]\((https?://[^)\s]{1,200}+)\)")
# In "fixes #1, #2 is another matter", the second is no part of the list.
_LIST = r"(?P<list>(?:{0})(?:(?:,?\s+and|,|\s*&|)\s+(?:{0})(?=[ \t]*+(?:[,.;&)\n#]|and\b|https:|\Z)))*+)"
_OF_ANY = _LIST.format(f"(?:commit |pr ?)?`?(?:{_REFERENCE.pattern})`?")

# GitHub's keywords. It wants one before each issue, but people write lists.
_CLOSES = re.compile(
    rf"\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?)(?: ?:\s*+|\s++)(?:(?:issue|bug)s?:?\s++)?<?{_LIST.format(_NUMBERED)}"
)
_DENIED = re.compile(
    r"(?:\b(?:not|never|partial(?:ly)?|partly|help(?:s| to)?|towards?)|n't)\s+(?:(?:yet|fully|\w+ly)\s+)?\Z"
)
_TAGS = r"(?:\[[^\]\n]{0,40}\] ?){0,6}"
_UNDOES = re.compile(
    rf"(?:^{_TAGS}|\. )(?:this (?:commit |patch |pr |change )?)?(?:also )?"
    rf"reverts?:?\s+(?:commits\s+|commit\n)?{_OF_ANY}",
    re.M,
)
_AGAIN = r"re-?(?:land|appl(?:y|ie)|commit|submit)(?:s|ed|d|ing)?\b"
_REDOES = re.compile(rf"\b{_AGAIN}(?: of)?:?\s+{_OF_ANY}")
_RELAND = re.compile(rf"^{_TAGS}(?:{_AGAIN}|revert \"revert \"(?!revert))|[\[(]{_AGAIN}[\])]", re.I)
_QUOTED_REVERT = re.compile(rf'{_TAGS}revert:? "(.+)"', re.I)
_IN_PART = re.compile(r"partial(?:ly)? revert|reverts? (?:only )?(?:a )?parts? of")
_PR = re.compile(r" ?\(#(\d{1,9})\)\Z")
_MERGE = re.compile(r"Merge pull request #(\d{1,9}) ")
_WRAPPING = re.compile(rf"\b(?:{_AGAIN}|revert\b)|\(#\d+\)|\W", re.I)


def read_message(text: str, repo: str) -> Message:
    """A number without a repository belongs to `repo`."""
    subject, _, body = text[:MAX_MESSAGE].strip().partition("\n")
    title, pr = _without_pr(subject.rstrip())
    lower = _LINK.sub(r"\1", f"{title}\n{body}".lower())
    quoted = _QUOTED_REVERT.match(title)
    # A revert quotes the title of what it undoes, which may say "fix #1".
    own = lower.partition("\n")[2] if quoted else lower
    closes = tuple(dict.fromkeys(_closed(own, repo))) if "#" in own or "/issues/" in own or "gh-" in own else ()
    undoes: list[Name] = []
    undoes_title = None
    if "revert" in lower and not _IN_PART.search(lower):
        undoes = [name for found in _UNDOES.finditer(lower) for name in _names(found["list"], repo)]
        if quoted:
            undoes_title, quoted_pr = _without_pr(quoted[1])
            undoes += [quoted_pr] if quoted_pr and not undoes else []
    redoes = [name for found in _REDOES.finditer(lower) for name in _names(found["list"], repo)]
    is_reland = bool(_RELAND.search(title))
    if is_reland:
        redoes += _names(title.lower(), repo)
    return Message(title, pr, closes, tuple(undoes), undoes_title, is_reland, tuple(redoes))


def gist(title: str) -> str:
    """Equal for a change and its relands."""
    return _WRAPPING.sub("", title).lower()


def _without_pr(subject: str) -> tuple[str, int | None]:
    if found := _PR.search(subject[-14:]):
        return subject[: -len(found[0])], int(found[1])
    return subject, int(merge[1]) if (merge := _MERGE.match(subject)) else None


def _closed(text: str, repo: str) -> Iterator[Key]:
    for found in _CLOSES.finditer(text):
        if not _DENIED.search(text[max(found.start() - 40, 0) : found.start()]):
            for in_url, named, number in re.findall(_NUMBERED, found["list"]):
                yield in_url or named or repo, int(number)


def _names(text: str, repo: str) -> Iterator[Name]:
    for in_url, named, number, commit in _REFERENCE.findall(text):
        if commit or (in_url or named or repo) == repo:
            yield commit or int(number)
