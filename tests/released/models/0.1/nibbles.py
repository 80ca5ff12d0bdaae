import numpy as np


def nibbles(packed, mask=15):
    return np.stack([packed & mask, packed >> 4], axis=-1).ravel()
