"""An issue's body, comments and linked files, made ready for reading."""

import re
from collections.abc import Mapping
from functools import cached_property

from mlirbugs.core.findings import Failure
from mlirbugs.core.reports import Link, Report
from mlirbugs.parse.cleaning import normalize, written_texts
from mlirbugs.parse.languages import Language, open_brackets
from mlirbugs.parse.logs.failures import read_failure
from mlirbugs.parse.logs.frames import split_traces
from mlirbugs.parse.prose.links import find_links
from mlirbugs.parse.prose.markup import blocks
from mlirbugs.parse.prose.pieces import Piece, find_pieces
from mlirbugs.syntax.brackets import STRING
from mlirbugs.syntax.tools import may_name_tool

MAX_LITERALS = 50

_STRING_ARGUMENT = re.compile(rf"[(,=] ?{STRING}")
# In code that no fence marks.
_QUOTED_MESSAGE = re.compile(r'"(?<=[(,] "|.\(")(?:Assertion failed|LLVM ERROR)[^"\n]{0,300}+"(?=\))')
_WISH = re.compile(r"(?im)^\W*+expected(?: behaviou?r| output| result| error)?\W*+\Z")


class Post:
    def __init__(self, origin: str, text: str, by_reporter: bool, link: str | None = None) -> None:
        self.origin, self.by_reporter, self.link = origin, by_reporter, link
        self.traces, self.text = split_traces(text)
        self.links = find_links(self.text) if origin != "link" else []

    @cached_property
    def pieces(self) -> list[Piece]:
        has_code = self.origin == "body" or "{" in self.text or "```" in self.text or may_name_tool(self.text)
        return find_pieces(self.text) if has_code else []

    @cached_property
    def without_programs(self) -> str:
        """A crash message inside an input is no crash, and neither is an error that the reporter wishes for."""
        text = self.text
        for piece in self.pieces[:20]:
            if piece.language is Language.MLIR or (piece.is_log and _WISH.search(piece.lead[-40:])):
                # A tool that dies while it prints leaves its message in the last line.
                is_cut = piece.is_printed and piece.language and open_brackets(piece.text) > 0
                shown = piece.text.rstrip("\n")
                text = text.replace(shown.rpartition("\n")[0] if is_cut else shown, "", 1)
            elif piece.source:
                for literal in _STRING_ARGUMENT.findall(piece.text)[:MAX_LITERALS]:
                    text = text.replace(literal, "", 1)
        return _QUOTED_MESSAGE.sub("", text)

    @property
    def without_code(self) -> str:
        """The prose and the logs."""
        text = self.without_programs
        for piece in self.pieces[:20]:
            text = text.replace(piece.text, "", 1) if piece.source else text
        return text

    @property
    def shows_code(self) -> bool:
        return bool(self.links) or any(piece.language or piece.source for piece in self.pieces)

    @property
    def words(self) -> str:
        """The prose alone."""
        return "\n".join(block.text for block in blocks(self.without_programs) if not block.is_code)

    @cached_property
    def failure(self) -> Failure | None:
        return read_failure(self.without_programs, self.traces)


def read_posts(report: Report, links: Mapping[str, Link]) -> list[Post]:
    """The body first. A linked file follows the post that first links it."""
    posts, seen = [], set()
    for origin, text, by_reporter in written_texts(report):
        posts.append(post := Post(origin, text, by_reporter))
        for url in post.links:
            for file in links[url].files if url in links and url not in seen else ():
                fence = "`" * 12
                command = f"{fence}\n{file.command}\n{fence}\n" if file.command else ""
                posts.append(Post("link", f"{fence}\n{normalize(file.text)}\n{fence}\n{command}", by_reporter, url))
            seen.add(url)
    return posts
