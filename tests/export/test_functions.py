"""What an exported function accepts and returns, and what cannot be exported."""

import subprocess

import numpy as np
import pytest

from bench import jobs
from tests.differential.compare import program
from tests.export import harness
from tests.export.open_extents import run

IS_X86 = harness.HOST.architecture == "x86_64"


def add(batch, body, name="trial", **layouts):
    return batch.add(name, program(body, layouts), layouts)


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


def accepted_sizes(batch, body, sizes):
    """Those of the sizes that the export of a function of a vector takes, having checked its results."""
    header, accepted = add(batch, body, x="uint8[-1]"), []
    for size in sizes:
        arrays = {"x": noise(size)}
        status, outputs = batch.call(header, arrays)
        assert status in (harness.OK, harness.BAD_EXTENT)
        if status == harness.OK:
            assert jobs.identical(outputs, run(program(body, arrays), arrays)), size
            accepted.append(size)
    return accepted


SIZES = [*range(50), 499, 500, 501, 776, 777, 778, 779, 1000, 1001, 1002, 5000]


# In each of these, something happens at a size that no sample would come near.
@pytest.mark.parametrize(
    ("body", "least"),
    [
        ("x + 1 if len(x) == 777 else x", 778),
        ("x + 1 if len(x) == 33 else x", 0),
        ("x + 1 if 400 < len(x) < 777 else x", 778),
        ("x + 1 if x.size % 7 == 3 else x", 0),
        ("x[:1000]", 1001),
        ("x[-40:]", 0),
        ("np.concatenate([x, x[100 : 1000 - 2 * len(x)]])", 1001),
        ("np.concatenate([x, x[5 : 30 - 2 * len(x)]])", 0),
        ("x[: abs(len(x) - 499) + 2]", 499),
        ("np.concatenate([x & 0, x[:1] | 255, x & 0])[500]", 502),
        ("np.stack([x & 0, x & 0, x & 0, x | 1], axis=-1).ravel()[len(x)]", 1),
        ("np.roll(x, 45)", 0),
        ("y = x\nfor _ in range(100):\n    y = y * 5 ^ y >> 3\ny[20:22], y[-26:-24]", 21),
        ("(x | 1).sum() > 30", 0),
        ("np.ones(len(x), np.int64).cumsum()[-1] > 30", 1),
    ],
)
def test_what_happens_between_the_samples(batch, body, least):
    assert accepted_sizes(batch, body, SIZES) == [size for size in SIZES if size >= least]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("x.astype(np.int64) * len(x)", "trial.py:5:31: an operand of `*` follows from an open extent"),
        ("x ^ (len(x) & 1024 > 0)", "an operand of `&` follows"),
        ("x + len(x).bit_length()", "the operand of `bit_length` follows"),
        ("x + {777: 1}.get(len(x), 0)", "an argument of dict.get follows"),
        ("x + (len(x) in (5, 777))", "an operand of `in` follows"),
        ("x + (np.int64(len(x)) == 777)", "an argument of np.asarray follows"),
        ("x + (len(x) / 777 == 1)", "an operand of `/` follows"),
        ("n = len(x)\nx + (f'{n}' == '777')", "a value follows"),
        ("n = len(x)\nn ^= 777\nx[:n]", "an operand of `^` follows"),
        ("x + (len(x) // 1000 % 2 == 0)", "cannot export with these extents open"),
        ("x[:: len(x)]", "the step of a slice follows"),
        ("x + np.arange(len(x))", "an argument of np.arange follows"),
        ("x[x]", "looks elements up along an open axis"),
        ("x.argmax()", "cannot export with these extents open"),
        ("x.astype(np.float32).sum()", "cannot export with these extents open"),
        ("bl.dynamic_slice(x, [x[0]], [3])", "places a window at run time along an open axis"),
        ("x.reshape(3, 4)", "none works"),
        ("np.sin(x.reshape(-1, 7))", "np.sin"),
    ],
)
def test_refusals(batch, body, reason):
    with pytest.raises(harness.ExportError) as refusal:
        add(batch, body, x="uint8[-1]")
    assert refusal.value.args[0] == "refused" and reason in refusal.value.args[1]


def test_extents_that_are_compared_must_be_related(batch):
    with pytest.raises(harness.ExportError, match="which of two open extents is larger"):
        add(batch, "np.concatenate([x, y])[len(y) // 4]", x="uint8[n]", y="uint8[m]")


def test_bad_extents_touch_nothing(batch):
    header = add(batch, "x.reshape(len(x), -1, 5)[..., 0] + y[:, None]", x="uint8[-1,-1]", y="uint8[-1]")
    assert header.accepted["n_y_0"] == "equal to n_x_0"
    nothing = {"x": noise(0), "y": noise(0)}
    for extents in (
        [4, 11, 4],
        [4, 10, 5],
        [-4, 10, -4],
        [4, -5, 4],
        [4, 5 << 60, 4],
        [-(1 << 63), 5, -(1 << 63)],
    ):
        assert batch.call(header, nothing, extents=extents).status == harness.BAD_EXTENT


@pytest.mark.parametrize("parts", [0, 3])
def test_a_bad_index_is_reported(batch, parts):
    header = add(batch, "table[x]", x="int16[-1]", table="float32[100]")
    arrays = {"x": noise(500, dtype=np.int16) % 200 - 100, "table": noise(100, dtype=np.float32)}
    assert jobs.identical(batch.call(header, arrays, parts).outputs, [arrays["table"][arrays["x"]]])
    arrays["x"][321] = 100
    assert batch.call(header, arrays, parts).status == harness.BAD_INDEX


def test_scratch_memory_grows_with_the_extents(batch):
    body = (
        "sums = np.cumsum(x, axis=1, dtype=np.uint8)\nnp.cumsum(sums[::-1] ^ 5, axis=0, dtype=np.uint8) + 1"
    )
    header = add(batch, body, x="uint8[-1,-1]")
    assert "SCRATCH_BYTES" not in header.text
    for shape in [(1, 1), (3, 200), (130, 67)]:
        arrays = {"x": noise(*shape)}
        assert jobs.identical(batch.call(header, arrays, parts=2).outputs, run(program(body, arrays), arrays))


def test_top_k_of_open_rows(batch):
    header = add(batch, "bl.top_k(x, 5)[1]", x="int8[-1,40]")
    for rows in (1, 2, 77):
        x = noise(rows, 40, dtype=np.int8) >> 4
        wanted = np.argsort(-x, axis=-1, kind="stable")[:, :5]
        assert jobs.identical(batch.call(header, {"x": x}, parts=3).outputs, [wanted])


def test_the_header_names_the_maths_library(batch):
    header = add(batch, "x % 3", x="float32[-1]")
    assert "It calls fmodf: link with -lm." in header.text
    x = noise(70, dtype=np.float32) / 7
    assert jobs.identical(batch.call(header, {"x": x}).outputs, [x % 3])


def test_a_signalling_nan_fails_a_comparison_on_arm(tmp_path):
    body = "np.where(x > 0, x, np.float32(0)), np.where(x < 1, x, np.float32(1))"
    arrays = {"x": np.tile(np.array([0x7F80_0001, 0xFF97_4153, 0x4000_0000], np.uint32), 11).view(np.float32)}
    with harness.Batch(harness.ARM, tmp_path) as batch:
        outputs = batch.call(add(batch, body, x="float32[-1]"), arrays).outputs
    assert jobs.identical(outputs, run(program(body, arrays), arrays))


def test_two_computed_bytes_as_one_float16_on_arm(tmp_path):
    x = np.array([1, 60], np.uint8)
    with harness.Batch(harness.ARM, tmp_path) as batch:
        header = add(batch, "(x % 61).view(np.float16) * 2", x="uint8[2]")
        assert jobs.identical(batch.call(header, {"x": x}).outputs, [x.view(np.float16) * 2])


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("x.astype(np.uint16) * 3", (3001, 4507)),
        ("np.stack([x, ~x, x >> 1], axis=-1)[:, 1:]", (2003, 4507)),
        ("x.astype(np.float32), x + 1", (2003, 2707)),
    ],
)
def test_outputs_too_large_for_the_cache(batch, body, shape):
    header, arrays = add(batch, body, x="uint8[-1,-1]"), {"x": noise(*shape)}
    assert b"movnt" in subprocess.check_output(["objdump", "-d", batch.folder / "libtrial.a"]) or not IS_X86
    wanted = run(program(body, arrays), arrays)
    for parts, guards_front in [(0, False), (3, True)]:
        assert jobs.identical(batch.call(header, arrays, parts, guards_front).outputs, wanted)


def test_narrowed_planes_interleave_on_arm(tmp_path):
    body = """
y, u = x[0].astype(np.int32) * 70001, x[1, ::2].astype(np.int32).repeat(2) - 128
planes = [y + 90001 * u, y - 50001 * u - 3, y - u]
np.clip(np.stack(planes, axis=-1) >> 16, 0, 255).astype(np.uint8)"""
    arrays = {"x": noise(2, 200)}
    with harness.Batch(harness.ARM, tmp_path) as batch:
        outputs = batch.call(add(batch, body, x="uint8[2,200]"), arrays).outputs
    assert jobs.identical(outputs, run(program(body, arrays), arrays))
