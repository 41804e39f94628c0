"""Requests to GitHub's API: the token, both rate limits, and pages that are too heavy."""

from collections.abc import Set
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode, urlsplit

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.github_token import TOKEN_SOURCES
from mlirbugs.core.http import Client, Reply, TooLargeError, TransientError, origin, retry_after
from mlirbugs.scrape.github_json import Json

MAX_PAGE_SIZE = 100
SECONDARY_LIMIT_SECONDS = 60.0
# Seven of these take a page down to one issue.
GRAPHQL_ATTEMPTS = 11
_FINAL_ERRORS = frozenset({"FORBIDDEN", "INSUFFICIENT_SCOPES", "UNPROCESSABLE", "INVALID_CURSOR_ARGUMENTS"})


def _explanation(reply: Reply) -> str:
    """GitHub's own words name such causes as single sign-on, or an organization's list of addresses."""
    advice = "use a token that may read the repository"
    try:
        return f"{' '.join(reply.json()['message'].split())[:500]!r}; {advice}"
    except (TransientError, LookupError, TypeError, AttributeError):
        return advice


class _PageSize:
    """Halves when a page fails, and doubles after a run of good ones."""

    def __init__(self) -> None:
        self.value = MAX_PAGE_SIZE
        self._good_pages, self._grows_after, self._is_on_trial = 0, 3, False

    def shrink(self) -> None:
        # A page that is too heavy costs ten seconds and penalty points, so a size that keeps failing is tried less.
        self._grows_after *= 2 if self._is_on_trial else 1
        self.value, self._good_pages, self._is_on_trial = max(self.value // 2, 1), 0, False

    def note_success(self) -> None:
        self._good_pages += 1
        self._is_on_trial = self._good_pages >= self._grows_after and self.value < MAX_PAGE_SIZE
        if self._is_on_trial:
            self.value, self._good_pages = min(self.value * 2, MAX_PAGE_SIZE), 0


class GitHub:
    def __init__(self, api_url: str, token: str | None) -> None:
        self.url, self.has_token = api_url.rstrip("/"), bool(token)
        self.now = datetime.now(UTC)  # by the server's clock, once it has answered
        self._client = Client(allows=lambda url: origin(url) == origin(api_url), token=token)
        self._page_size = _PageSize()
        self._spent_until: dict[str, int] = {}  # by quota
        self._unexplained_limits = 0

    def rest(self, path_or_url: str, **parameters: object) -> tuple[Reply, Any]:
        """Returns the reply and, for HTTP 200, its JSON."""
        url = self.url + path_or_url if path_or_url.startswith("/") else path_or_url
        quota = "search" if urlsplit(url).path.endswith("/search/issues") else "core"

        def attempt() -> tuple[Reply, Any]:
            reply = self._send(quota, f"{url}?{urlencode(parameters)}" if parameters else url)
            value = reply.json() if reply.status == 200 else None
            if isinstance(value, dict) and value.get("incomplete_results"):
                raise TransientError("GitHub's search ran out of time")
            return reply, value

        self._unexplained_limits = 0
        return self._client.retrying(attempt)

    def graphql(self, query: str, optional: Set[str], /, **variables: object) -> Json:
        """Returns whole data, with null for what was not found, and for `optional` fields that the token cannot read.

        `$size` is the largest page that GitHub manages.
        """
        url = self.url.removesuffix("/v3") + "/graphql"  # Enterprise has /api/v3 and /api/graphql
        # To some of GitHub's filters, null is a value to match.
        given = {name: value for name, value in variables.items() if value is not None}

        def attempt(**size: int) -> Json:
            return self._data(self._send("graphql", url, {"query": query, "variables": given | size}), optional)

        def sized_attempt() -> Json:
            try:
                data = attempt(size=self._page_size.value)
            except (TransientError, TooLargeError) as error:
                if isinstance(error, TransientError) and error.wait is not None:
                    raise
                self._page_size.shrink()
                raise TransientError(str(error)) from error
            self._page_size.note_success()
            return data

        self._unexplained_limits = 0
        return self._client.retrying(sized_attempt if "$size" in query else attempt, GRAPHQL_ATTEMPTS)

    def _send(self, quota: str, url: str, json: object = None) -> Reply:
        # GitHub may ban those who go on asking, so a quota that is known to be spent is waited for.
        if quota in self._spent_until:
            raise self._rate_limit(quota)
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        reply = self._client.send(url, json, headers)
        self.now = parsedate_to_datetime(reply.headers["Date"]) if "Date" in reply.headers else datetime.now(UTC)
        reset = reply.headers.get("X-RateLimit-Reset", "")
        if reply.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
            self._spent_until[quota] = int(reset)
        if reply.status == 401:
            cause = "refused the token" if self.has_token else "wants a token"
            raise MlirbugsError(f"GitHub {cause} (HTTP 401); give it a valid one with {TOKEN_SOURCES}")
        if reply.status in (403, 429):
            is_limit = reply.status == 429 or b"rate limit" in reply.content.lower() or b"abuse" in reply.content
            if is_limit or "Retry-After" in reply.headers or quota in self._spent_until:
                raise self._rate_limit(quota, retry_after(reply.headers))
            raise MlirbugsError(f"GitHub refused the request (HTTP 403): {_explanation(reply)}")
        return reply

    def _data(self, reply: Reply, optional: Set[str]) -> Json:
        answer = reply.checked().json()
        for error in answer.get("errors") or ():
            kind, message = error.get("type") or "", error.get("message", "")
            if kind.startswith("RATE_LIMIT") or "rate limit" in message.lower():
                raise self._rate_limit("graphql", retry_after(reply.headers))
            if kind == "NOT_FOUND" or (kind in _FINAL_ERRORS and not optional.isdisjoint(error.get("path") or ())):
                continue
            is_bad_query = not kind and "data" not in answer and "locations" in error
            if kind in _FINAL_ERRORS or is_bad_query:
                raise MlirbugsError(f"GitHub refused the query: {message}")
            raise TransientError(f"GitHub could not answer in full: {message}")
        if not answer.get("data"):
            raise TransientError("GitHub answered without data")
        data: Json = answer["data"]
        return data

    def _rate_limit(self, quota: str, wait: float | None = None) -> TransientError:
        reset = self._spent_until.pop(quota, None)
        if wait is None and reset is not None:
            wait = max(reset - self.now.timestamp(), 0) + 1
        if wait is None:
            wait = SECONDARY_LIMIT_SECONDS * 2 ** min(self._unexplained_limits, 4)
            self._unexplained_limits += 1
        return TransientError("GitHub's rate limit is reached", wait)
