"""Ranks the reproducers of a whole issue, filling what one post lacks from the others."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from mlirbugs.core.findings import CRASH_KINDS, Failure, Phase, Reproducer, reproducer_id
from mlirbugs.core.reports import Report
from mlirbugs.parse.languages import Language, Source, is_excerpt
from mlirbugs.parse.logs.tool_logs import parse_log
from mlirbugs.parse.projects import project_of
from mlirbugs.parse.prose.command_cues import OWN_CODE_CUES
from mlirbugs.parse.prose.cues import Claim
from mlirbugs.parse.prose.links import input_link, other_files
from mlirbugs.parse.prose.named_flags import implied_command
from mlirbugs.parse.prose.pairing import Candidate, flags_of, pair
from mlirbugs.parse.prose.posts import Post
from mlirbugs.parse.prose.roles import OVERRULED
from mlirbugs.parse.shell.pipes import Certainty, WrittenCommand
from mlirbugs.syntax.command import Command
from mlirbugs.syntax.tools import Work

MAX_REPRODUCERS = 20


class Grounded(NamedTuple):
    reproducer: Reproducer
    input: Claim[str]  # or the link that stands in for it
    command: WrittenCommand | None


def find_reproducers(
    report: Report, title: str, posts: list[Post], failure: Failure | None
) -> tuple[list[Grounded], str | None]:
    """Returns the reproducers, or the reason that there are none."""
    found = [(post, candidate) for post in posts for candidate in _candidates(post)]
    stated = [candidate.command for _, candidate in found if candidate.command]
    implied = None
    if found and not any(
        command.certainty is not Certainty.MENTION for post, c in found if post is posts[0] and (command := c.command)
    ):
        project = project_of(report.repo, found[0][1].input or "")
        implied = implied_command(title, posts[0], failure, stated, project)
    reproducers: dict[object, Grounded] = {}
    first_input: Candidate | None = None
    for post, candidate in found:
        command, shown = candidate.command, candidate
        if command is None or command.certainty is Certainty.MENTION:
            fitting = (c for c in (implied, command, *stated) if c and candidate.language in (None, c.language))
            command = next(fitting, None)
        if command and (command.source or _is_private(command, title, post)):
            continue
        own = candidate.command
        if not candidate.input and own and first_input and own.language is first_input.language:
            if own.certainty is Certainty.MENTION:
                continue
            shown = first_input  # another way to run the input above
        text = shown.input if _could_run(shown, command, failure) else None
        grounds = Claim(text, shown.cue, shown.lead) if text else _unread_link(post, posts, command)
        link = post.link if text else grounds.value
        if text and not first_input:
            first_input = candidate
        if not (link or (text and command)):
            continue
        pipe = command or Command(())
        key = (str(flags_of(pipe)), " ".join(text.split()) if text else link) if len(found) > 1 else None
        if key in reproducers:
            continue
        is_variant = (
            command
            and command.certainty is Certainty.DUMP
            and any(known.reproducer.input == text for known in reproducers.values())
        )
        reproducer = Reproducer(
            reproducer_id=reproducer_id(report.repo, report.number, pipe, text or link),
            rank=len(reproducers),
            origin="dump" if is_variant else post.origin,
            tool=command.first.tool if command else None,
            args=command.first.args if command else (),
            input=text,
            link=link,
            later_stages=pipe.words[1:],
            actual_output=candidate.actual,
            expected_output=candidate.expected,
            failure=_own_failure(post, candidate, failure) if reproducers else None,
        )
        reproducers[key] = Grounded(reproducer, grounds, command)
        if len(reproducers) == MAX_REPRODUCERS:
            break
    return list(reproducers.values()), None if reproducers else _reason(posts, [c for _, c in found])


def _is_private(command: WrittenCommand, title: str, post: Post) -> bool:
    return command.first.work is Work.UNKNOWN and bool(OWN_CODE_CUES.first(f"{title}\n{post.text}".lower()))


def _could_run(candidate: Candidate, command: WrittenCommand | None, failure: Failure | None) -> bool:
    is_guessed = command and command.certainty is Certainty.MENTION
    if candidate.cue == OVERRULED.cue and is_guessed and not (failure and failure.kind in CRASH_KINDS):
        return False  # most likely, what those flags gave
    if not (candidate.input and candidate.language is Language.MLIR and is_excerpt(candidate.input)):
        return True
    # An excerpt gets no further than the parser, so it is an input only where the parser is what fails.
    if not (command and failure):
        return False
    return failure.phase is Phase.PARSING or command.input_file == "-" or not command.first.args


def _candidates(post: Post) -> list[Candidate]:
    candidates = pair(post.pieces, post.origin == "comment") if post.pieces else []
    if post.origin == "comment":
        # In a discussion, people quote single operations far more often than they mean them as inputs.
        candidates = [
            c
            for c in candidates
            if c.command or (c.input and re.search(r"\{ *+\n|@\w", c.input) and not is_excerpt(c.input))
        ]
    return [Candidate(None, None)] if not candidates and post.by_reporter and post.links else candidates


def _unread_link(post: Post, posts: list[Post], command: WrittenCommand | None) -> Claim[str]:
    """A link stands in for an input until its file has been fetched."""
    fetched = {other.link for other in posts}
    urls = [url for url in post.links if url not in fetched] if post.links or not command else other_files(post.text)
    return input_link(post.text, urls, command is not None)


def _own_failure(post: Post, candidate: Candidate, reported: Failure | None) -> Failure | None:
    if candidate.log:
        own = parse_log(candidate.log)
        own = own if own and own.message else None
    else:
        own = post.failure if post.origin != "body" else None
        own = own if own and own.kind in CRASH_KINDS and own.signature else None
    if own and reported and (own.kind, own.message) == (reported.kind, reported.message) and not own.stack:
        return None
    return None if own and reported and replace(own, tool=None) == replace(reported, tool=None) else own


def _reason(posts: list[Post], candidates: list[Candidate]) -> str:
    pieces = [piece for post in posts if post.origin != "comment" for piece in post.pieces]
    read = [piece.command.source for piece in pieces if piece.command and piece.command.source]
    shown = [piece.source for piece in pieces if piece.source]
    programs = [each.input for each in candidates if each.input and each.language is Language.MLIR]
    if read or Source.FIRRTL in shown:
        return f"its input is {read[0] if read else Source.FIRRTL}, which is not read"
    if programs:
        is_cut = all(map(is_excerpt, programs))
        return "it gives only excerpts of MLIR" if is_cut else "it gives MLIR, but no command of a known tool"
    if any(candidate.command for candidate in candidates):
        return "it gives a command, but not its input"
    if shown:
        return f"it gives {shown[0]}, which is not read, and no MLIR input"
    if not posts[0].text.strip():
        return "its body is empty"
    return "it gives no MLIR input and no command"
