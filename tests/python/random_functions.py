"""Random Python modules: a function, the state that it can reach, and calls with changes between them."""

import random
import re
from typing import NamedTuple

from tests.differential.tables import rows

WORLD = """
import collections, functools, io, operator
import numpy as np
import bitlathe as bl

SHIFT, GAIN, NAME = 2, 0.5, "low"
TABLE = (np.arange(256) * 7 % 251).astype(np.uint8)
SHORT = np.arange(200, dtype=np.int16)
BIG = (np.arange(6000) % 241).astype(np.uint8)
STATE = np.zeros((4, 6), np.uint8)
SIZES, CONFIG, LOG, COUNT = [1, 2, 3], {"mask": 15, "low": 1, "high": 3}, [], 0
RNG, STREAM = np.random.default_rng(1), io.BytesIO(bytes(range(256)) * 9)
Pair = collections.namedtuple("Pair", "first second")

class Base:
    bias = 1
    table = TABLE[::-1].copy()
    def scaled(self, x): return x + self.bias
    @classmethod
    def look(cls, x): return cls.table[x & 255]

class Options(Base):
    def __init__(self): self.shift, self.frame, self.kept = 1, np.ones((4, 6), np.uint8), None
    @property
    def twice(self): return 2 * self.shift
    def scaled(self, x): return super().scaled(x) >> self.shift

class Scope:
    def __enter__(self): LOG.append(STATE.copy())
    def __exit__(self, kind, error, traceback): LOG.append(kind); return kind is IndexError

def helper(x, by=1): return x ^ (x >> by)
def other_helper(x, by=2): return x + by
def halves(x):
    yield x & 15
    yield x >> SHIFT
def careful(x):
    try: return SHORT[x]
    except IndexError: return x
def make_closure():
    step = 1
    def add(x): return x + step
    def change(value):
        nonlocal step
        step = value
    return add, change
add_step, change_step = make_closure()
OPTIONS = Options()
"""

# In a row, M is an integer matrix of 4 by 6, F a float one, B a bool one, S a NumPy scalar and N a small
# number. W is a matrix to be written to, and T a condition. Assigning to m, f or s makes a new variable.
COMPILED = {
    "M": rows("""
        {M} + {M}
        {M} ^ {M}[::-1]
        {M} - {M}[0]
        {M} & {M}[:, :1]
        {M} >> {N}
        {M} * {N}
        {N} - {M}
        {M} // ({M} | 1)
        {M} + {S}
        ~{M}
        {M} ** 2
        {M}[::-1, ::-1]
        {M}.T.reshape(4, 6)
        {M}.reshape(2, 2, 6).swapaxes(0, 1).reshape(4, 6)
        {M}.reshape(6, 4, order="F").T
        {M}.astype(np.int16)
        {M}.astype(">u2")
        {M}.astype(np.uint8, copy=False)
        {M}.astype(np.uint16).view(np.uint8)[:, ::2]
        {M}.copy()
        np.asfortranarray({M} + 0)
        np.asarray({M})
        np.uint8({M})
        np.roll({M}, {N}, 1)
        np.concatenate([{M}[2:], {M}[:2]])
        np.stack([row + i for i, row in enumerate({M})])
        np.where({B}, {M}, {N})
        np.clip({M}, {N}, 99)
        np.maximum({M}, {M})
        np.zeros((4, 6), np.uint8)
        np.full_like({M}, {N})
        np.arange(24).reshape(4, 6) * {N}
        np.broadcast_to({M}[1], (4, 6))
        {M}[:, [5, 0, 1, 1, 2, 3]]
        {M}.cumsum(1, dtype=np.uint8)
        np.frombuffer({M}.astype(np.uint8).tobytes(), np.uint8).reshape(4, 6)
        np.frombuffer(data[{N}:], np.uint8, 24).reshape(4, 6)
        TABLE[{M} & 255]
        BIG[{M} & 255]
        BIG[{N}:][:24].reshape(4, 6)
        SHORT[{M} & 127]
        STATE
        options.frame
        options.scaled({M})
        options.look({M})
        helper({M})
        helper({M}, by={N})
        add_step({M})
        sum(halves({M}))
        functools.reduce(operator.or_, [{M} << i for i in SIZES])
        (lambda x: x + {M})({M})
        Pair({M}, {M}).second
        ({M} if {T} else {M})
        bl.reverse_bits({M})
        ({F} * 3).astype(np.int16)
        {B}.astype(np.uint8)
    """),
    "F": rows("""
        {M} * np.float32(0.1)
        {M} * GAIN
        {M}.astype(np.float32) / 7
        {F} - {F}.sum(axis=1, keepdims=True)
        {F} + {F}.sum(0)
        {F} * 0.3 + {F}.T.sum()
        np.rint({F})
    """),
    "B": rows("""
        {M} > 99
        ({M} & 1) == 0
        {M} != {M}
        {F} < 9.5
    """),
    "S": rows("""
        {M}.max()
        {M}[1, 2]
        {M}.sum(dtype=np.uint8)
        ({S} >> 1)
        {S}.astype(np.int16)
        TABLE[{S} & 255]
        np.uint8({N})
        scalar
    """),
    "N": rows("""
        1
        3
        k
        SHIFT
        SIZES[1]
        len(SIZES)
        CONFIG[NAME]
        CONFIG.get("extra", 2)
        options.shift
        options.twice
        Options.bias
        getattr(options, "extra", 1)
        int(TABLE[1] & 3)
        (data[0] & 3)
        a.ndim
    """),
    "T": rows("""
        {N} > 1
        NAME == "low"
        "extra" in CONFIG
        a is b
        SIZES
        options.kept is None
        isinstance({S}, np.integer)
        hasattr({M}, "read")
        type({M}) is np.ndarray
        scalar > 2
    """),
    "statement": rows("""
        m = {M}
        m = {M}
        m = {M}
        f = {F}
        s = {S}
        {W}[1] = {M}[2]
        {W}[:, ::2] = {M}[:, 1::2]
        {W}[1:] ^= {M}[:-1].astype(np.uint8)
        {W}[...] = {M}
        {W}[0, 0] = {N}
        {W}.T[2] = {N}
        {W}[:, [4, 1]] = {M}[:, :2]
        {W}[{B}] = {N}
        w = {W}; chosen = {B}; w[chosen] += 1
        w = {W}; w >>= 1
        w = {W}; np.bitwise_or(w, {M}.astype(np.uint8), out=w, where={B})
        np.copyto({W}, {M}, casting="unsafe")
        {W}.fill({N})
        parts = [{M}, {S}]; parts.append({M}); m = parts[0] + parts[1] - parts.pop()
        first, second = {M}[:2]; m = {M} + first * second
        if {T}: {statement}
        for i in range({N}): {statement}
        with np.errstate(all="ignore"): {statement}
    """),
}

NOT_COMPILED = {
    "M": rows("""
        np.sort({M}, axis=1)
        np.log1p({M} & 255).astype(np.uint8)
        np.delete(np.hstack([{M}, {M}]), slice(0, None, 2), 1)
        np.resize({M}[{B}], (4, 6))
        RNG.integers(0, 9, (4, 6), np.uint8)
        np.frombuffer(STREAM.read(24), np.uint8).reshape(4, 6)
        SHORT[{M}]
        careful({M})
        np.array({M}.tolist())
        np.array(list(map(helper, {M})))
        {M}.astype(np.uint8, casting="same_value")
        np.ma.array({M}, mask={B}).filled(7)
        np.lib.stride_tricks.sliding_window_view(np.tile({M}, 2), 6, 1)[:, 1]
        Options().scaled({M})
    """),
    "F": rows("""
        np.sin({F})
        {F} @ np.eye(6)
    """),
    "B": rows("np.isin({M}, SIZES)"),
    "S": rows("np.median({M}).astype(np.uint8)"),
    "N": rows("""
        (int({S}) & 3)
        ({S} & 3).item()
        len({M}[{B}]) % 3
        COUNT % 4
        len(f"{{{S}}}")
        len([0] * ({S} & 3))
        SIZES[{S} & 1]
        len({{{S}, {S}}})
    """),
    "T": rows("""
        {B}.any()
        {S} > 99
        {S} in SIZES
        np.shares_memory({M}, {M})
    """),
    "statement": rows("""
        LOG.append({M})
        LOG.append([{S}, {{"n": {S}}}])
        COUNT += 1
        options.kept = {M}
        options.frame = {M}.astype(np.uint8)
        CONFIG["last"] = {S}
        change_step({N})
        TABLE[{N}] += 1
        np.add.at({W}, ({M} & 3, 0), 1)
        {W}[{S} & 3] = 5
        w = {W}; w.ravel()[::2] = w.ravel()[:12]
        s = {S}; LOG.append(lambda: s)
        LOG.append(x + {S} for x in ({M}, {M}))
        if {T}: raise KeyError({S})
        if {T}: return {M}
        assert {T}, "refused"
        try: {statement}
        with Scope(): {statement}
        with np.errstate(divide="raise"): m = {M} // {M}
        match {S}: {statement}
    """),
}

CHANGES = rows("""
    SHIFT = {n}
    GAIN = {n} / 8
    GAIN = {n}
    NAME = "high"
    TABLE[{n}] ^= 3
    TABLE = TABLE[::-1].copy()
    BIG[:99] += {n}
    STATE += {n}
    SIZES[1] = {n}
    SIZES.append({n})
    CONFIG["low"] = {n}
    CONFIG["extra"] = {n}
    OPTIONS.shift = {n}
    OPTIONS.extra = {n}
    OPTIONS.bias = {n}
    OPTIONS.frame = OPTIONS.frame + 1
    OPTIONS.kept = 0
    OPTIONS = Options()
    Base.bias = {n}
    Options.bias = {n}
    Base.table[:] = {n}
    Options.scaled = Base.scaled
    helper = other_helper
    helper.__defaults__ = ({n},)
    helper.__code__ = other_helper.__code__
    change_step({n})
    sum = lambda items: list(items)[0]
    k = {n}
    scalar = np.uint8({n})
    data = data[1:] + data[:1]
    a = a + {n}
    a[0] += {n}
    a = np.asfortranarray(a)
    b = a
    b = out[::-1]
    out = a
    out = STATE
    a = OPTIONS.frame
    out = out.copy()
    out = TABLE[:24].reshape(4, 6)
    b = b.astype(np.int32)
    out = out.view(); out.flags.writeable = False
""")

ARGUMENTS = """
fill = np.random.default_rng({seed})
a, b = fill.integers(0, 256, (2, 4, 6), np.uint8)
out, k, scalar, data = np.zeros((4, 12), np.uint8)[:, ::2], 1, np.uint8(2), fill.bytes(40)
"""
CALL = "f(a, b, out, k, scalar, data, options=OPTIONS)"


class Case(NamedTuple):
    source: str
    changes: list[str]  # What is done before each call.


class _Writer:
    def __init__(self, rng):
        self.rng = rng
        self.uncompiled_share = rng.choice([0, 0, 0.1, 0.3])
        self.variables = {"M": ["a", "b", "out"], "F": [], "S": ["scalar"], "B": [], "N": ["k"], "T": []}

    def row(self, kind):
        return self.rng.choice(
            (NOT_COMPILED if self.rng.random() < self.uncompiled_share else COMPILED)[kind]
        )

    def filled(self, row, depth):
        text = re.sub(r"\{([MFSBNTW])\}", lambda match: self.expression(match[1], depth), row)
        return text.replace("{{", "{").replace("}}", "}")

    def expression(self, kind, depth):
        if kind == "W":
            return self.rng.choice([*self.variables["M"], "out", "STATE", "options.frame"])
        if self.variables[kind] and (depth <= 0 or self.rng.random() < 0.4):
            return self.rng.choice(self.variables[kind])
        row = self.row(kind) if depth > 0 else COMPILED[kind][0]
        return f"({self.filled(row, depth - 1)})"

    def statement(self, depth=0):
        """Its lines. One inside a block gives no new names, as it may not run."""
        head, is_block, _ = (row := self.row("statement")).partition(" {statement}")
        if is_block and depth < 2:
            head, body = self.filled(head, 2), [f"    {line}" for line in self.statement(depth + 1)]
            if head == "try:":
                handler = [
                    "except (IndexError, TypeError, ValueError) as error:",
                    "    LOG.append(type(error))",
                ]
                return [head, *body, *handler]
            if head.startswith("match"):
                return [head, "    case np.uint8() | 3:", *(f"    {line}" for line in body)]
            return [head, *body]
        line = "pass" if is_block else self.filled(row, 2)
        for kind in "MFS" if depth == 0 else "":
            name = f"{kind.lower()}{len(self.variables[kind])}"
            if re.search(rf"(^|; ){kind.lower()} = ", line):
                line += f"; {name} = {kind.lower()}"
                self.variables[kind].append(name)
        return [line]

    def result(self):
        shape = self.rng.choice(
            ["{M}", "{M}, {S}", "[{M}, {F}]", "Pair({M}, {N})", "{{'x': {M}, 'y': {B}}}", "None"]
        )
        return self.filled(shape, 2)


def generate(seed):
    rng = random.Random(seed)
    writer = _Writer(rng)
    lines = [line for _ in range(rng.randint(0, 5)) for line in writer.statement()]
    body = "".join(f"    {line}\n" for line in ["global COUNT", *lines, f"return {writer.result()}"])
    function = f"def f(a, b, out, k, scalar, data, options):\n{body}"
    # Most changes are to what the function reads, or few of them would put a guard to the test.
    words = set(re.findall(r"\w+", function))
    relevant = [row for row in CHANGES if words & set(re.findall(r"\w+", row.split("=")[0]))]

    def change():
        return rng.choice(relevant if rng.random() < 0.7 else CHANGES).replace("{n}", str(rng.randint(0, 4)))

    changes = ["", *("\n".join(change() for _ in range(rng.choice([0, 1, 1, 2]))) for _ in range(4))]
    return Case(ARGUMENTS.format(seed=seed) + function, changes)
