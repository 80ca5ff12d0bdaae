"""Random statements that filter, scatter, sort and multiply. Each function adds a few to a draft."""

from tests.differential.data import INTEGERS, spelled


def numpys_own(d, kinds="biuf", min_rank=1):
    """An operand whose type NumPy's sorts and scatters know."""
    x = d.operand(kinds, min_rank)
    d.need(x.dtype.name != "bfloat16" and x.size <= 400_000)
    return x


def mask_for(d, x, shape):
    if shape == x.shape and d.chance(0.6):
        return f"({x} {d.pick('>', '<=', '!=')} {d.pick(0, 1, d.like(x))})"
    return d.new_input("bool", shape)


def below(d, count, shape):
    """Values from 0 up to `count`, in some integer type."""
    d.need(0 < count <= 100)
    return f"({d.new_input(d.choice(INTEGERS[:-1]), shape)} % {count})"


def filtered(d):
    x = numpys_own(d)
    axis = d.axis(x)
    form = d.randrange(5)
    if form == 0:
        d.let(f"np.compress({mask_for(d, x, (x.shape[axis],))}, {x}, axis={axis})")
    elif form == 1:
        d.let(d.pick(f"np.flatnonzero({x})", f"np.nonzero({x})[{axis}]", f"np.argwhere({x})"))
    elif form == 2:
        d.let(f"np.repeat({x}, {below(d, 3, (x.shape[axis],))}, axis={axis})")
    else:
        d.let(f"{x}[{mask_for(d, x, x.shape[: d.randint(1, x.ndim)])}]")


def scatter(d):
    x = numpys_own(d)
    count, rest = d.long_extent(), x.shape[1:]
    places = below(d, min(x.shape[0], 100), (count,))
    values = d.pick(d.like(x, (count, *rest)), d.like(x, ()))
    ufuncs = {"b": ["logical_or", "logical_xor"], "f": ["add", "multiply"]}
    ufunc = d.choice(
        ufuncs.get(x.kind, ["add", "subtract", "maximum", "minimum", "bitwise_or", "bitwise_xor"])
    )
    d.let(f"{x}.copy()", d.pick(f"np.{ufunc}.at($, {places}, {values})", f"$[{places}] = {values}"))


def scatter_along(d):
    x = numpys_own(d)
    axis = d.axis(x)
    shape = list(x.shape)
    shape[axis] = d.randint(1, 5)
    places = below(d, min(x.shape[axis], 100), shape)
    d.let(f"{x}.copy()", f"np.put_along_axis($, {places}, {d.like(x, shape)}, {axis})")


def count(d):
    x = numpys_own(d, "iu")
    codes = f"({x}.ravel().astype({d.pick('np.uint8', 'np.uint16', 'np.int64')}) & {d.pick(1, 15, 255)})"
    weights = d.new_input(d.pick("float32", "uint8"), (x.size,))
    d.need(x.size > 0)
    d.let(
        d.pick(
            f"np.bincount({codes}, minlength={d.pick(0, 16, 256, 300)})",
            f"np.bincount({codes}, {weights})",
            f"np.histogram({codes}, {d.randint(1, 20)}, (0, {d.randint(1, 300)}))[0]",
        )
    )


def order(d):
    x = numpys_own(d)
    function = d.pick("sort", "argsort")
    head = d.pick("", "", f"[..., :{d.randint(1, 9)}]")
    d.let(f"np.{function}({x}, {-1 if head else d.axis(x)}, kind='stable'){head}")


def search(d):
    x = numpys_own(d, "iu")
    table = f"np.sort({d.like(x, (d.randint(1, 40),))})"
    d.let(
        d.pick(
            f"np.searchsorted({table}, {x}, '{d.pick('left', 'right')}')",
            f"np.digitize({x}, {table}, {d.chance(0.5)})",
            f"np.isin({x}, {table})",
            f"np.median({x}, {d.axis(x)})",
            f"np.unique({x}, return_counts=True)[{d.randrange(2)}]",
        )
    )


def product(d):
    x = numpys_own(d, "biu")
    length = x.shape[-1]
    other = d.new_input(d.pick(x.dtype, x.dtype, "int32"), (length, d.randint(1, 9))[: d.randint(1, 2)])
    d.need(x.size * other.size <= 2_000_000 and x.dtype != "uint64")
    d.let(
        d.pick(
            f"{x} @ {other}",
            f"np.dot({x}, {other})",
            f"np.einsum('...i,...i->...', {x}, {d.like(x)})",
            f"np.convolve({x}.ravel(), {d.like(x, (d.randint(1, 5),))}, '{d.pick('full', 'same', 'valid')}')",
        )
    )


def accumulate(d):
    x = numpys_own(d, "iu")
    ufunc, axis = d.pick("add", "multiply", "maximum", "minimum", "bitwise_xor", "bitwise_or"), d.axis(x)
    starts = [d.randrange(max(1, x.shape[axis])) for _ in range(d.randint(1, 4))]
    d.let(d.pick(f"np.{ufunc}.accumulate({x}, {axis})", f"np.{ufunc}.reduceat({x}, {starts}, {axis})"))


def windows(d):
    x = numpys_own(d)
    axis = d.axis(x)
    d.let(f"np.lib.stride_tricks.sliding_window_view({x}, {d.randint(1, 4)}, {axis}).copy()")


def fields(d):
    x = numpys_own(d, "iu")
    options = f"{d.pick(d.randint(1, 16), d.randint(1, 64))}, '{d.pick('big', 'little')}'"
    unpacked = f"bl.unpack_bits({x}.astype({spelled('uint8')}), {options}, {d.chance(0.3)})"
    d.need(x.size <= 40_000)
    d.let(d.pick(unpacked, f"bl.pack_bits({x}, {options})"))


WEIGHTS = {
    filtered: 3,
    scatter: 2,
    scatter_along: 0.7,
    count: 1.2,
    order: 1.5,
    search: 1.5,
    product: 2,
    accumulate: 1.5,
    windows: 0.7,
    fields: 1.5,
}
