"""Issues through REST search, for those without a token. Comments would cost a request an issue, out of 60 an hour."""

from collections.abc import Iterator, Sequence

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.reports import Report
from mlirbugs.scrape.github_api import GitHub
from mlirbugs.scrape.github_json import is_pull_request, read_issue
from mlirbugs.scrape.github_search import SearchPage


class RestIssues:
    def __init__(self, github: GitHub, repo: str) -> None:
        self._github, self._repo = github, repo

    def labels(self) -> list[str]:
        names: list[str] = []
        url: str | None = f"/repos/{self._repo}/labels?per_page=100"
        while url:
            reply, page = self._github.rest(url)
            if reply.status == 404:
                raise self._no_repository()
            url = reply.checked().next_url
            names += [label["name"] for label in page]
        return names

    def search(self, query: str, after: str | None) -> SearchPage:
        if after:
            reply, page = self._github.rest(after)
        else:
            reply, page = self._github.rest("/search/issues", q=query, sort="created", order="asc", per_page=100)
        if reply.status == 422 and not after and b"cannot be searched" in reply.content:
            raise self._no_repository()
        next_url = reply.checked().next_url
        reports = [read_issue(issue, self._repo) for issue in page["items"] if not is_pull_request(issue)]
        return SearchPage(page["total_count"], reports, next_url, self._github.now)

    def look_up(self, numbers: Sequence[int]) -> Iterator[tuple[int, Report | None]]:
        for number in numbers:
            reply, issue = self._github.rest(f"/repos/{self._repo}/issues/{number}")
            if reply.status not in (404, 410):
                reply.checked()
            yield number, issue and read_issue(issue, self._repo)

    def _no_repository(self) -> MlirbugsError:
        return MlirbugsError(f"GitHub has no public repository named {self._repo}; check --repo")
