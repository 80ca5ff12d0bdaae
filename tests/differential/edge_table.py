"""NumPy's arrays, amended only where NumPy has no one answer.

Those places are the sign of zero in minimum and maximum, views of arrays that are not contiguous,
and bfloat16, where the versions of ml_dtypes disagree. Float sums and NumPy's own casts are plain.
"""

import ml_dtypes
import numpy as np

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)

# Why the last program's bits are not all NumPy's to say. The oracle clears it.
caveats = set()
NAN_BITS = "the bits of a NaN"


def is_float(dtype):
    return dtype.kind == "f" or dtype == BFLOAT16


def plain(value):
    return value.view(np.ndarray) if isinstance(value, Array) else value


def amended(value):
    if isinstance(value, np.ndarray | np.generic):
        return np.ndarray.view(np.asarray(value), Array)
    return type(value)(map(amended, value)) if type(value) in (tuple, list) else value


def rounded_to_bfloat16(value):
    """Rounded once, as from ml_dtypes 0.7 on. A long double holds every value of every type."""
    exact = value.astype(np.longdouble)
    last_place = np.ldexp(np.longdouble(1), np.maximum(np.frexp(exact)[1] - 8, -133))
    result = np.empty_like(value, BFLOAT16)
    result[...] = (np.rint(exact / last_place) * last_place).astype(np.float32)
    return result


def one_at_a_time(value, dtype):
    """NumPy's cast of single elements, which it also uses for an array with gaps."""
    spaced = np.empty(2 * value.size, value.dtype)[::2]
    spaced[...] = value.ravel()
    result = np.empty_like(value, dtype)
    result[...] = spaced.astype(dtype.newbyteorder("=")).reshape(value.shape)
    return result


def cast(value, dtype):
    value, dtype = np.asarray(value), np.dtype(dtype)
    if dtype == BFLOAT16 and value.itemsize >= 4 and value.dtype != np.float32:
        return rounded_to_bfloat16(value)
    if BFLOAT16 in (dtype, value.dtype) and dtype != value.dtype:
        value = value.astype(np.float32)
    if value.dtype.kind == "f" and dtype.name == "uint32":  # Out of range, its vector loop disagrees.
        return one_at_a_time(value, dtype)
    return value.astype(dtype)


def cast_operand(value, dtype):
    """It keeps a broadcast, since that has a say in the layout of a ufunc's result."""
    value = np.asarray(value)
    distinct = value[(*(slice(1 if stride == 0 else None) for stride in value.strides), ...)]
    return np.broadcast_to(cast(distinct, dtype), value.shape)


def has_bfloat16(values):
    return any(isinstance(value, np.ndarray) and value.dtype == BFLOAT16 for value in values)


def promote_bfloat16(values):
    """The values in their common type: bfloat16 promotes as float16 does, and to float32 with it."""
    types = [value if type(value) in (bool, int, float) else np.asarray(value).dtype for value in values]
    halves = [isinstance(kind, np.dtype) and kind.name for kind in types]
    stand_in = np.dtype(np.float32 if "float16" in halves else np.float16)
    common = np.result_type(*(stand_in if h == "bfloat16" else t for h, t in zip(halves, types, strict=True)))
    values = [float(value) if type(value) is int else value for value in values]
    return [cast_operand(value, BFLOAT16 if common == np.float16 else common) for value in values]


def order_zeros(ufunc, method, result, inputs, options):
    """Puts -0 below +0. When the least value is a zero, only a -0 can have its sign bit set."""
    combine = np.logical_or if ufunc is np.minimum else np.logical_and
    signs = [np.signbit(np.asarray(value).astype(result.dtype)) for value in inputs]
    where = {name: options[name] for name in ("axis", "keepdims") if name in options}
    negative = getattr(combine, method)(*signs, **where)
    result = np.asarray(result)
    np.copyto(result, np.where(negative, -0.0, 0.0), where=result == 0)
    return result


def clip(inputs, options):
    inputs = promote_bfloat16(inputs) if has_bfloat16(inputs) else inputs
    common = np.result_type(*inputs)
    inputs = [comparable(np.asarray(value, common)) for value in inputs]
    result = np.asarray(np.clip(*inputs, **options))
    if inputs[1].size > 1 or inputs[2].size > 1:  # Then the sign of a zero depends on the loop.
        raised = apply(np.maximum, "__call__", inputs[:2], options)
        result[...] = apply(np.minimum, "__call__", [raised, inputs[2]], options)
    return cast(result, BFLOAT16) if common == BFLOAT16 else result


def apply(ufunc, method, inputs, options):
    dtype = None if options.get("dtype") is None else np.dtype(options["dtype"])
    others = {name: value for name, value in options.items() if name != "dtype"}
    if ufunc.__name__ == "clip":
        return clip(inputs, options)
    if method in ("at", "reduceat"):
        return getattr(ufunc, method)(*inputs, **options)
    if ufunc is np.add and method != "__call__":
        if dtype is not None and (dtype == BFLOAT16 or not is_float(dtype)):
            inputs = [cast(inputs[0], dtype)]
        return getattr(ufunc, method)(*inputs, **options)
    if ufunc in (np.logical_and, np.logical_or, np.logical_xor):
        inputs = [comparable(value) if has_bfloat16([value]) else value for value in inputs]
    if has_bfloat16(inputs):
        inputs = promote_bfloat16(inputs) if dtype is None or not is_float(dtype) else inputs
        if dtype is None and inputs[0].dtype == BFLOAT16:
            dtype = BFLOAT16
    if dtype is not None and dtype == BFLOAT16:
        # float32 has more than twice the digits, so rounding twice is rounding once.
        widened = [cast_operand(cast_operand(x, BFLOAT16), np.float32) for x in inputs]
        result = apply(ufunc, method, widened, others)
        if isinstance(result, tuple):
            return tuple(cast(part, BFLOAT16) for part in result)
        return cast(result, BFLOAT16) if result.dtype.kind == "f" else result
    if ufunc is np.power and is_float(np.asarray(inputs[0]).dtype):
        inputs = [inputs[0] * 1, inputs[1]]  # Any NaN stands for any other, but pow tells a signalling one.
    result = getattr(ufunc, method)(*inputs, **options)
    if ufunc in (np.minimum, np.maximum) and result.dtype.kind == "f":
        return order_zeros(ufunc, method, result, inputs, options)
    return result


def note_nan_bits(array):
    if is_float(array.dtype) and np.isnan(plain(array)).any():
        caveats.add(NAN_BITS)


class Array(np.ndarray):
    """Scalars stay arrays of rank 0, which promote as NumPy's scalars do."""

    is_element = False  # A true scalar is immutable, so `x[0] += y` makes a new value and assigns it.

    def __array_ufunc__(self, ufunc, method, *inputs, out=None, **options):
        result = apply(ufunc, method, list(map(plain, inputs)), options)
        if out is None or getattr(out[0], "is_element", False):
            return amended(result)
        for target, part in zip(out, result if isinstance(result, tuple) else [result], strict=True):
            if not (is_float(part.dtype) and is_float(target.dtype)):
                np.copyto(plain(target), part)  # For its refusals.
            np.copyto(plain(target), cast(part, target.dtype))
        return out[0] if len(out) == 1 else out

    def __getitem__(self, index):
        picked = plain(self)[index]
        result = amended(picked)
        result.is_element = isinstance(picked, np.generic)
        return result

    def __setitem__(self, index, value):
        plain(self)[index] = cast(value, self.dtype) if isinstance(value, np.ndarray) else value

    def __iter__(self):
        return map(amended, plain(self))

    def astype(self, dtype, order="K", copy=True):
        return amended(np.asarray(cast(self, dtype), order=order))

    def view(self, dtype):
        if dtype is np.ndarray:
            return np.asarray(self)
        try:
            result = np.asarray(self).view(dtype)
        except ValueError:
            result = np.asarray(self, order="C").view(dtype)
        if result.dtype != self.dtype:
            note_nan_bits(self)
        return amended(result.view(np.uint8) != 0 if result.dtype == bool else result)

    def byteswap(self):
        note_nan_bits(self)
        return amended(plain(self).byteswap())

    def take(self, *arguments, **options):
        return amended(plain(self).take(*arguments, **options))

    def argmin(self, *arguments, **options):
        return amended(comparable(self).argmin(*arguments, **options))

    def argmax(self, *arguments, **options):
        return amended(comparable(self).argmax(*arguments, **options))


def comparable(array):
    """The same values in a type that is NumPy's own."""
    return cast(array, np.float32) if array.dtype == BFLOAT16 else plain(array)
