"""The row on programs that nothing was tuned for, and on those that are hard for a fusing compiler."""

import textwrap
from collections.abc import Iterator
from functools import partial

import numpy as np

from bench import jobs
from bench.peers import warm_seconds
from bench.report import Figure, milliseconds, print_table, worst
from bench.session import Session

# The type and shape of `x` and of `y`, and the function's body.
_PROGRAMS: dict[str, tuple[str, str, str]] = {
    "base32": (
        "u1 400000 5",
        "u1 32",
        """
        w = x.astype(np.uint16)
        w = w << 8 | np.roll(w, -1, 1)
        return y[np.stack([w[:, 5 * i // 8] >> (11 - 5 * i % 8) & 31 for i in range(8)], 1)]
        """,
    ),
    "hex_digits": ("u1 1500000", "u1 16", "return y[np.stack([x >> 4, x & 15], 1)]"),
    "mu_law": ("u1 1400000", "i2 256", "return y[x]"),
    "fields_of_13_bits": (
        "u1 1300000",
        "u1",
        "return np.unpackbits(x, bitorder='little').reshape(-1, 13) @ (1 << np.arange(13, dtype=np.uint16))",
    ),
    "fields_of_6_bits": (
        "u1 1500001",
        "u1",
        """
        at = np.arange(2_000_000) * 6
        return ((x[at // 8] | x[at // 8 + 1].astype(np.uint16) << 8) >> at % 8 & 63).astype(np.uint8)
        """,
    ),
    "int16_scores": ("i2 8000 256", "i2 256", "return np.einsum('ij,j', x.astype(np.int32), y)"),
    "two_bit_matvec": (
        "u1 4000 1024",
        "i1 4 1024",
        "return sum(((x >> 2 * k & 3).astype(np.int32) - 1) @ y[k] for k in range(4))",
    ),
    "search_by_bytes": (
        "u1 131072 32",
        "u1 16 32",
        "return np.argsort(np.bitwise_count(y[:, None] ^ x).sum(-1, np.int32), kind='stable')[:, :10]",
    ),
    "search_by_words": (
        "u8 131072 4",
        "u8 16 4",
        "return np.argsort(np.bitwise_count(y[:, None] ^ x).sum(-1, np.int32), kind='stable')[:, :10]",
    ),
    "quantize_by_64": (
        "f4 16000 64",
        "u1",
        "return np.rint(x * (7 / np.abs(x).max(1, keepdims=True))).astype(np.int8)",
    ),
    "histogram_of_12_bits": ("u2 2000000", "u1", "return np.bincount(x >> 4, minlength=4096)"),
    "bright_pixels": ("u2 2000000", "u1", "return x[x > 60000]"),
    "flat_field": ("u1 1200 1600", "u4 1600", "return x * (99999 // (y % 999 + 400)).astype(np.uint8)"),
    "curve_on_the_fly": (
        "u2 2000000",
        "f4",
        "return (np.sqrt(np.arange(1024) * y) * 5).astype('u1')[x >> 6]",
    ),
    "blur_of_a_mosaic": (
        "u2 1200 1600",
        "u1 4096",
        """
        p = np.pad(x >> 6, 1, "reflect")
        planes = [p[1:-1, 1:-1] * 4, (p[1:-1, :-2] + p[1:-1, 2:]) * 2, (p[:-2, 1:-1] + p[2:, 1:-1]) * 2]
        return y[np.stack(planes, -1)]
        """,
    ),
    "wavelet_pyramid": (
        "i4 1024 1024",
        "u1",
        """
        for _ in range(10):
            even, odd = x[::2], x[1::2]
            x = np.concatenate([(even + odd) >> 1, odd - even]).T
        return x
        """,
    ),
    "leaky_integrator": (
        "i1 4000 512",
        "u1",
        """
        levels = [np.zeros(len(x), np.int16)]
        for column in x.T:
            levels.append(levels[-1] - (levels[-1] >> 4) + column)
        return np.stack(levels[1:], 1)
        """,
    ),
    "dark_frame": ("f4 4000 4000", "u1", "return x.mean(0)"),
    "first_flag": ("? 16000000", "u1", "return x.argmax()"),
    "three_flags": ("u1 16000000", "u2 3", "return np.unpackbits(x)[y]"),
    "first_offsets": ("u1 16000000", "u1", "return x.cumsum()[:8]"),
    "sorted_keys": ("u4 1000000", "u1", "return np.sort(x)"),
}
# Below this, the fixed cost of a call would decide.
_SHORTEST_SECONDS = 50e-6


def _array(rng: np.random.Generator, layout: str) -> np.ndarray:
    code, *extents = layout.split()
    dtype, shape = np.dtype(code), [int(extent) for extent in extents]
    if dtype.kind in "fb":
        values = np.asarray(rng.random(shape))
        return values > 0.5 if dtype.kind == "b" else values.astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def beside_numpy(session: Session) -> Iterator[Figure]:
    rows, speeds, compiles, waits = [], {}, {}, {}
    for name, (x, y, body) in _PROGRAMS.items():
        rng, program = np.random.default_rng(0), session.folder / f"{name}.py"
        lines = textwrap.indent(textwrap.dedent(body), "    ")
        program.write_text(f"import numpy as np\n\ndef {name}(x, y):\n{lines}\n")
        arrays = {"x": _array(rng, x), "y": _array(rng, y)}
        plain, arguments = partial(jobs.load(program), **arrays), session.arguments(program, arrays)
        session.check(arguments, [np.asarray(plain())])
        ours, numpy_s = session.time(arguments), warm_seconds(plain, 0.2)
        interpreted, automatic = (
            session.time([*arguments[:-1], engine], 0)["first_s"] for engine in ("interpreter", "auto")
        )
        speeds[name] = max(numpy_s, _SHORTEST_SECONDS) / max(ours["warm_s"], _SHORTEST_SECONDS)
        compiles[name], waits[name] = ours["compile_s"], automatic / max(interpreted, 0.01)
        times = ours["compile_s"], interpreted, automatic, ours["warm_s"], numpy_s
        rows.append([name, *map(milliseconds, times), f"{numpy_s / ours['warm_s']:.2f}"])
    header = ["job", "compile", "interpreted", "first call, `auto`", "Bitlathe", "NumPy", "NumPy ÷ Bitlathe"]
    print_table("Everyday programs, in milliseconds", header, rows)
    yield from worst("everyday programs: speed over NumPy", speeds, "at least", 1)
    yield from worst("everyday programs: seconds to compile", compiles, "at most", 1)
    yield from worst("everyday programs: first call with `auto` over the interpreter's", waits, "at most", 2)
