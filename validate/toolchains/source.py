"""The MLIR tools of a commit, with assertions and test passes."""

import logging
import os
import shutil
import time
from pathlib import Path

from mlirbugs.core.errors import MlirbugsError
from mlirbugs.validate.toolchains.compilers import chosen_compiler
from mlirbugs.validate.toolchains.installation import Installation
from mlirbugs.validate.toolchains.options import BuildOptions
from mlirbugs.validate.toolchains.recipe import PROGRAMS, TREE_GIGABYTES
from mlirbugs.validate.toolchains.repository import git
from mlirbugs.validate.toolchains.shelf import Receipt, claimed_tree, install_once, log_of, note_contents
from mlirbugs.validate.toolchains.tree import BuildTree

log = logging.getLogger(__name__)


def from_source(commit: str, options: BuildOptions) -> Installation:
    """Builds the commit unless the shelf has it. The next call resumes a broken-off build."""
    return install_once(options.shelf_name(commit), lambda prefix: _build(commit, options, prefix))


def _build(commit: str, options: BuildOptions, prefix: Path) -> Receipt:
    chosen_compiler(options.cmake_options)
    name = options.shelf_name(commit)
    with claimed_tree(options.tree_name) as (folder, lock):
        tree = BuildTree(folder, log_of(name), lock)
        _check_disk(tree)
        log.info("building %s; the log is %s", commit[:12], log_of(name))
        note_contents(folder, name)
        options.repository.check_out(commit, tree.source)
        tree.make(options.cmake_options)
        _keep_runtime(tree, prefix)
        committed = time.gmtime(int(git(tree.source, "log", "-1", "--format=%ct")))
    return Receipt(options.origin, commit, time.strftime("%Y-%m-%dT%H:%M:%SZ", committed), commit_in_id=True)


def _check_disk(tree: BuildTree) -> None:
    free = shutil.disk_usage(tree.folder).free / 2**30
    if free < (2 if tree.build.exists() else TREE_GIGABYTES):
        raise MlirbugsError(
            f"building LLVM takes about {TREE_GIGABYTES} GB, and {tree.folder} has {free:.1f} GB free; "
            "free some, or point MLIRBUGS_CACHE at a larger disk"
        )


def _keep_runtime(tree: BuildTree, prefix: Path) -> None:
    programs = [tree.build / "bin" / name for name in PROGRAMS]
    for file in filter(Path.exists, [*programs, *tree.build.glob("lib/*.so*")]):
        kept = prefix / file.relative_to(tree.build)
        kept.parent.mkdir(parents=True, exist_ok=True)
        # A linker replaces its output, so toolchains can share each file that a commit left alone.
        try:
            os.link(file, kept, follow_symlinks=False)
        except OSError:
            shutil.copy2(file, kept, follow_symlinks=False)
    # The inputs of mlir-tblgen and mlir-pdll include these.
    for folder in (tree.source / "llvm/include", tree.source / "mlir/include", tree.build / "tools/mlir/include"):
        for file in [*folder.rglob("*.td"), *folder.rglob("*.pdll")]:
            kept = prefix / "include" / file.relative_to(folder)
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, kept)
