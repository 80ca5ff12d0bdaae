"""Slices"""

import numpy as np


def flipud(m: array):
    """np.flipud

    Flips axis 0.
    """
    return np.flip(m, (0,))


def fliplr(m: array):
    """np.fliplr

    Flips axis 1.
    """
    return np.flip(m, 1)


def hsplit(ary: array, indices_or_sections: any):
    """np.hsplit

    Along axis 1, or axis 0 for a vector.
    """
    return np.split(ary, indices_or_sections, 1 if ary.ndim > 1 else 0)


def vsplit(ary: array, indices_or_sections: any):
    """np.vsplit

    Along axis 0, for rank 2 or more.
    """
    if ary.ndim < 2:
        raise ValueError("the array needs rank 2 or more")
    return np.split(ary, indices_or_sections, 0)


def dsplit(ary: array, indices_or_sections: any):
    """np.dsplit

    Along axis 2.
    """
    return np.split(ary, indices_or_sections, 2)


def unstack(x: array, axis: int = 0):
    """np.unstack

    A view for each position along the axis.
    """
    return tuple(np.moveaxis(x, axis, 0))
