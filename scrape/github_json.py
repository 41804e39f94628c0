"""An issue in GitHub's JSON, whether from REST, from GraphQL or from `gh issue list --json`."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.reports import Closure, Comment, Report, Source

MAX_TEXT = 2_000_000  # characters in a body or a comment; GitHub allows 65,536
MAX_REPORT = 8 * MAX_TEXT  # in a body and its comments together

IssueNumber = Annotated[int, msgspec.Meta(gt=0, lt=2**31)]

_ISSUE_URL = re.compile(r"/(\w[\w.-]{0,99}/\.?[\w-][\w.-]{0,99})/(issues|pull)/\d+/?$")
Json = dict[str, Any]


class NotAReportError(MlirbugsError):
    pass


def is_pull_request(issue: Json) -> bool:
    return bool(issue.get("pull_request")) or "/pull/" in str(issue.get("html_url") or issue.get("url"))


def read_issue(issue: object, default_repo: str) -> Report:
    if not isinstance(issue, dict) or "number" not in issue or "title" not in issue:
        if isinstance(issue, dict) and "documentation_url" in issue:
            raise NotAReportError(f"this is an error that GitHub replied with: {str(issue.get('message'))[:200]!r}")
        raise NotAReportError("this JSON is no GitHub issue: it lacks `number` or `title`")
    try:
        report = _report(issue, _number(issue["number"]), default_repo)
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise NotAReportError(f"issue {str(issue['number'])[:20]!r} has a field of the wrong form: {error}") from error
    if len(report.body or "") + sum(len(comment.body) for comment in report.comments or ()) > MAX_REPORT:
        raise NotAReportError(f"issue {report.number} is past the limit of {MAX_REPORT:,} characters")
    return report


def _number(value: object) -> int:
    """Spreadsheets and data frames write `7` as `"7"` or `7.0`."""
    try:
        return int(msgspec.convert(value, IssueNumber, strict=False))
    except msgspec.ValidationError:
        raise ValueError(f"{str(value)[:20]!r} is not an issue's number") from None


def _report(issue: Json, number: int, default_repo: str) -> Report:
    url = _text(issue.get("html_url") or issue.get("url"))
    place = _ISSUE_URL.search(url or "")
    repo = place[1] if place else default_repo
    labels, assignees, comments = (_items(issue.get(name)) for name in ("labels", "assignees", "comments"))
    if issue.get("comments") == 0:
        comments = []
    state = (_text(issue.get("state")) or "").lower() or None
    return Report(
        repo=repo,
        number=number,
        source=Source.GITHUB,
        title=_text(issue["title"]) or "",
        body=_text(issue["body"]) or "" if "body" in issue else None,
        url=url if url and url.startswith(("https://", "http://")) and "/repos/" not in url else None,
        author=_login(issue),
        labels=None if labels is None else tuple(sorted(_name(label, "name") for label in labels)),
        assignees=None if assignees is None else tuple(sorted(_name(user, "login") for user in assignees)),
        state=state,
        state_reason=(_text(issue.get("state_reason") or issue.get("stateReason")) or "").lower() or None,
        created_at=_time(issue, "created"),
        updated_at=_time(issue, "updated"),
        closed_at=_time(issue, "closed"),
        comments=None if comments is None else tuple(map(_comment, comments)),
        closure=_closure(issue, repo) if "timelineItems" in issue else None,
    )


def _comment(post: Json) -> Comment:
    user = post.get("user") or post.get("author")
    about = user if isinstance(user, dict) else {"login": user}
    by_app = "Bot" in (about.get("type"), about.get("__typename")) or about.get("is_bot") is True
    by_app = by_app or str(about.get("login")).endswith("[bot]")
    return Comment(_login(post), _time(post, "created"), _text(post.get("body")) or "", by_app)


def _text(value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str):
        raise TypeError(f"{value!a:.40} is not text")
    if len(value) > MAX_TEXT:
        raise NotAReportError(f"a text of {len(value):,} characters is past the limit of {MAX_TEXT:,}")
    # JSON can spell half a surrogate pair, which UTF-8 cannot.
    return value if value.isascii() else value.encode(errors="replace").decode()


def _items(value: Any) -> list[Any] | None:
    """A list, or a GraphQL connection. REST gives a count in place of the comments."""
    items = value["nodes"] if isinstance(value, dict) else value
    return [item for item in items if item is not None] if isinstance(items, list) else None


def _name(item: Any, field: str) -> str:
    return _text(item[field] if isinstance(item, dict) else item) or ""


def _login(post: Json) -> str | None:
    user = post.get("user") or post.get("author")
    login = _text(user.get("login") if isinstance(user, dict) else user)
    # GraphQL leaves out REST's `[bot]`, and gives null for REST's `ghost`.
    return login.removesuffix("[bot]") if login and login != "ghost" else None


def _time(post: Json, event: str) -> str | None:
    value = post.get(f"{event}_at") or post.get(f"{event}At")
    if not value or value.startswith("0001-"):  # gh's way to write null
        return None
    time = datetime.fromisoformat(value)
    return timestamp(time if time.tzinfo else time.replace(tzinfo=UTC))


def timestamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _closure(issue: Json, repo: str) -> Closure:
    def number_here(node: Json | None) -> int | None:
        is_here = node and (node.get("repository") or {}).get("nameWithOwner", repo).lower() == repo.lower()
        return _number(node["number"]) if node and is_here and node.get("number") else None

    linked = _items(issue.get("closedByPullRequestsReferences")) or ()
    closing_prs = tuple(filter(None, map(number_here, linked)))
    if issue["state"] != "CLOSED":
        return Closure(closing_prs=closing_prs)
    event = (_items(issue["timelineItems"]) or [{}])[-1]
    closer = event.get("closer") or {}
    merged = [pull for pull in linked if pull.get("mergeCommit")]
    pull = closer if "number" in closer else merged[-1] if merged and not closer else {}
    return Closure(
        fix_commit=_text(closer.get("oid") or (pull.get("mergeCommit") or {}).get("oid")),
        fix_pr=number_here(pull),
        duplicate_of=number_here(issue.get("duplicateOf") or event.get("duplicateOf")),
        closing_prs=closing_prs,
    )
