"""GGUF Q4_K: 144-byte blocks of eight groups, each with a 6-bit scale and minimum and 32 nibbles."""

import numpy as np


def six_bit_fields(first_four, shared_nibbles):
    fields = np.concatenate([first_four & 0x3F, shared_nibbles | ((first_four >> 6) << 4)], axis=1)
    return fields.astype(np.float32)


def q4_k(blocks):
    count = blocks.shape[0]
    factors = blocks[:, :4].view(np.float16).astype(np.float32)
    a, b, c = blocks[:, 4:8], blocks[:, 8:12], blocks[:, 12:16]
    scales = factors[:, :1] * six_bit_fields(a, c & 0xF)
    minimums = factors[:, 1:] * six_bit_fields(b, c >> 4)
    packed = blocks[:, 16:].reshape(count, 4, 32)
    nibbles = np.stack([packed & 0xF, packed >> 4], axis=2).reshape(count, 8, 32)
    weights = scales[:, :, None] * nibbles.astype(np.float32) - minimums[:, :, None]
    return weights.reshape(count, 256)
