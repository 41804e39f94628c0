"""What commits change: their files, and their diffs with the tests apart."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import NamedTuple

from mlirbugs.core.fixes import AddedTest
from mlirbugs.triage.fixes.added_tests import added_tests
from mlirbugs.triage.fixes.objects import Objects

MAX_PATCH = 256 << 10  # bytes, for the patch and for the tests
MAX_FILES = 500

_TEST = re.compile(r"(?:^|/)(?:test|tests|unittests|integration_test)/")
# Test passes and the test dialect, which have bugs of their own.
_TEST_CODE = re.compile(r"(?:^|/)test/lib/")
_LIT_INPUT = (".mlir", ".ll", ".td", ".pdll")
# They list people with their addresses.
_PEOPLE = re.compile(r"(?:^|/)(?:\.mailmap|(?:credits|maintainers|code_?owners|authors)(?:\.(?:txt|md|rst))?)$", re.I)
_ENTRY = re.compile(rb"(?P<commit>[0-9a-f]{40})\0|:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]*)\0")


class Change(NamedTuple):
    parent: str | None = None
    files: tuple[str, ...] = ()
    patch: str | None = None
    tests: str | None = None
    added_tests: tuple[AddedTest, ...] = ()


class _File(NamedTuple):
    path: str
    old: str | None  # blobs
    new: str | None

    @property
    def is_lit_input(self) -> bool:
        return bool(self.new and self.path.endswith(_LIT_INPUT) and _TEST.search(self.path))


def read_changes(objects: Objects, commits: Collection[str]) -> dict[str, Change]:
    """Starts the same few processes for any number of commits."""
    parents = objects.parents(commits)
    objects.fetch_changed_trees(parents)
    files = _files(objects, parents)
    small = {commit: parent for commit, parent in parents.items() if len(files[commit]) <= MAX_FILES}
    objects.fetch(_blobs([file for commit in small for file in files[commit]]))
    _, *pieces = re.split(
        rb"(?m)^([0-9a-f]{40})\n", objects.diff(small.items(), "-r", "-p", "--binary", "--full-index")
    )
    diffs = dict(zip(map(bytes.decode, pieces[::2]), pieces[1::2], strict=True))
    texts = objects.texts(_blobs([file for commit in small for file in files[commit] if file.is_lit_input]))
    changes = dict.fromkeys(commits, Change())
    for commit, parent in parents.items():
        paths = tuple(sorted(file.path for file in files[commit]))
        if commit in small:
            patch, tests = _apart(files[commit], diffs[commit])
            versions = [
                (file.path, texts.get(file.old or "", ""), texts[file.new or ""])
                for file in files[commit]
                if file.is_lit_input
            ]
            changes[commit] = Change(parent, paths, patch, tests, added_tests(versions))
        else:
            changes[commit] = Change(parent, paths)
    return changes


def _files(objects: Objects, parents: dict[str, str]) -> dict[str, list[_File]]:
    def blob(mode: bytes, name: bytes) -> str | None:
        return None if mode in (b"000000", b"160000") else name.decode()  # absent, or a submodule

    files: dict[str, list[_File]] = {}
    for commit, old_mode, new_mode, old, new, path in _ENTRY.findall(objects.diff(parents.items(), "-r", "-z")):
        if commit:
            current = files[commit.decode()] = []
        else:
            current.append(_File(path.decode(errors="replace"), blob(old_mode, old), blob(new_mode, new)))
    return files


def _blobs(files: list[_File]) -> set[str]:
    return {blob for file in files for blob in (file.old, file.new) if blob}


def _apart(files: list[_File], diff: bytes) -> tuple[str | None, str | None]:
    kept = [
        (file.path, part) for file, part in zip(files, _by_file(diff), strict=True) if not _PEOPLE.search(file.path)
    ]
    tests = {path for path, _ in kept if _TEST.search(path)}
    if len(tests) == len(kept):
        tests = {path for path in tests if not _TEST_CODE.search(path)}
    return (
        _text(b"".join(part for path, part in kept if path not in tests)),
        _text(b"".join(part for path, part in kept if path in tests)),
    )


def _by_file(diff: bytes) -> Iterator[bytes]:
    """A file that becomes a link has two parts under one heading."""
    parts = re.split(rb"(?m)^(?=diff --git )", diff)[1:]
    return (b"".join(group) for _, group in groupby(parts, lambda part: part.partition(b"\n")[0]))


def _text(diff: bytes) -> str | None:
    try:
        return diff.decode() if len(diff) <= MAX_PATCH else None
    except UnicodeDecodeError:  # with a byte replaced, it would not apply
        return None
