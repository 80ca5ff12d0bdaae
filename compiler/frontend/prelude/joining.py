"""Joining and repeating"""

import numpy as np


def append(arr: array, values: array, axis: int = None):
    """np.append

    `np.concatenate` of two.
    """
    return np.concatenate((arr, values), axis)
