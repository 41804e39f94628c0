"""Ranks the reproducers of a whole issue, filling what one post lacks from the others."""

import re

from msgspec.structs import replace

from mlirbugs.core.findings import CRASH_KINDS, Failure, Phase, Reproducer, reproducer_id
from mlirbugs.core.reports import Report
from mlirbugs.parse.languages import Language, is_excerpt, language_for
from mlirbugs.parse.logs.tool_logs import parse_log
from mlirbugs.parse.prose.links import may_hold_input, other_file
from mlirbugs.parse.prose.mentions import commands_in_sentence, named_tool
from mlirbugs.parse.prose.named_flags import mentioned_flags, mentioned_passes, tool_for
from mlirbugs.parse.prose.pairing import Candidate, flags_of, pair
from mlirbugs.parse.prose.posts import Post
from mlirbugs.parse.shell.pipes import Certainty, WrittenCommand
from mlirbugs.syntax.command import Command, Stage
from mlirbugs.syntax.tools import tool_of

MAX_REPRODUCERS = 20

_NO_PASSES = re.compile(
    r"pars(?:e|er|ing)\b|verif|reject|print(?:er|ing)|round.?trip"
    r"|(?:no|without(?: any)?) (?:pass|option|flag|argument)",
    re.I,
)
# The flags that stand beside an unknown shell variable may be only some of them.
_VARIABLE_ARGUMENT = re.compile(r'-opt [^$`\n]{0,500}+(?<=[ ="])\$[{A-Za-z@]')


def find_reproducers(
    report: Report, title: str, posts: list[Post], failure: Failure | None
) -> tuple[tuple[Reproducer, ...], str | None]:
    """Returns the reproducers, or the reason that there are none."""
    found = [(post, candidate) for post in posts for candidate in _candidates(post)]
    stated = [candidate.command for _, candidate in found if candidate.command]
    implied = None
    if not any(
        command.certainty is not Certainty.MENTION for post, c in found if post is posts[0] and (command := c.command)
    ):
        implied = _implied_command(title, posts[0], failure, stated) if found else None
    reproducers: dict[object, Reproducer] = {}
    first_input: Candidate | None = None
    for post, candidate in found:
        command, text, link = candidate.command, candidate.input, post.link
        if text is None and command:
            if first_input and language_for(command) is first_input.language:
                # Another way to run the input above. A passing mention is not one.
                text = first_input.input if command.certainty is not Certainty.MENTION else None
            else:
                link = _unread_link(post, posts)
        elif text is None:
            link = _unread_link(post, posts)
        if command is None or command.certainty is Certainty.MENTION:
            if text and not failure and is_excerpt(text):
                continue  # an illustration in a proposal
            fitting = (c for c in (implied, command, *stated) if c and candidate.language in (None, language_for(c)))
            command = next(fitting, None)
        if text and not first_input:
            first_input = candidate
        if not (link or (text and command)):
            continue
        pipe = command or Command(())
        key = (str(flags_of(pipe)), " ".join(text.split()) if text else link)
        is_variant = (
            command
            and command.certainty is Certainty.DUMP
            and any(known.input == text for known in reproducers.values())
        )
        reproducers.setdefault(
            key,
            Reproducer(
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
            ),
        )
        if len(reproducers) == MAX_REPRODUCERS:
            break
    return tuple(reproducers.values()), None if reproducers else _reason(posts, [c for _, c in found])


def _candidates(post: Post) -> list[Candidate]:
    candidates = pair(post.pieces, post.origin == "comment") if post.pieces else []
    if post.origin == "comment":
        # In a discussion, people quote single operations far more often than they mean them as inputs.
        candidates = [
            c
            for c in candidates
            if c.command or (c.input and re.search(r"\{ *+\n|@\w", c.input) and not is_excerpt(c.input))
        ]
    if not candidates and post.by_reporter and any(map(may_hold_input, post.links)):
        return [Candidate(None, None)]
    return candidates


def _unread_link(post: Post, posts: list[Post]) -> str | None:
    """A link stands in for an input until its file has been fetched."""
    fetched = {other.link for other in posts}
    urls = (url for url in post.links if url not in fetched and may_hold_input(url))
    return next(urls, None) if post.links else other_file(post.text)


def _implied_command(
    title: str, body: Post, failure: Failure | None, stated: list[WrittenCommand]
) -> WrittenCommand | None:
    """What the title or the prose says was run, where the body states no command."""
    if commands := commands_in_sentence(title):
        return commands[0]
    if any(command.certainty is not Certainty.MENTION for command in stated):
        return None
    if failure and failure.tool and not tool_of(failure.tool).leads:
        return None
    prose = "\n".join(
        line for line in body.without_programs.split("\n") if "error:" not in line and "ERROR" not in line
    )
    if _VARIABLE_ARGUMENT.search(prose):
        return None
    tool = (
        named_tool(title)
        or named_tool(prose)
        or next(filter(None, (named_tool(f.module or "") for t in body.traces for f in t)), None)
    )
    flags = (stated[0].first.args if stated else ()) or mentioned_flags(prose) or mentioned_flags(title)
    if not flags and failure and failure.phase in (None, Phase.PASSES):
        flags = mentioned_passes(title, prose)
    if flags:
        return WrittenCommand((Stage(tool or tool_for(flags), flags),), Certainty.MENTION)
    if tool and failure and failure.phase is not Phase.PASSES and (failure.phase or _NO_PASSES.search(title + prose)):
        return WrittenCommand((Stage(tool),), Certainty.MENTION)
    return None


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
    if programs := [each.input for each in candidates if each.input and each.language is Language.MLIR]:
        is_cut = all(map(is_excerpt, programs))
        return "it gives only excerpts of MLIR" if is_cut else "it gives MLIR, but no command of a known tool"
    if any(candidate.command for candidate in candidates):
        return "it gives a command, but not its input"
    if not posts[0].text.strip():
        return "its body is empty"
    return "it gives no MLIR input and no command"
