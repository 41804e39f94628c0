"""Replaces people's logins. A bot keeps its own, by which `Comment.is_bot` knows it."""

import hashlib
import hmac
import re
from collections.abc import Iterable

from msgspec.structs import replace

from mlirbugs.core.findings import Issue
from mlirbugs.core.reports import Comment, Report

_LOGIN = re.compile(r"[A-Za-z0-9][\w-]*")
_MENTION = re.compile(r"@(?<![^\W_]@)(?:<!-- -->|\u200b|&#8203;)?([A-Za-z0-9][A-Za-z0-9-]{0,38}+)(?![_/.]*+[^\W_]|\()")
_BOT_BYLINE = re.compile(r"(?m)^Author: .* \(([\w-]+)\)")
_CODE = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]*`)", re.S)


def _is_bot(login: str) -> bool:
    return Comment(login, None, "").is_bot


class Pseudonyms:
    """The key stays in the store: without it, anyone could hash the known logins and compare."""

    def __init__(self, key: bytes, logins: Iterable[str]) -> None:
        self._key, self._logins = key, {login.lower() for login in logins} - {"llvm", "mlir"}

    def of(self, login: str) -> str:
        if _is_bot(login):
            return login
        return "user-" + hmac.new(self._key, login.lower().encode(), hashlib.sha256).hexdigest()[:10]

    def in_text(self, text: str) -> str:
        """Replaces a known login where it stands as one: in a path, a URL or a prompt."""

        def login(word: re.Match[str]) -> str:
            if word[0].lower() not in self._logins:
                return word[0]
            before, after = text[word.start() - 1 : word.start()], text[word.end() : word.end() + 1]
            is_plain_word = len(word[0]) < 4 or word[0].isdigit() or (word[0].isalpha() and len(word[0]) < 8)
            return word[0] if is_plain_word and before != "/" and after != "@" else self.of(word[0])

        return _LOGIN.sub(login, text)

    def in_issue(self, issue: Issue) -> Issue:
        """Replaces the logins that stand in a field of their own, or after an `@`."""
        tables = tuple(tuple(tuple(map(self._mentions, row)) for row in table) for table in issue.findings.tables)
        return replace(issue, report=self._in_report(issue.report), findings=replace(issue.findings, tables=tables))

    def _in_report(self, report: Report) -> Report:
        comments = report.comments and tuple(
            replace(each, author=each.author and self.of(each.author), body=self._mentions(each.body))
            for each in report.comments
        )
        return replace(
            report,
            title=self._mentions(report.title),
            author=report.author and self.of(report.author),
            assignees=report.assignees and tuple(sorted(map(self.of, report.assignees))),
            body=report.body and self._mentions(report.body),
            comments=comments,
        )

    def _mentions(self, text: str) -> str:
        """In code, `@name` is a symbol."""
        parts = _CODE.split(_BOT_BYLINE.sub(lambda byline: f"Author: {self.of(byline[1])}", text))
        parts[::2] = [_MENTION.sub(lambda mention: "@" + self.of(mention[1]), part) for part in parts[::2]]
        return "".join(parts)
