"""Issues through GraphQL, each page with its comments, labels and closer nested in it."""

from collections.abc import Iterator, Sequence

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.reports import Report
from mlirbugs.scrape.github_api import GitHub
from mlirbugs.scrape.github_json import Json, read_issue
from mlirbugs.scrape.github_search import SearchPage

PAGE_INFO = "pageInfo { hasNextPage endCursor }"
NESTED = {
    name: f"{{ {PAGE_INFO} nodes {{ {fields} }} }}"
    for name, fields in (
        ("labels", "name"),
        ("assignees", "login"),
        ("comments", "author { __typename login } createdAt body"),
    )
}
NUMBERED = "number repository { nameWithOwner }"
ISSUE = f"""
fragment issue on Issue {{
  {NUMBERED} url title body state stateReason createdAt updatedAt closedAt author {{ login }}
  labels(first: 100) {NESTED["labels"]}
  assignees(first: 100) {NESTED["assignees"]}
  comments(first: $size) {NESTED["comments"]}
  duplicateOf {{ {NUMBERED} }}
  closedByPullRequestsReferences(first: 10, includeClosedPrs: true) {{ nodes {{ {NUMBERED} mergeCommit {{ oid }} }} }}
  timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) {{ nodes {{ ... on ClosedEvent {{
    closer {{ ... on Commit {{ oid }} ... on PullRequest {{ {NUMBERED} mergeCommit {{ oid }} }} }}
    duplicateOf {{ ... on Issue {{ {NUMBERED} }} }}
  }} }} }}
}}"""
# These may lead into a repository or a project that the token cannot read. The issue is whole without them.
LEADING_ELSEWHERE = frozenset({"closer", "duplicateOf", "closedByPullRequestsReferences"})
LOOKUPS_AT_ONCE = 10


class GraphqlIssues:
    def __init__(self, github: GitHub, repo: str) -> None:
        self._github, self._repo = github, repo

    def labels(self) -> list[str]:
        """All of them: GitHub's search among labels is fuzzy, and may miss one."""
        fields = f"labels(first: 100, after: $after) {NESTED['labels']}"
        names, after = [], None
        while True:
            page = self._repository("$after: String", fields, after=after)["labels"]
            names += [label["name"] for label in page["nodes"]]
            if not (after := _next_cursor(page)):
                return names

    def updated_since(self, labels: Sequence[str] | None, since: str | None) -> Iterator[list[Report]]:
        """Yields pages, oldest update first. An issue that is edited meanwhile comes again at the end."""
        declared = "$labels: [String!], $since: DateTime, $size: Int!, $after: String"
        fields = f"""issues(labels: $labels, filterBy: {{since: $since}}, first: $size, after: $after,
            orderBy: {{field: UPDATED_AT, direction: ASC}}) {{ {PAGE_INFO} nodes {{ ...issue }} }}"""
        after = None
        while True:
            page = self._repository(declared, fields, labels=labels, since=since, after=after)["issues"]
            reports = self._reports(page["nodes"])
            yield reports
            if not (after := _next_cursor(page)):
                return
            # A time, unlike a cursor, is sure to keep its place when edits reorder the list.
            if reports and reports[0].updated_at != reports[-1].updated_at:
                since, after = reports[-1].updated_at, None

    def search(self, query: str, after: str | None) -> SearchPage:
        page = self._github.graphql(
            f"""query($query: String!, $size: Int!, $after: String) {{
              search(query: $query, type: ISSUE, first: $size, after: $after) {{
                issueCount {PAGE_INFO} nodes {{ ...issue }} }} }} {ISSUE}""",
            LEADING_ELSEWHERE,
            query=f"{query} sort:created-asc",
            after=after,
        )["search"]
        answered_at = self._github.now
        return SearchPage(page["issueCount"], self._reports(page["nodes"]), _next_cursor(page), answered_at)

    def look_up(self, numbers: Sequence[int]) -> Iterator[tuple[int, Report | None]]:
        for start in range(0, len(numbers), LOOKUPS_AT_ONCE):
            batch = numbers[start : start + LOOKUPS_AT_ONCE]
            found = self._repository("$size: Int!", " ".join(f"n{n}: issue(number: {n}) {{ ...issue }}" for n in batch))
            for number in batch:
                yield number, next(iter(self._reports([found[f"n{number}"]])), None)

    def _repository(self, declared: str, fields: str, **variables: object) -> Json:
        owner, _, name = self._repo.partition("/")
        query = f"""query($owner: String!, $name: String!, {declared}) {{
          repository(owner: $owner, name: $name) {{ {fields} }} }} {ISSUE if "...issue" in fields else ""}"""
        data = self._github.graphql(query, LEADING_ELSEWHERE, owner=owner, name=name, **variables)
        repository: Json | None = data["repository"]
        if repository is None:
            raise MlirbugsError(f"GitHub has no repository {self._repo} that the token can see; check --repo")
        return repository

    def _reports(self, nodes: list[Json | None]) -> list[Report]:
        issues = [issue for issue in nodes if issue]
        for issue in issues:
            for name in NESTED:
                self._complete(issue, name)
        return [read_issue(issue, self._repo) for issue in issues]

    def _complete(self, issue: Json, name: str) -> None:
        """Adds the further pages of a nested list."""
        declared = "$number: Int!, $size: Int!, $after: String"
        fields = f"issue(number: $number) {{ {name}(first: $size, after: $after) {NESTED[name]} }}"
        page = issue[name]
        while page and (after := _next_cursor(page)):
            rest = self._repository(declared, fields, number=issue["number"], after=after)["issue"]
            if page := rest and rest[name]:  # unless it was deleted meanwhile
                issue[name]["nodes"] += page["nodes"]


def _next_cursor(page: Json) -> str | None:
    return page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None
