"""Scraping GitHub again: what a refresh costs, and that it misses nothing."""

import random
import re

import pytest
from fake_tracker import Issue, commit, iso
from reports import issue, write_issues
from scraped import scrape, stored

from mlirbugs.core.reports import Closure
from mlirbugs.datasets import load
from mlirbugs.jobs import batch

CIRCT = "llvm/circt"


def mixed_issues(count):
    return [Issue(n, "mlir-opt crashes", labels=[["mlir"], ["mlir:gpu"], []][n % 3]) for n in range(1, count + 1)]


def test_an_unchanged_refresh_takes_the_labels_and_two_small_requests(github, data):
    github.issues = mixed_issues(330)
    before = scrape(data)
    github.take_paths()
    github.max_weight = 2
    summary = batch.scrape("github", data)
    assert (summary.new_issues, summary.updated_issues, summary.problems) == ([], 0, [])
    assert len(github.requests) == 4
    assert stored(data) == before


def test_a_refresh_takes_what_changed(github, either_way, data, tmp_path):
    github.issues = [*mixed_issues(330), Issue(400, labels=["clang"]), Issue(401, reason="completed")]
    scrape(data)
    github.edit(3, title="Renamed")
    github.edit(4, reason="completed", closer=commit("a" * 40))
    github.edit(5, body="Now with details.")
    github.edit(400, labels=["mlir:gpu"])
    github.edit(401, reason=None)
    github.issues.append(Issue(500, created=iso(github.clock.now())))
    github.take_paths()
    summary = batch.scrape("github", data)
    assert ([each.number for each in summary.new_issues], summary.updated_issues) == ([400, 500], 4)
    assert len(github.requests) <= 4
    assert stored(data) == scrape(tmp_path / "fresh")


def test_a_refresh_takes_new_and_deleted_comments_and_a_reopening(github, data):
    github.issues = [Issue(1, comments=["Spam"], reason="completed", closer=commit("a" * 40)), Issue(2)]
    scrape(data)
    github.edit(1, comments=[], reason=None)
    github.edit(2, comments=["Same here."])
    first, second = scrape(data).values()
    assert (first.comments, first.closed_at, first.closure) == ((), None, Closure())
    assert [comment.body for comment in second.comments] == ["Same here."]


def test_a_new_label_brings_its_old_issues(github, either_way, data):
    github.issues = [Issue(1, labels=["xegpu"]), Issue(2)]
    assert set(scrape(data)) == {2}
    github[1].labels = ["mlir:xegpu"]  # renaming a label updates no issue
    assert set(scrape(data)) == {1, 2}


def test_an_issue_that_search_shows_late_is_not_missed(github, either_way, data):
    now = github.clock.now()
    github.issues = [Issue(1, "mlir-opt crashes", labels=[], created=iso(now - 120)), Issue(2, created=iso(now))]
    github.unindexed = {1}
    assert set(scrape(data)) == {2}
    github.unindexed = set()
    assert set(scrape(data)) == {1, 2}


@pytest.mark.parametrize("seed", range(2))
def test_edits_during_a_scrape_are_not_missed(github, either_way, data, tmp_path, seed):
    rng = random.Random(seed)
    github.issues = mixed_issues(330)

    def edit_some(_):
        github.clock.pauses.append(rng.choice((0, 900)))
        for number in rng.sample(range(1, 331), 5):
            github.edit(number, body=str(rng.random()), labels=rng.choice((["mlir"], ["mlir:gpu"], [])))

    github.before = edit_some
    scrape(data)
    github.before = lambda _: None
    assert scrape(data) == scrape(tmp_path / "fresh")
    assert len(stored(data)) == 330


@pytest.mark.parametrize("joiners", [0, 1])
def test_an_issue_that_leaves_a_search_hides_no_other(github, either_way, data, joiners):
    github.issues = [Issue(n, "mlir-opt crashes", labels=[]) for n in range(1, 151)]

    def change_between_pages(request):
        is_second_page = request.query.keys() >= {"q", "page"} or re.search("search.*cursor:", str(request.json))
        if is_second_page and github.issues[0].number == 1:
            del github.issues[0]
            github.issues += [Issue(200, "mlir-opt", labels=[], created=iso(github.clock.now()))] * joiners

    github.before = change_between_pages
    assert len(scrape(data)) == 150 + joiners
    assert github.issues[0].number == 2


def test_an_issue_deleted_while_its_comments_are_read(github, data):
    github.issues = [Issue(1, comments=["Same here."] * 101), Issue(2)]
    github.before = lambda request: "number" in request.json["variables"] and github.issues.pop(0)
    assert set(scrape(data)) == {1, 2}
    assert set(scrape(data, full=True)) == {2}


def test_full_notices_deleted_transferred_and_relabelled_issues(github, either_way, data):
    github.issues = [Issue(n) for n in range(1, 31)]
    scrape(data)
    github.issues = github.issues[:5]
    github.transfer(2, CIRCT, 77)
    github.edit(3, labels=["clang"])
    github[4].comments, github[4].body = [], "Changed with no trace."
    assert len(scrape(data)) == 30
    assert set(scrape(data, full=True)) == {1, 4, 5}
    assert stored(data)[4].body == "Changed with no trace."
    batch.build(data)
    assert list(load(data).issues.number) == [1, 4, 5]
    github.edit(3, labels=["mlir"])
    assert set(scrape(data)) == {1, 3, 4, 5}


def test_full_keeps_what_search_has_lost(github, either_way, data):
    github.issues = [Issue(1, "mlir-opt crashes", labels=[]), Issue(2)]
    scrape(data)
    github.unindexed = {1, 2}
    assert set(scrape(data, full=True)) == {1, 2}


def test_full_keeps_what_another_selection_brought(github, either_way, data, tmp_path):
    github.issues = [Issue(1), Issue(2, labels=["flang"]), Issue(3, labels=["mlir:gpu"]), Issue(4, repo=CIRCT)]
    scrape(data)
    scrape(data, labels=["flang"])
    scrape(data, repo=CIRCT)
    scrape(data, write_issues(tmp_path / "own.jsonl", [issue(5, "Not on GitHub.")]))
    github.edit(3, labels=["mlir"])
    github.issues.append(Issue(6, labels=["mlir:gpu"]))
    for options in ({"labels": ["mlir:gpu"]}, {"since": "2024-06-01"}, {}):
        assert set(scrape(data, full=True, **options)) == {1, 2, 3, 4, 5, 6}


def test_full_notices_that_a_chosen_label_was_removed(github, either_way, data):
    github.issues = [Issue(n, labels=["bug"], repo=CIRCT) for n in (1, 2)]
    scrape(data, repo=CIRCT, labels=["bug"])
    github.edit(1, labels=["question"])
    assert set(scrape(data, repo=CIRCT, labels=["bug"], full=True)) == {2}


def test_deletions_are_noticed_each_week_and_no_export_undoes_them(github, either_way, data, tmp_path):
    github.issues = [Issue(n) for n in (1, 2, 3)]
    scrape(data)
    scrape(data, write_issues(tmp_path / "own.jsonl", [issue(9, "Never on GitHub.", labels=["mlir"])]))
    github.clock.pauses.append(86400)
    export = write_issues(tmp_path / "old.jsonl", [issue(2, "Text", updated_at=iso(github.clock.now())), issue(2, "")])
    deleted = github.issues.pop(1)
    assert set(scrape(data)) == {1, 2, 3, 9}
    github.clock.pauses.append(6 * 86400)
    assert set(scrape(data)) == {1, 3, 9}
    assert set(scrape(data, export)) == {1, 3, 9}
    github.take_paths()
    scrape(data)
    assert len(github.requests) <= 4
    github.issues.append(deleted)  # as when GitHub takes back a mark as spam
    assert set(scrape(data, full=True)) == {1, 2, 3}
