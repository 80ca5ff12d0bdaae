"""GGUF Q5_0: 22-byte blocks of a float16 scale, 32 fifth bits and 32 nibbles."""

import numpy as np


def q5_0(blocks):
    count = blocks.shape[0]
    scale, high, low = np.hsplit(blocks, [2, 6])
    high = (high.view(np.uint32) >> np.arange(32, dtype=np.uint32)) & 1
    low = low.reshape(count, 1, 16) >> np.array([0, 4], dtype=np.uint8).reshape(1, 2, 1)
    weights = (low & 0xF).reshape(count, 32) | (high.astype(np.uint8) << 4)
    centred = weights.astype(np.int8) - np.int8(16)
    return scale.view(np.float16).astype(np.float32) * centred.astype(np.float32)
