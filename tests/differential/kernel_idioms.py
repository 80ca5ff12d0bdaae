"""Seeded programs in the forms for which lowering and the vectoriser have mechanisms of their own."""

from typing import NamedTuple

import numpy as np

from tests.differential import compare, data

NARROW = ["int8", "uint8", "int16", "uint16"]


class Case(NamedTuple):
    source: str
    inputs: dict

    def __str__(self):
        return compare.describe(self.source, self.inputs)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def count(rng):
    return pick(rng, 1, 3, 8, 17, 33, 64, 131)


def dot_products(rng):
    terms, wide = pick(rng, 4, 8, 16, 32, 64, 100, 768), pick(rng, "int16", "int32", "uint32", "int64")
    left = pick(rng, "W(x)", "(W(x & 15) - 8)", "W(x >> 3)").replace("W", f"np.{wide}")
    total = pick(rng, wide, "int32", "int64")
    layouts = {"x": (pick(rng, *NARROW), count(rng), terms), "y": (pick(rng, *NARROW), terms)}
    return f"({left} * y.astype(np.{wide})).sum(-1, dtype=np.{total})", layouts


def nibble_products(rng):
    joined = "np.concatenate([x & 15, x >> 4], -1).astype(np.int32)"
    half, blocks = pick(rng, 4, 8, 16, 32), count(rng)
    layouts = {"x": ("uint8", 3, blocks, half), "y": ("int8", blocks, 2 * half)}
    return f"(({joined} - {pick(rng, 0, 8)}) * y).sum(-1, dtype=np.int32)", layouts


def short_rows(rng):
    dtype = pick(rng, *data.INTEGERS, "float16", "float32", "float64")
    forms = ["np.abs(x).max(-1)", "np.abs(x).min(-1)", "(x > 0).sum(-1)"]
    if "int" in dtype:
        forms += ["x.sum(-1)", "x.max(-1)", "x.sum(-1, dtype=np.uint8)", "np.bitwise_xor.reduce(x, -1)"]
        forms += ["np.bitwise_count(x ^ x[0]).sum(-1, dtype=np.int32)", "x.prod(-1, dtype=np.int32)"]
    return pick(rng, *forms), {"x": (dtype, count(rng), pick(rng, 4, 8, 16, 32, 64))}


def tables(rng):
    entries, dtype = pick(rng, 17, 32, 33, 64, 100, 128, 129, 200, 256), pick(rng, *NARROW, "bool", "float32")
    index = "x" if entries == 256 else pick(rng, f"x % {entries}", f"np.minimum(x, {entries - 1})")
    return f"y[{index}]", {"x": ("uint8", pick(rng, 15, 16, 33, 999)), "y": (dtype, entries)}


def fields_by_index(rng):
    width, groups = rng.integers(1, 17), count(rng)
    body = f"""at = np.arange({8 * groups - pick(rng, 0, 3)}) * {width}
wide = np.concatenate([x, np.zeros(2, np.uint8)]).astype(np.uint32)
(wide[at >> 3] | wide[at // 8 + 1] << 8 | wide[(at >> 3) + 2] << 16) >> at % 8 & {(1 << width) - 1}"""
    return body, {"x": ("uint8", width * groups)}


def fields_by_weights(rng):
    width, order = rng.integers(2, 17), pick(rng, "big", "little")
    weights = f"(1 << np.arange({width}))[::{pick(rng, 1, -1)}]"
    bits = f"np.unpackbits(x, bitorder='{order}').reshape(-1, {width})"
    dtype = pick(rng, "uint8", "int16", "uint16", "int64")
    return f"({bits} * {weights}).sum(1).astype(np.{dtype})", {"x": ("uint8", width * count(rng))}


def interleaved_stencils(rng):
    reach, mode = pick(rng, 1, 2, 3), pick(rng, "reflect", "edge", "wrap", "constant")
    rows, columns = pick(rng, 4, 36, 70), pick(rng, 34, 38, 66, 130)
    body = f"""p = np.pad(x + 1, {reach}, '{mode}')
at = [p[i : i + {rows}, j : j + {columns}] for i in (0, {reach}, {2 * reach}) for j in (0, {2 * reach})]
z = np.zeros(({rows}, {columns}, 3), x.dtype)
for k in range(12):
    z[k % 2 :: 2, k // 2 % 2 :: 2, k // 4] = (at[k % 6] ^ at[k // 2] >> 1)[k % 2 :: 2, k // 2 % 2 :: 2]
z"""
    return body, {"x": (pick(rng, *NARROW), rows, columns)}


def few_of_many(rng):
    many = pick(rng, "np.unpackbits(x)", "np.stack([x, ~x, x >> 1], 1).ravel()", "np.cumsum(x)")
    return f"{many}[y], {many}[:{count(rng)}]", {"x": ("uint8", 999), "y": ("int8", 3)}


def shifted_bytes(rng):
    shift, width = pick(rng, "<<", ">>"), pick(rng, 2, 4, 8)
    arms = ", ".join(f"x[:, {i}] {shift} {rng.integers(8)}" for i in range(width))
    return f"np.stack([{arms}], 1)", {"x": (pick(rng, "uint8", "uint8", "int8"), count(rng), width)}


def searches(rng):
    """Hits lie on each side of the ends of the parts that a search takes."""
    length = pick(rng, 8193, 16384, 41000, 180_001)
    x = np.zeros(length, np.uint8)
    hits = rng.choice([0, 8191, 8192, 40959, 40960, length - 1, length, length], pick(rng, 1, 2))
    x[hits[hits < length]] = pick(rng, 1, 2, 255)
    tests = pick(rng, "(x != 0)", "x.view(np.bool_)", "(x[::-1] > 0)")
    body = f"t = {tests}\nt.any(), t.argmax(), (~t[1:]).all(), (~t[2:]).argmin(), x[3:].argmax()"
    return pick(rng, body, "x.view(np.bool_).all()"), {"x": pick(rng, x, x, 2 - np.minimum(x, 2))}


def nearest(rng):
    dtype = pick(rng, "uint8", "int16", "int32", "float16", "float32", "float64", "uint64")
    rows, k = pick(rng, 1, 3, 4, 17, 70), pick(rng, 1, 10, 100)
    length = max(33_000, (1 << 20) // rows // np.dtype(dtype).itemsize) + pick(rng, 1, 64, 2047)
    scores = "np.where(y[:, None, 0] > 0, x[:, 0], -x[:, 1])"
    if "int" in dtype:
        scores = pick(rng, scores, f"np.bitwise_count(y[:, None] ^ x).sum(-1, dtype=np.{dtype})")
    found = f"bl.top_k({scores}, {k}, largest={pick(rng, True, False)})"
    return found + pick(rng, "", "[0]", "[1]"), {"x": (dtype, length, 2), "y": (dtype, rows, 2)}


def sorted_values(rng):
    dtype = pick(rng, *data.INTEGERS, "bool", "float16", "float32", "float64")
    rows, length = pick(rng, 1, 3), pick(rng, 10, 33, 999)
    x = pick(rng, (dtype, rows, length), rng.uniform(0, 99, (rows, length)).astype(dtype))
    part = pick(rng, "", f"[:, : {length // 2}]", "[:, :3]", "[:, ::-2]")
    return f"np.sort(x, kind='stable'){part}", {"x": x}


def recurrences(rng):
    step = pick(rng, "np.clip(s + x[:, i], -300, 300)", "s - (s >> 2) + x[:, i]", "s ^ x[:, i]")
    body = f"""s, steps = x[:, 0].astype(np.int32), []
for i in range(x.shape[1]):
    s = {step}
    steps.append({pick(rng, "s", "s.astype(np.int16)")})
np.stack(steps, {pick(rng, 0, 1)})"""
    return body, {"x": (pick(rng, *NARROW), count(rng), pick(rng, 63, 64, 83))}


FORMS = [
    dot_products,
    nibble_products,
    short_rows,
    tables,
    fields_by_index,
    fields_by_weights,
    interleaved_stencils,
    few_of_many,
    shifted_bytes,
    searches,
    nearest,
    sorted_values,
    recurrences,
]


def generate(seed):
    rng = np.random.default_rng(seed)
    body, layouts = FORMS[seed % len(FORMS)](rng)
    inputs = {
        name: layout if isinstance(layout, np.ndarray) else data.random_array(rng, layout[0], layout[1:])
        for name, layout in layouts.items()
    }
    return Case(compare.program(body, inputs), inputs)
