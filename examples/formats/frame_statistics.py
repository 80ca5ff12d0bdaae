"""The range, total and clipped count of a whole frame of left-aligned 12-bit pixels."""

import numpy as np


def frame_statistics(frame):
    pixels = frame >> 4
    return pixels.min(), pixels.max(), pixels.sum(dtype=np.uint64), np.count_nonzero(pixels == 0xFFF)
