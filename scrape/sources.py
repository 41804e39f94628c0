"""Sends each source to its reader."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.reports import DEFAULT_REPO
from mlirbugs.core.values import Options
from mlirbugs.scrape.intake import Intake

if TYPE_CHECKING:
    from mlirbugs.scrape.llvm_bugs import Archive

GITHUB_API_URL = "https://api.github.com"
ARCHIVE_URL = "https://lists.llvm.org/pipermail/llvm-bugs/"
FIXES = "fixes"  # a source that adds to the others' issues, so the job reads it after them


class ScrapeOptions(Options, frozen=True):
    repo: str = DEFAULT_REPO
    labels: Sequence[str] = ()
    api_url: str | None = None
    archive_url: str | None = None
    since: str | None = None
    full: bool = False
    links: bool = True
    llvm_repo: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", self.repo):
            raise UsageError(f"--repo takes OWNER/NAME, not {self.repo!r}")
        if self.since:
            parse_date(self.since, "--since")
        for option, url in (("--api-url", self.api_url), ("--archive-url", self.archive_url)):
            if url and not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?(?:/\S*)?", url):
                raise UsageError(f"{option} takes a URL of the form https://HOST/PATH")


def parse_date(text: str, option: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{option} takes a date such as 2025-01-31, not {text!r}") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def scrape_sources(intake: Intake, sources: Sequence[str | Path], options: ScrapeOptions) -> None:
    """A source that fails is noted in the intake, and the others still run. Each reader is imported when needed."""
    since = parse_date(options.since, "--since") if options.since else None

    def archive() -> "Archive":
        from mlirbugs.scrape.llvm_bugs import Archive

        return Archive(intake, options.archive_url or os.environ.get("MLIRBUGS_ARCHIVE_URL") or ARCHIVE_URL)

    for source in sources:
        try:
            if source == "github":
                from mlirbugs.scrape.github import GitHubScrape

                api_url = options.api_url or os.environ.get("MLIRBUGS_API_URL") or GITHUB_API_URL
                GitHubScrape(intake, api_url, options.repo, options.labels, since, options.full).run()
            elif source == "llvm-bugs":
                archive().scrape(since)
            elif source == FIXES:
                continue
            elif Path(source).exists():
                from mlirbugs.scrape.saved_files import import_path

                import_path(intake, Path(source), options.repo, lambda mbox, name: archive().import_mbox(mbox, name))
            else:
                raise MlirbugsError(
                    "no such file or folder; a source is one of those, `github`, `llvm-bugs` or `fixes`"
                )
        except MlirbugsError as error:
            intake.refuse(source, error)
    if options.links:
        from mlirbugs.scrape.linked import fetch_links

        fetch_links(intake.store)
