"""The failure that an issue reports: by its log where it has one, else by its words and labels."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from mlirbugs.core.findings import CRASH_KINDS, Failure, FailureKind
from mlirbugs.parse.logs.failures import describe, read_failure
from mlirbugs.parse.logs.headlines import Headline
from mlirbugs.parse.prose.cues import Claim
from mlirbugs.parse.prose.failure_cues import EXIT_CUES
from mlirbugs.parse.prose.posts import Post
from mlirbugs.parse.prose.told import MAX_PROSE, affirmed, labelled_kinds, told_kind

_FROM_TRACE = ("stack", "tool", "phase", "pass_class", "recursion")
_BUILD_PROBLEM = re.compile(
    r"FAILED: |CMake Error|undefined (?:reference|symbol)|ninja: build stopped|error (?:C|LNK)\d{4}"
)
# Titles often quote an assertion without the words around it.
_BARE_CONDITION = re.compile(r"(?:Assertion )?(`[^`']{3,300}')(?: failed|\.?$)")


def find_failure(title: str, labels: Sequence[str], posts: list[Post]) -> Claim[Failure]:
    title, prose = title[:MAX_PROSE], posts[0].without_programs[:MAX_PROSE]
    claim = _main_failure(title, labels, posts)
    if not (failure := claim.value):
        return claim
    if failure.kind is FailureKind.DIAGNOSTIC and (hit := EXIT_CUES.first(f"{title}\n{prose}".lower())):
        return Claim(describe(Headline(hit.cue.meaning, None)), hit.cue.name, hit.quote)
    if failure.kind in CRASH_KINDS and " hang" in prose:
        also_hangs = any(hit.cue.meaning is FailureKind.HANG for hit in affirmed(prose))
        return claim._replace(value=replace(failure, also_hangs=also_hangs))
    return claim


def _logged(failure: Failure, place: str) -> Claim[Failure]:
    return Claim(failure, f"the log in {place}", failure.message or failure.crash_function or "")


def _main_failure(title: str, labels: Sequence[str], posts: list[Post]) -> Claim[Failure]:
    body = posts[0]
    failure = body.failure
    if failure and failure.kind is FailureKind.DIAGNOSTIC:
        # The error is then that of the program that was compiled, or of whatever read the output.
        for kind, cue, text in labelled_kinds(labels):
            if kind is FailureKind.MISCOMPILE:
                return Claim(describe(Headline(kind, None)), cue, text)
    if failure and (failure.message or failure.kind is FailureKind.SEGFAULT):
        return _logged(failure, "the body")
    if not body.traces and not any(piece.language for piece in body.pieces) and _BUILD_PROBLEM.search(body.text):
        return Claim(None, "a problem with building")
    is_assertion = "' failed" in title or "assert" in title.lower()
    titled = read_failure(_BARE_CONDITION.sub(r"Assertion \1 failed", title) if is_assertion else title, ())
    titled = titled if titled and titled.message else None
    is_open = not failure or failure.kind is FailureKind.OTHER
    kind, cue, text = told_kind(title, labels, body) if is_open else Claim(None)
    if failure:
        # A trace that was pasted without its headline may have it in the title or the prose.
        if titled and titled.kind in CRASH_KINDS:
            return _logged(replace(titled, **{name: getattr(failure, name) for name in _FROM_TRACE}), "the title")
        if kind and kind not in (FailureKind.MISCOMPILE, FailureKind.DIAGNOSTIC):
            signature = failure.signature and failure.signature.replace("other", kind, 1)
            return Claim(replace(failure, kind=kind, signature=signature), cue, text)
        return _logged(failure, "the body")
    if later := _logged_later(posts, kind):
        return _logged(later, "a comment or a linked file")
    if titled:
        return _logged(titled, "the title")
    return Claim(describe(Headline(kind, None)) if kind else None, cue, text)


def _logged_later(posts: list[Post], told: FailureKind | None) -> Failure | None:
    """Anyone may add the log of a crash that the report speaks of; only the reporter may say what the failure is."""
    for post in posts[1:]:
        if not ((logged := post.failure) and logged.signature):
            continue
        if logged.kind in CRASH_KINDS if told in CRASH_KINDS else post.by_reporter and told in (None, logged.kind):
            return logged
    return None
