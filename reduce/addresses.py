"""What a wild read finds depends on where memory lies, so the same candidate would crash only now and then."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

_QUERY, _ADDR_NO_RANDOMIZE = 0xFFFFFFFF, 0x0040000


@contextmanager
def fixed_addresses() -> Iterator[None]:
    """For the processes that this thread starts. Where the system refuses, they stay random."""
    personality = ctypes.CDLL(None).personality
    before = personality(ctypes.c_ulong(_QUERY))
    personality(before | _ADDR_NO_RANDOMIZE)
    try:
        yield
    finally:
        personality(before)
