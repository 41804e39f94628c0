"""Moved to toolchains/bubblewrap.py."""

from mlirbugs.validate.toolchains.bubblewrap import find_bubblewrap as find_bubblewrap
