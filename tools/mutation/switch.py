"""The words of memory through which compiled kernels learn which mutants are on, and tell which sites they ran."""

import ctypes
import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import warp as wp

CAPACITY = 1 << 16
# The address is compiled into the kernels, so Warp's cache serves another process only if it never changes.
_ADDRESS = 0x2000_0000_0000
_WORDS = 2 * CAPACITY + 1


def _map_words() -> np.ndarray:
    call = ctypes.CDLL(None).mmap
    call.restype = ctypes.c_void_p
    call.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    if call(_ADDRESS, 4 * _WORDS, mmap.PROT_READ | mmap.PROT_WRITE, flags, -1, 0) != _ADDRESS:
        raise OSError(f"the mutants' switches need the address {_ADDRESS:#x}, which is taken")
    return np.ctypeslib.as_array((ctypes.c_int32 * _WORDS).from_address(_ADDRESS))


_words = _map_words()
_on = _words[:CAPACITY]
#: For each switch, the marks under which a kernel has asked it, joined by OR.
reached = _words[CAPACITY:-1]
#: The mark of this moment, in its one entry.
mark = _words[-1:]

_SNIPPET = f"""
int* words = (int*){_ADDRESS:#x};
words[{CAPACITY} + number] |= words[{2 * CAPACITY}];
return words[number] != 0;
"""


@wp.func_native(_SNIPPET)  # type: ignore[untyped-decorator]
def is_on(number: int) -> bool:
    return False


@contextmanager
def turned_on(numbers: Sequence[int]) -> Iterator[None]:
    """These and no others."""
    before = _on.copy()
    _on[:] = 0
    _on[list(numbers)] = 1
    try:
        yield
    finally:
        _on[:] = before
