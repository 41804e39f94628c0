"""The one HTTP client: size caps, retries, and downloads that resume."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urljoin, urlsplit

import msgspec
import requests

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.progress import progress_bar

log = logging.getLogger(__name__)
T = TypeVar("T")

MAX_REPLY_BYTES = 128 << 20
MAX_DOWNLOAD_BYTES = 16 << 30
MAX_REDIRECTS = 5
NOT_ALLOWED = "which is not an allowed host"
CONNECT_SECONDS, READ_SECONDS = 5.0, 30.0
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.25, 30.0
# The longest wait that a server may ask for. GitHub's quotas last an hour.
PATIENCE_SECONDS = 2 * 3600.0
ATTEMPTS = 9
# A host that has never answered is more likely out of reach than busy.
ATTEMPTS_WHILE_UNREACHED = 4

_LOST_ON_THE_WAY = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.ContentDecodingError,
)


class TransientError(MlirbugsError):
    """Worth another try, after `wait` seconds if the server said how long."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class UnavailableError(TransientError):
    """The trouble is with the host, and not with one URL: it doesn't answer, or asks us to slow down."""


class RefusedError(MlirbugsError):
    """A reply that we will never take: too large, or from a host that is not allowed."""


class TooLargeError(RefusedError):
    pass


class Reply(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    content: bytes
    next_url: str | None

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.content)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise TransientError(f"{urlsplit(self.url).netloc} sent broken JSON ({error})") from error

    def checked(self) -> "Reply":
        if self.status != requests.codes.ok:
            raise MlirbugsError(f"{self.url} answered HTTP {self.status}")
        return self


def origin(url: str) -> tuple[str, ...]:
    return urlsplit(url)[:2]


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when told not to follow a redirect, requests would read its body, past any cap."""


class Client:
    def __init__(
        self, allows: Callable[[str], bool] | None = None, token: str | None = None, patience: float = PATIENCE_SECONDS
    ) -> None:
        """`allows` sees every URL, redirects included, before it is requested."""
        self._allows, self._patience = allows, patience
        self.has_reached_host = False
        self._session = _Session()
        self._session.headers["User-Agent"] = "mlirbugs"

        # Being set, this also keeps requests from adding what ~/.netrc holds.
        def authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if token:
                request.headers["Authorization"] = f"Bearer {token}"
            return request

        self._session.auth = authorize

    def retrying(self, attempt: Callable[[], T], attempts: int = ATTEMPTS) -> T:
        failures = waits = 0
        while True:
            try:
                return attempt()
            except TransientError as error:
                if error.wait is None:
                    failures += 1
                    pause = min(FIRST_PAUSE_SECONDS * 2 ** (failures - 1), LONGEST_PAUSE_SECONDS)
                else:
                    waits, pause = waits + 1, error.wait
                is_out_of_reach = not self.has_reached_host and failures >= ATTEMPTS_WHILE_UNREACHED
                if is_out_of_reach or failures >= attempts or waits > 3 * attempts or pause > self._patience:
                    raise
                if error.wait is not None or pause > 1:
                    log.warning("%s; waiting %.0f s", error, pause)
                time.sleep(pause)

    def get(self, url: str, limit: int = MAX_REPLY_BYTES) -> Reply:
        return self.retrying(lambda: self.get_once(url, limit))

    def get_once(self, url: str, limit: int) -> Reply:
        reply = self.send(url, limit=limit)
        if reply.status == requests.codes.too_many_requests:
            raise UnavailableError(f"{urlsplit(url).netloc} asks us to slow down", retry_after(reply.headers))
        return reply

    def send(
        self, url: str, json: object = None, headers: Mapping[str, str] | None = None, limit: int = MAX_REPLY_BYTES
    ) -> Reply:
        """One try: a POST if there is `json`, else a GET."""
        with self._opened(url, json, headers) as response:
            content = b"".join(_chunks(response, limit))
            next_url = response.links.get("next", {}).get("url")
            return Reply(response.url, response.status_code, response.headers, content, next_url)

    def download(self, url: str, target: Path, limit: int = MAX_DOWNLOAD_BYTES) -> bool:
        """Returns False if `target` is up to date. Continues what an earlier call left, if the file is the same."""
        partial, tag_file = Path(f"{target}.part"), Path(f"{target}.tag")

        def attempt() -> bool:
            headers = {"Accept-Encoding": "identity"}
            tag = tag_file.read_text() if tag_file.exists() else ""
            if tag and partial.exists():
                headers |= {"Range": f"bytes={partial.stat().st_size}-", "If-Range": tag}
            elif tag.endswith('"') and target.exists():  # a date is too coarse to show that nothing changed
                headers["If-None-Match"] = tag
            with self._opened(url, None, headers) as response:
                if response.status_code == requests.codes.not_modified:
                    return False
                if response.status_code == requests.codes.range_not_satisfiable:
                    partial.unlink()
                    raise TransientError(f"{url} cannot be resumed")
                if not response.ok:
                    raise MlirbugsError(f"{url} answered HTTP {response.status_code}")
                resumes = response.status_code == requests.codes.partial_content
                size = response.raw.length_remaining
                with partial.open("ab" if resumes else "wb") as file, progress_bar(target.name, size, "B") as bar:
                    tag_file.write_text(response.headers.get("ETag") or response.headers.get("Last-Modified", ""))
                    for chunk in _chunks(response, limit - file.tell()):
                        bar.update(file.write(chunk))
            partial.replace(target)
            return True

        return self.retrying(attempt, attempts=5)

    @contextmanager
    def _opened(self, url: str, json: object, headers: Mapping[str, str] | None) -> Iterator[requests.Response]:
        for _ in range(MAX_REDIRECTS + 1):
            try:
                host = urlsplit(url).netloc
            except ValueError as error:
                raise RefusedError(f"{url} is no URL: {error}") from error
            if self._allows and not self._allows(url):
                raise RefusedError(f"it leads to {host}, {NOT_ALLOWED}")
            try:
                with self._session.request(
                    "GET" if json is None else "POST",
                    url,
                    json=json,
                    headers=headers,
                    timeout=(CONNECT_SECONDS, READ_SECONDS),
                    stream=True,
                    allow_redirects=False,
                ) as response:
                    self.has_reached_host = True
                    if response.status_code >= requests.codes.internal_server_error:
                        wait = retry_after(response.headers)
                        raise TransientError(f"{host} answered HTTP {response.status_code}", wait)
                    if not response.is_redirect:
                        yield response
                        return
                    url = _redirected(url, response.headers["Location"])
            except _LOST_ON_THE_WAY as error:
                raise UnavailableError(f"no answer from {host} ({_cause(error)}); check the network") from error
            except requests.RequestException as error:
                raise MlirbugsError(f"cannot request {url}: {type(error).__name__}") from None
        raise RefusedError(f"{url} redirects more than {MAX_REDIRECTS} times")


def retry_after(headers: Mapping[str, str]) -> float | None:
    seconds = headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else None


def _redirected(url: str, location: str) -> str:
    try:
        return urljoin(url, location)
    except ValueError:
        raise RefusedError(f"{url} redirects to something that is no URL") from None


def _chunks(response: requests.Response, limit: int) -> Iterator[bytes]:
    # A redirect's query may hold a signature, which belongs in no log or dataset.
    too_large = TooLargeError(f"{response.url.partition('?')[0]} is larger than the limit of {limit >> 20} MB")
    if (response.raw.length_remaining or 0) > limit:
        raise too_large
    for chunk in response.iter_content(1 << 16):
        limit -= len(chunk)
        if limit < 0:
            raise too_large
        yield chunk


def _cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)
