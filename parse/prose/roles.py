"""Tells an input from an output by the words that introduce it."""

import re

from mlirbugs.parse.languages import Language, Source, is_excerpt
from mlirbugs.parse.prose.cues import PLAIN, Claim, Hit
from mlirbugs.parse.prose.pieces import Piece
from mlirbugs.parse.prose.role_cues import FAILS, PRINTED, ROLE_CUES, VERDICT_CUES, WORKS, Role
from mlirbugs.parse.shell.pipes import Certainty

MAX_SHOWN = 50
OVERRULED = Claim(Role.INPUT, "called something else, but no other program could be the input")

_CONTRAST = re.compile(r"\b(?:but|however|instead|whereas)\b")
_POINTS_AHEAD = re.compile(r"\b(?:following|follows|below|this|here)\b|[^.!?\s]\s*$")
_GENERIC_OP = re.compile(r'(?:%\S++ = )?"\w++\.[\w.]++"\(')
_COMMAND_SPAN = re.compile(r"(`[^`\s]*`)|`[^`]*`|(?<!\S)--?\w\S*|https?://\S+|</?\w+>")
_VALUE = re.compile(r"[\s(\[]*(?:-?\d|-?nan|-?inf|Unranked|Memref|true|false)")
_WORD, _TAG, _SENTENCE_END = re.compile(r"\w"), re.compile(r"</?\w+>"), re.compile(r"[.!?] +(?=\w)")
_SYMBOL = re.compile(r"@\w+")
_FILE_NAME = re.compile(r"\b[\w-]{1,100}\.(?:mlir|td|ll|pdll)\b")


def _file_only(span: re.Match[str]) -> str:
    """The words in a command, a flag or a link are no cues."""
    if span[1] and not span[1].startswith("`-"):
        return span[1]
    return " " if span[0].startswith("<") else " _ "


def _last_sentence(lead: str) -> str:
    lines = (line for line in reversed(lead.split("\n")) if _WORD.search(_TAG.sub("", line)))
    return _SENTENCE_END.split(_COMMAND_SPAN.sub(_file_only, next(lines, "")[-400:]))[-1].lower()


def _cues(piece: Piece) -> list[Hit[Role]]:
    return list(ROLE_CUES.hits(_last_sentence(piece.lead))) if piece.lead else []


def _telling_cue(piece: Piece) -> Hit[Role] | None:
    """`Expected output` and `intermediate result` are no outputs."""
    hits = _cues(piece)
    best = max(reversed(hits), key=lambda hit: hit.cue.weight, default=None)
    is_qualified = len(hits) > 1 and best is hits[-1] and hits[-2].cue.meaning not in (Role.INPUT, Role.ACTUAL)
    if is_qualified and hits[-1].cue.meaning is Role.ACTUAL and not _CONTRAST.search(piece.lead[-100:].lower()):
        return hits[-2]
    return best


def _noted_to_work(piece: Piece) -> Hit[Role] | None:
    """By the comment that ends a command, or by the only comment of a program."""
    if piece.command:
        note = piece.command.text.partition(" # ")[2]
    else:
        note = piece.text[2:].partition("\n")[0] if piece.text.startswith("//") and piece.text.count("//") == 1 else ""
    hits = list(ROLE_CUES.hits(note[:200].strip().lower())) if note else []
    return hits[0] if [hit.cue for hit in hits] == [WORKS] else None


def stated_role(pieces: list[Piece], index: int) -> Claim[Role]:
    """What the words before a piece say, unless a comment in it or a verdict just after it says that it works."""
    piece = pieces[index]
    after = next((other.lead for other in pieces[index + 1 : index + 3] if other.lead), "")
    is_new = after and not (piece.lead and after.startswith(piece.lead))
    hit = _noted_to_work(piece) or (is_new and VERDICT_CUES.first(after[:200].lower())) or _telling_cue(piece)
    return Claim(hit.cue.meaning, hit.cue.name, hit.quote) if hit else Claim(None)


def file_name(piece: Piece) -> str | None:
    """The name that a session, the lead or a first comment gives a program."""
    if piece.file:
        return piece.file
    comment = (
        piece.text[:200].partition("\n")[0] if piece.text.startswith("//") and "RUN" not in piece.text[:12] else ""
    )
    names = _FILE_NAME.findall(comment) or _FILE_NAME.findall(_last_sentence(piece.lead))
    return names[-1].lower() if names else None


def assign_roles(pieces: list[Piece], is_reply: bool) -> dict[int, Claim[Role]]:
    """The role of each program, by its index."""
    programs = _programs(pieces)
    if len(programs) == 1 and not is_reply and not pieces[index := min(programs)].is_printed and _is_run(pieces, index):
        return {index: Claim(Role.INPUT, "the only program, and a command follows it")}
    stated = {index: _own_role(pieces, index, index == min(programs)) for index in programs}
    roles: dict[int, Claim[Role]] = {}
    last_input = None
    for index, claim in stated.items():
        if not claim.value and last_input is not None and _shows_output(pieces, last_input, index):
            claim = Claim(Role.ACTUAL, "it follows a command")
        roles[index] = claim if claim.value else Claim(Role.INPUT, "a program that nothing calls an output")
        last_input = index if roles[index].value is Role.INPUT else last_input
    if not is_reply and all(claim.value is not Role.INPUT for claim in stated.values()):
        # Cues mislead too. Where none names an input, it is the first program that is not plainly something else.
        for index, claim in stated.items():
            if not _is_ruled_out(pieces, index, claim, len(programs) == 1):
                first = Claim(Role.INPUT, "the first program that may be one")
                roles[index] = OVERRULED._replace(text=claim.text) if claim.value and len(programs) == 1 else first
                break
    if len(inputs := [index for index, claim in roles.items() if claim.value is Role.INPUT]) > 1:
        excerpts = [
            index for index in inputs if pieces[index].language is Language.MLIR and is_excerpt(pieces[index].text)
        ]
        roles |= dict.fromkeys(excerpts if excerpts != inputs else (), Claim(Role.ASIDE, "an excerpt"))
    return roles


def shown_output(pieces: list[Piece]) -> Piece | None:
    """Code that follows a program, and that a tool made of it."""
    code = [index for index, piece in enumerate(pieces[:MAX_SHOWN]) if piece.language or piece.source]
    for index in code[1:]:
        piece = pieces[index]
        is_translated = piece.source is Source.VERILOG and pieces[code[0]].source is not Source.VERILOG
        if is_translated or piece.is_printed or stated_role(pieces, index).value is Role.ACTUAL:
            return piece
    return None


def is_value(piece: Piece) -> bool:
    """Whether it looks like what a compiled program prints."""
    return not (piece.language or piece.is_log) and _VALUE.match(piece.text) is not None


def differing_results(pieces: list[Piece]) -> list[str]:
    """Two values that are each called a result."""
    values = (index for index, piece in enumerate(pieces[:MAX_SHOWN]) if is_value(piece))
    results = [pieces[at].text for at in values if stated_role(pieces, at).value in (Role.ACTUAL, Role.EXPECTED)]
    return results[:2] if len(set(results[:2])) == 2 else []


def _is_run(pieces: list[Piece], index: int) -> bool:
    return any(piece.command and piece.command.certainty >= Certainty.PARTIAL for piece in pieces[index + 1 :])


def _own_role(pieces: list[Piece], index: int, is_first: bool) -> Claim[Role]:
    piece, said = pieces[index], stated_role(pieces, index)
    if piece.file:
        return said if said.value is Role.VARIANT else Claim(Role.INPUT, "a session shows or writes it", piece.file)
    if piece.is_printed:
        return Claim(Role.ACTUAL, "a session prints it")
    # `The pass should skip these.` is about the bug. It doesn't introduce what comes next.
    if is_first and said.value in (Role.EXPECTED, Role.ACTUAL) and not _POINTS_AHEAD.search(_last_sentence(piece.lead)):
        return Claim(None)
    return said


def _is_ruled_out(pieces: list[Piece], index: int, claim: Claim[Role], is_alone: bool) -> bool:
    if _is_logged(pieces, index) or (not is_alone and claim.value not in (None, Role.ACTUAL)):
        return True
    if _is_run(pieces, index):
        return False  # one tool's output may be the next one's input
    hit = _telling_cue(pieces[index]) if claim.value else None
    if hit and hit.cue.meaning is Role.ASIDE and hit.cue.weight == PLAIN:
        return True
    # A run that fails prints no program.
    fails = any(piece.is_log for piece in pieces[index:]) or any(hit.cue is FAILS for hit in _cues(pieces[index]))
    return claim.cue == PRINTED.name and not fails and any(piece.command for piece in pieces[:index])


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
    piece = pieces[index]
    # An error shows the operation at fault in the generic form.
    is_part = piece.is_printed or (not piece.lead and _GENERIC_OP.match(piece.text) and "error:" in "".join(logs))
    return bool(is_part) and bool(logs) and "IR Dump Before" not in logs[-1]
