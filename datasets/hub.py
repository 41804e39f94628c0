"""Datasets on Hugging Face, as `hf://OWNER/NAME`, `hf://datasets/OWNER/NAME`, and either with `@REVISION`."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.datasets.manifest import CARD, MANIFEST, NAMES, Manifest, read_manifest


@contextmanager
def _on_hub(address: str) -> Iterator[tuple[str, str | None]]:
    found = re.fullmatch(r"hf://(?:datasets/)?([\w.-]+/[\w.-]+)(?:@(\S+?))?/?", address)
    if not found:
        raise UsageError(f"{address} is not of the form hf://OWNER/NAME")
    try:
        from huggingface_hub.utils.tqdm import disable_progress_bars

        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            yield found[1], found[2]
    except ImportError as error:
        raise MlirbugsError("hf:// needs huggingface_hub; install it, or mlirbugs with its `hub` extra") from error
    except Exception as error:  # the hub's errors share no base class
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403):
            raise MlirbugsError(
                f"the hub refused access to {address}; check the name, and set HF_TOKEN or run `hf auth login`"
            ) from error
        raise MlirbugsError(f"{address}: {' '.join(str(error).split())[:300]}") from error


def download_from_hub(address: str, afresh: bool = False) -> Path:
    """The hub's client caches and resumes, and a snapshot is of one commit."""
    with _on_hub(address) as (repo, revision):
        from huggingface_hub import snapshot_download

        return Path(
            snapshot_download(
                repo, repo_type="dataset", revision=revision, allow_patterns=list(NAMES), force_download=afresh
            )
        )


def replaceable_on_hub(address: str) -> Manifest | None:
    """The hub keeps earlier commits, and starts a repository with a card, so a lone card may be replaced."""
    with _on_hub(address) as (repo, revision):
        from huggingface_hub import HfApi
        from huggingface_hub.errors import RepositoryNotFoundError

        api = HfApi()
        try:
            info = api.dataset_info(repo, revision=revision)
        except RepositoryNotFoundError:
            return None
        present = sorted({each.rfilename for each in info.siblings or ()}.intersection(NAMES) - {CARD})
        if MANIFEST in present:
            content = Path(api.hf_hub_download(repo, MANIFEST, repo_type="dataset", revision=info.sha)).read_bytes()
    if present and MANIFEST not in present:
        raise MlirbugsError(f"{address} holds {present[0]}, which a dataset would replace; publish elsewhere")
    return read_manifest(content, address) if present else None


def upload_to_hub(folder: Path, address: str, public: bool) -> None:
    """In one commit, so that no reader sees a mix. `upload_folder` may make several."""
    with _on_hub(address) as (repo, revision):
        from huggingface_hub import CommitOperationAdd, HfApi

        api = HfApi()
        api.create_repo(repo, repo_type="dataset", private=not public, exist_ok=True)
        files = [CommitOperationAdd(name, folder / name) for name in NAMES]
        api.create_commit(repo, files, commit_message="Publish with mlirbugs", repo_type="dataset", revision=revision)
