"""Other people's builds of LLVM's main, on one line of time."""

import logging
import platform
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.http import Client, TooLargeError, UnavailableError
from mlirbugs.validate.toolchains.archives import GoneError, from_url
from mlirbugs.validate.toolchains.bubblewrap import find_bubblewrap
from mlirbugs.validate.toolchains.installation import Installation
from mlirbugs.validate.toolchains.options import BuildOptions
from mlirbugs.validate.toolchains.providers import PROVIDERS, Offer
from mlirbugs.validate.toolchains.shelf import Receipt, install_once, shelved_names

log = logging.getLogger(__name__)

# Each costs a gigabyte to find out, and the cause is then more likely this machine.
MAX_UNUSABLE = 3


class Prebuilt(Struct, frozen=True):
    provider: str
    commit: str
    committed_at: str
    offer: Offer | None  # None for one that is on the shelf

    @property
    def spec(self) -> str:
        return f"{self.provider}@{self.commit[:12]}"

    @property
    def shelf_name(self) -> str:
        return f"{self.provider}-{self.commit[:12]}"

    @property
    def day(self) -> str:
        return self.committed_at[:10]

    @property
    def test_passes(self) -> bool:
        return PROVIDERS[self.provider].test_passes

    def __str__(self) -> str:
        return f"{PROVIDERS[self.provider].owner}'s build of {self.day} ({self.spec})"

    def install(self) -> Installation:
        receipt = Receipt(self.provider, self.commit, self.committed_at, commit_in_id=True)
        if self.offer is None:
            return install_once(self.shelf_name, lambda _: receipt)
        return from_url(self.offer.url, self.shelf_name, receipt, self.offer.sha256)

    def download_size(self) -> int | None:
        """Raises an error if it is gone. A provider that lists no sizes has only promised the archive."""
        if self.offer is None or self.offer.size is not None:
            return self.offer.size if self.offer else 0
        client, url = Client(), self.offer.url
        try:
            reply = client.retrying(lambda: client.send(url, headers={"Range": "bytes=0-0"}, limit=4096))
        except TooLargeError:  # the server has it, and knows no ranges
            return None
        if reply.status != HTTPStatus.PARTIAL_CONTENT:
            return len(reply.checked().content)
        size = reply.headers.get("Content-Range", "").rpartition("/")[2]
        return int(size) if size.isdecimal() else None


def timeline(options: BuildOptions, providers: Iterable[str] = PROVIDERS) -> list[Prebuilt]:
    """The builds of commits on upstream's main, oldest first. A provider that cannot be asked is left out."""
    if not options.sandbox:
        raise UsageError("other people's builds run only in the sandbox; leave out --no-sandbox, or name a commit")
    names = list(providers)
    with ThreadPoolExecutor() as pool:
        listed = dict(zip(names, pool.map(_offers_of, names), strict=True))
    found: list[tuple[str, str, Offer | None]] = [
        (name, offer.commit, offer) for name, offers in listed.items() for offer in offers
    ]
    # These come last and win, and stay when their provider has deleted them.
    found += [(name, commit, None) for name in names for commit in _shelved_commits(name)]
    dated = options.repository.dated_on_main({commit for _, commit, _ in found}) if found else {}
    builds = {(name, dated[each]): Prebuilt(name, *dated[each], offer) for name, each, offer in found if each in dated}
    return sorted(
        builds.values(), key=lambda build: (build.committed_at, build.offer is None, -names.index(build.provider))
    )


def _offers_of(provider: str) -> list[Offer]:
    try:
        return sorted(PROVIDERS[provider].offers(), key=lambda offer: offer.built)
    except MlirbugsError as error:
        log.warning("going on without the builds of %s: %s", PROVIDERS[provider].owner, error)
        return []


def _shelved_commits(provider: str) -> list[str]:
    return [name.removeprefix(f"{provider}-") for name in shelved_names() if name.startswith(f"{provider}-")]


def at_or_before(day: str, options: BuildOptions) -> Installation:
    """The build of the newest commit up to the end of that day, in UTC, that can still be had."""
    builds, unreachable, unusable = timeline(options), set(), 0
    find_bubblewrap()  # before the download
    for build in reversed(builds):
        if build.day > day or (build.offer and build.provider in unreachable):
            continue
        try:
            installation = build.install()
        except MlirbugsError as error:
            log.warning("passing over %s: %s", build, error)
            if isinstance(error, UnavailableError):
                unreachable.add(build.provider)
            elif not isinstance(error, GoneError) and (unusable := unusable + 1) == MAX_UNUSABLE:
                raise MlirbugsError(f"{unusable} builds up to {day} are unusable here; the last: {error}") from error
        else:
            log.warning("%s: using %s", day, build)
            return installation
    first = f" (the first is of {builds[0].day})" if builds and builds[0].day > day else ""
    raise MlirbugsError(f"no prebuilt LLVM of {day} or before can be had{first}; name a release or a commit")


def of_provider(provider: str, commit: str, options: BuildOptions) -> Installation:
    if provider not in PROVIDERS:
        raise UsageError(f"{provider!r} is no provider of builds; those are {', '.join(PROVIDERS)}")
    if options.sandbox and commit in _shelved_commits(provider):
        return install_once(f"{provider}-{commit}", lambda _: Receipt(provider))
    for build in timeline(options, [provider]):
        if build.commit.startswith(commit):
            return build.install()
    raise MlirbugsError(f"{PROVIDERS[provider].owner} offers no build of {commit}, or upstream's main lacks it")


def nightly() -> Installation:
    """LLVM's own project builds it, so its name is believed, and no history is fetched."""
    offer = max(PROVIDERS["eudsl"].offers(), key=lambda offer: offer.built, default=None)
    if offer is None:
        raise MlirbugsError(f"llvm/eudsl has no nightly build for Linux on {platform.machine()}; use `--llvm main`")
    day = offer.built[:8]
    receipt = Receipt("nightly", offer.commit, f"{day[:4]}-{day[4:6]}-{day[6:]}T00:00:00Z")
    return from_url(offer.url, f"nightly-{day}-{offer.commit[:12]}", receipt, offer.sha256)
