"""Decodes a stack of RAW10 frames on a Dask cluster, each worker with an engine of its own.

    python examples/python/decode_on_dask.py [SCHEDULER]

With no scheduler it starts a local cluster. Each worker needs the bitlathe-engine package,
`bitlathe-server` on its PATH, or BITLATHE_SERVER in its environment.
"""

import sys

import dask.array as da
import numpy as np
from dask.distributed import Client

import bitlathe


def raw10(packed: np.ndarray) -> np.ndarray:
    groups = packed.reshape(*packed.shape[:-1], -1, 5).astype(np.uint16)
    pixels = np.empty((*groups.shape[:-1], 4), np.uint16)
    for i in range(4):
        pixels[..., i] = (groups[..., i] << 2) | ((groups[..., 4] >> (2 * i)) & 3)
    return pixels.reshape(*packed.shape[:-1], -1)


def decode(frames: da.Array) -> da.Array:
    """Each block holds whole rows."""
    chunks = (*frames.chunks[:-1], (frames.shape[-1] // 5 * 4,))
    # Without `meta`, Dask would call the function in this process to learn its type.
    meta = np.empty((0, 0, 0), np.uint16)
    return frames.map_blocks(bitlathe.jit(raw10, strict=True), chunks=chunks, meta=meta)


def runs() -> int:
    stats = bitlathe.default_client().stats()
    return stats["jit_runs"] + stats["interpreter_runs"]


def main() -> None:
    with Client(sys.argv[1]) if sys.argv[1:] else Client(n_workers=2, dashboard_address=None) as cluster:
        frames = da.random.default_rng(0).integers(0, 256, (32, 480, 800), np.uint8, chunks=(2, -1, -1))
        pixels, packed = da.compute(decode(frames), frames)
        if not np.array_equal(pixels, raw10(packed)):
            sys.exit("the pixels differ from NumPy's")
        print(f"decoded {pixels.dtype}{list(pixels.shape)}, the same as NumPy")
        for worker, count in cluster.run(runs).items():
            print(f"{count} blocks on {worker}")


if __name__ == "__main__":
    main()
