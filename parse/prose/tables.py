"""Markdown and HTML tables in a body, as rows of text."""

import html
import re

from mlirbugs.core.findings import Cells
from mlirbugs.parse.prose.markup import blocks

_RULE = re.compile(r"\|?(?>(?: *+:?-++:? *+\|)+)(?: *+:?-++:? *+)?")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_TABLE_TAG = re.compile(r"<(/?)(table|tr|td|th)\b[^<>]*>", re.I)
# Only tags that people write: `tensor<4xf32>` is text.
_INLINE_TAG = re.compile(r"</?(?:a|b|i|em|strong|code|tt|span|p|br|img|pre|div|sub|sup)(?:\s[^<>]*|/)?>", re.I)


def find_tables(text: str) -> tuple[Cells, ...]:
    has_rule = "|" in text and ("-|" in text or "- |" in text or "-:" in text)
    if not has_rule and "<table" not in text:
        return ()
    prose = [block.text for block in blocks(text) if not block.is_code]
    return tuple(table for part in prose for table in (*_markdown_tables(part), *html_tables(part)))


def _markdown_tables(text: str) -> list[Cells]:
    tables: list[list[str]] = []
    is_open, above = False, ""
    for line in map(str.strip, text.split("\n")):
        if not is_open and "|" in above and _RULE.fullmatch(line):
            tables.append([above])
            is_open = True
        elif is_open and "|" in line:
            tables[-1].append(line)
        else:
            is_open = False
        above = line
    return [tuple(cells for cells in map(_cells, table) if any(cells)) for table in tables]


def _cells(row: str) -> tuple[str, ...]:
    cells = _CELL_BORDER.split(row.removeprefix("|").removesuffix("|"))
    return tuple(html.unescape(cell.strip().replace("\\|", "|")) for cell in cells)


def html_tables(text: str) -> list[Cells]:
    """An HTML parser would take the `<…>` of MLIR's types for tags, so only table tags are read."""
    tables: list[list[list[str]]] = []
    cell_start = None
    for tag in _TABLE_TAG.finditer(text):
        if cell_start is not None:
            tables[-1][-1].append(" ".join(html.unescape(_INLINE_TAG.sub("", text[cell_start : tag.start()])).split()))
        name, cell_start = "" if tag[1] else tag[2].lower(), None
        if name == "table":
            tables.append([])
        elif name == "tr" and tables:
            tables[-1].append([])
        elif name and tables and tables[-1]:
            cell_start = tag.end()
    return [tuple(map(tuple, table)) for table in tables if table]
