"""Every operation that moves, makes, looks up or reduces, with its keywords, on every type."""

import numpy as np
import pytest

from tests.differential.data import TYPES, spelled
from tests.differential.driver import INTERPRETED
from tests.differential.tables import inputs_for, rows, seed_of, taking_turns

LAYOUTS = {
    "s": "T[]",
    "v": "T[67]",
    "m": "T[6, 40]",
    "n": "T[6, 40]",
    "c": "T[3, 4, 18]",
    "e": "T[3, 0, 5]",
    "deep": "T[2, 1, 2, 1, 1, 2, 1, 1, 3, 1, 1, 1, 2, 1, 1, 5]",
    "codes": np.array([[3, 0, 5, 1, 2, 2, 4] * 5] * 2, np.uint8),
    "signed": np.array([-1, 5, -6, 0, 3] * 8, np.int32),
    "three": np.array(3, np.int16),
    "huge": np.array((1 << 63) + 5, np.uint64),
    "pair": np.array([1, 2], np.int32),
}

# These keep every bit, a NaN's too.
MOVEMENT = rows("""
    s, s[...], s[None], s[()], v[5], v[-1], v[three], m[2, -3]
    v[3:], v[:-3], v[::2], v[1::3], v[::-1], v[60:2:-7], v[-100:100], v[5:5], v[5:2], v[100::-9]
    v[: 1 << 70], v[-(1 << 63) :: (1 << 63) - 1], v[(1 << 63) - 1 :: -(1 << 63)]
    c[..., 1], c[1, ...], c[:, None, ::-2, ..., None], c[-1, 1:, ::5], c[None, ..., 0, :]
    v[three:], m[: pair[1]], v[slice(1, None, 2)], m[(slice(None), 0)]
    e[1:], e[:, ::-1], e.T, e.reshape(0, 7), np.concatenate([e, e], axis=2), e.ravel()
    deep[..., ::-2], deep.T, deep.reshape(-1)
    np.split(m, 4, axis=1) + np.split(v, [3, 3, 100]) + np.split(v, [-5, 10])
    np.array_split(v, 5) + np.array_split(m, 8) + np.array_split(c, [1], axis=-2)
    np.hsplit(m, 2) + np.hsplit(v, [7]) + np.vsplit(c, 3)
    np.flip(c), np.flip(c, 1), np.flip(c, axis=(0, -1)), np.flip(s)
    np.roll(v, 3), np.roll(v, -70), np.roll(m, 7)
    np.roll(m, 2, axis=0), np.roll(c, (1, -2), (0, 2)), np.roll(e, 1, 1)
    m.reshape(-1), m.reshape(3, -1, 5), m.reshape((40, 6))
    np.reshape(m, [2, 120]), m.T.reshape(8, 30), s.reshape(1, 1)
    m.reshape(8, 30, order="F"), m.ravel("F"), m.flatten(order="F")
    c.ravel(), np.ravel(c[:, ::-1]), c.T.flatten(), s.ravel()
    c.T, c.transpose(), c.transpose(1, 0, 2), c.transpose((2, 0, 1)), np.transpose(c, axes=[-1, 1, 0]), v.T
    c.swapaxes(0, 2), np.swapaxes(c, -1, 1), np.moveaxis(c, 0, -1), np.moveaxis(c, [0, 1], [2, 0])
    m[:1, None].squeeze(), np.squeeze(m[:1, :1], axis=1), np.squeeze(deep, (1, 3)), np.squeeze(s)
    np.expand_dims(m, 0), np.expand_dims(m, axis=-1), np.expand_dims(v, (0, 2)), np.expand_dims(s, 0)
    np.broadcast_to(v, (3, 67)), np.broadcast_to(m[:, :1], (2, 6, 33))
    np.broadcast_to(s, 5), np.broadcast_to(v[:1], 0)
    np.tile(v, 2), np.tile(m, (2, 3)), np.tile(v, (2, 1, 2)), np.tile(c, 2), np.tile(s, 9), np.tile(v, 0)
    np.repeat(v, 3), m.repeat(2, axis=0), np.repeat(m, 2), np.repeat(c, 5, -1), np.repeat(v, 0)
    np.repeat(m, [1, 0, 2, 3, 1, 1], axis=0)
    np.concatenate([m, n]), np.concatenate((m, n[:, :3], m[:, :0]), axis=-1)
    np.concatenate([m, v], axis=None)
    np.concatenate(c), np.concatenate([v]), np.stack(c, axis=1)
    np.stack([m, n]), np.stack([m, n, m], axis=-1), np.stack((m, n), 1), np.stack([s, s])
    np.hstack([v, v]), np.hstack([m, n]), np.vstack([v, v]), np.vstack([m, n[0]]), np.hstack([s, v])
    np.dstack([m, n]), np.dstack([v, v]), np.dstack([c, c])
    np.pad(v, 3), np.pad(m, (1, 2)), np.pad(m, ((0, 1), (5, 0)), constant_values=1), np.pad(e, 1)
    np.pad(m, 2, constant_values=(1, 0)), np.pad(m, 1, mode="constant", constant_values=((0, 1), (1, 0)))
    np.pad(m, ((2, 1), (0, 9)), "edge"), np.pad(v, (70, 1), mode="edge")
    np.pad(m, ((2, 1), (3, 9)), "reflect")
    np.pad(m[:3], ((8, 9), (0, 0)), "reflect"), np.pad(v[:1], 3, "reflect")
    np.pad(m, ((2, 1), (3, 9)), "wrap"), np.pad(m[:3], ((8, 10), (0, 0)), "wrap")
    m.copy(), np.copy(m.T), np.ascontiguousarray(m[::-1]), np.ascontiguousarray(s), np.asarray(m), np.array(m)
    np.array([v, v[::-1]]), np.array([[s, v[0]], [v[1], s]]), np.asarray((m[0], n[1]))
    a, b, rest = c; a, rest, [row[0] for row in m][2]
    z = m.copy(); z[1] = n[2]; z[:, ::-3] = n[:, :1]; z[2:4, 5] = s; z[..., -1] = 1; z
    z = np.empty((6, 80), m.dtype); z[:, 0::2] = m; z[:, 1::2] = n; z
    z = v.copy(); z[1:] = z[:-1]; z[::-1] = z; z[5:5] = s; z
    z = m.copy(); z[...] = n[None]; z[None, 0] = v[:40]; z[three] = m[0]; z
    z = m.copy(); before = z.copy(); z[0] = n[0]; before, z
    m.view(np.uint8), m.view(np.int16), m.view(np.float32), m.view(np.uint64), m.view(bl.bfloat16)
    m.T.copy()[:8].T.view(np.uint8), m[:, 8:24].view(np.float64)
    m[::-1, ::-1].view(np.uint16), v.view(v.dtype)
    m.view("<u2"), m.view(">u2"), m.view(">i4"), m.view(">u8"), m.view(np.dtype(">f4")), m.view("u1")
    np.frombuffer(m, np.uint8), np.frombuffer(m, dtype=">i2"), np.frombuffer(m, np.uint32, count=5, offset=3)
    m.byteswap(), m.byteswap().byteswap()
    np.take(v, codes), m.take(signed, axis=0), np.take(m, 7)
    np.take(c, [2, -1], axis=-1), np.take(m, three, 1)
    v[codes], m[signed], m[:, codes], c[..., signed], v[[1, -1, 1]], v[codes[:, :0]], c[1:, ::2, codes]
    c[0, :, signed], c[:, 1, signed], m[None, codes, 1:]
    np.take_along_axis(m, signed[None], 0)
    np.take_along_axis(m[:2], codes, axis=1), np.take_along_axis(m, signed, None)
    bl.dynamic_slice(m, [1, three], [2, 33])
    bl.dynamic_slice(m, [huge, -4], [5, 9], [2, 4]), bl.dynamic_slice(m, pair, [6, 1])
    bl.dynamic_slice(v, [np.argmax(codes[0])], [40])
    bl.dynamic_slice(v, starts=[99], lengths=[67], strides=[99])
    bl.dynamic_update_slice(m, n[:2, :33], [huge, three]), bl.dynamic_update_slice(m, update=n, starts=pair)
    bl.onnx_slice(m, [1], [-1]), bl.onnx_slice(m, [-99], [-99], [-1], [-1])
    bl.onnx_slice(c, pair, [9, 9], axes=[2, 0], steps=pair)
    bl.strided_slice(c, [1, 0, -1], [2, 0, 0], [1, 1, -2], ellipsis_mask=2, end_mask=4, shrink_axis_mask=1)
    bl.strided_slice(m, pair, [0, 9], begin_mask=2, new_axis_mask=1), bl.strided_slice(m, [1], [three])
    bl.slice(m, pair, [-1, 30]), bl.slice(m, [6, 0], [0, -1]), bl.slice(x=v, begin=[three], size=[three])
    bl.split(m, [10, 0, 30], axis=-1) + bl.split(c, pair)
    bl.top_k(v, 5) + bl.top_k(m, 6, axis=0, largest=False) + bl.top_k(c, 0) + bl.top_k(c, k=three, axis=1)
""")

MAKING = rows("""
    v[: m.shape[0]], v[: c.ndim], v[: c[0, 0].size]
    v[: v.itemsize], v[: s.nbytes], v[: len(c)], v[: v.dtype.itemsize]
    np.zeros(5, T), np.ones((2, 33), dtype=T), np.full((3,), 1, T), np.zeros((), T), np.zeros((0, 2), T), v
    np.zeros(3), np.ones(2), np.full(2, 7), np.full(2, 7.5)
    np.full(2, True), np.full((2, 67), v), np.full(3, s)
    np.zeros_like(m), np.ones_like(s), np.full_like(v, 1)
    np.zeros_like(m, dtype=np.int8), np.ones_like(v, shape=(2, 3))
    np.array([1, 0, 1], T), np.array([[1], [0]], dtype=v.dtype)
    np.array(1, T), np.asarray(v, dtype=np.float32), np.array([], T)
    np.array([1, 2]), np.array([1, 2.5]), np.array([True])
    np.array([1 << 63]), np.array([]), np.array([1, s]), np.array(range(3))
    np.arange(5), np.arange(2, 90, 7), np.arange(9, -9, -4)
    np.arange(0), np.arange(5, 1), np.arange(three), v
    np.arange(100, dtype=T), np.arange(3, 120, 5, dtype=T), v
    np.arange(0, 1, 0.1), np.arange(2.0), np.arange(1, 2, 0.125, dtype=np.float32), v
    v + np.uint8(3), v * np.int16(-2), v + np.float32(0.1)
    v + np.float16(2), v * np.uint64(1 << 63), v + np.bool_(True)
    np.int32(v), np.float64(s), np.uint8(3) << 7, np.int8(100) + np.int8(100), np.uint16(7) // 2
    v.astype("uint16"), v.astype(int), v.astype(float)
    v.astype(np.bool_), v.astype("<f4"), v.astype(np.intp, copy=False)
    v.astype(">u2").view(np.uint8)
    np.concatenate([v, signed]), np.stack([v[:40], signed.astype(np.int8)])
    np.hstack([v, signed.astype(np.float16)])
    np.where(codes[0] > 2, v[:35], codes), np.where(signed > 0, m, signed), np.where(m, s, 0)
    z = np.zeros(67, np.int16); z[:] = v; z[::2] |= 256; z[1::2] += z[:-1:2]; z[3] = 7.9; z
    z = np.ones((6, 40), T); z[1:] *= m[1:]; z[:, ::2] += n[:, 1::2]; z[0, :3] = [1, 0, 1]; z
    np.packbits(m), np.packbits(v), np.packbits(m, axis=0)
    np.packbits(c, axis=-1, bitorder="little"), np.packbits(e, axis=1)
    np.unpackbits(v), np.unpackbits(m, axis=0), np.unpackbits(m, -1, bitorder="little"), np.unpackbits(s)
    np.unpackbits(v, count=13), np.unpackbits(m, axis=1, count=-3)
    np.unpackbits(v[:2], count=30, bitorder="little")
""")

REDUCERS = ["sum", "min", "max", "any", "all", "count_nonzero", "bitwise_and.reduce", "bitwise_or.reduce"]
REDUCERS += ["bitwise_xor.reduce", "argmin", "argmax"]
REDUCTIONS = [
    row.replace("F", f"np.{name}")
    for name in REDUCERS
    for row in rows("""
        F(v), F(m), F(m, axis=1), F(c, axis=-2, keepdims=True)
        F(c, axis=None), F(s), F(e, axis=0)
    """)
]
REDUCTIONS += [f"np.{name}(c, axis=(0, 2)), np.{name}(m, axis=())" for name in REDUCERS[:-2]]
REDUCTIONS += [f"np.{name}(e, axis=1)" for name in REDUCERS if name not in ("min", "max", "argmin", "argmax")]
REDUCTIONS += rows("""
    m.min(), m.max(0), m.any(axis=1), m.all(), m.argmin(1)
    m.argmax(), np.amax(v), np.amin(v), m.max(keepdims=True)
    (m > 1).astype(T).sum(), (c > 1).astype(T).sum(axis=(0, 2)), (m > 1).astype(T).sum(0, np.float64)
    m.sum(axis=1, dtype=np.uint8), m.sum(dtype=np.int32), np.sum(v, dtype=bool)
    np.cumsum(v), m.cumsum(), m.cumsum(axis=0), np.cumsum(c, -1), np.cumsum(e, 1), np.cumsum(s)
    np.cumsum(v, dtype=np.uint8), m.cumsum(1, dtype=np.float32)
    m == m.max(axis=1, keepdims=True), m.min(axis=0).max(), np.cumsum(m.max(axis=0))[::-1]
""")


def check_every_type(checker, row, any_nan=True):
    # The interpreter takes every type. Compiled code takes a third of them, which differ between rows.
    for position, (dtype, runs) in enumerate(zip(TYPES, taking_turns(row), strict=False)):
        body = row.replace("(T)", f"({spelled(dtype)})").replace(" T)", f" {spelled(dtype)})")
        body = body.replace("=T)", f"={spelled(dtype)})")
        is_compiled = (position + seed_of(row)) % 3 == 0
        checker.check(body, inputs_for(row, LAYOUTS, dtype), runs if is_compiled else INTERPRETED, any_nan)
    checker.assert_agreed()


@pytest.mark.parametrize("row", MOVEMENT)
def test_movement(checker, row):
    check_every_type(checker, row, any_nan=False)


@pytest.mark.parametrize("row", MAKING + REDUCTIONS)
def test_making_and_reducing(checker, row):
    check_every_type(checker, row)
