"""Rows of zigzag-coded differences, summed from each row's first value."""

import numpy as np


def zigzag_delta(codes, first):
    wide = codes.astype(np.int32)
    differences = (wide >> 1) ^ -(wide & 1)
    return first[:, None] + np.cumsum(differences, axis=1, dtype=np.int32)
