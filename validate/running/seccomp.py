"""A filter of system calls, for the stages that execute a stranger's code."""

import platform
import struct

# Each machine's audit number, its `clone`, and the calls that start a process or hold memory outside of one:
# fork, vfork, shmget and memfd_create.
_SYSTEM_CALLS = {"x86_64": (0xC000003E, 56, (57, 58, 29, 319)), "aarch64": (0xC00000B7, 220, (194, 279))}
_CLONE3, _CLONE_THREAD, _X32 = 435, 0x10000, 0x40000000
_LOAD, _IF_EQUAL, _IF_BITS, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _NO_SUCH_CALL = 0x7FFF0000, 0x50000 | 38


def threads_only_filter() -> bytes | None:
    """A BPF program that allows threads, but no new process."""
    if platform.machine() not in _SYSTEM_CALLS:
        return None
    machine, clone, refused = _SYSTEM_CALLS[platform.machine()]
    refuse = (_RETURN, 0, 0, _NO_SUCH_CALL)
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, machine), refuse, (_LOAD, 0, 0, 0), (_IF_BITS, 0, 1, _X32), refuse]
    for number in (*refused, _CLONE3):  # libc falls back from clone3, whose flags a filter cannot read
        program += [(_IF_EQUAL, 0, 1, number), refuse]
    program += [
        (_IF_EQUAL, 0, 3, clone),
        (_LOAD, 0, 0, 16),
        (_IF_BITS, 1, 0, _CLONE_THREAD),
        refuse,
        (_RETURN, 0, 0, _ALLOW),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
