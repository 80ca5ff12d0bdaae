"""MXFP4: 17-byte blocks, a power-of-two scale and then 32 four-bit floats."""

import numpy as np


def mxfp4(blocks):
    doubled = np.array([0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12], dtype=np.int8)
    exponent = blocks[:, :1].astype(np.uint32)
    half_scale = np.where(exponent < 2, np.uint32(0x00200000) << exponent, (exponent - 1) << 23)
    codes = np.concatenate([blocks[:, 1:] & 0xF, blocks[:, 1:] >> 4], axis=1)
    return half_scale.view(np.float32) * doubled[codes].astype(np.float32)
