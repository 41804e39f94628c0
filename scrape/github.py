"""Scrapes a repository's MLIR issues: by label, then by search for those that have none."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.fingerprint import digest
from mlirbugs.core.github_token import find_token
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reports import DEFAULT_REPO, Key, Report, Source
from mlirbugs.core.store.received import merged_report, report_keys, save_state, stored_state
from mlirbugs.scrape.github_api import GitHub
from mlirbugs.scrape.github_graphql import GraphqlIssues
from mlirbugs.scrape.github_json import timestamp
from mlirbugs.scrape.github_rest import RestIssues
from mlirbugs.scrape.github_search import BEGINNING, search_all
from mlirbugs.scrape.intake import Intake
from mlirbugs.scrape.relevance import is_about_mlir, is_mlir_label

log = logging.getLogger(__name__)

# GitHub's lists and its search index show an edit a little late, so a refresh looks back this far.
LAG = timedelta(minutes=10)
# No list shows a deletion, so noticing one takes reading everything. A daily job does so each week.
BETWEEN_DELETION_CHECKS = timedelta(days=6, hours=12)
# What a query of 256 characters leaves for labels to find, and for labels to exclude.
MAX_LABEL_CHARACTERS, MAX_EXCLUDING_CHARACTERS = 110, 90
MAX_EXCLUDED_LABELS = 4  # with `mlir`, the five negations that a query may have


class _Position(Struct, frozen=True):
    """How far one list or search has been read."""

    updated_since: str | None = None
    # Of a search that is under way: where it goes on, and what `updated_since` becomes at its end.
    created_from: str | None = None
    started_at: str | None = None


class GitHubScrape:
    def __init__(
        self, intake: Intake, api_url: str, repo: str, labels: Sequence[str], since: datetime | None, full: bool
    ) -> None:
        self._intake, self._repo, self._full = intake, repo, full
        self._chosen_labels, self._since = set(map(str.lower, labels)), timestamp(since) if since else None
        self._github = GitHub(api_url, find_token(api_url))
        self._issues = GraphqlIssues(self._github, repo) if self._github.has_token else RestIssues(self._github, repo)
        self._is_llvm = repo.lower() == DEFAULT_REPO
        # In any other repository, or under chosen labels, everything is wanted.
        self._finds_mlir = self._is_llvm and not labels
        self._seen: set[int] = set()
        self._newest, self._has_skipped = "", False
        self._sub_labels: Counter[str] = Counter()  # of the issues seen that lack `mlir`

    def run(self) -> None:
        store, labels = self._intake.store, self._labels()
        name = self._state_name(("deletions", sorted(self._chosen_labels)))
        checked_at = stored_state(store, name, str)
        if not checked_at and not self._stored_keys():
            save_state(store, name, checked_at := timestamp(self._github.now))
        if isinstance(self._issues, RestIssues):
            log.warning("no token: GITHUB_TOKEN would add comments, fixes and duplicates, and be many times faster")
        with progress_bar(self._repo) as self._bar:
            self._read(labels, resumes=not self._full)
            if self._full or (checked_at or "") < timestamp(self._github.now - BETWEEN_DELETION_CHECKS):
                if self._has_skipped:
                    log.info("reading all issues again, to notice deleted ones")
                    self._read(labels, resumes=False)
                self._withdraw_missing()
                save_state(store, name, timestamp(self._github.now))

    def _read(self, labels: list[str] | None, resumes: bool) -> None:
        self._resumes = resumes
        if isinstance(self._issues, RestIssues):
            for group in _label_groups(labels) if labels is not None else [""]:
                self._search(group and f"label:{group}")
        elif labels != []:
            self._list(self._issues, labels)
        if self._finds_mlir:
            self._search("mlir in:title,body -label:mlir", self._exclusions())

    def _labels(self) -> list[str] | None:
        if self._finds_mlir:
            return sorted(filter(is_mlir_label, self._issues.labels()))
        if not self._chosen_labels:
            return None
        spellings = {label.lower(): label for label in self._issues.labels()}
        if unknown := sorted(self._chosen_labels - spellings.keys()):
            raise MlirbugsError(f"{self._repo} has no label {unknown[0]!r}; check --label")
        return sorted(spellings[label] for label in self._chosen_labels)

    def _state_name(self, selection: object) -> str:
        """Each selection has its own, so a narrow or anonymous run never stands in for a wider one."""
        return "github " + digest(
            repr((self._github.url, self._repo.lower(), self._github.has_token, self._since, selection))
        )

    def _position(self, selection: object) -> tuple[str, _Position]:
        name = self._state_name(selection)
        stored = stored_state(self._intake.store, name, _Position) if self._resumes else None
        self._has_skipped |= stored is not None
        return name, stored or _Position(self._since)

    def _list(self, issues: GraphqlIssues, labels: list[str] | None) -> None:
        name, position = self._position(labels)
        for page in issues.updated_since(labels, position.updated_since):
            if page and page[-1].updated_at:
                position = _Position(min(page[-1].updated_at, timestamp(self._github.now - LAG)))
            self._save(page, (name, position))

    def _exclusions(self) -> str:
        """Keeps the search from fetching again what the commonest labels brought. Any choice of them is correct."""
        terms = ""
        for label, _ in self._sub_labels.most_common(MAX_EXCLUDED_LABELS):
            if len(longer := f"{terms} -label:{_quoted(label)}") <= MAX_EXCLUDING_CHARACTERS:
                terms = longer
        return terms

    def _search(self, terms: str, exclusions: str = "") -> None:
        name, position = self._position(terms)
        since = f" updated:>={position.updated_since}" if position.updated_since else ""
        query = f"repo:{self._repo} is:issue {terms}".strip() + exclusions + since
        start = datetime.fromisoformat(position.created_from) if position.created_from else BEGINNING
        started_at = position.started_at or timestamp(self._github.now)
        for page, done in search_all(self._issues.search, query, start, self._github.now + timedelta(days=1)):
            self._save(page, (name, _Position(position.updated_since, min(timestamp(done), started_at), started_at)))
        if self._newest:
            settled = min(self._newest, timestamp(datetime.fromisoformat(started_at) - LAG))
            position = _Position(max(settled, position.updated_since or ""))
        self._intake.save([], (name, _Position(position.updated_since)))

    def _save(self, page: list[Report], position: tuple[str, _Position]) -> None:
        wanted = list(filter(self._is_wanted, page))
        self._intake.save(wanted, position, is_live=True)
        self._newest = max([self._newest, *(report.updated_at or "" for report in page)])
        self._seen.update(report.number for report in wanted)
        for labels in (report.labels for report in wanted if report.labels and "mlir" not in report.labels):
            self._sub_labels.update(filter(is_mlir_label, labels))
        self._bar.update(len(self._seen) - self._bar.n)

    def _is_wanted(self, report: Report) -> bool:
        if self._chosen_labels:
            return not self._chosen_labels.isdisjoint(map(str.lower, report.labels or ()))
        return not self._finds_mlir or is_about_mlir(report)

    def _stored_keys(self) -> list[Key]:
        return [key for key in report_keys(self._intake.store) if key[0].lower() == self._repo.lower()]

    def _withdraw_missing(self) -> None:
        """Asks about each stored issue that should have come up and did not. Its text stays in the store."""
        store = self._intake.store
        reports = (merged_report(store, key) for key in self._stored_keys() if key[1] not in self._seen)
        stored = {report.number: report for report in reports if self._was_expected(report)}
        for number, current in self._issues.look_up(list(stored)):
            if current is None or (current.repo.lower(), current.number) != (self._repo.lower(), number):
                reason = "transferred" if current else "deleted or transferred"
                # Dated now, it outlasts every export that was made while the issue was there.
                now = timestamp(self._github.now)
                current = replace(stored[number], source=Source.GITHUB, withdrawn=reason, updated_at=now)
            elif not (self._is_wanted(current) or (self._is_llvm and is_about_mlir(current))):
                current = replace(current, withdrawn="relabelled")
            if current.withdrawn:
                log.info("issue %d leaves the dataset: %s", number, current.withdrawn)
            self._intake.save([current], is_live=True)

    def _was_expected(self, report: Report) -> bool:
        """What another selection brought in is not this one's to withdraw."""
        is_older = self._since and report.updated_at and report.updated_at < self._since
        may_be_private = not (report.url or self._full)  # written by the user, and never on the tracker
        return self._is_wanted(report) and not is_older and not may_be_private and not report.withdrawn


def _label_groups(labels: Iterable[str]) -> Iterator[str]:
    """In a search, `label:a,b` means either."""
    group = ""
    for label in labels:
        if group and len(group) + len(label) > MAX_LABEL_CHARACTERS:
            yield group
            group = ""
        group += ("," if group else "") + _quoted(label)
    if group:
        yield group


def _quoted(label: str) -> str:
    return '"' + label.replace('"', "") + '"'
