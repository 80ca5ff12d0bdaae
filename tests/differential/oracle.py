"""Runs program text with NumPy, which says what the program means."""

import functools
import warnings
from types import ModuleType
from typing import NamedTuple

import numpy as np

from bench.jobs import as_list
from tests.differential import bl_model, edge_table
from tests.differential.edge_table import amended, cast, has_bfloat16, is_float, promote_bfloat16

# What NumPy raises when it refuses.
REFUSALS = (ValueError, TypeError, IndexError, OverflowError, ZeroDivisionError)


def where(condition, *arms):
    return np.where(condition, *(promote_bfloat16(arms) if has_bfloat16(arms) else arms))


def joining(function):
    def join(pieces, *arguments, **options):
        return function(promote_bfloat16(pieces) if has_bfloat16(pieces) else pieces, *arguments, **options)

    return join


def converting(function):
    def convert(value, dtype=None, **options):
        if isinstance(value, np.ndarray) and dtype is not None:
            value = cast(value, dtype)
        result = function(value, dtype=dtype, **options)
        # Older versions of ml_dtypes find no common type for bfloat16 and a Python integer.
        return result.astype(np.float64) if result.dtype == object and has_bfloat16(value) else result

    return convert


def frombuffer(buffer, *arguments, **options):
    edge_table.note_nan_bits(buffer)
    return np.frombuffer(buffer.tobytes(), *arguments, **options)


def unamended(function):
    """For one that is written in NumPy, whose inner steps need real scalars."""

    def call(*arguments, **options):
        return function(*map(edge_table.plain, arguments), **options)

    return call


# The functions that do not come to Array's methods by themselves.
AMENDMENTS = {
    np.where: where,
    np.frombuffer: frombuffer,
    **{f: joining(f) for f in (np.concatenate, np.stack, np.hstack, np.vstack, np.dstack)},
    **{f: converting(f) for f in (np.array, np.asarray, np.ascontiguousarray)},
    **{f: unamended(f) for f in (np.histogram, np.median, np.unique, np.isin, np.digitize, np.argwhere)},
}


class ScalarType:
    """Stands for np.uint8 and the like, both as a dtype and as a function."""

    def __init__(self, scalar):
        self.dtype = np.dtype(scalar)

    def __call__(self, value):
        return amended(cast(value, self.dtype) if isinstance(value, np.ndarray) else self.dtype.type(value))


class Namespace:
    """A module or a function whose results are all amended arrays."""

    def __init__(self, inner):
        self.inner = inner

    def __call__(self, *arguments, **options):
        return amended(self.inner(*arguments, **options))

    def __getattr__(self, name):
        member = getattr(self.inner, name)
        if isinstance(member, type) and issubclass(member, np.generic):
            member = ScalarType(member)
        elif callable(member) or isinstance(member, ModuleType):
            member = Namespace(AMENDMENTS.get(member, member))
        setattr(self, name, member)
        return member


MODULES = {"numpy": Namespace(np), "bitlathe": Namespace(bl_model)}

# NumPy's own late imports come through here too.
BUILTINS = {**__builtins__, "__import__": lambda name, *rest: MODULES.get(name) or __import__(name, *rest)}


def new_scope():
    return {"__builtins__": BUILTINS, "np": MODULES["numpy"], "bl": MODULES["bitlathe"]}


def as_argument(array):
    """A copy with the same strides, in which any bool byte above 1 is plainly true."""
    low, high = np.lib.array_utils.byte_bounds(array)
    if array.size == 0:
        return amended(array.copy())
    copy = np.ndarray(array.shape, array.dtype, bytearray(high - low), array.ctypes.data - low, array.strides)
    copy[...] = array.view(np.uint8) != 0 if array.dtype == bool else array
    return amended(copy)


def quietly(function):
    @functools.wraps(function)
    def call(*arguments):
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return function(*arguments)

    return call


class Verdict(NamedTuple):
    outputs: list | None  # None if the program is refused.
    refusal: str = ""


def as_output(value):
    array = np.asarray(value)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


@quietly
def evaluate(source, inputs):
    scope = new_scope()
    try:
        exec(source, scope)
        entry_point = [value for value in scope.values() if hasattr(value, "__code__")][-1]
        result = entry_point(**{name: as_argument(array) for name, array in inputs.items()})
    except REFUSALS as error:
        return Verdict(None, refusal=f"{type(error).__name__}: {error}")
    return Verdict(list(map(as_output, as_list(result))))


def differing_elements(got, wanted, any_nan=True):
    """A mask of where the bits differ. The arrays have one type and shape."""
    unsigned = f"u{got.itemsize}"
    differ = got.view(unsigned) != wanted.view(unsigned)
    return differ & ~(np.isnan(got) & np.isnan(wanted)) if any_nan and is_float(got.dtype) else differ
