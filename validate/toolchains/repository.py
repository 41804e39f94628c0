"""LLVM's git repository: names to commits, history, and a checkout of only what the build reads."""

import bisect
import hashlib
import logging
import os
import re
import shutil
import subprocess
import time
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.folders import cache_folder

log = logging.getLogger(__name__)

# Newer trees share code with `libc`; a folder that a commit lacks is skipped.
SOURCE_FOLDERS = ("llvm", "mlir", "cmake", "third-party", "libc")
# Two thirds of those bytes, which CMake never asks for.
LARGE_TEST_FOLDERS = ("Analysis", "CodeGen", "DebugInfo", "Instrumentation", "MC", "Transforms", "tools")
UPSTREAM_BRANCHES = ("main", "release/*")
HASH = re.compile(r"[0-9a-f]{7,40}")


def git(folder: Path, *args: str) -> str:
    return git_bytes(folder, *args).decode(errors="replace").strip()


def git_bytes(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    if not shutil.which("git"):
        raise MlirbugsError("git is needed to fetch LLVM's source, and is not on PATH; install it")
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    if args[0] == "fetch":  # from a plain file server, a filtered fetch would start another without end
        environment["GIT_NO_LAZY_FETCH"] = "1"
    done = subprocess.run(["git", "-C", str(folder), *args], input=stdin, capture_output=True, env=environment)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise MlirbugsError(f"git {args[0]} failed: {cause}")
    return done.stdout


def checked_out(folder: Path) -> str | None:
    head = folder / ".git/HEAD"
    return found[0] if head.exists() and (found := HASH.fullmatch(head.read_text().strip())) else None


class Repository:
    """A URL, or a user's clone, which is only ever read."""

    def __init__(self, location: str) -> None:
        self.clone = Path(location).resolve() if Path(location).is_dir() else None
        self.url = self.clone.as_uri() if self.clone else location

    def resolve(self, name: str) -> str:
        """Returns the full hash of a commit, tag or branch."""
        if re.fullmatch(r"[0-9a-f]{40}", name):
            return name
        if not self.clone:
            # An annotated tag's commit stands under `^{}`.
            wanted = [f"refs/tags/{name}^{{}}", f"refs/tags/{name}", f"refs/heads/{name}"]
            listing = git(cache_folder(), "ls-remote", "--", self.url, *wanted)
            refs = {ref: commit for commit, ref in map(str.split, listing.splitlines())}
            if found := next((refs[ref] for ref in wanted if ref in refs), None):
                return found
        if self.clone or HASH.fullmatch(name):
            for candidate in (name, f"origin/{name}"):
                try:
                    return git(self.history, "rev-parse", "--verify", "--end-of-options", f"{candidate}^{{commit}}")
                except MlirbugsError as error:
                    log.debug("%s", error)
        raise MlirbugsError(
            f"{name!r} is no path or release, and no single commit, tag or branch of {self.clone or self.url}"
        )

    def upstream_commits(self, hashes: Iterable[str]) -> dict[str, str]:
        """Expands the hashes that main or a release branch contains. GitHub would serve a fork's commit too."""
        return {prefix: commit for prefix, (commit, _) in self._dated(hashes, UPSTREAM_BRANCHES).items()}

    def dated_on_main(self, hashes: Iterable[str]) -> dict[str, tuple[str, str]]:
        """The full hash and the time of each that main contains."""
        return self._dated(hashes, ["main"])

    def tips(self, branches: Iterable[str] = UPSTREAM_BRANCHES) -> list[str]:
        owners = ("heads", "remotes/origin", "remotes/upstream")
        patterns = [f"refs/{owner}/{branch}" for branch in branches for owner in owners]
        return git(self.history, "for-each-ref", "--format=%(objectname)", *patterns).split()

    def _dated(self, hashes: Iterable[str], branches: Iterable[str]) -> dict[str, tuple[str, str]]:
        tips = self.tips(branches)
        words = git(self.history, "rev-list", "--timestamp", *tips).split() if tips else []
        times = dict(zip(words[1::2], words[::2], strict=True))
        known = sorted(times)
        found = {}
        for prefix in filter(HASH.fullmatch, hashes):
            start = bisect.bisect_left(known, prefix)
            matches = [commit for commit in known[start : start + 2] if commit.startswith(prefix)]
            if len(matches) == 1:
                found[prefix] = matches[0], time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(times[matches[0]])))
        return found

    def commits_between(self, one: str, other: str) -> list[str]:
        """Returns the older of the two, then each commit up to the newer, along first parents."""
        ends = {self.resolve(one), self.resolve(other)}
        first = git(self.history, "merge-base", *ends) if len(ends) == 2 else ""
        if first not in ends:
            raise MlirbugsError(f"neither of {one} and {other} is an ancestor of the other")
        (last,) = ends - {first}
        return [first, *git(self.history, "rev-list", "--first-parent", "--reverse", f"{first}..{last}").split()]

    def places(self, commits: Iterable[str]) -> dict[str, tuple[int, int]]:
        """For each known commit: how far along the longest line of history its branch leaves, and its steps since."""
        asked = set(commits)
        listing = git(self.history, "rev-list", "--ignore-missing", "--first-parent", "--parents", *asked)
        parents = {words[0]: words[1] for words in map(str.split, listing.splitlines()) if words[1:]}
        asked &= set(listing.split())

        def line(commit: str | None, until: Container[str]) -> Iterator[str]:
            while commit and commit not in until:
                yield commit
                commit = parents.get(commit)

        depths: dict[str, int] = {}
        for commit in asked:
            for each in reversed(list(line(commit, depths))):
                depths[each] = depths.get(parents.get(each, ""), 0) + 1
        trunk = set(line(max(sorted(asked), key=depths.__getitem__, default=None), ()))
        steps = {commit: len(list(line(commit, trunk))) for commit in asked}
        return {commit: (depths[commit] - steps[commit], steps[commit]) for commit in asked}

    def check_out(self, commit: str, folder: Path) -> None:
        """Moves a checkout that no one else is using. Files that stay the same keep their times."""
        folder.mkdir(exist_ok=True)
        for left_by_a_kill in folder.glob(".git/*.lock"):
            left_by_a_kill.unlink()
        git(folder, "init", "--quiet")
        git(folder, "config", "remote.origin.url", self.url)
        serving = "git -c uploadpack.allowFilter=true upload-pack" if self.clone else "git-upload-pack"
        git(folder, "config", "remote.origin.uploadpack", serving)
        patterns = [*(f"/{name}/" for name in SOURCE_FOLDERS), *(f"!/llvm/test/{name}/" for name in LARGE_TEST_FOLDERS)]
        git(folder, "sparse-checkout", "set", "--no-cone", *patterns)
        if checked_out(folder) != commit:
            # Housekeeping in the background could outlast the build.
            git(folder, "config", "gc.autoDetach", "false")
            git(folder, "fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", commit)
        git(folder, "checkout", "--quiet", "--force", "--detach", commit)
        git(folder, "clean", "--quiet", "--force", "-dx")

    @cached_property
    def history(self) -> Path:
        """A repository with upstream's commits: the user's clone, else a mirror without trees or files."""
        if self.clone:
            return self.clone
        mirror = cache_folder("history", hashlib.sha256(self.url.encode()).hexdigest()[:16])
        log.info("fetching the commit history of %s", self.url)
        with FileLock(f"{mirror}.lock"):
            git(mirror, "init", "--quiet", "--bare")
            git(mirror, "config", "remote.origin.url", self.url)
            branches = [f"+refs/heads/{branch}:refs/heads/{branch}" for branch in UPSTREAM_BRANCHES]
            git(mirror, "fetch", "--quiet", "--no-tags", "--filter=tree:0", "origin", *branches)
        return mirror
