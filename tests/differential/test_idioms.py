"""Decoders as people write them, which lean on Python as much as on NumPy."""

import numpy as np
import pytest

from tests.differential import compare, data, oracle
from tests.differential.driver import EVERY_RUN

# By name: the layout of x, and a program.
IDIOMS = {
    "mu_law": ("uint8[301]", '''
BIAS = 0x84

def f(x):
    """G.711."""
    code = ~x
    exponent, mantissa = (code >> 4) & 7, (code & 0x0F).astype(np.int16)
    magnitude = (((mantissa << 3) + BIAS) << exponent) - BIAS
    return np.where(code & 0x80, -magnitude, magnitude)
'''),
    "crc8_by_table": ("uint8[70, 6]", """
def table(polynomial: int = 0x07) -> np.ndarray:
    crc = np.arange(256, dtype=np.uint8)
    for _ in range(8):
        crc = np.where(crc & 0x80 != 0, (crc << 1) ^ polynomial, crc << 1)
    return crc

def f(x):
    crc, steps = np.zeros(len(x), np.uint8), table()
    for column in x.T:
        crc = steps[crc ^ column]
    return crc
"""),
    "any_width_by_bits": ("uint8[187]", """
def f(x, width=11):
    bits = np.unpackbits(x).reshape(-1, width)
    return (bits * 2 ** np.arange(width - 1, -1, -1)).sum(axis=1).astype(np.uint16)
"""),
    "padded_24_bit": ("uint8[3, 201]", """
def f(x):
    wide = np.zeros((*x.shape[:-1], x.shape[-1] // 3, 4), dtype="u1")
    wide[..., 1:] = x.reshape(wide.shape[:-1] + (3,))
    return wide.view("<i4")[..., 0] >> 8
"""),
    "picamera_raw": ("uint8[6, 170]", """
def f(x):
    data = x.astype(np.uint16) << 2
    for byte in range(4):
        data[:, byte::5] |= (data[:, 4::5] >> ((byte + 1) * 2)) & 0b11
    return data.reshape(len(x), -1, 5)[:, :, :4].reshape(len(x), -1)
"""),
    "raw10_by_a_constant_mask": ("uint8[3, 4100]", """
def f(x):
    is_high = np.arange(x.shape[1]) % 5 != 4
    return x[:, is_high], x[[True, False, True], 2:9], x[1, ~is_high], x[..., is_high & False], x.T[is_high]
"""),
    "painted_flags": ("uint8[9, 21, 3]", """
def f(x):
    rgb = x.copy()
    rgb[x[..., 0] & 1 == 1] = (255, 0, 7)
    rgb[x[:, 0, 0] > 200] = x[0]
    rgb[x[:, :, 1] < 9] = 3
    return rgb
"""),
    "awq_order": ("int32[9, 17]", """
ORDER = [0, 4, 1, 5, 2, 6, 3, 7]

def f(x):
    shifts = np.arange(0, 32, 4)[np.newaxis, np.newaxis, :]
    nibbles = np.right_shift(x[:, :, np.newaxis], shifts).astype(np.int8)
    return np.bitwise_and(nibbles[..., ORDER], 2 ** 4 - 1).reshape(x.shape[0], -1)
"""),
    "named_fields": ("uint32[77]", """
FIELDS = (("channel", 0, 6), ("overflow", 6, 1), ("time", 7, 25))

def f(x):
    return {name: (x >> start) & ((1 << width) - 1) if width > 1 else (x >> start) & 1 == 1
            for name, start, width in FIELDS}
"""),
    "ibm_float": ("uint8[280]", """
def f(x):
    word = np.frombuffer(x, dtype=">u4")
    sign, exponent = word >> 31 & 1, (word >> 24 & 0x7F).astype(np.int32)
    fraction = (word & 0x00FF_FFFF) / float(1 << 24)
    return (1 - 2 * sign.astype(np.int8)) * fraction * 2.0 ** (4 * (exponent - 64))
"""),
    "bfloat16_by_hand": ("uint32[99]", """
def f(x):
    n = np.where((x & 0x7FFFFFFF) > 0x7F800000, (x & np.uint32(0xFFFF0000)) | np.uint32(64 << 16), x)
    return ((np.uint64(n) + (0x7FFF + ((n >> 16) & 1))) >> 16).astype(np.uint16)
"""),
    "quantise_q8": ("int16[5, 32]", """
def f(x):
    values = x.astype(np.float32)
    d = abs(values).max(axis=1, keepdims=True) / 127
    q = np.round(values * np.where(d == 0, 0, 1 / d))
    return np.concatenate([d.astype(np.float16).view(np.uint8), q.astype(np.int8).view(np.uint8)], axis=1)
"""),
    "yuv_to_rgb": ("uint8[12, 34]", """
def f(x):
    height = x.shape[0] * 2 // 3
    y = x[:height].astype(np.int32) - 16
    u, v = (x[height:, i::2].repeat(2, axis=0).repeat(2, axis=1).astype(np.int32) - 128 for i in (0, 1))
    rows = [(0, 409), (-100, -208), (516, 0)]
    return np.dstack([np.clip((298 * y + a * u + b * v + 128) >> 8, 0, 255) for a, b in rows]).astype("uint8")
"""),
    "bit_planes": ("uint8[4, 40]", """
def f(x):
    planes = []
    for bit in reversed(range(8 * x.itemsize)):
        planes.append(np.packbits(x >> bit & 1, axis=-1))
    total = sum(np.unpackbits(plane, axis=-1) << (7 - i) for i, plane in enumerate(planes))
    return np.array(planes), total
"""),
    "gray_code": ("uint64[35]", """
def f(x):
    if x.dtype == np.uint64 and x.ndim == 1:
        shifts = [1, 2, 4, 8, 16, 32]
    elif x.dtype.itemsize < 8:
        shifts = [1, 2, 4]
    else:
        return x
    for a, b in zip(shifts[::2], shifts[1::2]):
        x = x ^ x >> a
        x ^= x >> b
    return x & np.iinfo(np.uint32).max
"""),
    "nearest_codes": ("uint8[90, 32]", """
def f(x):
    distances = bl.count_ones((x[1:] ^ x[0]).view(np.uint64)).sum(axis=-1)
    nearest, rows = bl.top_k(distances, min(10, len(distances)), largest=False)
    return nearest, x[1:][rows]
"""),
    "after_the_sync_word": ("uint8[500]", """
def f(x):
    start = np.argmax((x[:-1] == 0xFF) & (x[1:] > 0x7F))
    return bl.dynamic_slice(x, [start + 2], [96]).view(">i2").astype(np.float32)
"""),
}  # fmt: skip


@pytest.mark.parametrize("name", IDIOMS)
def test_idiom(driver, name):
    layout, text = IDIOMS[name]
    source, inputs = compare.IMPORTS + text, {"x": data.from_layout(np.random.default_rng(1), layout)}
    verdict = oracle.evaluate(source, inputs)
    assert verdict.outputs, verdict.refusal
    assert compare.find_fault(driver, source, inputs, EVERY_RUN, verdict) is None
