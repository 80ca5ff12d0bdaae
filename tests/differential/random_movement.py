"""Random statements that move data. Each function adds a few to a draft."""

import numpy as np

from tests.differential.data import INTEGERS, spelled


def index(d):
    x = d.operand(min_rank=1)
    d.let(f"{x}[{d.any_index(x)}]")


def along(x, axis, entry):
    return f"{x}[{':, ' * (axis % x.ndim)}{entry}]"


def neighbours(d):
    x = d.operand(min_rank=1)
    axis, gap = d.axis(x), d.pick(1, 1, 2, 3)
    a, b = d.pick((f"{gap}:", f":-{gap}"), (":-1:2", "1::2"), (":", "::-1"))
    d.let(f"{along(x, axis, a)} {d.pick('+', '^', '-', '|', '<')} {along(x, axis, b)}")


def split(d):
    x = d.operand(min_rank=1)
    axis = d.axis(x)
    cuts = sorted(d.randint(0, x.shape[axis]) for _ in range(2))
    sizes = np.diff([0, *cuts, x.shape[axis]]).tolist()
    pieces = d.pick(
        f"np.split({x}, {cuts}, axis={axis})",
        f"np.array_split({x}, 3, axis={axis})",
        f"bl.split({x}, {sizes}, axis={axis})",
        f"np.{d.pick('hsplit', 'vsplit')}({x}, {cuts})",
    )
    order = d.pick([0, 1, 2], d.sample(range(3), d.randint(1, 3)))
    d.let(
        d.pick(f"{pieces}[{d.randrange(3)}]", f"np.concatenate([{pieces}[i] for i in {order}], axis={axis})")
    )


def rearrange(d):
    x = d.operand(min_rank=1)
    a = d.axis(x)
    forms = [
        f"np.flip({x}, {a})",
        f"np.flip({x})",
        f"np.roll({x}, {d.randint(-40, 40)}, {d.pick(a, a, None)})",
    ]
    forms += [f"np.expand_dims({x}, {a})", f"np.squeeze({x})", f"np.ascontiguousarray({x})"]
    d.let(d.choice(forms))


def transpose(d):
    x = d.operand(min_rank=2)
    a, b = d.sample(range(x.ndim), 2)
    order = d.sample(range(x.ndim), x.ndim)
    d.let(
        d.pick(
            f"{x}.T", f"{x}.transpose({order})", f"np.swapaxes({x}, {a}, {b})", f"np.moveaxis({x}, {a}, {b})"
        )
    )


def reshape(d):
    x = d.operand(min_rank=1)
    axis = d.randrange(x.ndim)
    merged = d.pick(1, 1, 2, x.ndim)
    size = int(np.prod(x.shape[axis : axis + merged]))
    factor = d.choice([n for n in range(2, 35) if size % n == 0] or [1])
    middle = d.pick([-1], [-1, factor], [-1, factor], [factor, -1])
    shape = f"{x}.shape[:{axis}] + {tuple(middle)} + {x}.shape[{axis + merged}:]"
    d.let(f"{x}.reshape({shape})" if d.chance(0.85) else f"{x}.{d.pick('ravel', 'flatten')}()")


def replicate(d):
    x = d.operand()
    d.need(x.size * 16 <= d.max_size)
    axis = d.axis(x, extra=1)
    shape = list(np.expand_dims(x.array, axis).shape)
    shape[axis] = d.pick(2, 3, 4, 8, 9, 16)
    forms = [f"np.broadcast_to(np.expand_dims({x}, {axis}), {shape})"]
    forms += [f"np.tile({x}, {[d.randint(1, 3) for _ in range(d.randint(1, 2))]})"]
    forms += [f"np.repeat({x}, {d.pick(2, 2, 3, 4, 8)}, axis={d.axis(x) if x.ndim else None})"]
    d.let(d.choice(forms))


def concatenate(d):
    x = d.operand(min_rank=1)
    axis = d.axis(x)
    shape = list(x.shape)
    pieces = [x]
    for _ in range(d.randint(1, 3)):
        shape[axis] = d.pick(x.shape[axis], d.randint(0, 4), d.long_extent())
        constant = f"np.full({shape}, {d.number(x.dtype)}, {spelled(x.dtype)})"
        sliced = along(x, axis, d.any_slice(x.shape[axis]))
        pieces.insert(d.randint(0, len(pieces)), d.pick(d.like(x, shape), sliced, sliced, constant))
    d.let(f"np.concatenate([{', '.join(map(str, pieces))}], axis={axis})")


def stack(d):
    x = d.operand()
    operator = "*" if x.kind == "f" else d.pick("&", "^", ">>", "+")
    arms = [d.pick(x, d.like(x), f"{x} {operator} {d.number(x.dtype)}") for _ in range(d.pick(2, 2, 3, 4, 5))]
    arms = f"[{', '.join(map(str, arms))}]"
    named = f"np.{d.pick('hstack', 'vstack', 'dstack')}({arms})"
    d.let(named if d.chance(0.15) else f"np.stack({arms}, axis={d.axis(x, extra=1)})")


def pad(d):
    x = d.operand(min_rank=1)
    d.need(x.ndim <= 3)
    widths = [(d.pick(0, 0, 1, 2, 9), d.pick(0, 0, 1, 3)) for _ in x.shape]
    mode = d.pick("'edge'", "'reflect'", "'wrap'", "'constant'", f"constant_values={d.randint(0, 100)}")
    d.let(f"np.pad({x}, {widths}, {mode})")


def assign(d):
    x = d.operand(min_rank=1)
    updates = []
    for _ in range(d.randint(1, 3)):
        window = d.any_index(x, new_axes=False)
        own = f"{x}[{window}]"
        target = d.value_of(own)
        operator = d.pick("=", "=", "=", "+=", "*=" if x.kind == "f" else d.pick("|=", "^=", "&="))
        mirrored = f"np.flip(${own.removeprefix(x.name)})"
        updates.append(
            f"$[{window}] {operator} {d.pick(d.partner(target), d.partner(target), own, mirrored)}"
        )
    start = d.pick(f"{x}.copy()", f"{x}.copy()", f"np.zeros_like({x})", f"np.ones({x}.shape, {x}.dtype)")
    d.let(start, *updates)


def view(d):
    x = d.operand()
    dtype = np.dtype(d.any_type())
    group = dtype.itemsize // x.dtype.itemsize
    whole = f"{x}[..., : {x}.shape[-1] // {group} * {group}]" if group > 1 else x
    if dtype.kind in "iu" and d.chance(0.25):
        d.let(f"{whole}.view('>{dtype.kind}{dtype.itemsize}').astype({spelled(dtype)})")
    else:
        d.let(f"{whole}.view({spelled(dtype)})")


def pack(d):
    x = d.operand("biu", min_rank=1)
    options = f"axis={d.pick(-1, -1, d.axis(x), None)}, bitorder='{d.pick('big', 'little')}'"
    if d.chance(0.5):
        d.let(f"np.packbits({x}{d.pick('', f' > {d.number(x.dtype)}', ' & 1')}, {options})")
    else:
        count = d.pick("", "", f", count={d.randint(-7, 70)}")
        d.need(x.size > 0)  # NumPy leaves the padding of an empty array uninitialised.
        d.let(f"np.unpackbits({x}.astype(np.uint8), {options}{count})")


def positions(d, shape, size):
    """Indices into an axis of this size, some of them negative."""
    d.need(size > 0)
    dtype = np.dtype(d.choice(INTEGERS[:-1]))
    limits = np.iinfo(dtype)
    return d.input_of(d.rng.integers(max(-size, limits.min), min(size, limits.max), shape, dtype))


def look_up(d):
    x = d.operand("iu")
    size, dtype = d.pick(2, 4, 4, 8, 16, 16, 17, 32, 64, 100), d.any_type()
    table = (
        d.table(dtype, size)
        if size <= 32 and d.chance(0.7)
        else d.new_input(dtype, [size, *d.pick([], [], [3])])
    )
    codes = f"{x} & {size - 1}" if size & (size - 1) == 0 else f"{x} % {size}"
    d.let(f"{table}[{codes}]")


def gather(d):
    x = d.operand(min_rank=1)
    axis = d.axis(x)
    size, shape = x.shape[axis], list(x.shape)
    shape[axis] = d.pick(1, 3, 17)
    if d.chance(0.3):
        d.let(f"np.take_along_axis({x}, {positions(d, shape, size)}, {axis})")
        return
    where = positions(d, d.pick((), (5,), (33,), (2, 3)), size)
    where = where if d.chance(0.5) else [d.randrange(-size, size) for _ in range(d.pick(1, 3, 4, 8))]
    d.let(d.pick(f"np.take({x}, {where}, axis={axis})", along(x, axis, where)))


def start(d, size):
    """A window's start: a literal, a scalar input, or computed from bulk data."""
    pick, literal = d.random(), d.randint(-2, size + 2)
    if pick < 0.4:
        return literal
    if pick < 0.55:
        return f"np.argmax({d.choice(d.values)})"
    return d.new_input(d.choice(INTEGERS), ()) if pick < 0.7 else d.input_of(np.array(literal))


def window(d):
    x = d.operand(min_rank=1)
    d.need(x.size > 0)
    starts = f"[{', '.join(str(start(d, size)) for size in x.shape)}]"
    lengths = [d.pick(size, d.randint(1, size)) for size in x.shape]
    if d.chance(0.5):
        d.let(f"bl.dynamic_slice({x}, {starts}, {lengths}, {[d.pick(1, 1, 1, 2, 3) for _ in x.shape]})")
    else:
        d.let(f"bl.dynamic_update_slice({x}, {d.like(x, lengths)}, {starts})")


def dialect(d):
    x = d.operand(min_rank=1)

    def listed(values):
        return d.input_of(np.array(values, np.int64)) if d.chance(0.3) else values

    def bounds(sizes):
        return listed([d.pick(d.randint(-n - 1, n + 1), 0, -1, (1 << 63) - 1, -(1 << 63)) for n in sizes])

    axes = d.sample(range(x.ndim), d.randint(1, x.ndim))
    steps = listed([d.pick(1, 1, 2, 3, -1, -2) for _ in axes])
    if d.chance(0.4):
        sizes = [x.shape[axis] for axis in axes]
        d.let(f"bl.onnx_slice({x}, {bounds(sizes)}, {bounds(sizes)}, {listed(axes)}, {steps})")
    elif d.chance(0.7):
        masks = [sum(d.chance(p) << i for i in range(len(axes))) for p in (0.5, 0.5, 0.1, 0.1, 0.15)]
        sizes = x.shape[: len(axes)]
        d.let(f"bl.strided_slice({x}, {bounds(sizes)}, {bounds(sizes)}, {steps}, {str(masks)[1:-1]})")
    else:
        begin = [d.randint(0, size // 2) for size in x.shape]
        sizes = [d.pick(-1, d.randint(0, size - first)) for size, first in zip(x.shape, begin, strict=True)]
        d.let(f"bl.slice({x}, {listed(begin)}, {listed(sizes)})")


WEIGHTS = {
    index: 11,
    neighbours: 3,
    split: 2,
    rearrange: 3,
    transpose: 5,
    reshape: 6,
    replicate: 2.5,
    concatenate: 4,
    stack: 4,
    pad: 2,
    assign: 4,
    view: 4,
    pack: 3,
    look_up: 2.5,
    gather: 2,
    window: 2.5,
    dialect: 3,
}
