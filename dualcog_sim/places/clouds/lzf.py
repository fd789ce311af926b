"""LZF, the compression of PCD files."""

import numpy as np

from dualcog_sim.compiled import compiled
from dualcog_sim.geometry import Array


def decompressed(packed: Array, size: int) -> Array:
    plain = np.empty(size, np.uint8)
    if _expand(packed.copy(), plain) != size:
        raise EOFError("its compressed points end early, or are corrupt")
    return plain


@compiled
def _expand(packed: Array, plain: Array) -> int:
    """The bytes written, or -1. A byte under 32 counts literals; any other begins a copy of earlier output."""
    read = written = 0
    while read + 1 < len(packed):
        head = int(packed[read])
        if head < 32:
            length, origin, start, read = head + 1, packed, read + 1, read + head + 2
        else:
            is_long = int(head >> 5 == 7)
            if read + 1 + is_long >= len(packed):
                return -1
            length = (head >> 5) + 2 + is_long * int(packed[read + 1])
            origin, start = plain, written - ((head & 31) << 8 | int(packed[read + 1 + is_long])) - 1
            read += 2 + is_long
        if start < 0 or read > len(packed) or written + length > len(plain):
            return -1
        for step in range(length):
            plain[written + step] = origin[start + step]
        written += length
    return written
