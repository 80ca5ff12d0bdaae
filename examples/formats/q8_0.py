"""GGUF Q8_0: 34-byte blocks, a float16 scale and then 32 signed bytes."""

import numpy as np


def q8_0(blocks):
    scale = blocks[:, :2].view(np.float16).astype(np.float32)
    return blocks[:, 2:].view(np.int8).astype(np.float32) * scale
