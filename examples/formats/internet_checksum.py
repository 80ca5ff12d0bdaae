"""The ones' complement checksum of IP, UDP and TCP, over a whole buffer of even length."""

import numpy as np


def internet_checksum(data):
    words = (data[0::2].astype(np.uint16) << 8) | data[1::2]
    total = words.sum(dtype=np.uint64)
    for _ in range(4):
        total = (total & 0xFFFF) + (total >> 16)
    return ~total.astype(np.uint16)
