"""The programs in examples/, with seeded inputs scaled to a working set."""

import math
import runpy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = sorted(path.stem for path in (ROOT / "examples").glob("*.py"))
FORMATS = sorted(path.stem for path in (ROOT / "examples/formats").glob("*.py"))
PIPELINES = sorted(path.stem for path in (ROOT / "examples/pipelines").glob("*.py"))

# About this many bytes are read and written by one call.
SIZES = {"tiny": 16 << 10, "cache": 4 << 20, "memory": 256 << 20}

Arrays = dict[str, np.ndarray]


def path(name: str) -> Path:
    folder = "formats" if name in FORMATS else "pipelines" if name in PIPELINES else ""
    return ROOT / "examples" / folder / f"{name}.py"


def load(program: Path) -> Callable[..., Any]:
    """The function that is named after its file."""
    function: Callable[..., Any] = runpy.run_path(str(program))[program.stem]
    return function


def as_list(result: Any) -> list[Any]:
    """A program's outputs in order, whether it returned one value, a sequence or a dict."""
    if isinstance(result, dict):
        return list(result.values())
    return list(result) if isinstance(result, tuple | list) else [result]


def expected(name: str, arrays: Arrays) -> list[np.ndarray]:
    """NumPy's answer."""
    return [np.asarray(output) for output in as_list(load(path(name))(**arrays))]


def identical(got: Sequence[np.ndarray], wanted: Sequence[np.ndarray]) -> bool:
    return len(got) == len(wanted) and all(
        a.dtype == b.dtype and a.shape == b.shape and a.tobytes() == b.tobytes()
        for a, b in zip(got, wanted, strict=True)
    )


def input_flags(arrays: Arrays, folder: Path) -> list[str]:
    """Saves the arrays in `folder`, and gives the flags that pass them to `bitlathe`."""
    for parameter, array in arrays.items():
        np.save(folder / f"{parameter}.npy", array)
    return [word for parameter in arrays for word in ("-i", f"{parameter}={folder / parameter}.npy")]


def read_outputs(archive: Path) -> list[np.ndarray]:
    with np.load(archive) as outputs:
        return list(outputs.values())


class _Data:
    """Random arrays, and the extents at which they make up a working set."""

    def __init__(self, traffic: int) -> None:
        self.traffic = traffic
        self.rng = np.random.default_rng(0)

    def count(self, bytes_each: float) -> int:
        return max(2, int(self.traffic / bytes_each))

    def side(self, bytes_each: float) -> int:
        """The edge of a square of such items: even, and not a multiple of a vector's width."""
        return int(self.count(bytes_each) ** 0.5) // 8 * 8 + 6

    def bits(self, dtype: type, *shape: int) -> np.ndarray:
        data = self.rng.bytes(math.prod(shape) * np.dtype(dtype).itemsize)
        return np.frombuffer(bytearray(data), dtype).reshape(shape)

    def square(self, dtype: type, bytes_each: float, group: int = 1) -> np.ndarray:
        return self.bits(dtype, self.side(bytes_each), self.side(bytes_each) * group)

    def blocks(self, size: int, weights: int, scales: int = 1) -> np.ndarray:
        """Quantised blocks of `size` bytes, which begin with plausible float16 scales."""
        blocks = self.bits(np.uint8, self.count(size + 4 * weights), size)
        factors = self.rng.uniform(1e-3, 0.1, (len(blocks), scales)).astype(np.float16)
        blocks[:, : 2 * scales] = factors.view(np.uint8)
        return blocks


def _gptq_int4(d: _Data) -> Arrays:
    n = d.side(36)
    zero = d.rng.integers(0, 16, n, np.int32)
    return {"words": d.bits(np.int32, n, n), "zero": zero, "scale": d.rng.random(n, np.float32)}


def _mxfp4(d: _Data) -> Arrays:
    blocks = d.bits(np.uint8, d.count(145), 17)
    blocks[:, 0] = d.rng.integers(110, 130, len(blocks))
    return {"blocks": blocks}


def _q4_0_matvec(d: _Data) -> Arrays:
    def scaled(*shape: int) -> np.ndarray:
        blocks = d.bits(np.uint8, *shape)
        blocks[..., :2] = d.rng.uniform(1e-3, 0.1, (*shape[:-1], 1)).astype(np.float16).view(np.uint8)
        return blocks

    # ggml's own loop needs the vector's bytes to be above -128.
    return {"matrix": scaled(d.count(128 * 18), 128, 18), "vector": scaled(128, 34).clip(0, 127)}


def _stream_of_11_bits(d: _Data) -> Arrays:
    return {"stream": d.bits(np.uint8, d.count(27) * 11)}


_INPUTS: dict[str, Callable[[_Data], Arrays]] = {
    "binarize": lambda d: {"embeddings": d.rng.standard_normal((d.count(768 * 4.125), 768), np.float32)},
    "cloud_mask": lambda d: {
        "band": d.square(np.uint16, 8),
        "qa": d.square(np.uint16, 8) & d.square(np.uint16, 8) & 0xFF18,
    },
    "crop_flip": lambda d: {"image": d.bits(np.uint8, d.side(15) + 16, d.side(15) + 16, 3)},
    "genotypes": lambda d: {"bed": d.square(np.uint8, 5)},
    "gptq_int4": _gptq_int4,
    "hamming": lambda d: {"codes": d.bits(np.uint8, d.count(132), 128), "query": d.bits(np.uint8, 128)},
    "life": lambda d: {"board": d.square(np.uint64, 16)},
    "morton": lambda d: {"points": d.bits(np.uint16, d.count(8), 2)},
    "pcm24": lambda d: {"data": d.bits(np.uint8, d.count(14) * 6)},
    "q4_0": lambda d: {"blocks": d.blocks(18, 32)},
    "raw10": lambda d: {"packed": d.square(np.uint8, 13, group=5)},
    "raw12_bayer": lambda d: {"packed": d.square(np.uint8, 7, group=3)},
    "space_to_depth": lambda d: {"x": d.rng.random((1, 3, d.side(24), d.side(24)), np.float32)},
    "splitmix64": lambda d: {"keys": d.bits(np.uint64, d.count(16))},
    # The further formats.
    "big_endian12": lambda d: {"data": d.bits(np.uint8, d.count(7) * 3)},
    "byte_planes": lambda d: {"values": d.rng.random(d.count(8), np.float32)},
    "frame_statistics": lambda d: {"frame": d.square(np.uint16, 2)},
    "internet_checksum": lambda d: {"data": d.bits(np.uint8, d.count(2) * 2 + 6)},
    "mxfp4": _mxfp4,
    "nf4": lambda d: {
        "packed": d.bits(np.uint8, d.count(292) * 32),
        "absmax": d.rng.random(d.count(292), np.float32),
    },
    "q4_k": lambda d: {"blocks": d.blocks(144, 256, scales=2)},
    "q5_0": lambda d: {"blocks": d.blocks(22, 32)},
    "q8_0": lambda d: {"blocks": d.blocks(34, 32)},
    "raw14": lambda d: {"packed": d.square(np.uint8, 15, group=7)},
    "rgb565": lambda d: {"pixels": d.square(np.uint16, 5)},
    "rotate16": lambda d: {"image": d.square(np.uint16, 4)},
    "v210": lambda d: {"words": d.square(np.uint32, 40, group=4)},
    "validity_mask": lambda d: {
        "values": d.rng.random(d.count(8.125), np.float32),
        "bitmap": d.bits(np.uint8, (d.count(8.125) + 7) // 8),
    },
    "yuyv_to_i420": lambda d: {"frame": d.square(np.uint8, 7, group=4)},
    "zigzag_delta": lambda d: {"codes": d.square(np.uint16, 6), "first": d.bits(np.int32, d.side(6))},
    # The pipelines.
    "base64_encode": lambda d: {"data": d.bits(np.uint8, d.count(7) * 3)},
    "bit_shuffle": lambda d: {"samples": d.bits(np.uint16, d.count(4 * 4096) * 4096)},
    "demosaic": lambda d: {"raw": d.square(np.uint8, 4)},
    "dictionary_decode": lambda d: {
        "packed": d.bits(np.uint8, d.count(11) * 3),
        "values": d.rng.random(4096, np.float32),
    },
    "filter_flagged": lambda d: {
        "samples": d.rng.random(d.count(7), np.float32),
        "flags": d.bits(np.uint8, d.count(7)),
    },
    "gamma_lut": lambda d: {"image": d.square(np.uint8, 2), "curve": np.sort(d.bits(np.uint8, 256))},
    "hamming_search": lambda d: {
        "codes": d.bits(np.uint64, d.count(32), 4),
        "queries": d.bits(np.uint64, 16, 4),
    },
    "histogram": lambda d: {"image": d.rng.binomial(255, 0.43, (d.side(1), d.side(1))).astype(np.uint8)},
    "int8_scores": lambda d: {"codes": d.bits(np.int8, d.count(772), 768), "query": d.bits(np.int8, 768)},
    "lidar_records": lambda d: {"data": d.bits(np.uint8, d.count(33) * 20)},
    "nv12_to_rgb": lambda d: {"frame": d.bits(np.uint8, d.count(9 * 1280) * 3, 1280)},
    "packet_crc": lambda d: {"packets": d.bits(np.uint8, d.count(16 * 130) * 16, 128)},
    "q4_0_matvec": _q4_0_matvec,
    "q8_0_quantize": lambda d: {"weights": d.rng.standard_normal((d.count(4096 * 5.1), 4096), np.float32)},
    "unpack11": _stream_of_11_bits,
    "unpack11_bits": _stream_of_11_bits,
}


def scaled_inputs(name: str, traffic: int) -> Arrays:
    return _INPUTS[name](_Data(traffic))


def inputs(name: str, size: str) -> Arrays:
    return scaled_inputs(name, SIZES[size])
