"""The HTML part of an llvm-bugs mail, as it was sent or as the archive serves it."""

import base64
import html
import re
import zlib
from datetime import UTC, datetime
from urllib.parse import parse_qs

from mlirbugs.core.reports import Report, Source
from mlirbugs.parse.prose.tables import html_tables
from mlirbugs.scrape.github_json import MAX_TEXT, NotAReportError, timestamp

MAX_PAGE = 16 << 20  # escaping makes a space six times as long
MAX_TOKEN_BYTES = 1 << 20

_ISSUE_URL = re.compile(r"https://github\.com/(\w[\w.-]{0,99}/\w[\w.-]{0,99})/issues/([1-9]\d{0,8})\b", re.A)
_TRACKING_TOKEN = re.compile(r"/o/([\w-]+)")


def read_page(page: str) -> Report:
    if len(page) > MAX_PAGE:
        raise NotAReportError(f"the page is past the limit of {MAX_PAGE >> 20} MB")
    page = page.replace("\r\n", "\n").replace("\r", "\n")
    escaped_at, plain_at = page.find("&lt;table"), page.find("<table")
    if escaped_at >= 0 and not 0 <= plain_at < escaped_at:
        page = html.unescape(re.sub(r"<br ?/?>\n?", "\n", page[escaped_at:]))
    page = page.replace("\xa0", " ")
    # The body has raw `<`, which an HTML parser would take for tags.
    head, _, rest = page.partition("<pre>")
    body, is_whole, tail = rest.rpartition("</pre>")
    header = {row[0]: row[1] for table in html_tables(head) for row in table if len(row) == 2}
    url = _ISSUE_URL.search(head)
    if not url or "Summary" not in header:
        raise NotAReportError("it is neither GitHub's JSON, nor an mbox, nor a page with llvm-bugs' header table")
    if not is_whole:
        raise NotAReportError(f"the page of issue {url[2]} is cut off: its body has no closing </pre>")
    if len(body) > MAX_TEXT:
        raise NotAReportError(f"a body of {len(body):,} characters is past the limit of {MAX_TEXT:,}")
    if "<tbody>" in head and "<" in body:
        raise NotAReportError("a browser took the types in its body for tags; save the page again, as “HTML only”")
    if "<" not in body and ">" not in body:
        body = html.unescape(body).replace("\xa0", " ")  # a browser or a mail client saved it
    return Report(
        repo=url[1],
        number=int(url[2]),
        source=Source.LLVM_BUGS,
        title=header["Summary"],
        body=body.removeprefix("\n").removeprefix("    "),
        url=url[0],
        author=header.get("Reporter") or None,
        labels=_names(header.get("Labels")),
        assignees=_names(header.get("Assignees")),
        created_at=_mailed_at(tail),
    )


def _names(cell: str | None) -> tuple[str, ...] | None:
    return None if cell is None else tuple(sorted(filter(None, map(str.strip, cell.split(",")))))


def _mailed_at(tail: str) -> str | None:
    """The tracking image's token holds the page's only date. It is decoded here, and never requested or kept."""
    token = _TRACKING_TOKEN.search(tail)
    try:
        packed = base64.urlsafe_b64decode(token[1] + "===") if token else b""
        inflater = zlib.decompressobj()
        fields = parse_qs(inflater.decompress(packed, MAX_TOKEN_BYTES).decode("latin-1"))
        return timestamp(datetime.fromtimestamp(int(fields["e"][0]), UTC)) if inflater.eof else None
    except (zlib.error, KeyError, ValueError, OverflowError, OSError):
        return None
