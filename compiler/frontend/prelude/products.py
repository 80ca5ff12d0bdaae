"""Products"""

import numpy as np


def _sum_of_products(a, b, axes):
    dtype = np.result_type(a, b)
    if dtype.kind == "f":
        raise ValueError("matrix products of floats are out of scope, since NumPy's bits depend on its BLAS")
    return np.sum(a * b, axes, dtype)


def _check_extents(first, second):
    if first != second:
        raise ValueError(f"cannot sum over axes of {first} and {second} elements together")


def _as_axes(axes, rank):
    listed = np.atleast_1d(axes).tolist()
    if any(not -rank <= axis < rank for axis in listed):
        raise ValueError(f"an axis is out of bounds for rank {rank}")
    return [axis % rank for axis in listed]


def tensordot(a: array, b: array, axes: any = 2):
    """np.tensordot

    Integers, which wrap in the result's type, and bools. Floats are refused.
    """
    if not isinstance(axes, (tuple, list)):
        axes = range(-int(axes), 0), range(int(axes))
    of_a, of_b = axes
    of_a, of_b = _as_axes(of_a, a.ndim), _as_axes(of_b, b.ndim)
    if len(of_a) != len(of_b):
        raise ValueError("it needs as many axes of one array as of the other")
    for i, j in zip(of_a, of_b, strict=True):
        _check_extents(a.shape[i], b.shape[j])
    summed = tuple(range(a.ndim - len(of_a), a.ndim))
    rows = np.moveaxis(a, of_a, summed)[(..., *[None] * (b.ndim - len(of_b)))]
    return np.array(_sum_of_products(rows, np.moveaxis(b, of_b, range(len(of_b))), summed), order="C")


def dot(a: array, b: array):
    """np.dot .dot

    Likewise.
    """
    if a.ndim == 0 or b.ndim == 0:
        return _sum_of_products(a, b, ())
    result = np.tensordot(a, b, (-1, max(b.ndim - 2, 0)))
    return result if result.ndim else result[()]


def matmul(x1: array, x2: array, out: out = None):
    """np.matmul

    `@`. Likewise.
    """
    if out is not None:
        product = np.matmul(x1, x2)
        if product.shape != out.shape:
            raise ValueError("out= must have the result's shape")
        np.copyto(out, product)
        return out
    if x1.ndim == 0 or x2.ndim == 0:
        raise ValueError("a scalar has no axis to sum over: use `*`")
    if x1.ndim <= 2 and x2.ndim <= 2:
        return np.dot(x1, x2)
    rows, columns = np.atleast_2d(x1), x2[:, None] if x2.ndim == 1 else x2
    _check_extents(rows.shape[-1], columns.shape[-2])
    product = _sum_of_products(rows[..., None], columns[..., None, :, :], -2)
    # The matrices are row-major, and lie in memory in the order of the operands' own.
    batch = rows.any((-2, -1), keepdims=True) | columns.any((-2, -1), keepdims=True)
    result = np.empty_like(batch | np.zeros(product.shape[-2:], bool), product.dtype)
    result[...] = product
    if x1.ndim == 1 or x2.ndim == 1:
        return result.squeeze(-2 if x1.ndim == 1 else -1)
    return result


def convolve(a: array, v: array, mode: str = "full"):
    """np.convolve

    Likewise. The modes are `full`, `same` and `valid`.
    """
    signal, taps = np.atleast_1d(a, v)
    if signal.ndim > 1 or taps.ndim > 1 or signal.size == 0 or taps.size == 0:
        raise ValueError("it needs two vectors that are not empty")
    if taps.size > signal.size:
        signal, taps = taps, signal
    reach = taps.size - 1
    padding = {"full": reach, "same": (reach - reach // 2, reach // 2), "valid": 0}
    if mode not in padding:
        raise ValueError(f"mode must be 'full', 'same' or 'valid', not '{mode}'")
    return np.lib.stride_tricks.sliding_window_view(np.pad(signal, padding[mode]), taps.size) @ taps[::-1]


def outer(a: array, b: array, out: out = None):
    """np.outer

    Each element of `a` times each of `b`. Any type.
    """
    return np.multiply(a.reshape(-1, 1), b.reshape(1, -1), out, order="C")
