"""A git history with fixes in it, and the issues that they mend."""

import os
import subprocess

from reports import write_issues

from mlirbugs import jobs
from mlirbugs.datasets import load

ADDRESS = "author@example.org"
SOURCE = "mlir/lib/Dialect/Shape/Shape.cpp"
TEST = "mlir/test/Dialect/Shape/invalid.mlir"


class Upstream:
    """Its commits are a day apart, from 2025-01-02."""

    def __init__(self, folder):
        self.clone, self.data, self._days = folder / "upstream", folder / "data", 0
        self.clone.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("config", "uploadpack.allowFilter", "true")
        self.commit("Start", {SOURCE: "", "clang/lib/unneeded.cpp": "unneeded\n"})

    def git(self, *arguments, **options):
        who = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in self._identity()}
        done = subprocess.run(
            ["git", "-C", self.clone, *arguments], check=True, capture_output=True, env=os.environ | who, **options
        )
        return done.stdout.decode().strip()

    def _identity(self):
        return [("NAME", "Author"), ("EMAIL", ADDRESS), ("DATE", f"{1735689600 + self._days * 86400} +0000")]

    def commit(self, message, files=None):
        self._days += 1
        for name, text in ({SOURCE: f"int day = {self._days};\n"} if files is None else files).items():
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            (self.clone / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        self.git("add", ".")
        self.git("commit", "-m", f"{message}\n\nCo-authored-by: Other <{ADDRESS}>")
        return self.git("rev-parse", "HEAD")

    def read(self, issues=(), **options):
        """The dataset, after a scrape of these issues and of the fixes."""
        sources = ["fixes", *([write_issues(self.data.with_name("issues.jsonl"), issues)] if issues else [])]
        scraping = jobs.ScrapeOptions(**{"llvm_repo": self.clone, "links": False} | options)
        assert jobs.run(sources, (), self.data, scraping).problems == []
        return load(self.data)


def comment(text, day="2025-01-01", login="example"):
    return {"user": {"login": login}, "body": text, "created_at": day and f"{day}T12:00:00Z"}
