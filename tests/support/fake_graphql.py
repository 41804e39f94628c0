"""GitHub's GraphQL API. Each query is validated against GitHub's real schema, and then executed."""

import json
from functools import cache
from pathlib import Path

import graphql
from fake_tracker import SEARCH_CAP, search

SCHEMA = Path(__file__).resolve().parents[2] / ".tools/github-schema/schema.json"


class TypedError(Exception):
    """Takes the error's type and its message."""


@cache
def schema():
    return graphql.build_client_schema(json.loads(SCHEMA.read_bytes()), assume_valid=True)


@cache
def _checked(query):
    document = graphql.parse(query)
    return document, graphql.validate(schema(), document)


def execute(github, query, variables):
    """Returns the answer, and how many issues and comments it holds."""
    document, errors = _checked(query)
    if errors:
        return {"errors": [error.formatted for error in errors]}, 0
    resolver = _Resolver(github)
    root = {"repository": resolver.repository, "search": resolver.search}
    result = graphql.execute_sync(schema(), document, root, variable_values=variables, field_resolver=_resolve)
    answer = {"data": result.data}
    for error in result.errors or ():
        if not isinstance(error.original_error, TypedError):  # a wrong variable, or a field that isn't served here
            return {"errors": [error.formatted]}, 0
        kind, message = error.original_error.args
        answer.setdefault("errors", []).append(error.formatted | {"type": kind, "message": message})
    return answer, resolver.weight


def _resolve(parent, info, **arguments):
    value = parent[info.field_name]
    return value(**arguments) if callable(value) else value


def _connection(items, node, first=None, last=None, after=None):
    """Cursors are offsets, the kind that edits can shift."""
    if not 1 <= (first or last or 0) <= 100:
        raise ValueError("a connection needs `first` or `last`, from 1 to 100")
    start = max(len(items) - last, 0) if last else int(after.removeprefix("cursor:")) if after else 0
    end = min(start + (first or last), len(items))
    info = {"hasNextPage": end < len(items), "endCursor": f"cursor:{end}" if end > start else None}
    return {"pageInfo": info, "nodes": [node(item) for item in items[start:end]]}


def _nested(items, node=lambda same: same):
    return lambda **paging: _connection(items, node, **paging)


class _Resolver:
    def __init__(self, github):
        self.github, self.weight = github, 0

    def repository(self, owner, name, followRenames):
        repo = f"{owner}/{name}".lower()
        if not self.github.issues_of(repo):
            raise TypedError("NOT_FOUND", f"Could not resolve to a Repository with the name '{repo}'.")
        issues = [issue for issue in self.github.issues_of(repo) if not issue.is_pull]

        def labels(orderBy, query="", **paging):
            """A search is fuzzy: here it misses the names that only start with its text."""
            names = [name for name in self.github.labels(repo) if query in ("", name)]
            return _connection(names, lambda name: {"name": name}, **paging)

        def listed(orderBy, filterBy, labels=None, **paging):
            assert orderBy == {"field": "UPDATED_AT", "direction": "ASC"}
            wanted = {label.lower() for label in labels or ()}
            found = [
                issue
                for issue in issues
                if issue.updated >= (filterBy.get("since") or "")
                and (labels is None or not wanted.isdisjoint(map(str.lower, issue.labels)))
            ]
            return _connection(sorted(found, key=lambda issue: (issue.updated, issue.number)), self.issue, **paging)

        def numbered(number):
            for issue in issues:
                if issue.number == number:
                    return self.issue(issue)
            raise TypedError("NOT_FOUND", f"Could not resolve to an Issue with the number of {number}.")

        return {"labels": labels, "issues": listed, "issue": numbered}

    def search(self, query, type, **paging):
        assert type == "ISSUE"
        found = search(self.github.indexed(), query)
        return _connection(found[:SEARCH_CAP], self.issue, **paging) | {"issueCount": len(found)}

    def issue(self, issue):
        self.weight += 1
        place = {"__typename": "Issue", "number": issue.number, "repository": {"nameWithOwner": issue.repo}}
        original = issue.duplicate_of and place | {"number": issue.duplicate_of}
        closings = [{"__typename": "ClosedEvent", "closer": issue.closer, "duplicateOf": original}]

        def comment(text):
            self.weight += 1
            return {"author": _user("commenter"), "createdAt": issue.created, "body": text}

        def timeline(itemTypes, **paging):
            assert itemTypes == ["CLOSED_EVENT"]
            return _nested(closings if issue.reason else [])(**paging)

        def linked_pulls(includeClosedPrs, first, **_):
            return _nested([each for each in issue.linked_pulls if includeClosedPrs or not each["mergeCommit"]])(
                first=first
            )

        return place | {
            "url": issue.url,
            "title": issue.title,
            "body": issue.body or "",
            "state": "CLOSED" if issue.reason else "OPEN",
            "stateReason": lambda **_: issue.reason and issue.reason.upper(),
            "createdAt": issue.created,
            "updatedAt": issue.updated,
            "closedAt": issue.reason and issue.updated,
            "author": issue.author and _user(issue.author),
            "labels": lambda orderBy, **paging: _connection(issue.labels, lambda name: {"name": name}, **paging),
            "assignees": _nested(issue.assignees, _user),
            "comments": _nested(issue.comments, comment),
            "duplicateOf": original,
            "closedByPullRequestsReferences": linked_pulls,
            "timelineItems": timeline,
        }


def _user(login):
    return {"__typename": "User", "login": login}
