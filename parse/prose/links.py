"""Links to files that may hold a reproducer."""

import re
from enum import StrEnum

from mlirbugs.core.reports import Report
from mlirbugs.parse.cleaning import written_texts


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
_NOT_AN_INPUT = re.compile(
    r"(?i)(?:\.(?:log|patch|diff|pdf|png|jpe?g|gif|svg|mp4)|(?:trace|dump|log|output|error)\w*\.txt)$"
)


def find_links(text: str) -> list[str]:
    return list(dict.fromkeys(match[0] for match in _LINK.finditer(text)))


def other_file(text: str) -> str | None:
    """A link to an input on a host that nothing is fetched from."""
    match = _OTHER_FILE.search(text)
    return match and match[0]


def linked_urls(report: Report) -> list[str]:
    return list(dict.fromkeys(url for _, text, _ in written_texts(report) for url in find_links(text)))


def host_of(url: str) -> Host | None:
    match = _LINK.fullmatch(url)
    return Host(match.lastgroup) if match and match.lastgroup else None


def may_hold_input(url: str) -> bool:
    return not _NOT_AN_INPUT.search(url[-200:])
