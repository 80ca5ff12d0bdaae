"""Packed YUYV 4:2:2 to planar 4:2:0, averaging the chroma of each pair of rows."""

import numpy as np


def average_rows(plane):
    return ((plane[0::2].astype(np.uint16) + plane[1::2] + 1) >> 1).astype(np.uint8)


def yuyv_to_i420(frame):
    return frame[:, 0::2], average_rows(frame[:, 1::4]), average_rows(frame[:, 3::4])
