"""What a specialist would call for each pipeline, on one thread.

A Numba loop stands in where there is no library. ggml is the file that GGML_LIBRARY names.
"""

import ctypes
import os
from collections.abc import Callable
from typing import Any

import bitshuffle
import cv2
import faiss
import numpy as np
import pybase64
import simsimd
from numba import njit

from bench import jobs

Call = Callable[[], Any]
u8, u16, u32, u64 = np.uint8, np.uint16, np.uint32, np.uint64

cv2.setNumThreads(1)
faiss.omp_set_num_threads(1)


def _ggml(name: str, *parameters: type) -> Any:
    library = ctypes.CDLL(os.environ["GGML_LIBRARY"])
    library.ggml_cpu_init()
    return ctypes.CFUNCTYPE(None, *parameters)((name, library))


def _q8_0_quantize(weights: np.ndarray) -> Call:
    row = _ggml("quantize_row_q8_0", ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)
    blocks = np.empty((weights.size // 32, 34), u8)
    return lambda: row(weights.ctypes.data, blocks.ctypes.data, weights.size) or blocks


@njit
def _dot_each_row(dot: Any, matrix: np.ndarray, vector: np.ndarray, totals: np.ndarray) -> np.ndarray:
    for row in range(totals.size):
        total, weights = totals.ctypes.data + 4 * row, matrix.ctypes.data + row * matrix.strides[0]
        dot(vector.shape[0] * 32, total, 0, weights, 0, vector.ctypes.data, 0, 1)
    return totals


def _q4_0_matvec(matrix: np.ndarray, vector: np.ndarray) -> Call:
    dot = _ggml("ggml_vec_dot_q4_0_q8_0", ctypes.c_int, *[ctypes.c_size_t] * 6, ctypes.c_int)
    totals = np.empty(matrix.shape[0], np.float32)
    return lambda: _dot_each_row(dot, matrix, vector, totals)


def _hamming_search(codes: np.ndarray, queries: np.ndarray) -> Call:
    flat = faiss.IndexBinaryFlat(8 * codes[0].nbytes)
    flat.add(codes.view(u8))
    return lambda: flat.search(queries.view(u8), k=10)[1]


def _opencv(function: Callable[..., Any], *arguments: Any) -> Call:
    """Later calls write into the first one's result."""
    result = function(*arguments)
    return lambda: function(*arguments, dst=result)


def _demosaic(raw: np.ndarray) -> Call:
    convert = _opencv(cv2.cvtColor, raw, cv2.COLOR_BayerRGGB2RGB)
    return lambda: convert()[2:-2, 2:-2]


def _loop(kernel: Callable[..., Any], *arguments: np.ndarray) -> Call:
    return lambda: kernel(*arguments)


@njit
def _keep_unflagged(samples: np.ndarray, flags: np.ndarray, kept: np.ndarray) -> np.ndarray:
    end = u64(0)
    for i in range(samples.size):
        kept[end] = samples[i]
        end += u64(~flags[i] >> 4 & 1)
    return kept[:end]


@njit
def _split_11_bits(groups: np.ndarray, fields: np.ndarray) -> np.ndarray:
    for g in range(groups.shape[0]):
        b, field = groups[g], fields[g]
        field[0] = b[0] << 3 | b[1] >> 5
        field[1] = (b[1] & 31) << 6 | b[2] >> 2
        field[2] = (b[2] & 3) << 9 | b[3] << 1 | b[4] >> 7
        field[3] = (b[4] & 127) << 4 | b[5] >> 4
        field[4] = (b[5] & 15) << 7 | b[6] >> 1
        field[5] = (b[6] & 1) << 10 | b[7] << 2 | b[8] >> 6
        field[6] = (b[8] & 63) << 5 | b[9] >> 3
        field[7] = (b[9] & 7) << 8 | b[10]
    return fields.ravel()


def _unpack11(stream: np.ndarray) -> Call:
    return _loop(_split_11_bits, stream.reshape(-1, 11), np.empty((stream.size // 11, 8), u16))


@njit
def _crc_of_batches(batches: np.ndarray, table: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """A batch's packets advance together, since each look-up waits for the one before."""
    sums[:] = 0xFFFF
    for b in range(batches.shape[0]):
        batch, state = batches[b], sums[b]
        for column in range(batch.shape[1]):
            for p in range(16):
                state[p] = table[u8(batch[p, column] ^ state[p] >> 8)] ^ state[p] << 8
    return sums.ravel()


def _packet_crc(packets: np.ndarray) -> Call:
    table = jobs.load(jobs.path("packet_crc")).__globals__["TABLE"]
    batches = packets.reshape(-1, 16, packets.shape[1])
    return _loop(_crc_of_batches, batches, table, np.empty(batches.shape[:2], u16))


@njit
def _scale_points(points: np.ndarray, metres: np.ndarray, numbers: np.ndarray) -> Any:
    centimetre = np.float32(0.01)
    for p in range(numbers.size):
        metres[p, 0] = centimetre * np.float32(points[p, 0])
        metres[p, 1] = centimetre * np.float32(points[p, 1])
        metres[p, 2] = centimetre * np.float32(points[p, 2])
        numbers[p] = (points[p, 3] & 0x70000) >> 16
    return metres, numbers


def _lidar_records(data: np.ndarray) -> Call:
    points = data.view(np.int32).reshape(-1, 5)
    return _loop(_scale_points, points, np.empty((len(points), 3), np.float32), np.empty(len(points), u8))


@njit
def _look_up_pairs(triples: np.ndarray, values: np.ndarray, found: np.ndarray) -> np.ndarray:
    for t in range(found.size // 2):
        low, middle, high = u32(triples[3 * t]), u32(triples[3 * t + 1]), u32(triples[3 * t + 2])
        found[2 * t] = values[u16(low + (middle & 15) * 256)]
        found[2 * t + 1] = values[u16((middle >> 4) + high * 16)]
    return found


# Each function takes the pipeline's inputs, and gives the call to time.
LIBRARIES: dict[str, tuple[str, Callable[..., Call]]] = {
    "base64_encode": ("pybase64", lambda data: lambda: np.frombuffer(pybase64.b64encode(data), u8)),
    "bit_shuffle": ("bitshuffle", lambda samples: lambda: bitshuffle.bitshuffle(samples, 4096).view(u8)),
    "demosaic": ("OpenCV", _demosaic),
    "dictionary_decode": (
        "Numba",
        lambda packed, values: _loop(_look_up_pairs, packed, values, np.empty(packed.size // 3 * 2, "f4")),
    ),
    "filter_flagged": (
        "Numba",
        lambda samples, flags: _loop(_keep_unflagged, samples, flags, np.empty_like(samples)),
    ),
    "gamma_lut": ("OpenCV", lambda image, curve: _opencv(cv2.LUT, image, curve)),
    "hamming_search": ("faiss", _hamming_search),
    "histogram": ("OpenCV", lambda image: lambda: cv2.calcHist([image], [0], None, [256], [0, 256]).ravel()),
    "int8_scores": (
        "SimSIMD",
        lambda codes, query: lambda: np.ravel(simsimd.cdist(query[None], codes, metric="dot")),
    ),
    "lidar_records": ("Numba", _lidar_records),
    "nv12_to_rgb": ("OpenCV", lambda frame: _opencv(cv2.cvtColor, frame, cv2.COLOR_YUV2RGB_NV12)),
    "packet_crc": ("Numba", _packet_crc),
    "q4_0_matvec": ("ggml", _q4_0_matvec),
    "q8_0_quantize": ("ggml", _q8_0_quantize),
    "unpack11": ("Numba", _unpack11),
    "unpack11_bits": ("Numba", _unpack11),
}
