"""Who publishes builds of LLVM's main with assertions, and how to list them."""

import os
import platform
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import msgspec
from filelock import FileLock
from msgspec import Struct

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.core.fingerprint import digest
from mlirbugs.core.folders import cache_folder
from mlirbugs.core.github_token import find_token
from mlirbugs.core.http import Client, Reply, origin
from mlirbugs.validate.toolchains.repository import git

GITHUB_API = "https://api.github.com"
# A release's own record may stop at this many assets.
MAX_EMBEDDED_ASSETS = 1000


class Offer(Struct, frozen=True):
    """An archive for this machine, as its provider describes it."""

    commit: str  # may be short, or a fork's
    url: str
    sha256: str | None = None
    size: int | None = None
    built: str = ""  # YYYYMMDD, and then whatever orders the builds of a day


class Provider(NamedTuple):
    owner: str
    offers: Callable[[], Iterator[Offer]]
    test_passes: bool


class _Asset(Struct):
    name: str
    browser_download_url: str
    size: int | None = None
    digest: str | None = None  # on those uploaded since June 2025
    created_at: str = ""


class _Release(Struct):
    assets: list[_Asset] = []
    assets_url: str | None = None


class _Pin(Struct):
    llvm_hash: str
    build_number: int | None = None
    sha256sum: dict[str, str] = {}


def _redirected(url: str) -> str:
    """A mirror holds https://HOST/PATH as HOST/PATH."""
    mirror = os.environ.get("MLIRBUGS_PREBUILT_URL", "").rstrip("/")
    return re.sub("^https://", lambda _: f"{mirror}/", url) if mirror and not url.startswith(mirror) else url


def _release_offers(repo: str, tag: str, pattern: str, variable: str = "") -> Iterator[Offer]:
    url = os.environ.get(variable) or _redirected(f"{GITHUB_API}/repos/{repo}/releases/tags/{tag}")
    # Hosted runners share their addresses, and so the anonymous quota. The token goes only where the scraper's does.
    is_github = origin(url) in (origin(GITHUB_API), origin(os.environ.get("MLIRBUGS_API_URL", "")))
    client = Client(lambda each: origin(each) == origin(url), find_token(url) if is_github else None, patience=60)
    try:
        release = msgspec.convert(client.get(url).checked().json(), _Release)
        assets = release.assets
        if len(assets) >= MAX_EMBEDDED_ASSETS and release.assets_url:
            pages = _pages(client, f"{release.assets_url}?per_page=100")
            assets = [asset for page in pages for asset in msgspec.convert(page.json(), list[_Asset])]
    except msgspec.ValidationError as error:
        raise MlirbugsError(f"{url} is no release of GitHub's: {error}") from error
    for asset in assets:
        if found := re.fullmatch(pattern.replace("MACHINE", platform.machine()), asset.name):
            kind, _, checksum = (asset.digest or "").partition(":")
            sha256, built = checksum if kind == "sha256" else None, found["day"] + asset.created_at
            yield Offer(found["commit"], _redirected(asset.browser_download_url), sha256, asset.size, built)


def _pages(client: Client, url: str | None) -> Iterator[Reply]:
    while url:
        yield (page := client.get(_redirected(url)).checked())
        url = page.next_url


def _triton_offers() -> Iterator[Offer]:
    """No index lists them: there is one for each commit that Triton has ever pinned."""
    # Its Ubuntu 22.04 builds have kept their name the longest, and need that system's glibc.
    has_new_glibc = [int(part) for part in re.findall(r"\d+", platform.libc_ver()[1])] >= [2, 35]
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
    system = f"{'ubuntu' if has_new_glibc else 'almalinux'}-{machine}"
    texts = _versions("https://github.com/triton-lang/triton.git", "cmake/llvm-hash.txt", "cmake/llvm-info.json")
    for text in texts if machine else ():
        with suppress(msgspec.DecodeError):
            pin = msgspec.json.decode(text, type=_Pin) if text.startswith("{") else _Pin(text)
            name = f"llvm-{pin.llvm_hash[:8]}-{system}" + ("" if pin.build_number is None else f"-{pin.build_number}")
            url = f"https://oaitriton.blob.core.windows.net/public/llvm-builds/{name}.tar.gz"
            yield Offer(pin.llvm_hash, _redirected(url), pin.sha256sum.get(system))


def _versions(repository: str, *files: str) -> Iterator[str]:
    """All that these files have held on main, oldest first."""
    url = _redirected(repository)
    mirror = cache_folder("history", digest(url)[:16])
    with FileLock(f"{mirror}.lock"):
        git(mirror, "init", "--quiet", "--bare")
        # With --filter, git starts itself without end if the mirror is a plain file server.
        git(mirror, "fetch", "--quiet", "--no-tags", "--", url, "+main:refs/heads/main")
    changes = git(mirror, "log", "--reverse", "--format=", "--raw", "--no-abbrev", "--no-renames", "main", "--", *files)
    for blob in re.findall(r" (\w{40}) [AM]\t", changes):
        yield git(mirror, "cat-file", "blob", blob)


_STAMP = r"(?P<day>\d{8})\d*\+(?P<commit>[0-9a-f]{7,40})"

# Of several builds of one commit, the first row's is tried first.
PROVIDERS = {
    # A full install, for about one commit a week since late 2023. Newer pins are of its fork, and are passed over.
    "triton": Provider("Triton", _triton_offers, test_passes=True),
    # Almost daily, and deleted after 30 days: mlir_manylinux_x86_64_20260815+8024076c7.tar.gz
    "eudsl": Provider(
        "llvm/eudsl",
        partial(
            _release_offers, "llvm/eudsl", "llvm", rf"mlir_manylinux_MACHINE_{_STAMP}\.tar\.gz", "MLIRBUGS_NIGHTLY_URL"
        ),
        test_passes=False,
    ),
    # Since late 2023. The day in the name is the build's, which may be long after the commit's:
    # mlir-19.0.0.2024040913+d022f6b8-py3-none-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
    "xilinx": Provider(
        "Xilinx/mlir-aie",
        partial(
            _release_offers,
            "Xilinx/mlir-aie",
            "mlir-distro",
            rf"mlir-(?:\d+\.){{3}}{_STAMP}-py3-none-[\w.]*linux[\w.]*_MACHINE\.whl",
        ),
        test_passes=False,
    ),
}
