"""Fetches the files that reports link to, once each and from a few known hosts only."""

import gzip
import io
import logging
import math
import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import IO
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.fingerprint import digest
from mlirbugs.core.http import NOT_ALLOWED, Client, RefusedError, Reply, UnavailableError, origin
from mlirbugs.core.progress import progress_bar
from mlirbugs.core.reports import Key, Link, LinkedFile, Source
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.received import (
    forget_links_refused_with,
    merged_report,
    report_keys,
    save_link,
    save_state,
    stored_state,
    stored_urls,
)
from mlirbugs.parse.prose.links import Host, host_of, linked_urls
from mlirbugs.syntax.tools import MLIR_OPT, MLIR_TRANSLATE

log = logging.getLogger(__name__)

MAX_LINK_BYTES = 8 << 20  # fetched, and again unpacked
MAX_FILES = 20
ATTEMPTS = 6
PATIENCE_SECONDS = 60.0  # rather than wait longer, a link is left to the next scrape
# Attachments redirect to the last two.
ALLOWED_HOSTS = frozenset(
    {
        "godbolt.org",
        "api.github.com",
        "github.com",
        "user-images.githubusercontent.com",
        "objects.githubusercontent.com",
        "github-production-repository-file-5c1aeb.s3.amazonaws.com",
    }
)


class _Compiler(Struct):
    id: str
    options: str | None = None


class _ExplorerSession(Struct):
    source: str = ""
    compilers: list[_Compiler] = []


class _ShortLink(Struct):
    sessions: list[_ExplorerSession]


class _GistFile(Struct):
    content: str = ""
    truncated: bool = False


class _Gist(Struct):
    files: dict[str, _GistFile]


def fetch_links(store: Store) -> None:
    """A link that cannot be fetched now is tried again by the next scrape."""
    mirror = os.environ.get("MLIRBUGS_LINKS_URL")
    _reconsider_redirects(store, digest(*(origin(mirror) if mirror else sorted(ALLOWED_HOSTS))))
    wanted, fetcher = _new_links(store), _Fetcher(mirror)
    failures: dict[Host | None, MlirbugsError] = {}
    waiting = len(wanted)
    with progress_bar("links", len(wanted), "link") as bar:
        for url, keys in wanted.items():
            host = host_of(url)
            if not isinstance(failures.get(host), UnavailableError):
                try:
                    # One try each where another link failed, or a host that fails them all would take hours.
                    save_link(store, fetcher.fetch(url, 1 if host in failures else ATTEMPTS), keys)
                    waiting -= 1
                except MlirbugsError as error:
                    failures[host] = error
            bar.update()
    if waiting:
        log.warning("%d of the linked files wait for the next scrape: %s", waiting, next(iter(failures.values())))


def _reconsider_redirects(store: Store, hosts: str) -> None:
    """A link that led to a host off the list is tried again once the list has changed."""
    if stored_state(store, "allowed hosts", str) != hosts:
        with store.transaction():
            forget_links_refused_with(store, NOT_ALLOWED)
            save_state(store, "allowed hosts", hosts)


def is_allowed(url: str) -> bool:
    scheme, host = origin(url)
    return scheme == "https" and host in ALLOWED_HOSTS


def _new_links(store: Store) -> dict[str, list[Key]]:
    """Each with the issues that link to it."""
    known = stored_urls(store)
    new: dict[str, list[Key]] = defaultdict(list)
    for key in report_keys(store):
        report = merged_report(store, key)
        if report.source is not Source.DATASET and not report.withdrawn:
            for url in linked_urls(report):
                if url not in known:
                    new[url].append(key)
    return new


class _Fetcher:
    def __init__(self, mirror: str | None) -> None:
        """A mirror serves `https://HOST/PATH` as `MIRROR/HOST/PATH`."""
        self._prefix = f"{mirror.rstrip('/')}/" if mirror else "https://"
        allows = (lambda url: origin(url) == origin(mirror)) if mirror else is_allowed
        self._client = Client(allows, patience=PATIENCE_SECONDS)

    def fetch(self, url: str, attempts: int) -> Link:
        try:
            files = self._client.retrying(lambda: tuple(islice(self._files(url), MAX_FILES)), attempts)
        except RefusedError as error:
            return Link(url, refusal=str(error))
        except msgspec.ValidationError as error:
            return Link(url, refusal=f"the reply has an unknown form: {error}")
        return Link(url, files, None if files else "it holds no text")

    def _files(self, url: str) -> Iterator[LinkedFile]:
        host, name = host_of(url), url.rpartition("/")[2]
        if host is Host.COMPILER_EXPLORER:
            return _explorer_files(self._get(f"godbolt.org/api/shortlinkinfo/{name}"))
        if host is Host.GIST:
            return _gist_files(self._get(f"api.github.com/gists/{name}"))
        return _attached_files(unquote(name), self._get(url.partition("://")[2]).content)

    def _get(self, address: str) -> Reply:
        reply = self._client.get_once(self._prefix + address, MAX_LINK_BYTES)
        if reply.status in (404, 410, 451):
            raise RefusedError(f"it is gone (HTTP {reply.status})")
        if reply.status == 403 and b"rate limit" in reply.content:
            raise UnavailableError("GitHub's limit for requests without a token is reached", math.inf)
        return reply.checked()


def _explorer_files(reply: Reply) -> Iterator[LinkedFile]:
    for session in msgspec.convert(reply.json(), _ShortLink).sessions:
        compilers = [each for each in session.compilers if each.id.startswith("mlir")]
        for compiler in compilers:
            tool = MLIR_TRANSLATE if "translate" in compiler.id else MLIR_OPT
            options = re.sub(r"\s+", " ", compiler.options or "")
            yield LinkedFile("example.mlir", session.source, f"{tool} example.mlir {options}")
        if not compilers:
            yield LinkedFile("example", session.source)


def _gist_files(reply: Reply) -> Iterator[LinkedFile]:
    files = msgspec.convert(reply.json(), _Gist).files
    if files and all(file.truncated for file in files.values()):
        raise RefusedError("it is larger than the 1 MB that GitHub's API gives of a gist's file")
    return (LinkedFile(name, file.content) for name, file in files.items() if not file.truncated)


def _attached_files(name: str, content: bytes) -> Iterator[LinkedFile]:
    """Unpacks in memory, and never more than the cap, whatever an archive claims."""
    budget = MAX_LINK_BYTES
    try:
        for member, file in _members(name, content):
            data = file.read(budget + 1)
            budget -= len(data)
            if budget < 0:
                raise RefusedError(f"it unpacks to more than the limit of {MAX_LINK_BYTES >> 20} MB")
            if data and b"\0" not in data:
                yield LinkedFile(member, data.decode("utf-8-sig", errors="replace"))
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise RefusedError(f"it cannot be unpacked: {error}") from error


def _members(name: str, content: bytes) -> Iterator[tuple[str, io.BufferedIOBase | IO[bytes]]]:
    if content.startswith(b"PK\3\4"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        for member in archive.infolist()[: 10 * MAX_FILES]:
            # Only deflate unpacks in bounded steps.
            if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                yield member.filename, archive.open(member)
    elif content.startswith(b"\x1f\x8b"):
        yield name.removesuffix(".gz"), gzip.GzipFile(fileobj=io.BytesIO(content))
    else:
        yield name, io.BytesIO(content)
