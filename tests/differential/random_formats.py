"""Decoders of random packed formats: the shapes that the back end has its fast paths for."""

from tests.differential.data import spelled


def packed_input(d, group):
    """An input of whole groups, and a function that gives the text of one member of every group."""
    dtype = d.pick(
        "uint8", "uint8", "uint8", "uint8", "uint16", "uint16", "uint32", "int32", "uint64", "int8"
    )
    *rows, count = d.enlarged([*d.pick([], [d.randint(1, 5)], [d.randint(2, 20)]), d.long_extent()])
    x = d.new_input(dtype, (*rows, count * group))
    d.values.append(x)
    if d.chance(0.5):
        x = d.let(f"{x}.astype({spelled(d.pick('uint16', 'uint16', 'int16', 'int32', 'uint32', 'uint64'))})")
    if d.chance(0.4):
        return x, lambda i: f"{x}[..., {i}::{group}]"
    x = d.let(f"{x}.reshape({x}.shape[:-1] + (-1, {group}))")
    return x, lambda i: f"{x}[..., {i}]"


def join(d, arms):
    """Interleaves the arms, or lays them side by side, in one of the ways that people write it."""
    first = d.value_of(arms[0])
    listed, count = f"[{', '.join(arms)}]", len(arms)
    pick = d.random()
    if pick < 0.4:
        stacked = d.let(f"np.stack({listed}, axis=-1)")
        d.let(f"{stacked}.reshape({stacked}.shape[:-2] + (-1,))")
    elif pick < 0.6:
        shape = f"({arms[0]}).shape[:-1] + (({arms[0]}).shape[-1] * {count},)"
        lanes = d.sample(range(count), count - d.chance(0.15))
        updates = [f"$[..., {lane}::{count}] {d.pick('=', '=', '=', '|=')} {arms[lane]}" for lane in lanes]
        d.let(f"np.zeros({shape}, {spelled(first.dtype)})", *updates)
    elif pick < 0.85:
        d.let(f"np.{d.pick('stack', 'concatenate')}({listed}, axis={d.axis(first)})")
    else:
        d.case.outputs += [d.let(arm).name for arm in arms[:4]]


def bit_fields(d):
    """Samples that straddle the members of a small group, as in RAW10."""
    group = d.pick(1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 7, 8, 9, 12, 17)
    x, member = packed_input(d, group)
    forms = ["a", "(a >> s) & m", "(a << w) | ((b >> s) & m)", "((a & m) << w) | (b >> s)", "a + b", "a - m"]
    form, width = d.choice(forms), d.randint(1, 6)
    arms = []
    for lane in range(d.pick(2, 2, 3, 4, 4, 5, 6, 8)):
        parts = {
            "a": member(d.pick(lane % group, d.randrange(group))),
            "b": member(d.pick(group - 1, lane % group)),
        }
        parts |= {"s": lane * width % x.bits, "w": width, "m": (1 << width) - 1}
        arms.append(d.fill(form if d.chance(0.9) else d.choice(forms), parts))
    join(d, arms)


def blocks(d):
    """A header and then packed weights, as in GGUF."""
    header, payload = d.pick(1, 2, 2, 4), d.pick(4, 8, 12, 16, 16, 32, 64)
    x = d.new_input("uint8", (*d.enlarged([d.randint(1, 40)]), header + payload))
    d.values.append(x)
    scale_type = d.pick("float16", "int16") if header == 2 else f"int{8 * header}"
    scale = d.let(f"{x}[:, :{header}].view(np.{scale_type})")
    width = d.pick(1, 2, 4, 4, 4, 8)
    body, mask, shifts = f"{x}[:, {header}:]", (1 << width) - 1, f"range(0, 8, {width})"
    counts = f"np.a{shifts[:-1]}, dtype=np.uint8)"
    forms = [f"np.concatenate([({body} >> s) & {mask} for s in {shifts}], axis=1)"]
    forms += [f"np.stack([({body} >> s) & {mask} for s in {shifts}], axis={d.pick(1, 2)})"]
    forms += [
        f"(({body}[:, :, None] >> {counts}) & {mask})",
        f"(({body}[:, None] >> {counts}[:, None]) & {mask})",
    ]
    codes = d.let(f"{d.choice(forms)}.reshape(len({x}), -1)")
    if width <= 4 and d.chance(0.4):
        weights = f"{d.table(d.pick('int8', 'float32', 'uint16'), mask + 1)}[{codes}]"
    else:
        weights = f"({codes}.astype(np.int8) - {mask // 2})"
    d.let(f"{scale}.astype(np.float32) * {weights}")


def tiles(d):
    """Two long axes that change places."""
    channels = d.pick([], [], [], [2], [3], [4])
    x = d.new_input(d.any_type(), d.enlarged([d.randint(2, 70), d.randint(2, 70), *channels]))
    d.values.append(x)
    order = d.pick([1, 0, 2], [2, 0, 1], [2, 1, 0], [0, 2, 1]) if channels else [1, 0]
    d.let(f"{x}[{d.pick(':', ':', '::-1', '1:')}, {d.pick(':', ':', '::-1', '::2')}].transpose({order})")


def distances(d):
    """A reduction of each row against one query, as in a Hamming search."""
    dtype, length = d.pick("uint8", "uint8", "uint16", "uint32", "uint64", "int8"), d.long_extent()
    x = d.new_input(dtype, d.enlarged([d.randint(1, 40), length]))
    d.values.append(x)
    form = d.pick(
        "np.bitwise_count(x ^ q)", "bl.count_ones(x & q)", "(x == q)", "abs(x.astype(np.int32) - q)"
    )
    terms = d.fill(form, {"x": x, "q": d.new_input(dtype, [length])})
    total = spelled(d.pick("uint8", "uint16", "uint32", "int32", "int64"))
    d.let(f"{terms}.sum(axis={d.pick(1, 1, 1, 0, None)}, dtype={total})")


WEIGHTS = {bit_fields: 6, blocks: 2, tiles: 2, distances: 1}
