"""RGB565 to RGB888, with the top bits of each channel repeated below it."""

import numpy as np


def rgb565(pixels):
    red, green, blue = pixels >> 11, (pixels >> 5) & 0x3F, pixels & 0x1F
    channels = [(red << 3) | (red >> 2), (green << 2) | (green >> 4), (blue << 3) | (blue >> 2)]
    return np.stack(channels, axis=-1).astype(np.uint8)
