"""Pairs each input in a text with its commands and outputs."""

from bisect import bisect_left
from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.parse.languages import Language, Source
from mlirbugs.parse.prose.cues import Claim
from mlirbugs.parse.prose.pieces import Piece
from mlirbugs.parse.prose.role_cues import Role
from mlirbugs.parse.prose.roles import assign_roles, file_name, is_value, stated_role
from mlirbugs.parse.shell.embedded import embedded_commands
from mlirbugs.parse.shell.pipes import Certainty, WrittenCommand
from mlirbugs.syntax.command import Command
from mlirbugs.syntax.tools import Work

# A post with more pieces than this is a log, and only its start is paired.
MAX_PIECES = 400
# Flags in a sentence say less than the dump does.
_PRECEDENCE = (Certainty.STATED, Certainty.PARTIAL, Certainty.DUMP, Certainty.MENTION)


class Candidate(Struct):
    """An input with one way to run it. Either may be missing."""

    input: str | None
    command: WrittenCommand | None
    language: Language | None = None
    actual: str | None = None
    expected: str | None = None
    log: str = ""
    cue: str = ""  # that makes it an input
    lead: str = ""


def pair(pieces: list[Piece], is_reply: bool) -> list[Candidate]:
    pieces = pieces[:MAX_PIECES]
    if not any(piece.language or piece.command for piece in pieces):
        return []
    roles = assign_roles(pieces, is_reply)
    inputs = [index for index, role in roles.items() if role.value is Role.INPUT]
    commands = _chained(_commands(pieces))
    if not inputs:
        return [Candidate(None, commands[index]) for index in _failing(_ranked(commands), commands, pieces)]
    owners = [index for index, role in roles.items() if role.value in (Role.INPUT, Role.VARIANT)]
    owned: dict[int, list[int]] = defaultdict(list)
    for index, command in commands.items():
        if (owner := _input_for(index, command, owners, pieces, min(commands) < owners[0])) in inputs:
            owned[owner].append(index)
    candidates = []
    failing = _failing_input(pieces, owned, commands) if len(inputs) > 1 else None
    for index, following in zip(inputs, [*inputs[1:], len(pieces)], strict=True):
        piece = pieces[index]
        own = {at: commands[at] for at in _without_makers(index, owned[index], commands, pieces)}
        own |= {-1 - order: command for order, command in enumerate(embedded_commands(piece.text, list(own.values())))}
        if not own and failing is not None and file_name(piece):
            continue  # a file that goes with the one that is run
        if not own:
            usable = [at for at, command in commands.items() if command.language is piece.language]
            nearest = sorted(usable, key=lambda at: (-commands[at].certainty, abs(at - index)))[:1]
            own = {at: commands[at] for at in nearest}
        log = "\n".join(other.text for other in pieces[index:following] if other.is_log) if len(inputs) > 1 else ""
        shared = _outputs(pieces, roles, range(0 if index == inputs[0] else index, following))
        bare = Candidate(piece.text, None, piece.language, log=log, cue=roles[index].cue, lead=roles[index].text)
        ranked = _failing(_ranked(own), own, pieces)
        for at in ranked:
            end = min(
                (other for other in ranked if other > at and own[other].certainty is not Certainty.DUMP),
                default=following,
            )
            outputs = _outputs(pieces, roles, range(at, end)) if len(ranked) > 1 and at > index else {}
            outputs = outputs or (shared if at == ranked[0] else {})
            actual, expected = outputs.get(Role.ACTUAL), outputs.get(Role.EXPECTED)
            candidates.append(replace(bare, command=own[at], actual=actual, expected=expected))
        if not ranked:
            candidates.append(replace(bare, actual=shared.get(Role.ACTUAL), expected=shared.get(Role.EXPECTED)))
    return sorted(candidates, key=lambda candidate: failing is None or candidate.input != pieces[failing].text)


def _commands(pieces: list[Piece]) -> dict[int, WrittenCommand]:
    """A compiler that is given no MLIR file reads the FIRRTL that the post shows."""
    commands = {index: piece.command for index, piece in enumerate(pieces) if piece.command}
    if any(piece.source is Source.FIRRTL for piece in pieces):
        for index, command in commands.items():
            if command.first.work is Work.COMPILES and not (command.input_file or "").endswith(".mlir"):
                commands[index] = replace(command, source=Source.FIRRTL)
    return commands


def _without_makers(index: int, own: list[int], commands: dict[int, WrittenCommand], pieces: list[Piece]) -> list[int]:
    """Where one command printed the input and another reads it, the first is not part of the reproducer."""
    later = [at for at in own if at > index]
    is_read = len(later) < len(own) and any(commands[at].certainty is not Certainty.DUMP for at in later)
    return later if is_read and stated_role(pieces, index).value is Role.ACTUAL else own


def _failing(ranked: list[int], commands: dict[int, WrittenCommand], pieces: list[Piece]) -> list[int]:
    """A command that works reproduces nothing, unless its result is there to be compared."""
    if len(ranked) < 2 or any(len(commands[at].stages) > 1 for at in ranked):
        return ranked
    return [at for at in ranked if at < 0 or stated_role(pieces, at).value is not Role.VARIANT] or ranked


def _failing_input(pieces: list[Piece], owned: dict[int, list[int]], commands: dict[int, WrittenCommand]) -> int | None:
    """The input that is run under its own name, by the command that crashed or the only one; else the dump's."""
    stated = [
        (owner, commands[at])
        for owner, own in owned.items()
        for at in own
        if commands[at].certainty is not Certainty.DUMP
    ]
    dump = next((flags_of(command)[0] for command in commands.values() if command.certainty is Certainty.DUMP), None)
    for owner, command in stated:
        is_named = command.input_file and file_name(pieces[owner]) == command.input_file.lower()
        if is_named and (len(stated) == 1 or dump in flags_of(command)):
            return owner
    dumped = {(each.input_file or "").lower() for each in commands.values() if each.certainty is Certainty.DUMP}
    named = [owner for owner in owned if file_name(pieces[owner]) in dumped]
    return named[0] if len(named) == len(dumped) == 1 else None


def _chained(commands: dict[int, WrittenCommand]) -> dict[int, WrittenCommand]:
    """Makes one pipe of commands where each reads the file that the one before wrote."""
    chained: dict[int, WrittenCommand] = {}
    writers: dict[str, int] = {}
    for index, command in commands.items():
        if (
            command.certainty is not Certainty.DUMP
            and (writer := writers.pop(command.input_file or "", None)) is not None
        ):
            index, first = writer, chained[writer]
            command = replace(first, stages=first.stages + command.stages, output_file=command.output_file)
        chained[index] = command
        if command.output_file and not command.source and command.output_file not in ("-", "null", command.input_file):
            writers[command.output_file] = index
    return chained


def _input_for(
    index: int, command: WrittenCommand, inputs: list[int], pieces: list[Piece], commands_lead: bool
) -> int | None:
    language = command.language
    fitting = [at for at in inputs if pieces[at].language is language]
    if len(fitting) > 1 and command.input_file:
        fitting = [
            at for at in fitting if (file_name(pieces[at]) or "").lower() == command.input_file.lower()
        ] or fitting
    if not fitting:
        return None
    after = bisect_left(fitting, index)
    looks_ahead = (
        commands_lead and command.certainty is not Certainty.DUMP and command.input_file != "-" and after < len(fitting)
    )
    return fitting[after if looks_ahead else max(after - 1, 0)]


def flags_of(command: Command) -> list[list[str]]:
    return [[stage.tool, *[argument.lstrip("-") for argument in stage.args]] for stage in command.stages]


def _ranked(commands: dict[int, WrittenCommand]) -> list[int]:
    """Orders the commands of one input, and drops those that only repeat another, whole or in part."""
    if len(commands) < 2:
        return list(commands)
    all_flags = {at: flags_of(command) for at, command in commands.items()}
    dump = next((all_flags[at][0] for at, each in commands.items() if each.certainty is Certainty.DUMP), None)
    # Commands that read different files may be steps, of which the dump shows the last.
    are_rivals = len({each.input_file for each in commands.values() if each.certainty is not Certainty.DUMP}) == 1

    def order(at: int) -> tuple[int, bool, int]:
        is_confirmed = are_rivals and dump in all_flags[at]
        return _PRECEDENCE.index(commands[at].certainty), not is_confirmed, abs(at)

    kept: list[int] = []
    for index in sorted(commands, key=order):
        command, flags, others = commands[index], all_flags[index], [all_flags[at] for at in kept]
        if command.certainty is Certainty.STATED:
            repeats = flags in others
        elif command.certainty is Certainty.DUMP:
            repeats = any(flags[0] in other or (len(other) > 1 and flags[0][0] != other[0][0]) for other in others)
        else:
            repeats = any(set(flags[0]) <= {flag for stage in other for flag in stage} for other in others)
        if not repeats:
            kept.append(index)
    return kept


def _follows_an_error(pieces: list[Piece], index: int) -> bool:
    """An error shows the operation at fault, which is no output."""
    return pieces[index].is_printed and pieces[index - 1].is_log and "error:" in pieces[index - 1].text


def _outputs(pieces: list[Piece], roles: dict[int, Claim[Role]], span: range) -> dict[Role, str]:
    outputs: dict[Role, str] = {}
    for index in span:
        if (piece := pieces[index]).command or piece.is_log:
            continue
        role = roles[index].value if index in roles else None
        if is_value(piece) and not pieces[index - 1].is_log:
            role = stated_role(pieces, index).value or (Role.ACTUAL if pieces[index - 1].command else None)
        if role in (Role.ACTUAL, Role.EXPECTED) and not _follows_an_error(pieces, index):
            outputs.setdefault(role, piece.text)
    return outputs
