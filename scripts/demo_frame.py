"""Makes the demo's camera frame, and shows and checks what was decoded from it."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

HEIGHT, WIDTH = 1080, 1920
SHADES = " .:-=+*#%@"


def scene() -> NDArray[np.uint16]:
    """A lit ball with sensor noise, in 10-bit pixels."""
    y, x = np.meshgrid(np.linspace(-1.1, 1.1, HEIGHT), np.linspace(-1.96, 1.96, WIDTH), indexing="ij")
    depth = np.sqrt(np.maximum(1 - x * x - y * y, 0))
    light = np.where(depth > 0, np.clip(0.7 * depth - 0.5 * x - 0.5 * y, 0.12, 1), 0)
    noise = np.random.default_rng(0).integers(0, 16, light.shape)
    return (light * 1007 + noise).astype(np.uint16)


def pack(path: Path) -> None:
    groups = scene().reshape(-1, 4)
    low_bits = ((groups & 3) << np.arange(0, 8, 2)).sum(axis=1)
    np.column_stack([groups >> 2, low_bits]).astype(np.uint8).tofile(path)


def show(path: Path) -> None:
    pixels = np.load(path)
    for row in pixels[30::60, 15::30]:
        print("".join(SHADES[pixel * len(SHADES) // 1024] for pixel in row).rstrip())
    if not np.array_equal(pixels, scene()):
        sys.exit("The pixels are not those that were packed.")
    print(f"{pixels.dtype}{list(pixels.shape)}: all {pixels.size:,} pixels are those that were packed.")


if __name__ == "__main__":
    {"pack": pack, "show": show}[sys.argv[1]](Path(sys.argv[2]))
