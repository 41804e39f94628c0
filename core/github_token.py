"""The user's GitHub token."""

import os
import shutil
import subprocess
from urllib.parse import urlsplit

from mlirbugs.core.errors import MlirbugsError

GH_SECONDS = 10.0  # it may be waiting for a keyring to be unlocked
TOKEN_SOURCES = "GITHUB_TOKEN, GH_TOKEN or `gh auth login`"


def find_token(api_url: str) -> str | None:
    token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or _token_of_gh(api_url)).strip()
    if not (token.isascii() and token.isprintable()):
        raise MlirbugsError(f"the GitHub token holds a character that no token has; check {TOKEN_SOURCES}")
    return token or None


def _token_of_gh(api_url: str) -> str:
    if not shutil.which("gh"):
        return ""
    # Asking by host keeps github.com's login from another server.
    command = ["gh", "auth", "token", "--hostname", urlsplit(api_url).netloc.removeprefix("api.")]
    try:
        return subprocess.run(command, input="", capture_output=True, text=True, timeout=GH_SECONDS, check=True).stdout
    except subprocess.SubprocessError:
        return ""
