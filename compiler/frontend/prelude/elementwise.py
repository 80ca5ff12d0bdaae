"""Elementwise"""

import numpy as np


def divmod(
    x1: operand,
    x2: operand,
    out1: out = None,
    out2: out = None,
    out: any = None,
    dtype: dtype = None,
    casting: str = "same_kind",
    where: array = None,
    order: str = "K",
):
    """np.divmod

    `//` and `%` together. `out` is a pair.
    """
    outs = (out1, out2) if out is None else out
    if not isinstance(outs, tuple) or len(outs) != 2:
        raise ValueError("out= must be a pair of arrays")
    parts = [f(x1, x2, dtype=dtype, casting=casting, order=order) for f in (np.floor_divide, np.remainder)]
    return tuple(np.positive(parts[i], outs[i], casting=casting, where=where) for i in range(2))


def real(val: array):
    """np.real

    The array itself, as `.real` is.
    """
    return val


def imag(val: array):
    """np.imag

    Zeros, as `.imag` is. For these and the next, see [complex numbers](#records-and-complex-numbers).
    """
    zeros = np.zeros_like(val)
    return np.broadcast_to(zeros, val.shape) if isinstance(val, np.ndarray) else zeros[()]


def conjugate(x: array, out: out = None):
    """np.conjugate np.conj

    A copy of real numbers.
    """
    return np.positive(x.astype(np.int8) if x.dtype == bool else x, out)


def conjugate_method(a: array):
    """.conjugate .conj

    The array itself, if it is real.
    """
    return a


def _is_python_number(value):
    return isinstance(value, (int, float)) and not isinstance(value, np.generic)


def select(condlist: any, choicelist: any, default: operand = 0):
    """np.select

    The first choice whose condition holds. The conditions are bools.
    """
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError("it needs a condition for each choice, and at least one")
    choices = [choice if _is_python_number(choice) else np.asarray(choice) for choice in choicelist]
    dtype = np.result_type(*choices, default)
    result = np.asarray(default).astype(dtype)
    for i in reversed(range(len(choices))):
        condition, choice = np.asarray(condlist[i]), np.asarray(choices[i])
        if condition.dtype != bool:
            raise ValueError(f"condition {i} must be of bools")
        result = np.where(condition, choice.astype(dtype, casting="same_kind"), result)
    return result.copy()


def choose(a: array, choices: any, out: out = None, mode: str = "raise"):
    """np.choose .choose

    `choices[a]`, element by element. In mode `raise` an index out of range fails the request.
    """
    choices = [choice if _is_python_number(choice) else np.asarray(choice) for choice in choices]
    count = len(choices)
    if not 1 <= count <= 63:
        raise ValueError(f"it takes from 1 to 63 choices, not {count}")
    if not np.can_cast(a.dtype, np.int64):
        raise ValueError("the indices must be integers that int64 holds")
    if mode == "raise" and a.dtype.kind == "i":
        a = np.where(a < 0, np.int64(count), a)  # np.take would count these from the end.
    index = np.take(np.arange(count, dtype=np.uint8), a, mode=mode)
    dtype = np.result_type(*choices)
    choices = [np.asarray(choice).astype(dtype) for choice in choices]
    result = choices[0]
    for i in range(count):
        result = np.where(index == i, choices[i], result)
    if out is None:
        return result[()] if result.ndim == 0 else result.copy()
    if out.shape != result.shape or out.dtype != dtype:
        raise ValueError("out= must have the result's type and shape")
    out[...] = result
    return out


def _is_numpys_float(dtype):
    """NumPy's functions for NaN do not count bfloat16."""
    return dtype.kind == "f" and dtype.name != "bfloat16"


def nan_to_num(x: array, copy: bool = True, nan: operand = 0, posinf: operand = None, neginf: operand = None):
    """np.nan_to_num

    An infinity becomes the nearest finite number, unless a value is given. Integers and `bfloat16` are kept.
    """
    result = np.array(x, copy=copy or None)
    if _is_numpys_float(x.dtype):
        limits = np.finfo(x.dtype)
        fills = [
            (np.isnan(x), nan),
            (x == np.inf, limits.max if posinf is None else posinf),
            (x == -np.inf, limits.min if neginf is None else neginf),
        ]
        for where, fill in fills:
            np.copyto(result, fill, where=where)
    return result[()] if result.ndim == 0 else result


def _as_float(x):
    """In the narrowest float that holds it, which is the type that np.rint gives."""
    return x.astype(np.rint(x).dtype)


def frexp(x: array):
    """np.frexp

    The fraction, and the `int32` exponent, which is 0 for zeros, infinities and NaN.
    """
    x = _as_float(x)
    real, integer = (np.float64, np.int64) if x.itemsize == 8 else (np.float32, np.int32)
    limits, wide = np.finfo(real), x.astype(real)
    is_subnormal = abs(wide) < limits.smallest_normal
    bits = np.where(is_subnormal, wide * 2.0**limits.nmant, wide).view(integer)
    field = 2**limits.nexp - 1
    field_of_half = field // 2 - 1
    exponent = (bits >> limits.nmant & field).astype(np.int32) - field_of_half
    exponent = np.where(is_subnormal, exponent - limits.nmant, exponent)
    fraction = (bits & ~(field << limits.nmant) | field_of_half << limits.nmant).view(real).astype(x.dtype)
    is_ordinary = np.isfinite(x) & (x != 0)
    return +np.where(is_ordinary, fraction, x), +np.where(is_ordinary, exponent, 0)


def ldexp(x1: operand, x2: array):
    """np.ldexp

    `x1 * 2**x2`, rounded once. `x1` is an array, and `x2` has integers.
    """
    if _is_python_number(x1):
        raise ValueError("give the first operand a type, as in np.float32(1)")
    if not np.can_cast(x2.dtype, np.int64):
        raise ValueError("the exponents must be integers that int64 holds")
    x = _as_float(x1)
    beyond_any_float = 2200
    shift = np.clip(x2.astype(np.promote_types(x2.dtype, np.int32)), -beyond_any_float, beyond_any_float)
    if x.itemsize < 8:
        exact = x.astype(np.float64) * 2.0 ** np.clip(shift, -400, 400)
        return exact.astype(np.float32).astype(x.dtype)
    # Half of the exponent leaves a normal number, so only the second product can round.
    fraction, exponent = np.frexp(x)
    total = np.clip(exponent + shift, -1100, 1100)
    return fraction * 2.0 ** (total >> 1) * 2.0 ** (total - (total >> 1))
