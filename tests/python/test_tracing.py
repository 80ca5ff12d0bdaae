"""Functions as people write them compile whole, and give NumPy's result."""

import collections
import dataclasses
import functools
import threading

import numpy as np
import pytest

import bitlathe as bl
from bench import jobs
from tests.differential.compare import program
from tests.differential.tables import rows
from tests.python import other_module
from tests.python.checks import assert_as_numpy, assert_same, quietly, random_bytes, runs_of

TABLE = np.arange(256, dtype=np.int16)[::-1] * 3
TABLES = {"squares": np.arange(256) ** 2}


def function_of(row):
    """It has no source file, as one typed at a prompt has none."""
    scope = {"TABLE": TABLE, "TABLES": TABLES, "other": other_module, "functools": functools}
    exec(compile(program(row.replace("; ", "\n"), ["x"]), "row.py", "exec"), scope)
    return scope["f"]


@pytest.mark.parametrize("name", jobs.WORKLOADS + jobs.FORMATS + jobs.PIPELINES)
def test_examples(client, name):
    arrays = jobs.inputs(name, "tiny")
    assert_same(
        client.jit(jobs.load(jobs.path(name)), engine="jit", strict=True)(**arrays),
        jobs.expected(name, arrays),
    )


TABLES_AND_HELPERS = rows("""
    TABLE[x], TABLE.take(x), np.take(TABLE, x), TABLES["squares"][x], TABLE.reshape(64, 4)[x >> 2, ::-1]
    TABLE[x[0, 0]], TABLE.reshape(16, 16)[x >> 4, x & 15]
    other.DOSAGES[other.two_bit_codes(x)], other.gamma_table()[x], other.Doubled.decode(x)
    other.Frame(x.shape)(x, shift=3), functools.partial(other.Frame(x.shape), shift=1)(*[x], **{})
    [other.two_bit_codes(row) for row in x] + [functools.reduce(lambda a, b: TABLE[a & 255] ^ b, x)]
    import numpy as late; from numpy import zeros; o = zeros(12) + late.ones(12); o[1:] = x[0, 1:]; o
    np.sort(np.sin(np.arange(256.0)))[x], np.frombuffer(bytes(range(256)), np.uint8)[::-1][x]
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1); bits[x], bits.sum(1)[x]
    x[:, [3, 0]], x[np.array([True, False] * 3)], x[[0, 1], [2, 3]], x[:, TABLE[-3:]], x[[]]
    assert isinstance(x, np.ndarray) and type(x) is np.ndarray and np.isscalar(x[0, 0]); x + 1
    np.uint32(x) << 20, np.float16(x[0, 0]), np.asarray(x, dtype=">i4") - 1, np.array([x[0, 0], x[1, 1]])
    np.frombuffer(x.tobytes()[2:], ">u2"), np.frombuffer(x, "<i4", 3, 1), sum(x), [*x][2]
    np.diff(x), np.rot90(x), np.append(x, 1), np.pad(x, 1, constant_values=((1, 2), (3, 4))), np.ptp(x)
    np.zeros((200, 50)) + x[0, 0], np.arange(9000).reshape(-1, 3) + x[0, :3]
    np.full((2, 12), x[0], order="F"), int.from_bytes(np.array([1, 2], np.uint16), "little") + np.int32(x)
    np.arange(3), np.uint8(7), 5, x
    x.view(np.int8, np.ndarray) + np.size(x, 0), x.astype(np.result_type(x, np.float16)), [*reversed([x, ~x])]
    np.unpackbits(x, 1).reshape(-1, 12) @ (1 << np.arange(12)), np.delete(x, slice(2, None, 3), 1), x.var(0)
    bl.unpack_bits(x, 12), bl.unpack_bits(x, 3, "little", True)
    bl.pack_bits(x, 5), bl.pack_bits(x, 9, "little")
""")

BUFFERS = rows("""
    o = np.empty((6, 24), np.uint16); o[:, 0::2] = x; o[:, 1::2] = x >> 4; o[:, ::3] |= 256; o
    o = np.zeros((6, 12), np.int16); even = o[:, ::2]; o[:] = x; even += 1; o, even
    o = np.zeros(72, np.uint8); v = o.reshape(6, 12).T; v[3:] = x.T[3:]; o, o.view(">u4")
    o = np.zeros((6, 12), ">u4"); o.view(np.uint8)[:, 1::4] = x; o, o >> 8
    o = np.ones_like(x); a, b = np.hsplit(o, 2); np.add(x[:, :6], 1, out=b); a -= b; o
    o = np.empty((50, 100, 4), np.uint8); o[..., 3] = 255; o[..., :3] = x[0, :3]; o
    o = TABLE[:12].copy(); o += x[0]; o[0] = 7; o.fill(o[1]); o
    o = np.zeros(x.shape); [np.copyto(row, x[i]) for i, row in enumerate(o)]; o
    o = np.zeros(144, np.int32); np.concatenate([x.ravel(), x.ravel()], out=o); o
    o = x.astype(np.int16); o[o > 127] = -1; o[:, [4, 1]] = x[:, :2]; o[x[:, 0] > 99, 2:] = 5; o
    o = x.copy(); o[..., [3, -1, 3]] = x[0, :3]; o[[1, 0], ::2] = 7; x[[2, 4]] = o[:2]; o
    o = x[0].copy(); o[:] = o[::-1]; np.uint8(TABLE).take(o, out=o); np.copyto(o, 7, where=o > 99); o
    o = x.copy(); np.negative(x, out=o, where=x > 99); o[1:] += o[:-1]; o[::-1] = o; o
    o = x.copy(); first = o[0, 0]; total = first; total += 1; o[0, 0] = 9; first, total, o
    o = x.T + 1; v = o.reshape(-1); w = o.T.reshape(-1); o[0] = 0; v, w
    o = x.copy(); v = np.broadcast_to(o[0], (3, 12)); w = o.astype(np.uint8, copy=False); o ^= 5; v, w
    x[1:, ::2] >>= 1; x.reshape(-1)[0] = 3; x + 1
    x.byteswap(inplace=True); np.flip(x)[0] = 0; x
""")


NUMBERS = rows("""
    z = (x - 99.0) * 0; np.minimum(z, 0), np.maximum(0, z), np.minimum(z, -z)
    z = np.float16(x - 99.0) * 0; np.maximum(z, 0), np.minimum(-z, z), z.clip(0, 1)
    z = np.float32(x - 99.0) * 0; z.clip(0), z.clip(max=0), np.clip(z, -z, 1), np.clip(z, -1, -z)
    z = np.float32(x - 99.0) * 0; z.clip(0, 1), z.clip(-1, -0.0)
    w = np.tile(x, 99) * np.float32(0.1); w.sum(), w.T.sum(), w.sum(0), w.T.sum(0), w[:, ::-3].sum(1)
    w = np.tile(x, 99); w.mean(1), np.mean(w.T / 3), w.T.mean(dtype=np.float32)
    w = np.tile(x, (40, 9)).reshape(40, 6, -1).transpose(1, 2, 0) / 7; w.sum((0, 2)), w.sum(1, keepdims=True)
    np.rint((x - 99.0) / 9).astype(np.uint8), 2.0 ** (np.float32(x & 15) - 7), (x / 3) ** 2, (x / 3) ** 0.5
    x == -1, x < 300, x**2, (x > 9) ** 2, divmod(x, 7), abs(-x), np.add(x, x, dtype=np.int16)
""")

PARTLY_COMPILED = rows("""
    list(map(other.two_bit_codes, x)), TABLE.reshape(64, 4)[x[0, 0] >> 2]
    o = x.copy(); row = o[x[0, 0] % 6]; o += 1; row
    o = x.copy(); v = o[1:]; o.shape = (-1,); o.dtype = np.uint16; o[20] = 1; o, v
    y = np.zeros(12); v = memoryview(y); y[:] = x[0]; y, np.asarray(v) + 1
    y = np.eye(6); v = y.diagonal(); y[0] = x[0, 0]; v + 1
    np.dstack([x] * (x[0, 0] % 3 + 1)), np.frombuffer(f"{x.max()} {x[0]!r}".encode(), "u1")
    m = (x & 3).view(bool); m.view(np.uint8), ~m
    s = x[0, 0]; np.array([isinstance(s, np.uint8), s is s, hash(s) == hash(int(s)), s in {s}, s in x])
""")


@pytest.mark.parametrize("row", TABLES_AND_HELPERS + BUFFERS + NUMBERS + PARTLY_COMPILED)
def test_as_numpy(client, row):
    assert_as_numpy(client, function_of(row), random_bytes(6, 12), strict=row not in PARTLY_COMPILED)


STEPS = rows("""
    a.T
    a[::-1]
    a[..., 1:]
    a[..., ::2]
    a[None]
    a.reshape(-1)
    a.reshape(2, -1)
    a.reshape(-1, 2, order="F")
    a.ravel()
    a.ravel("K")
    a.flatten()
    a.squeeze()
    np.moveaxis(a, 0, -1)
    np.ascontiguousarray(a)
    np.asarray(a, order="F")
    a.copy()
    np.copy(a)
    a.astype(np.uint16, copy=False)
    a.astype(np.int16)
    a.view(np.int16)
    a.view(">u2")
    a.byteswap()
    np.zeros_like(a)
    a + 1
    a ^ a[..., :1]
    np.where(a > 9999, a, 0)
    np.stack([a, a], -1)
    np.concatenate([a, a])
    np.roll(a, 1, 0)
    np.pad(a, 1)
    a[..., [0, 0]]
    a.take([0, 0], -1)
    a.repeat(2, 0)
    a.cumsum(0, np.int16)
    a.max(0, keepdims=True)
""")


def random_sharing(rng, x):
    """Statements that take views and copies of earlier arrays, and write to some of them."""
    lines, scope = ["v = [x, np.ones((4, 6), np.uint16), x.T.copy()]"], {"np": np, "x": x.copy("K")}
    exec(lines[0], scope)
    while len(lines) < 14:
        count = len(scope["v"])
        chosen = f"v[{rng.integers(max(count - 4, 0), count)}]"
        line = f"a = {chosen}; v.append({rng.choice(STEPS)})"
        if rng.random() < 0.3:
            line = f"{chosen}[..., -1] ^= x.ravel()[{len(lines)}] >> 1"
        try:
            exec(line, scope)
            lines.append(line)
        except (ValueError, IndexError, TypeError):
            pass
    return "; ".join([*lines, "v"])


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 2000), marks=pytest.mark.long)])
def test_arrays_share_memory_when_numpys_do(client, seeds):
    for seed in seeds:
        x = np.asarray(random_bytes(2, 4, 6).view(np.uint16), order="CF"[seed % 2])
        row = random_sharing(np.random.default_rng(seed), x)
        try:
            assert_as_numpy(client, function_of(row), x, strict=False)
        except AssertionError:
            pytest.fail(row)


def test_a_table_built_on_first_use_is_left_a_real_array(client, monkeypatch):
    monkeypatch.setattr(other_module.Codec, "table", None)
    client.jit(other_module.Codec.decode)(random_bytes(9))
    assert type(other_module.Codec.table) is np.ndarray


def test_other_threads_see_plain_numpy_during_a_trace(client):
    seen = []

    def look():
        seen.extend([type(np.empty(3)), type(other_module.two_bit_codes(random_bytes(2))), type(TABLE)])

    def function(x):
        thread = threading.Thread(target=look)
        thread.start()
        thread.join()
        return TABLE[other_module.two_bit_codes(x)]

    client.jit(function)(random_bytes(9))
    assert seen == [np.ndarray] * 3


def test_pythons_own_features_survive_the_hooks(client):
    def function(x, *rest, **named):
        def halves():
            yield from (x[: len(x) // 2], x[len(x) // 2 :])

        try:
            {}["missing"]
        except KeyError:
            with np.errstate(all="ignore"):
                parts = {f"part{i:02}": TABLE[half] for i, half in enumerate(halves())}
        match rest, x[0], x:
            case [first, *_], np.uint8(), np.ndarray() if any(value > 1 for value in named.values()):
                parts["first"] = x + first
        while len(parts) < 4:
            parts["last"] = max(parts.values(), key=len)[1:]
        return parts

    x = random_bytes(10)
    with quietly():
        assert_same(client.jit(function, engine="jit")(x, 1, 2, k=3), function(x, 1, 2, k=3))


def test_a_number_that_keeps_changing_is_compiled_twice(client):
    jitted, x = client.jit(lambda x, gain, by: (x >> by) * gain - 1.25, engine="jit"), random_bytes(999)
    before = client.stats()["kernel_compiles"]
    for i in range(40):
        assert_same(jitted(x, i / 7, i % 5), (x >> i % 5) * (i / 7) - 1.25)
    assert client.stats()["kernel_compiles"] - before <= 2


def test_small_inputs_may_decide_shapes_and_branches(client):
    def function(x, bounds, flip):
        return np.zeros(bounds[0]), x[bounds[0] : int(bounds[1])][
            :: {True: -1, False: 1}[flip] if flip else 1
        ]

    jitted, x = client.jit(function, strict=True), random_bytes(99)
    for bounds, flip in [([1, 5], True), ([2, 9], True), ([2, 9], False), ([1, 5], True)]:
        arguments = (x, np.array(bounds), np.bool_(flip))
        assert_same(jitted(*arguments), function(*arguments))


def test_a_moving_window_is_traced_once(client):
    def window(x, start):
        return bl.dynamic_slice(x, [start], [4])

    jitted, x = client.jit(window, strict=True), random_bytes(99)
    with runs_of(window) as runs:
        for start, first in [(3, 3), (-1, 0), (500, 95)]:
            assert_same(jitted(x, np.int64(start)), x[first : first + 4])
    assert len(runs) == 1


def test_structures_go_in_and_come_out(client):
    Pair = collections.namedtuple("Pair", "low high")

    @dataclasses.dataclass(frozen=True)
    class Decoded:
        pair: Pair
        total: np.uint64
        note: str

    inner = client.jit(lambda x: Pair(x & 15, x >> 4))
    x = random_bytes(9)
    outer = client.jit(lambda planes: Decoded(inner(planes["y"][0]), planes["y"][0].sum(), "ok"), strict=True)
    got = outer({"y": [x]})
    assert_same([got.pair.low, got.pair.high], [x & 15, x >> 4])
    assert (type(got.total), got.total, got.note) == (np.uint64, x.sum(), "ok")


def test_what_is_kept_is_real(client):
    kept, x = [], random_bytes(99)
    client.jit(
        lambda x: kept.append((x + 1, [x.max()], (lambda least: lambda: least)(x.min()))), strict=True
    )(x)
    array, (largest,), smallest = kept[0]
    assert (type(array), type(largest), type(smallest())) == (np.ndarray, np.uint8, np.uint8)
    assert_same([array, largest, smallest()], [x + 1, x.max(), x.min()])


def test_an_intermediate_may_be_larger_than_memory(embedded_client):
    side = 1 << 20
    corner = embedded_client.jit(lambda x: (x[:, None] ^ x)[-2:, :3].copy())
    x = random_bytes(side)
    assert_same(corner(x), x[-2:, None] ^ x[:3])


def test_bfloat16(client):
    def function(x):
        return (
            x * 2,
            x * 2.5,
            x + x,
            x.astype(np.float32).astype(bl.bfloat16),
            (x * np.float64(1.1)).astype(x.dtype),
        )

    assert_as_numpy(client, function, np.linspace(-3, 3, 50).astype(bl.bfloat16), strict=False)
