"""Takes private things out of an input or a command, only where that cannot change the run."""

import re
from collections.abc import Callable

from msgspec import Struct

from mlirbugs.syntax.brackets import STRING
from mlirbugs.syntax.command import Command

Clean = Callable[[str], str]

_PIECES = {comment: re.compile(rf"{STRING}|{comment}.*") for comment in ("//", ";")}
_LOCATION_BEFORE, _LOCATION_AFTER = ("loc(", "di_file<", '" in '), re.compile(r"\s*:\s*\d|\(\"")
_PATH_START = r"(?:~?/|[A-Za-z]:\\)"
_PATH_STRING = re.compile(rf'"{_PATH_START}')
_PATH_ARGUMENT = re.compile(rf"(?:^|(?<=[=,{{ ])|(?<=^-[IL])){_PATH_START}(?:[^\s,={{}}]| (?=[\w ]{{1,40}}\\))*")
# Such a string is data, and a type may state its length.
_HOLDS_DATA = re.compile(r"global|constant|dense|array<")
_ESCAPE = re.compile(r"\\.")


class CaseMask(Struct, frozen=True):
    """Each method gives None where something private would be left."""

    strict: Clean  # takes out what must not be published
    loose: Clean  # also words that could be logins, which in code are as likely an op or a pass
    paths: Clean  # takes out only what is private about a path

    def input(self, text: str, command: Command) -> str | None:
        if self.loose(text) == text:
            return text
        pieces = _PIECES[";" if command.stages and command.input_name.endswith(".ll") else "//"]
        checks_diagnostics = any(flag.name == "verify-diagnostics" for flag in command.flags)
        return self._if_clean("\n".join(self._line(line, pieces, checks_diagnostics) for line in text.split("\n")))

    def argument(self, word: str) -> str | None:
        if self.loose(word) == word:
            return word
        return self._if_clean(_PATH_ARGUMENT.sub(lambda path: self.loose(path[0]), word))

    def _if_clean(self, text: str) -> str | None:
        return text if self.strict(text) == text else None

    def _line(self, line: str, pieces: re.Pattern[str], checks_diagnostics: bool) -> str:
        holds_data = _HOLDS_DATA.search(pieces.sub("", line))

        def masked(piece: re.Match[str]) -> str:
            text = piece[0]
            if not text.startswith('"'):
                return text if checks_diagnostics and "expected-" in text else self.loose(text)
            is_location = line.endswith(_LOCATION_BEFORE, 0, piece.start()) or _LOCATION_AFTER.match(line, piece.end())
            if holds_data and not is_location:
                return text
            clean = self.loose if is_location or _PATH_STRING.match(text) else self.paths
            string = f'"{clean(text[1:-1])}"'
            is_intact = text.endswith('"') and _ESCAPE.findall(text).count("\\\\") == _ESCAPE.findall(string).count(
                "\\\\"
            )
            return string if is_intact and "\\[" not in string else text

        return pieces.sub(masked, line)
