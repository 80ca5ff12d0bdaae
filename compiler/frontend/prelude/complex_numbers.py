"""Overloads that convert records and complex numbers, and compute with the numbers"""

import core
import numpy as np


def _is_complex(value):
    return core.is_compound(value) and value.dtype.kind == "c"


def _is_python_number(value):
    return isinstance(value, (int, float, complex)) and not isinstance(value, np.generic)


def _made(real, imag, form="scalar"):
    """Rank 0 gives that form."""
    dtype = np.complex64 if real.dtype == np.float32 else np.complex128
    return core.compound(core.pairs(real, imag), dtype, form if real.ndim == 0 else "array")


def make_number(real: any = 0, imag: any = 0):
    """core.complex"""
    return _made(np.float64(float(real)), np.float64(float(imag)), "python")


def _parts(value, dtype=None):
    if isinstance(value, (list, tuple)):
        parts = [_parts(item, dtype) for item in value]
        return tuple(np.array([part[i] for part in parts], dtype) for i in range(2))
    if not core.is_compound(value):
        real = np.asarray(value, dtype)
        return real, np.zeros((), real.dtype) if real.ndim == 0 else np.zeros_like(real)
    if not _is_complex(value):
        raise ValueError("records have no arithmetic: use their fields")
    return tuple(np.asarray(core.storage(value)[..., i], dtype) for i in range(2))


def _type_of(operand):
    has_type = isinstance(operand, (np.ndarray, np.generic, complex))
    return operand.dtype if has_type else core.dtype(operand)


def result_type(*operands: any):
    """np.result_type np.promote_types"""
    types = [_type_of(operand) for operand in operands if not _is_python_number(operand)]
    if any(dtype.names is not None for dtype in types):
        if len(types) < len(operands) or any(dtype != types[0] for dtype in types):
            raise ValueError("records mix only with records of the same type")
        return types[0]
    reals = [core.unit(dtype) if core.is_compound(dtype) else dtype for dtype in types]
    return np.dtype(np.complex64 if np.result_type(*reals, 1.0).itemsize <= 4 else np.complex128)


def astype(x: any, dtype: any, order: str = "K", casting: str = "unsafe", copy: bool = True):
    """np.astype .astype"""
    dtype = core.dtype(dtype)
    if order != "K" or casting != "unsafe":
        raise ValueError("order= and casting= are not supported")
    if core.is_compound(x) and x.dtype == dtype and isinstance(x, np.ndarray):
        return core.compound(np.array(core.storage(x), copy=copy or None), dtype)
    if dtype.names is not None:
        result = np.zeros(_shape_of_records(x), dtype)
        result[...] = x
        return result
    if not core.is_compound(dtype):
        real, imag = _parts(x)
        return ((real != 0) | (imag != 0) if dtype == bool else real).astype(dtype)
    real, imag = _parts(x, np.result_type(core.unit(dtype)))
    storage = core.pairs(real, imag).astype(core.unit(dtype), copy=False)
    return core.compound(storage, dtype, "scalar" if isinstance(x, np.generic) else "array")


def _shape_of_records(value):
    """A tuple is one record."""
    if isinstance(value, list):
        return (len(value), *(_shape_of_records(value[0]) if value else ()))
    return () if isinstance(value, tuple) else np.shape(value)


def _as_array(value, dtype, copy):
    if dtype is None:
        dtype = value.dtype if core.is_compound(value) else np.result_type(*[_strong(it) for it in value])
    result = np.astype(value, dtype, copy=copy)
    return core.compound(core.storage(result), dtype) if core.is_compound(result) else np.asarray(result)


def _strong(value):
    return np.asarray(value) if isinstance(value, (int, float, complex, list, tuple)) else value


def array(object: any, dtype: any = None):
    """np.array np.copy"""
    return _as_array(object, None if dtype is None else core.dtype(dtype), True)


def asarray(a: any, dtype: any = None):
    """np.asarray np.asanyarray"""
    return _as_array(a, None if dtype is None else core.dtype(dtype), False)


def _part(value, position):
    if not _is_complex(value):
        raise ValueError("only complex numbers have parts")
    part = core.storage(value)[..., position]
    if _is_python_number(value):
        return float(part)
    return part if isinstance(value, np.ndarray) else part[()]


def real_part(val: any):
    """np.real"""
    return _part(val, 0)


def imaginary_part(val: any):
    """np.imag"""
    return _part(val, 1)


def is_complex(x: any):
    """np.iscomplexobj"""
    return np.asarray(x).dtype.kind == "c"


def is_real(x: any):
    """np.isrealobj"""
    return not np.iscomplexobj(x)


def _delivered(real, imag, operands, out):
    result = _made(real, imag, "python" if all(_is_python_number(it) for it in operands) else "scalar")
    if out is None:
        return result
    if not _is_complex(out) or np.broadcast_to(result, out.shape).shape != out.shape:
        raise ValueError("the result is complex, so out= must be")
    out[...] = result
    return out


def _product(a, b, c, d):
    """NumPy's loops round one of each two products, where the processor can, and its scalars both."""
    if a.ndim == 0 and c.ndim == 0:
        return a * c - b * d, a * d + b * c
    return core.mul_add(a, c, -(b * d)), core.mul_add(a, d, b * c)


def _quotient(a, b, c, d, is_pythons):
    """Smith's method, which scales by the divisor's larger part."""
    is_wide = abs(c) >= abs(d)
    larger, smaller = np.where(is_wide, c, d), np.where(is_wide, d, c)
    ratio = smaller / larger
    divisor = larger + smaller * ratio
    real = np.where(is_wide, a + b * ratio, a * ratio + b)
    imag = np.where(is_wide, b - a * ratio, b * ratio - a)
    is_by_zero = (c == 0) & (d == 0)
    if is_pythons:
        if is_by_zero:
            raise ValueError("division by zero")
        return real / divisor, imag / divisor
    scale = 1 / divisor
    return np.where(is_by_zero, a / abs(c), real * scale), np.where(is_by_zero, b / abs(c), imag * scale)


def _in_common(x1, x2):
    operands = [_strong(it) if isinstance(it, (list, tuple)) else it for it in (x1, x2)]
    dtype = core.unit(np.result_type(*operands))
    return (*_parts(operands[0], dtype), *_parts(operands[1], dtype))


def arithmetic(function, x1: any, x2: any, out: any = None):
    """np.add np.subtract np.multiply np.divide np.true_divide"""
    a, b, c, d = _in_common(x1, x2)
    if function in (np.add, np.subtract):
        real, imag = function(a, c), function(b, d)
    elif function == np.multiply:
        real, imag = _product(a, b, c, d)
    else:
        real, imag = _quotient(a, b, c, d, _is_python_number(x1) and _is_python_number(x2))
    return _delivered(real, imag, (x1, x2), out)


def unary(function, x: any, out: any = None):
    """np.negative np.positive np.conjugate np.conj .conj .conjugate"""
    real, imag = _parts(x, np.result_type(core.unit(x.dtype)))
    real = -real if function == np.negative else +real
    return _delivered(real, imag if function == np.positive else -imag, (x,), out)


def compare(function, x1: any, x2: any):
    """np.equal np.not_equal"""
    a, b, c, d = _in_common(x1, x2)
    are_equal = (a == c) & (b == d)
    result = are_equal if function == np.equal else ~are_equal
    return bool(result) if _is_python_number(x1) and _is_python_number(x2) else result


def classify(function, x: any):
    """np.isnan np.isinf np.isfinite"""
    real, imag = _parts(x)
    return function(real) & function(imag) if function == np.isfinite else function(real) | function(imag)


def total(a: any, axis: ints = None, keepdims: bool = False):
    """np.sum .sum"""
    real, imag = [core.sum_of_part(part, axis) for part in _parts(a)]
    if keepdims:
        axes = tuple(range(a.ndim)) if axis is None else axis
        real, imag = np.expand_dims(real, axes), np.expand_dims(imag, axes)
    return _made(real, imag)


def mean(a: any, axis: ints = None, keepdims: bool = False):
    """np.mean .mean"""
    sums = np.sum(a, axis, keepdims=keepdims)
    count = a.size if axis is None else np.prod([a.shape[i] for i in axis], dtype=np.int64)
    return (sums / np.int64(count)).astype(sums.dtype)


def running_total(a: any, axis: int = None):
    """np.cumsum .cumsum"""
    return _made(*[np.cumsum(part, axis) for part in _parts(a)])


def contraction(function, a: any, b: any):
    """np.matmul np.dot .dot np.inner np.vdot"""
    a_real, a_imag, b_real, b_imag = _in_common(a, b)
    if function == np.vdot:
        a_imag = -a_imag
    real = function(a_real, b_real) - function(a_imag, b_imag)
    return _made(real, function(a_real, b_imag) + function(a_imag, b_real))
