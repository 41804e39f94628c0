"""Copies a built dataset to a folder, an archive or Hugging Face."""

import shutil
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError, UsageError
from mlirbugs.core.files import replacing_folder
from mlirbugs.datasets.archives import ARCHIVE_SUFFIXES, write_archive
from mlirbugs.datasets.hub import replaceable_on_hub, upload_to_hub
from mlirbugs.datasets.manifest import NAMES
from mlirbugs.datasets.replacing import replaceable_archive, replaceable_folder


def publish_folder(folder: Path, target: str | Path, public: bool, may_replace_pseudonyms: bool) -> None:
    path = Path(target).expanduser()
    is_hub, is_archive = str(target).startswith("hf://"), str(target).endswith(ARCHIVE_SUFFIXES)
    if is_hub:
        earlier = replaceable_on_hub(str(target))
    elif "://" in str(target) or path.suffix in (".xz", ".bz2", ".zst", ".7z"):
        raise UsageError(f"cannot publish to {target}; give a folder, a .tar.gz or .zip file, or hf://OWNER/NAME")
    else:
        earlier = replaceable_archive(path) if is_archive else replaceable_folder(path)
    if earlier and earlier.pseudonymized and not may_replace_pseudonyms:
        raise MlirbugsError(
            f"{target} is pseudonymized; add --pseudonymize to keep it so, or --reveal-logins to publish real logins"
        )
    if is_hub:
        upload_to_hub(folder, str(target), public)
    elif is_archive:
        write_archive(folder, path)
    else:
        with replacing_folder(path) as staging:
            for name in NAMES:
                shutil.copyfile(folder / name, staging / name)
