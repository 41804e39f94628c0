"""Whatever goes wrong on the way, the dataset is the one that a quiet run gives."""

import random
import signal
import subprocess
import threading
import time
from dataclasses import replace

import pytest
from fake_service import DEAD_URL, WIRE_FAULTS, Response, cut_json, shorten_time_outs, status
from fake_tracker import Issue, commit, pull
from reports import MLIRBUGS, VALID, cli
from scraped import problems, scrape, stored, tables

SECONDARY = {"message": "You have exceeded a secondary rate limit."}
SOURCES = ["github", "llvm-bugs"]


def errors(*entries, **rest):
    return status(200, {"errors": list(entries), **rest})


def partial_data(response):
    """Every innermost list is lost."""

    def emptied(value):
        if not isinstance(value, dict):
            return value
        return {name: [None] * len(each) if name == "nodes" else emptied(each) for name, each in value.items()}

    error = {"type": "RESOURCE_LIMITS_EXCEEDED", "message": "Resource limits for this query exceeded."}
    return replace(response, body=emptied(response.body) | {"errors": [error]})


def incomplete_results(response):
    is_search = isinstance(response.body, dict)
    return replace(response, body=response.body | {"incomplete_results": True, "items": []}) if is_search else response


ANY_API_FAULTS = WIRE_FAULTS | {
    "cut JSON": cut_json,
    "secondary limit, 403": status(403, SECONDARY, Retry_After=30),
    "secondary limit, 429": status(429),
}
GRAPHQL_FAULTS = ANY_API_FAULTS | {
    "error under HTTP 200": errors({"message": "Something went wrong while executing your query."}, data=None),
    "no data": status(200, {"data": None}),
    "partial data": partial_data,
    "RATE_LIMITED": errors({"type": "RATE_LIMITED", "message": "Wait."}),
    "RATE_LIMIT": errors({"type": "RATE_LIMIT", "message": "Wait."}),
    "secondary limit, 200": errors(SECONDARY),
}
REST_FAULTS = ANY_API_FAULTS | {"incomplete results": incomplete_results}


def some_issues(count=6):
    issues = [
        Issue(n, "mlir-opt crashes", labels=[["mlir"], ["mlir:gpu"], []][n % 3], comments=[f"Comment on {n}"])
        for n in range(1, count + 1)
    ]
    issues[0].comments = [f"Comment {n}" for n in range(110)]
    issues[1].reason, issues[1].closer = "completed", commit("a" * 40)
    return issues


def assert_survives(github, tmp_path, monkeypatch, fault):
    """Spoils the first request and every other one after it, so each request fails once."""
    github.issues = some_issues()
    expected = scrape(tmp_path / "quiet")
    if fault is WIRE_FAULTS["time-out"]:
        shorten_time_outs(monkeypatch)
    github.spoil_at(dict.fromkeys(range(0, 8, 2), fault))
    assert scrape(tmp_path / "spoiled") == expected
    assert github.clock.pauses


@pytest.mark.parametrize("fault", GRAPHQL_FAULTS)
def test_a_fault_with_a_token(github, tmp_path, monkeypatch, fault):
    assert_survives(github, tmp_path, monkeypatch, GRAPHQL_FAULTS[fault])


@pytest.mark.parametrize("fault", REST_FAULTS)
def test_a_fault_without_a_token(github, anonymous, tmp_path, monkeypatch, fault):
    assert_survives(github, tmp_path, monkeypatch, REST_FAULTS[fault])


@pytest.fixture
def world(github, archive, links):
    github.issues = some_issues(220)
    for issue in github.issues[:6]:
        issue.body = f"See https://gist.github.com/{issue.number:020x}"
        gist = {"files": {"a.mlir": {"content": VALID}}}
        links.pages[f"/api.github.com/gists/{issue.number:020x}"] = Response(body=gist)
    for issue in [*github.issues[:3], *(Issue(n) for n in range(1000, 3000, 250))]:
        archive.post(issue)
    return github, archive, links


def test_every_fault_at_once_gives_the_same_dataset(world, tmp_path):
    scrape(tmp_path / "quiet", SOURCES)
    rng = random.Random(0)
    for service, faults in zip(world, (GRAPHQL_FAULTS, WIRE_FAULTS, WIRE_FAULTS | {"cut JSON": cut_json}), strict=True):
        quick = [fault for name, fault in faults.items() if name != "time-out"]
        service.spoil_at(dict(zip(range(1, 100, 2), rng.sample(quick, len(quick)), strict=False)))
    world[0].max_weight = 120
    world[0].quotas["graphql", True] = (7, 3600)
    scrape(tmp_path / "spoiled", SOURCES)
    assert tables(tmp_path / "spoiled") == tables(tmp_path / "quiet")


def heed_ctrl_c():
    """A shell's background job, as these tests may be, hands down that it ignores it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_scrape_resumes(world, tmp_path, data, ending):
    scrape(tmp_path / "quiet", SOURCES)
    rng, arrivals = random.Random(ending.value), threading.Semaphore(0)
    for service in world:
        service.before, service.latency = lambda _: arrivals.release(), 0.005
    endings = 0
    while True:
        while arrivals.acquire(blocking=False):
            pass
        command = [MLIRBUGS, "scrape", *SOURCES, "--data", data]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as process:
            # Later runs go further, past the requests that each run starts with.
            for _ in range(rng.randint(2, 4) + 3 * endings):
                while not arrivals.acquire(timeout=0.05) and process.poll() is None:
                    pass
            time.sleep(rng.uniform(0, 0.02))
            process.send_signal(ending)
            log = process.stderr.read()
        if process.returncode == 0:
            break
        endings += 1
        assert process.returncode in (130, -ending), log
    assert endings >= 2
    assert tables(data) == tables(tmp_path / "quiet")


def test_a_scrape_that_gave_up_goes_on_where_it_was(github, data):
    github.issues = [Issue(n) for n in range(1, 251)]
    github.spoil_at(dict.fromkeys(range(4, 100), status(502)))
    (problem,) = problems(data)
    assert "HTTP 502" in problem
    assert len(stored(data)) == 199
    github.spoil_at({})
    github.max_weight = 52
    github.take_paths()
    assert len(scrape(data)) == 250
    assert len(github.requests) == 4


def test_heavy_pages_shrink_and_grow_again(github, data):
    github.issues = [Issue(n, comments=["Long"] * (150 if n < 3 else 0)) for n in range(1, 401)]
    github.max_weight = 110
    reports = scrape(data)
    assert (len(reports), len(reports[1].comments), len(reports[2].comments)) == (400, 150, 150)
    sizes = [request.json["variables"].get("size") for request in github.requests[2:]]
    assert sizes[:3] == [100, 50, 25]
    assert sizes[-1] == 100


def test_a_size_that_keeps_failing_is_tried_less_and_less(github, data):
    github.issues = [Issue(n) for n in range(1, 501)]
    github.max_weight = 12
    assert len(scrape(data)) == 500
    assert len(github.clock.pauses) <= 7


def test_a_spent_quota_is_waited_for_and_the_wait_is_shown(github, data, caplog):
    github.issues = [Issue(1)]
    github.clock.pauses.append(86_400)  # the server's clock counts, not ours
    github.spend("graphql", True)
    github.clock.pauses.append(1000)
    assert set(scrape(data)) == {1}
    (wait,) = github.clock.pauses[2:]
    assert 2590 < wait <= 2601
    assert f"rate limit is reached; waiting {wait:.0f} s" in caplog.text
    assert github.refusals == 1


def test_a_secondary_limit_is_obeyed(github, either_way, data):
    github.issues = [Issue(1)]
    unexplained = status(403, SECONDARY)
    github.spoil_at({0: status(403, SECONDARY, Retry_After=7), 1: unexplained, 2: unexplained, 4: unexplained})
    scrape(data)
    assert github.clock.pauses == [7, 60, 120, 60]


@pytest.mark.parametrize("kind", ["FORBIDDEN", "INSUFFICIENT_SCOPES"])
def test_a_closer_that_the_token_cannot_read_costs_only_itself(github, data, kind):
    github.issues = [Issue(1, reason="completed", linked_pulls=[pull(9, "a" * 40)])]
    path = ["repository", "issues", "nodes", 0, "timelineItems", "nodes", 0, "closer"]
    error = {"type": kind, "path": path, "message": "Resource not accessible by integration"}
    github.spoil_at({1: lambda response: replace(response, body=response.body | {"errors": [error]})})
    assert scrape(data)[1].closure.fix_pr == 9


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (errors({"type": "FORBIDDEN", "path": ["repository"], "message": "Not for this token"}), "Not for this token"),
        (errors({"locations": [], "message": "Field 'x' doesn't exist"}), "Field 'x' doesn't exist"),
        (status(403, {"message": "Resource not accessible"}), "Resource not accessible"),
        (status(403, "<html>"), "use a token that may read the repository"),
        (status(404), "answered HTTP 404"),
    ],
)
def test_a_refusal_is_not_tried_again(github, data, fault, message):
    github.spoil_at({0: fault})
    (problem,) = problems(data)
    assert message in problem
    assert len(github.requests) == 1


def test_no_network_is_one_line(data):
    result = cli("scrape", "github", "--data", data, "--api-url", DEAD_URL, timeout=30)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "no answer from 127.0.0.1:9 (Connection refused); check the network" in line


def test_one_source_failing_does_not_stop_the_next(archive, data):
    archive.post(Issue(1))
    assert len(problems(data, SOURCES)) == 1
    assert set(stored(data)) == {1}
    assert sum(archive.clock.pauses) < 5
