"""Where the token comes from, and where it goes."""

import logging

import pytest
from fake_github import TOKEN
from fake_service import Response, status
from fake_tracker import Issue
from reports import cli
from scraped import problems, scrape

from mlirbugs.core import github_token
from mlirbugs.core.github_token import find_token
from mlirbugs.jobs import batch


def test_the_sources_in_order(gh, monkeypatch):
    assert find_token("https://api.github.com") is None
    gh('echo "$@"')
    assert find_token("https://api.github.com") == "auth token --hostname github.com"
    assert find_token("https://git.example/api/v3") == "auth token --hostname git.example"
    monkeypatch.setenv("GH_TOKEN", "second\n")
    monkeypatch.setenv("GITHUB_TOKEN", "")
    assert find_token("https://api.github.com") == "second"
    monkeypatch.setenv("GITHUB_TOKEN", "first")
    assert find_token("https://api.github.com") == "first"


@pytest.mark.parametrize("script", ["echo not logged in; exit 1", "exec sleep 60"])
def test_a_gh_that_fails_or_hangs_gives_no_token(gh, monkeypatch, script):
    monkeypatch.setattr(github_token, "GH_SECONDS", 0.2)
    gh(script)
    assert find_token("https://api.github.com") is None


def test_the_token_of_gh_is_used(github, anonymous, gh, data):
    gh(f"echo {TOKEN}")
    github.issues = [Issue(1, comments=["Same here."])]
    assert len(scrape(data)[1].comments) == 1


@pytest.mark.parametrize(("token", "requests"), [("ghp_expired", 1), ("ghp_two\nlines", 0), ("ghp_“quoted”", 0)])
def test_a_bad_token_is_one_line(github, data, monkeypatch, token, requests):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    result = cli("scrape", "github", "--data", data)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, len(github.requests)) == (1, requests)
    assert "GITHUB_TOKEN" in line
    assert "ghp_" not in result.stdout + line


def test_the_token_goes_to_the_api_and_nowhere_else(github, archive, links, data, caplog):
    caplog.set_level(logging.DEBUG)
    github.issues = [Issue(1, body="https://gist.github.com/0123456789abcdef https://godbolt.org/z/abc")]
    github.spoil_at({1: status(502), 2: status(429)})
    archive.post(Issue(2))
    summary = batch.run(["github", "llvm-bugs"], data=data)
    assert {request.headers["Authorization"] for request in github.requests} == {f"Bearer {TOKEN}"}
    assert (len(archive.requests), len(links.requests)) == (3, 2)
    assert TOKEN not in f"{archive.requests} {links.requests} {summary} {caplog.text}"
    assert not [path for path in data.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


@pytest.mark.parametrize("at", [0, 1])
def test_a_redirect_off_the_host_is_not_followed(github, links, data, at):
    github.issues = [Issue(1)]
    github.spoil_at({at: status(307, Location=f"{links.url}/graphql")})
    (problem,) = problems(data)
    assert "not an allowed host" in problem
    assert (links.requests, len(github.requests)) == ([], at + 1)


def test_a_next_page_off_the_host_is_not_followed(github, anonymous, links, data):
    github.spoil_at({0: lambda _: Response(body=[], headers={"Link": f'<{links.url}/more>; rel="next"'})})
    (problem,) = problems(data)
    assert "not an allowed host" in problem
    assert links.requests == []
