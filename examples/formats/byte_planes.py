"""The shuffle filter of HDF5 and Blosc: all first bytes, then all second bytes, and so on."""

import numpy as np


def byte_planes(values):
    return values.view(np.uint8).reshape(-1, values.itemsize).T.copy()
