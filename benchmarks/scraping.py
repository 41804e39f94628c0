"""Requests and time to scrape issues with their comments, against Perceval, from a stand-in for GitHub on loopback.

python benchmarks/scraping.py [--issues 50 2000] [--latency 0.1]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from synthetic import report

from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import report_keys, reports_of
from mlirbugs.jobs import batch
from mlirbugs.scrape.sources import ScrapeOptions

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests/support"))

from fake_github import TOKEN, GitHub  # noqa: E402
from fake_tracker import Issue  # noqa: E402

# Perceval is under the GPL, so it stays an outside program.
PERCEVAL, PERCEVAL_VERSION = ROOT / ".tools/perceval", "1.6.1"


def install_perceval() -> None:
    if not (PERCEVAL / "bin/perceval").exists():
        subprocess.run([sys.executable, "-m", "venv", PERCEVAL], check=True)
        subprocess.run([PERCEVAL / "bin/pip", "install", "-q", f"perceval=={PERCEVAL_VERSION}"], check=True)


def invented_issue(number: int) -> Issue:
    """As in LLVM, over half lack the plain label, and a few lack any."""
    fields = report(number)
    labels = [label["name"] for label in fields["labels"]]
    return Issue(
        number,
        fields["title"],
        fields["body"],
        labels=["new issue"] if number % 20 == 0 else [*labels, "mlir"] if number % 20 < 9 else labels,
        comments=[comment["body"] for comment in fields["comments"]],
        author=fields["user"]["login"],
        created=fields["created_at"],
        updated=fields["updated_at"],
        reason="completed" if fields["closed_at"] else None,
    )


def by_command_line(url: str, data: Path) -> None:
    command = [Path(sys.executable).with_name("mlirbugs"), "scrape", "github", "--api-url", url, "--no-links"]
    subprocess.run([*command, "--data", data], check=True, capture_output=True)


def from_python(url: str, data: Path) -> None:
    assert not batch.scrape("github", data, ScrapeOptions(api_url=url, links=False)).problems


def by_perceval(url: str, output: Path) -> None:
    command = [PERCEVAL / "bin/perceval", "github", "llvm", "llvm-project", "--enterprise-url", url, "-t", TOKEN]
    subprocess.run([*command, "--no-archive", "--json-line", "-o", output], check=True, capture_output=True)


def measure(github: GitHub, scrape: Callable[[], None]) -> tuple[int, float]:
    """Returns the requests and the seconds."""
    github.take_paths()
    start = time.perf_counter()
    scrape()
    return len(github.requests), time.perf_counter() - start


def stored_comments(data: Path) -> dict[int, list[str]]:
    with Store(data) as store:
        reports = [each for key in report_keys(store) for each in reports_of(store, key)]
    return {each.number: [comment.body for comment in each.comments or ()] for each in reports}


def compare(count: int, latency: float, scratch: Path) -> None:
    with GitHub(map(invented_issue, range(1, count + 1))).running() as github:
        from_python(github.url, scratch / "warm-up")  # the stand-in loads GitHub's schema
        github.latency = latency
        requests, baseline = measure(github, partial(by_perceval, github.url, scratch / "perceval.jsonl"))
        assert (scratch / "perceval.jsonl").read_bytes().count(b"\n") == count
        print(f"| {count} | Perceval | {requests} | {requests / count:.3f} | {baseline:.2f} | 1.0 | | |", flush=True)
        for name, scrape in (("command line", by_command_line), ("Python", from_python)):
            requests, seconds = measure(github, partial(scrape, github.url, scratch / name))
            assert stored_comments(scratch / name) == {issue.number: issue.comments for issue in github.issues}
            again, again_seconds = measure(github, partial(scrape, github.url, scratch / name))
            first = f"{requests} | {requests / count:.3f} | {seconds:.2f} | {baseline / seconds:.1f}"
            print(f"| {count} | {name} | {first} | {again} | {again_seconds:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--issues", type=int, nargs="+", default=[50, 2000])
    parser.add_argument("--latency", type=float, default=0.1, help="the least seconds that a request takes")
    arguments = parser.parse_args()
    install_perceval()
    os.environ["GITHUB_TOKEN"] = TOKEN
    print("| Issues | Scraper | Requests | For each issue | Seconds | Speed | Refresh: requests | Refresh: seconds |")
    print("| ---: | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for count in arguments.issues:
        with tempfile.TemporaryDirectory() as scratch:
            compare(count, arguments.latency, Path(scratch))


if __name__ == "__main__":
    main()
