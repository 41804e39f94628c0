"""What people wrote, without what editors, mailers, terminals and bots add."""

import html
import re
from collections.abc import Iterator

from mlirbugs.core.reports import BOT_COPY, Report

# Bugzilla imports put a zero-width space, or its entity, after each `@` and `#`.
_REPLACEMENTS = (("\r\n", "\n"), ("\r", "\n"), ("\xa0", " "), ("&#8203;", ""), ("\u200b", ""), ("\ufeff", ""))
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}[mK]")
_MAIL_QUOTE = re.compile(r"\nOn .{5,200} wrote:\s*\n")
# lit's gutter, and a CI service's times.
_GUTTER = re.compile(r"^(?:# \|(?: |$)|\d{4}-\d\d-\d\dT[\d:.]{8,20}Z )", re.M)
_TIME_ZONE = re.compile(r"Z (?<=\dZ )")
# GitHub takes a frame's number for an issue's, and rewrites it when the text is edited or moved.
_LINKED_FRAME = re.compile(r"^( *+)(?:\[(#\d++)\]\(http\S++(?<=\))|[\w-]++/[\w.-]++(#\d++)) 0x", re.M)
# A log that lost its line breaks.
_FRAME_IN_LINE = re.compile(r"(?<=\S) {1,3}(?=#\d{1,3} 0x[0-9a-f]{12,16} )")
# One quick search for both.
_NUMBER_OUT_OF_PLACE = re.compile(r"#(?:(?<=\[#)\d++\]\(\S{1,300}+ 0x|(?<=\w#)\d++ 0x|(?<=[)0] #)\d)")
_TEMPLATE_HINT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.S)
_PRE = re.compile(r"<pre(?: [^<>]*+)?>(?:<code[^<>]*+>)?((?>(?:[^<]++|<(?!/?pre\b|/code>))*))(?:</code>)?\s*+</pre>")
_QUOTED_LINE = re.compile(r"^ {0,3}>.*\n?", re.M)


def normalize(text: str) -> str:
    for old, new in _REPLACEMENTS:
        if old[0] in text:
            text = text.replace(old, new)
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if ("|" in text and "# |" in text) or ("Z" in text and _TIME_ZONE.search(text)):
        text = _GUTTER.sub("", text)
    if _NUMBER_OUT_OF_PLACE.search(text):
        text = _LINKED_FRAME.sub(r"\1\2\3 0x", text)
        text = _FRAME_IN_LINE.sub("\n", text) if ") #" in text or ":0 #" in text else text
    return text


def _cut_from_prose(markup: re.Pattern[str], text: str) -> str:
    """Within a fence, it is part of the program."""
    kept, start, fences = [], 0, 0
    for match in markup.finditer(text):
        fences += text.count("```", start, match.start())
        kept.append(text[start : match.end() if fences % 2 else match.start()])
        start = match.end()
        fences += match[0].count("```") if fences % 2 else 0
    return "".join(kept) + text[start:]


def _without_html(text: str) -> str:
    text = _cut_from_prose(_TEMPLATE_HINT, text) if "!" in text and "<!--" in text else text
    return _PRE.sub(lambda pre: f"\n```\n{html.unescape(pre[1])}\n```\n", text) if "</pre>" in text else text


def written_texts(report: Report) -> Iterator[tuple[str, str, bool]]:
    """Yields the origin and text of what people wrote, and whether the reporter did."""
    yield "body", _without_html(normalize(report.body or "")), True
    for comment in report.comments or ():
        if not comment.body.lstrip().startswith(BOT_COPY):
            text = _MAIL_QUOTE.split(_without_html(normalize(comment.body)), maxsplit=1)[0]
            text = _cut_from_prose(_QUOTED_LINE, text) if ">" in text else text
            yield "comment", text, comment.author == report.author
