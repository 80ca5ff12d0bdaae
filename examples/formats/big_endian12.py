"""A big-endian stream of 12-bit samples, two in three bytes."""

import numpy as np


def big_endian12(data):
    first, middle, last = data.reshape(-1, 3).astype(np.uint16).T
    out = np.zeros(2 * len(first), dtype=np.uint16)
    out[0::2] = (first << 4) | (middle >> 4)
    out[1::2] = ((middle & 0xF) << 8) | last
    return out
