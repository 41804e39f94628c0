"""Splits Markdown into prose and code.

A CommonMark parser would be too strict: people open a fence in mid-sentence, close it on the code's last line, or
never close it.
"""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple


class Block(NamedTuple):
    text: str
    is_code: bool
    tag: str = ""


_FENCE = re.compile(r"[`~](?:(?<=`)``+|(?<=~)~~+)")
_TICKS = re.compile(r"````*")  # a literal start is several times faster to search for
_INFO = re.compile(r" *\{?\.?([\w+#-]*)(?:[.:][\w./-]+| +(?:title|file\w*)=\S+)?\}? *")
_QUOTE = re.compile(r"^ {0,3}> ?", re.M)
_QUOTED_FENCE = re.compile(r"\n {0,3}> ?```")
_TAG_BEFORE_CODE = re.compile(r" *+(?:mlir|milr|llvm|bash|shell|console) ++(?=module|func|[#%$]|mlir-)")
_PATCH_OF_A_TEST = re.compile(r"^\+\+\+ \S++(?<=\.mlir)", re.M)
_ADDED_LINE = re.compile(r"^\+(?!\+\+ )(.*)", re.M)
_FIRST_LINE_NUMBER = re.compile(r"\s*+1[\s|│:]++[a-z#/\"]")
_LINE_NUMBER = re.compile(r"^ *+\d++(?: ?[|│:]|\t| |$)", re.M)
# Ticks around several lines are meant as a block.
_MULTILINE_SPAN = re.compile(r"(``?)([^`]++)\1(?!`)")


def blocks(text: str) -> Iterator[Block]:
    if ">" in text and _QUOTED_FENCE.search("\n" + text):
        text = _QUOTE.sub("", text)
    start, opener, tag = 0, "", ""
    line_start = line_end = -1
    for fence in (_FENCE if "~~~" in text else _TICKS).finditer(text):
        if fence.start() < start:
            continue
        if fence.start() > line_end:
            line_start = text.rfind("\n", 0, fence.start()) + 1
            line_end = end if (end := text.find("\n", fence.end())) >= 0 else len(text)
        mark = fence[0]
        at_start = fence.start() - line_start < 40 and not text[line_start : fence.start()].strip()
        info = _INFO.fullmatch(text, fence.end(), line_end) if line_end - fence.end() < 100 else None
        if opener:
            closes = mark[0] == opener[0] and len(mark) >= len(opener)
            if not closes or (mark[0] == "~" and not (at_start and len(mark) == len(opener))):
                continue
            yield _code(text[start : fence.start()], tag)
            start, opener = fence.end(), ""
            if not (at_start and info and info[1] and mark[0] == "`"):
                continue
            # A fence with a tag opens a block: the one before was never closed.
        elif mark[0] == "~" and not (at_start and info and len(mark) <= 4):
            continue
        else:
            yield from _prose(text[start : fence.start()])
        opener = mark
        start, tag = (line_end + 1, info[1].lower()) if info else (fence.end(), "")
    if opener:
        yield _code(text[start:], tag)
    else:
        yield from _prose(text[start:])


def _code(text: str, tag: str) -> Block:
    text = text[stray.end() :] if (stray := _TAG_BEFORE_CODE.match(text)) else text
    if "+" in text and "+++ " in text and _PATCH_OF_A_TEST.search(text) and text.count("\n-") <= 1:
        text = "\n".join(_ADDED_LINE.findall(text))
    elif tag in ("diff", "patch") and "\n-" in text:
        text = ""  # two programs, mixed
    elif _FIRST_LINE_NUMBER.match(text) and len(_LINE_NUMBER.findall(text)) > max(2, text.rstrip().count("\n")):
        text = _LINE_NUMBER.sub("", text)
    return Block(dedented(text), True, tag)


def dedented(text: str) -> str:
    text = text.strip("\n").rstrip()
    return textwrap.dedent(text) if text[:1] in " \t" else text


def _prose(text: str) -> Iterator[Block]:
    if "code>" in text or "tt>" in text:
        text = re.sub(r"</?(?:code|tt)>", "`", text)
    if ">" in text:
        text = _QUOTE.sub("", text)
    start = 0
    for span in _MULTILINE_SPAN.finditer(text) if "`" in text else ():
        # glibc's assertions open with a tick and close with a quote.
        if "\n" in span[2] and not text.endswith("Assertion ", 0, span.start()):
            yield Block(text[start : span.start()], False)
            yield Block(dedented(span[2]), True)
            start = span.end()
    yield Block(text[start:], False)
