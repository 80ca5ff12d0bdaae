"""NormalFloat4: nibbles that index 16 quantiles, high nibble first, with a scale for each 64."""

import numpy as np

NEGATIVE = [-1.0, -0.6961928, -0.5250731, -0.3949175, -0.2844414, -0.1847734, -0.09105]
POSITIVE = [0.0795803, 0.1609302, 0.2461123, 0.3379152, 0.4407098, 0.562617, 0.7229568, 1.0]


def nf4(packed, absmax):
    quantiles = np.array(NEGATIVE + [0.0] + POSITIVE, dtype=np.float32)
    codes = np.stack([packed >> 4, packed & 0xF], axis=-1).reshape(-1, 64)
    return quantiles[codes] * absmax[:, None]
