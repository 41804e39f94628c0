"""Reads a repository's objects without writing to it. What a partial clone lacks is fetched into a scratch folder."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from mlirbugs.core.folders import cache_folder
from mlirbugs.validate.toolchains.repository import git, git_bytes

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_ENTRY = re.compile(r"^:(\d+) (\d+) (\w+) (\w+) ", re.M)


def _lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()


class Objects:
    def __init__(self, history: Path, scratch: Path) -> None:
        self._history, self._scratch = history, scratch
        git(scratch, "init", "--quiet", "--bare", "--template=")
        own = git(history, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (scratch / "objects/info/alternates").write_text(f"{own}\n")
        settings = git(history, "config", "--local", "--list")
        promisor = re.search(r"^remote\.(.+)\.promisor=true$|^extensions\.partialclone=(.+)$", settings, re.M)
        self._is_partial = bool(promisor)
        if promisor:
            git(scratch, "config", "remote.origin.url", git(history, "remote", "get-url", promisor[1] or promisor[2]))
            git(scratch, "config", "remote.origin.promisor", "true")
            git(scratch, "config", "fetch.negotiationAlgorithm", "noop")

    def parents(self, commits: Collection[str]) -> dict[str, str]:
        """The first of each. A root has none, and neither has the oldest commit of a shallow clone."""
        listing = git_bytes(self._history, "rev-list", "--no-walk", "--parents", "--stdin", stdin=_lines(commits))
        return {words[0]: words[1] for words in map(str.split, listing.decode().splitlines()) if words[1:]}

    def diff(self, pairs: Iterable[tuple[str, str]], *options: str) -> bytes:
        """Of commits and their parents, or of old trees and new ones."""
        command = ["diff-tree", "--stdin", "--always", "--no-renames", *options]
        return git_bytes(self._scratch, *command, stdin=_lines(map(" ".join, pairs)))

    def texts(self, blobs: Collection[str]) -> dict[str, str]:
        stream = BytesIO(git_bytes(self._scratch, "cat-file", "--batch", stdin=_lines(blobs)))
        return {
            blob: stream.read(int(stream.readline().split()[2]) + 1)[:-1].decode(errors="replace") for blob in blobs
        }

    def fetch(self, names: Collection[str]) -> None:
        """In one request. Left to itself, git would make one for each commit."""
        if self._is_partial and names:
            options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--filter=tree:0", "--stdin"]
            git_bytes(self._scratch, "fetch", *options, "origin", stdin=_lines(names))

    def fetch_changed_trees(self, parents: dict[str, str]) -> None:
        """A level at a time, and only the folders that differ: one whole tree of LLVM has some 15,000."""
        if not (self._is_partial and parents):
            return
        form = ["--no-walk", "--no-commit-header", "--format=%H %T", "--stdin"]
        listing = git_bytes(self._history, "rev-list", *form, stdin=_lines([*parents, *parents.values()]))
        roots = dict(map(str.split, listing.decode().splitlines()))
        pairs = {(roots[parent], roots[commit]) for commit, parent in parents.items()}
        while pairs:
            self.fetch({tree for pair in pairs for tree in pair} - {EMPTY_TREE})
            pairs = {
                (old if old_mode == "040000" else EMPTY_TREE, new if new_mode == "040000" else EMPTY_TREE)
                for old_mode, new_mode, old, new in _ENTRY.findall(self.diff(pairs).decode(errors="replace"))
                if "040000" in (old_mode, new_mode)
            }


@contextmanager
def objects_of(history: Path) -> Iterator[Objects]:
    with TemporaryDirectory(dir=cache_folder("messages")) as scratch:
        yield Objects(history, Path(scratch))
