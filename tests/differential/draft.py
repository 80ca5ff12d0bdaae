"""A random program in the making. NumPy runs each statement as it is added, so all values are known."""

import math
import random
import re
from dataclasses import dataclass, field

import numpy as np

from tests.differential import compare, data, edge_table, oracle

# Each side of every vector's length, in elements of any type.
BOUNDARIES = [width + near for width in (4, 8, 16, 32, 64, 128) for near in (-1, 0, 1)]


def names_in(text):
    return set(re.findall(r"\b[xv]\d+\b", text))


@dataclass
class Case:
    inputs: dict = field(default_factory=dict)  # Named x0, x1 and so on.
    statements: dict = field(default_factory=dict)  # By the name that each defines: v0, v1 and so on.
    outputs: list = field(default_factory=list)

    @property
    def source(self):
        return compare.program("\n".join([*self.statements.values(), ", ".join(self.outputs)]), self.inputs)

    def pruned(self):
        """Without what the outputs do not need."""
        needed = set(self.outputs)
        for name, text in reversed(self.statements.items()):
            if name in needed:
                needed |= names_in(text)
        keep = [{k: v for k, v in part.items() if k in needed} for part in (self.inputs, self.statements)]
        return Case(*keep, self.outputs)

    def __str__(self):
        return compare.describe(self.source, self.inputs)


class Value:
    """A variable of the program, which formats as its name."""

    def __init__(self, name, array):
        self.name, self.array = name, np.asarray(array)
        self.dtype, self.shape = self.array.dtype, self.array.shape
        self.ndim, self.size = self.array.ndim, self.array.size
        self.kind = "f" if edge_table.is_float(self.dtype) else self.dtype.kind
        self.bits = 8 * self.dtype.itemsize

    def __str__(self):
        return self.name


class UnsuitableError(Exception):
    """The statement does not apply to the values at hand."""


class Draft(random.Random):
    def __init__(self, seed, huge):
        super().__init__(seed)
        self.rng = np.random.default_rng(seed)
        self.case = Case()
        self.scope = oracle.new_scope()
        self.values = []
        # A large case has enough work for several threads, and a huge one enough for streaming stores.
        large = self.chance(0.01)
        self.elements = 8_000_000 if huge else 100_000 if large else 0
        self.max_size = 64_000_000 if huge else 4_000_000 if large else 40_000

    def chance(self, probability):
        return self.random() < probability

    def pick(self, *choices):
        return self.choice(choices)

    def need(self, condition):
        if not condition:
            raise UnsuitableError

    def any_type(self):
        return self.choice([*data.TYPES, "uint8", "uint8", "uint16", "uint32", "int32", "float32"])

    def long_extent(self):
        return self.pick(self.choice(BOUNDARIES), self.choice(BOUNDARIES), self.randint(1, 300))

    def enlarged(self, shape):
        """In a large case, one axis grows."""
        if self.elements and shape:
            axis = self.randrange(len(shape))
            shape[axis] *= self.randint(self.elements, 3 * self.elements) // max(1, math.prod(shape)) + 1
        return tuple(shape)

    def any_shape(self):
        rank = self.choices(range(7), [1, 25, 40, 24, 7, 2, 1])[0]
        shape = [self.pick(1, 2, 2, 3, 3, 4, 5, self.randint(1, 9) if rank < 5 else 1) for _ in range(rank)]
        if shape and self.chance(0.9):
            shape[self.pick(-1, -1, self.randrange(rank))] = self.long_extent()
        if rank in (2, 3) and self.chance(0.2):
            shape[self.randrange(rank)] = self.randint(7, 40)
        if shape and self.chance(0.015):
            shape[self.randrange(rank)] = 0
        return self.enlarged(shape)

    def input_of(self, array):
        name = f"x{len(self.case.inputs)}"
        self.case.inputs[name] = array
        self.scope[name] = oracle.as_argument(array)
        return Value(name, self.scope[name])

    def new_input(self, dtype, shape):
        self.need(math.prod(shape) <= self.max_size)
        array = data.random_array(self.rng, np.dtype(dtype).name, tuple(shape))
        return self.input_of(data.in_any_layout(self.rng, array))

    def fill(self, form, parts):
        """The form with each one-letter word replaced."""
        return re.sub(r"\b[a-zA-Z]\b", lambda word: str(parts[word[0]]), form)

    def value_of(self, expression):
        return Value(expression, eval(expression, self.scope))

    def let(self, expression, *updates):
        """Adds a statement, and any that write into it. In these, `$` stands for the new name."""
        name = f"v{len(self.case.statements)}"
        text = "\n".join([f"$ = {expression}", *updates]).replace("$", name)
        edge_table.caveats.clear()
        try:
            exec(text, self.scope)
        except oracle.REFUSALS as error:
            error.statement = name, text
            raise
        value = Value(name, self.scope[name])
        self.need(value.size <= self.max_size and value.ndim <= 8 and value.dtype.isnative)
        self.need(edge_table.NAN_BITS not in edge_table.caveats)
        self.need(value.size > 0 or self.chance(0.15))
        self.case.statements[name] = text
        self.values.append(value)
        return value

    def operand(self, kinds="biuf", min_rank=0):
        """Usually the newest value, converted if it is of another kind."""
        x = self.values[-1] if self.chance(0.8) else self.choice(self.values)
        self.need(x.ndim >= min_rank)
        if x.kind in kinds:
            return x
        self.need(self.chance(0.4))
        types = {"b": ["bool"], "i": data.INTEGERS[:4], "u": data.INTEGERS[4:], "f": data.FLOATS}
        return self.let(f"{x}.astype({data.spelled(self.choice(types[self.choice(kinds)]))})")

    def number(self, dtype):
        """A Python number that fits the type."""
        dtype = np.dtype(dtype)
        if edge_table.is_float(dtype):
            return self.pick(0, 1, -1, 2, 0.0, -0.0, 1.0, 0.5, -2.5, 0.1, 1 / 255, 3, 1e4, 1e-7)
        edge = self.choice(data.edge_values(dtype.name)).item()
        if dtype.kind == "b" or self.chance(0.25):
            return edge
        width = 8 * dtype.itemsize - (dtype.kind == "i")
        mask = ((1 << self.randint(1, width)) - 1) << self.pick(0, 0, self.randrange(width))
        return self.pick(self.randint(0, 9), mask % (1 << width), self.getrandbits(width))

    def table(self, dtype, count):
        return f"np.array({[self.number(dtype) for _ in range(count)]}, dtype={data.spelled(dtype)})"

    def like(self, x, shape=None):
        """An old or a new array of x's type, and of its shape unless another is given."""
        shape = x.shape if shape is None else tuple(shape)
        known = [value for value in self.values if value.shape == shape and value.dtype == x.dtype]
        return self.choice(known) if known and self.chance(0.6) else self.new_input(x.dtype, shape)

    def partner(self, x):
        """Anything that broadcasts to x, and mostly of its type."""
        dtype = x.dtype if self.chance(0.8) else self.any_type()
        pick = self.random()
        if pick < 0.3:
            return f"({self.number(x.dtype if self.chance(0.97) else dtype)})"
        if pick < 0.35:
            return f"{data.spelled(dtype).replace('bool', 'np.bool_')}({self.number(dtype)})"
        if pick < 0.43 and x.ndim and 0 < x.shape[-1] <= 33:
            return self.table(dtype, x.shape[-1])
        if pick < 0.6:
            return self.choice([value for value in [x, *self.values] if value.shape == x.shape])
        if pick < 0.75:
            return self.new_input(dtype, [self.pick(1, n) for n in x.shape[self.randint(0, x.ndim) :]])
        return self.new_input(dtype, x.shape)

    def axis(self, x, extra=0):
        axis = self.randrange(x.ndim + extra)
        return self.pick(axis, axis, axis - x.ndim - extra, -1)

    def any_slice(self, size):
        step = self.pick(1, 1, 1, 1, 2, 2, 3, 4, 5, -1, -1, -1, -2, -3, self.pick(7, 17, -8, 1 << 62))
        bounds = [self.randint(0, min(size // 2, 9)), size - self.randint(0, min(size // 2, 9))]
        start, stop = (
            self.pick("", "", bound, bound, bound - size or "", self.randint(-size - 2, size + 2))
            for bound in (bounds if step > 0 else bounds[::-1])
        )
        return f"{start}:{stop}" + ("" if step == 1 else f":{step}")

    def any_index(self, x, new_axes=True):
        entries = []
        for size in x.shape:
            if new_axes and self.chance(0.04):
                entries.append("None")
            whole = self.chance(0.4) and x.ndim > 1
            single = size > 0 and self.chance(0.25 if size < 6 else 0.04)
            entries.append(":" if whole else self.randrange(-size, size) if single else self.any_slice(size))
        if entries[:1] in ([], [":"]):
            entries[:1] = ["..."]
        return ", ".join(map(str, entries))
