"""Upstream's commits and what their messages say. The cache keeps them, so a refresh reads only the new ones."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from msgspec import DecodeError, Struct, msgpack

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.fingerprint import code_version, digest
from mlirbugs.core.folders import cache_folder
from mlirbugs.triage.fixes.messages import Message, read_message
from mlirbugs.validate.toolchains.repository import Repository, git, git_bytes


class Commit(Struct, frozen=True, array_like=True, gc=False):
    hash: str
    time: int
    is_on_main: bool  # else on a release branch only
    message: Message


class _Log(Struct, frozen=True):
    version: str
    main: list[str] = []  # the tips that were read
    tips: list[str] = []
    commits: list[Commit] = []


def upstream_log(repository: Repository, repo: str) -> list[Commit]:
    """Each commit comes after its ancestors."""
    folder, main, tips = repository.history, repository.tips(["main"]), repository.tips()
    if not tips:
        raise MlirbugsError(
            f"{repository.clone or repository.url} has no branch `main` or `release/*` to read fixes from"
        )
    is_shallow = git(folder, "rev-parse", "--is-shallow-repository") == "true"  # it may grow at its old end
    version = code_version("triage/fixes")
    path = cache_folder("messages") / digest(repository.url, repo)
    with FileLock(f"{path}.lock"):
        known = _Log(version)
        with suppress(FileNotFoundError, DecodeError, MlirbugsError):
            kept = msgpack.decode(path.read_bytes(), type=_Log)
            if kept.version == version and _has_only_grown(folder, kept, main, tips):
                known = kept
        new = [
            *_read(folder, repo, main, known.main, is_on_main=True),
            *_read(folder, repo, tips, main + known.tips, is_on_main=False),
        ]
        commits = known.commits + new
        if new and not is_shallow:
            path.write_bytes(msgpack.encode(_Log(version, main, tips, commits)))
    return commits


def _has_only_grown(folder: Path, known: _Log, main: list[str], tips: list[str]) -> bool:
    def count(wanted: list[str], without: list[str]) -> int:
        return int(git(folder, "rev-list", "--count", *wanted, "--not", *without)) if wanted else 0

    is_whole = not count(known.main, main) and not count(known.tips, tips)
    return is_whole and count(main, known.main) == count(main, known.tips)  # or a release was merged into main


def _read(folder: Path, repo: str, tips: list[str], without: list[str], is_on_main: bool) -> Iterator[Commit]:
    if not tips:
        return
    form = ["--topo-order", "--reverse", "--no-commit-header", "--encoding=UTF-8", "--format=%x00%H %ct %B"]
    for record in git_bytes(folder, "rev-list", *form, *tips, "--not", *without).split(b"\0")[1:]:
        commit, time, text = record.decode(errors="replace").split(" ", 2)
        yield Commit(commit, int(time or 0), is_on_main, read_message(text, repo))
