"""MIPI RAW14: four pixels in seven bytes, the last three holding their low six bits."""

import numpy as np


def raw14(packed):
    b = [packed[:, i::7].astype(np.uint16) for i in range(7)]
    out = np.empty((packed.shape[0], packed.shape[1] // 7 * 4), dtype=np.uint16)
    out[:, 0::4] = (b[0] << 6) | (b[4] & 0x3F)
    out[:, 1::4] = (b[1] << 6) | (b[4] >> 6) | ((b[5] & 0xF) << 2)
    out[:, 2::4] = (b[2] << 6) | (b[5] >> 4) | ((b[6] & 0x3) << 4)
    out[:, 3::4] = (b[3] << 6) | (b[6] >> 2)
    return out
