"""A 16-bit image turned a quarter clockwise: a transpose and a flip."""

import numpy as np


def rotate16(image):
    return np.flip(image.T, axis=1).copy()
