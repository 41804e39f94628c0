"""The programs that a run needs beside the toolchain, where the machine lacks them."""

import logging

from mlirbugs.core.files import replacing_folder
from mlirbugs.core.folders import cache_folder

log = logging.getLogger(__name__)


def from_conda_forge(package: str, program: str) -> str:
    """Installs it into the cache once."""
    from mlirbugs.validate.toolchains.shelf import locked

    prefix = cache_folder() / package
    with locked(package):
        if not prefix.exists():
            from mlirbugs.validate.toolchains.conda import install_packages, solve_packages

            log.info("installing %s from conda-forge", program)
            with replacing_folder(prefix) as staging:
                install_packages(solve_packages(package), staging)
    return str(prefix / "bin" / program)
