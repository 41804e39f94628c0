"""What a user may choose about the toolchains that are built from source."""

import hashlib
import os
from functools import cached_property

from msgspec import Struct

from mlirbugs.validate.toolchains.repository import Repository

LLVM_REPO = "https://github.com/llvm/llvm-project.git"


class BuildOptions(Struct, frozen=True, dict=True):
    llvm_repo: str | None = None
    cmake_options: tuple[str, ...] = ()
    sandbox: bool = True  # False for --no-sandbox

    @cached_property
    def repository(self) -> Repository:
        return Repository(self.llvm_repo or os.environ.get("MLIRBUGS_LLVM_REPO") or LLVM_REPO)

    @property
    def digest(self) -> str:
        return hashlib.sha256("\0".join(self.cmake_options).encode()).hexdigest()[:8]

    @property
    def origin(self) -> str:
        return f"source ({self.digest})" if self.cmake_options else "source"

    @property
    def tree_name(self) -> str:
        return f"tree-{self.digest}"

    def shelf_name(self, commit: str) -> str:
        return f"source-{commit[:12]}-{self.digest}"
