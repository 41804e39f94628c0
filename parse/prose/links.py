"""Links to files that may hold a reproducer."""

import re
from enum import StrEnum

from mlirbugs.core.reports import Report
from mlirbugs.parse.cleaning import written_texts
from mlirbugs.parse.prose.cues import Claim
from mlirbugs.parse.prose.role_cues import LINK_CUES

MAX_LINKS = 20


class Host(StrEnum):
    COMPILER_EXPLORER = "compiler_explorer"
    GIST = "gist"
    ATTACHMENT = "attachment"


_NAME = r"[\w%.+~-]*[\w+~-]"
_LINK = re.compile(
    rf"""https?://(?:(?P<compiler_explorer>(?:\w+\.)?(?:godbolt\.org|compiler-explorer\.com)/z/\w+)
      |(?P<gist>gist\.github\.com/(?:[\w-]+/)?[0-9a-f]{{7,32}}\b)
      |(?P<attachment>github\.com/(?:user-attachments|[\w-]+/[\w-][\w.-]*)/files/\d+/{_NAME}
                     |user-images\.githubusercontent\.com/\d+/{_NAME}\.(?:gz|zip|txt)\b))""",
    re.X | re.A,
)
_OTHER_FILE = re.compile(
    r"""https?://(?:(?:drive\.google\.com|pastebin\.com|(?:www\.)?dropbox\.com|paste\.[\w.]++)/[\w/?=&%.-]*\w
                  |[\w/%.+~-]{1,300}\.mlir\b)""",
    re.X | re.A,
)


def find_links(text: str) -> list[str]:
    return list(dict.fromkeys(match[0] for match in _LINK.finditer(text)))


def input_link(text: str, urls: list[str], has_command: bool) -> Claim[str]:
    """The link that most likely holds the input. One that nothing describes counts only beside a command."""
    claims = []
    for url in urls[:MAX_LINKS]:
        end = text.find(url) + len(url)
        *above, line = text[max(0, end - len(url) - 200) : end].rsplit("\n", 3)
        is_bare = not re.search(r"\w \w", line)
        words = " ".join([*[each for each in above if is_bare and each.strip() and "://" not in each][-1:], line])
        hit = LINK_CUES.first(re.split(r"[.!?] ", words)[-1][-400:].lower())
        if hit.cue.meaning if hit else has_command:
            claims.append(
                (hit.cue.weight if hit else 0, Claim(url, hit.cue.name if hit else "beside a command", words))
            )
    return max(claims, key=lambda pair: pair[0])[1] if claims else Claim(None)


def other_files(text: str) -> list[str]:
    """Links to hosts that nothing is fetched from."""
    return _OTHER_FILE.findall(text)


def linked_urls(report: Report) -> list[str]:
    return list(dict.fromkeys(url for _, text, _ in written_texts(report) for url in find_links(text)))


def host_of(url: str) -> Host | None:
    match = _LINK.fullmatch(url)
    return Host(match.lastgroup) if match and match.lastgroup else None
