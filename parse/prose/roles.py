"""Tells an input from an output by the words that introduce it."""

import re
from enum import StrEnum

from mlirbugs.parse.languages import Language, is_excerpt
from mlirbugs.parse.prose.pieces import Piece


class Role(StrEnum):
    INPUT = "input"
    ACTUAL = "actual"
    EXPECTED = "expected"
    ASIDE = "aside"  # a variant that works, or a step in between


_CUES = {
    Role.INPUT: r"""inputs? | reproducers? | repro | reproduce | test\ ?case | minimal | minimi[sz]ed | reduced
        | original | initial | before | given | consider | take | source | example | sample | snippet | from | payload
        | turns | (?:on|for)\ th(?:e|is) | crash\w* | [\w-]+\.(?:mlir|td|ll)""",
    Role.ACTUAL: r"""actual(?:ly)? | outputs? | results? | resulting | produce[sd]? | generate[sd] | gets? | got
        | getting | gives | yields | prints? | emits | becomes | after | observed | obtain(?:ed|s)? | instead
        | currently | into | ends\ up
        | (?:lower|convert|transform|fold|canonicaliz|rewritt?|simplifi|optimiz|bufferiz)\w*
          (?:\ it|\ this)?\ (?:to|as)""",
    Role.EXPECTED: r"expect\w* | should | desired | ideally | correct(?!\ (?:one|file)) | would\ like | supposed",
    Role.ASIDE: r"""intermediate | works | (?<!not\ )(?<!n't\ )working | workaround | is\ (?:fine|ok) | succeeds
        | (?:no|no\ longer|not|\w+n't)\ crash\w*""",
}
_CUE = re.compile(r"\b(?:" + "|".join(f"(?P<{role}>{cue})" for role, cue in _CUES.items()) + r")\b", re.X)
_COMMAND_SPAN = re.compile(r"`[^`]*\s[^`]*`|(?<!\S)--?\w\S*|https?://\S+|</?\w+>")
_SYMBOL = re.compile(r"@\w+")
_FILE_NAME = re.compile(r"\b[\w-]{1,100}\.(?:mlir|td|ll|pdll)\b")


def _last_sentence(lead: str) -> str:
    lines = (line for line in reversed(lead.split("\n")) if re.search(r"\w", re.sub(r"</?\w+>", "", line)))
    sentences = re.split(r"[.!?] +(?=\w)", _COMMAND_SPAN.sub(" ", next(lines, "")[-400:]))
    return sentences[-1].lower()


def stated_role(piece: Piece) -> Role | None:
    """The role that the last cue in the lead gives. `Expected output` and `intermediate result` are no outputs."""
    roles = [Role(match.lastgroup) for match in _CUE.finditer(_last_sentence(piece.lead)) if match.lastgroup]
    if roles and roles[-1] is Role.ACTUAL:
        qualifier = roles[-2] if len(roles) > 1 else None
        contrast = re.search(r"\b(?:but|however|instead|whereas)\b", piece.lead[-100:].lower())
        if qualifier in (Role.EXPECTED, Role.ASIDE) and not contrast:
            return qualifier
    return roles[-1] if roles else None


def file_name(piece: Piece) -> str | None:
    """The name that a session, the lead or a first comment gives a program."""
    if piece.file:
        return piece.file
    comment = (
        piece.text[:200].partition("\n")[0] if piece.text.startswith("//") and "RUN" not in piece.text[:12] else ""
    )
    names = _FILE_NAME.findall(comment) or _FILE_NAME.findall(_last_sentence(piece.lead))
    return names[-1].lower() if names else None


def assign_roles(pieces: list[Piece], is_reply: bool) -> dict[int, Role]:
    """The role of each program, by its index. A report that shows any program has an input; a reply need not."""
    programs = _programs(pieces)
    if len(programs) == 1 and not is_reply and not next(iter(programs.values())).is_printed:
        return dict.fromkeys(programs, Role.INPUT)
    stated = {
        index: Role.INPUT if piece.file else Role.ACTUAL if piece.is_printed else stated_role(piece)
        for index, piece in programs.items()
    }
    roles: dict[int, Role] = {}
    last_input = None
    for index, role in stated.items():
        is_output = not role and last_input is not None and _shows_output(pieces, last_input, index)
        roles[index] = role or (Role.ACTUAL if is_output else Role.INPUT)
        last_input = index if roles[index] is Role.INPUT else last_input
    if not is_reply and Role.INPUT not in stated.values():
        # Cues mislead too. Where none names an input, it is the first program that is not plainly an output.
        for index in programs:
            if not _is_logged(pieces, index) and (
                len(programs) == 1 or stated[index] not in (Role.EXPECTED, Role.ASIDE)
            ):
                roles[index] = Role.INPUT
                break
    if len(inputs := [index for index, role in roles.items() if role is Role.INPUT]) > 1:
        excerpts = [
            index for index in inputs if pieces[index].language is Language.MLIR and is_excerpt(pieces[index].text)
        ]
        roles |= dict.fromkeys(excerpts if excerpts != inputs else (), Role.ASIDE)
    return roles


def _programs(pieces: list[Piece]) -> dict[int, Piece]:
    programs = {index: piece for index, piece in enumerate(pieces) if piece.language}
    return {index: piece for index, piece in programs.items() if not piece.is_doubtful} or programs


def _shows_output(pieces: list[Piece], source: int, index: int) -> bool:
    """Whether a program that nothing introduces is what the command between it and its input printed."""
    commands = [piece.command is not None for piece in pieces[:index]]
    if not commands[-1] or any(commands[:source]):
        return False
    # Passes keep the names of functions.
    return not pieces[index].lead or _SYMBOL.findall(pieces[source].text)[:1] == _SYMBOL.findall(pieces[index].text)[:1]


def _is_logged(pieces: list[Piece], index: int) -> bool:
    logs = [piece.text for piece in pieces[max(0, index - 3) : index] if piece.is_log]
    return pieces[index].is_printed and bool(logs) and "IR Dump Before" not in logs[-1]
