"""The commit or release that the reporter ran."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from mlirbugs.parse.projects import LLVM, Project, project_of
from mlirbugs.parse.prose.build_cues import CAUSE, COMMIT_CUES, OWN_BUILD_CUES, VERSION_CUES
from mlirbugs.parse.prose.cues import PLAIN, Claim, Cue, Cues, words_around
from mlirbugs.parse.prose.posts import Post

MAX_CANDIDATES = 30
MAX_COMMENT = 5000
REACH = 200

# `git describe` puts `-g` before the hash.
_HASH = re.compile(r"(?:(?<![0-9a-zA-Z])|(?<=[-+]g))[0-9a-f]{7,40}+(?![0-9a-zA-Z_])")
_HEX_TO_ZERO, _ZEROS = bytes.maketrans(b"123456789abcdef", b"0" * 15), re.compile(b"00000000*")
_NUMBER = re.compile(r"[0-9]+|[a-f]+|b[01]+|\d+e\d*|d\d+")
_COMMIT_URL = re.compile(
    r"(?:\[([^\]\n]*)\]\()?(?:https?://)?github\.com/([\w.-]+/[\w.-]+)/(?:commits?|tree|pull/\d+/(?:commits|changes))/$"
)
# Since 18, releases are N.1.P, and N.0.0 is main. Before, they were N.0.P, but for 11.1.0.
_RELEASE = re.compile(
    r"""[123](?<![^\s:=_/@(`*|：mMrRvV-][123])(?<!\d:[123])(?:(?:(?<=1)[0-7]\.0\.\d|(?<=1)1\.1\.0|\d\.0\.0|(?:(?<=1)[89]|(?<!1)\d)\.1\.\d\d?)(?:git|-?rc\d)?
        |\d(?:\.[01x])?)(?![\w%]|[.:]\d)""",
    re.X,
)
_NAMES_A_RELEASE = re.compile(r"llvm|mlir|flang|version|release|\btag")
# `14.1` could be anything's version, and `llvm-project-19/` holds whatever its owner checked out.
_NAMED_MAJOR = re.compile(r"(?:llvm|mlir|flang)[a-z -]{0,9}\W{0,6}v?$")
_WORKING_COPY = re.compile(r"/llvm-project-$|(?<!/lib)/llvm-$")
_CLAUSE_END = re.compile(r"[.!?;] |,? (?:but|while|whereas|although) |, and |\((?=tested|built|using|at |on )")
_MARKUP = re.compile(r"https?://\S*?(?=llvm-project\.git|\s)|```\w*|</?\w+>")
_WORD = re.compile(r"[^\W\d]{2}")


class _Mention(NamedTuple):
    match: re.Match[str]
    before: str
    mark: str
    after: str
    project: Project

    @property
    def value(self) -> str:
        return self.match[0]

    @property
    def text(self) -> str:
        return words_around(self.match.string, *self.match.span())

    @property
    def clause(self) -> str:
        """As the cues see it. A candidate that opens its line takes the label above it."""
        above, _, line = self.before.rpartition("\n")
        if not _WORD.search(line := _MARKUP.sub(" ", line)):
            lines = reversed(_MARKUP.sub(" ", above).split("\n"))
            label = next((each.strip() for each in lines if _WORD.search(each)), "")
            if label.endswith((":", "：", "**")) or (len(label) < 40 and not label.endswith(".")):
                line = f"{label.rstrip(':：*')}: {line}"
        clause = _CLAUSE_END.split(line)[-1] + self.mark + _CLAUSE_END.split(self.after, 1)[0]
        return _names(self.project).sub("OURS", clause)


def find_commit(repo: str, title: str, posts: list[Post]) -> Claim[str]:
    """The body's or the title's, else one that the reporter adds in a comment."""
    claim = _weighed([*_hashes(posts[0].without_programs, repo), *_hashes(title, repo)], COMMIT_CUES)
    if claim.value:
        return claim
    comments = (post.text[:MAX_COMMENT] for post in posts[1:] if post.by_reporter and post.origin == "comment")
    own = [each for text in comments for each in _hashes(text, repo) if OWN_BUILD_CUES.first(each.clause)]
    return _weighed(own, COMMIT_CUES) if own else claim


def find_version(repo: str, title: str, body: Post) -> Claim[str]:
    """Always LLVM's. Where the tracker is another project's, a version is LLVM's only if that is said."""
    mentions = [*_releases(body.without_programs), *_releases(title)]
    if mentions and project_of(repo) is not LLVM:
        mentions = [each for each in mentions if "OURS" in each.clause]
    return _weighed(mentions, VERSION_CUES)


def _weighed(mentions: list[_Mention], cues: Cues[bool]) -> Claim[str]:
    """The candidate with the weightiest cue, unless another has as much for it."""
    if not mentions:
        return Claim(None)
    hits: list[tuple[_Mention, Cue[bool]]] = []
    settled: set[str] = set()
    for mention in mentions:
        if not any(known.startswith(mention.value) for known in settled) and (hit := cues.first(mention.clause)):
            hits.append((mention, hit.cue))
            settled |= {mention.value} if hit.cue.meaning and hit.cue.weight == PLAIN else set()
    blamed = tuple(mention.value for mention, cue in hits if cue is CAUSE)
    backed = [(mention, cue) for mention, cue in hits if cue.meaning and not mention.value.startswith(blamed)]
    if not backed:
        return next((Claim(None, cue.name, mention.text) for mention, cue in hits if not cue.meaning), Claim(None))
    best, cue = max(backed, key=lambda pair: (pair[1].weight, len(pair[0].value)))
    for rival, its_cue in backed:
        if its_cue.weight == cue.weight and not best.value.startswith(rival.value.removesuffix(".x")):
            return Claim(None, "two builds are named alike", f"{best.value}, {rival.value}")
    # A link's text is often a shorter form of its target.
    spellings = mentions if len(best.value) > len("22.1") else [mention for mention, _ in backed]
    value = max((each.value for each in spellings if each.value.startswith(best.value)), key=len)
    return Claim(value, cue.name, best.text)


def _hash_matches(text: str) -> Iterator[re.Match[str]]:
    """With every hexadecimal digit made a zero, a run of them is a literal, which is found three times as fast."""
    zeroed = text.encode("ascii", "replace").translate(_HEX_TO_ZERO)
    return filter(None, (_HASH.match(text, run.start()) for run in _ZEROS.finditer(zeroed)))


def _hashes(text: str, repo: str) -> Iterator[_Mention]:
    for match, before, after in _surroundings(_hash_matches(text)):
        mark, project = "THIS", project_of(repo)
        if before.endswith("/") and (url := _COMMIT_URL.search(before)):
            if url[2] != repo.lower() and url[2].rpartition("/")[2] not in (project.repo, LLVM.repo):
                continue
            label = "" if _HASH.search(url[1] or "") or match[0].startswith((url[1] or "").strip("`")) else url[1]
            before, mark, after = f"{before[: url.start()]}{label} ", "LINK", re.sub(r"^[^\s),]*\)?", "", after)
        elif _NUMBER.fullmatch(match[0]) and not re.search(r"(?:commit|hash|version)\W*$", before):
            continue
        elif after.startswith(("](", "`](")):
            after = re.sub(r"^`?\]\S*", "", after)
        yield _Mention(match, before, mark, after, project)


def _releases(text: str) -> Iterator[_Mention]:
    named = (
        match
        for match in _RELEASE.finditer(text)
        if _NAMES_A_RELEASE.search(text[max(0, match.start() - 30) : match.end() + 16].lower())
    )
    for match, before, after in _surroundings(named):
        is_release = match[0].count(".") == 2 or match[0].endswith("x")
        if is_release or (_NAMED_MAJOR.search(before[-60:]) and not _WORKING_COPY.search(before[-24:])):
            if "/" in (rest := after.partition(" ")[0]):
                before, after = before.rpartition(" ")[2], rest  # a folder's name says all that is said of it
            yield _Mention(match, before, "THIS", after, LLVM)


def _surroundings(matches: Iterable[re.Match[str]]) -> Iterator[tuple[re.Match[str], str, str]]:
    for match in islice(matches, MAX_CANDIDATES):
        text, (start, end) = match.string, match.span()
        yield match, text[max(0, start - REACH) : start].lower(), text[end : end + REACH].partition("\n")[0].lower()


@cache
def _names(project: Project) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![a-z_])(?<!torch-)(?<!onnx-)|(?<=lib))(?:{project.names}|{LLVM.names})(?![a-z])")
