"""v210 video: three 10-bit samples a word, in the order Cb Y Cr Y, to three planes."""

import numpy as np


def v210(words):
    fields = [(words >> shift) & 0x3FF for shift in (0, 10, 20)]
    samples = np.stack(fields, axis=-1).astype(np.uint16).reshape(words.shape[0], -1)
    return {"y": samples[:, 1::2], "cb": samples[:, 0::4], "cr": samples[:, 2::4]}
