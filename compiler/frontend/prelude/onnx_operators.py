"""Intrinsics for the ONNX operators that are more than one NumPy call"""

import numpy as np


def _shifted(x, zero_point, is_by_row):
    if zero_point is None:
        return x.astype(np.int32)
    if zero_point.dtype != x.dtype:
        raise ValueError("a zero point must have its matrix's type")
    if is_by_row and zero_point.ndim == 1 and x.ndim > 1:
        zero_point = zero_point[:, None]
    return x.astype(np.int32) - zero_point


def matmul_integer(a: array, b: array, a_zero_point: array | None, b_zero_point: array | None):
    """core.onnx.MatMulInteger"""
    return _shifted(a, a_zero_point, True) @ _shifted(b, b_zero_point, False)


def _spread(parameter, x, axis, block_size):
    """A scale or a zero point, which is for the whole, for each index of an axis, or for each block."""
    if parameter.size == 1 and block_size == 0:
        return parameter.reshape(())
    extent = np.size(x, axis)
    if block_size <= 0:
        if parameter.shape != (extent,):
            raise ValueError(f"a scale or a zero point must have 1 or {extent} elements")
        return parameter.reshape(extent, *[1] * (x.ndim - 1 - axis % x.ndim))
    wanted = list(x.shape)
    wanted[axis] = -(-extent // block_size)
    if list(parameter.shape) != wanted:
        raise ValueError(f"a scale or a zero point must have one element for each block of {block_size}")
    return np.repeat(parameter, min(block_size, extent), axis)[
        (*[slice(None)] * (axis % x.ndim), slice(extent))
    ]


def quantize(
    x: array, scale: array, zero_point: array, axis: int, block_size: int, bits: int, precision: dtype
):
    """core.onnx.QuantizeLinear"""
    steps = np.rint(x.astype(precision) / _spread(scale, x, axis, block_size).astype(precision))
    offset = zero_point if zero_point.ndim == 0 else _spread(zero_point, x, axis, block_size)
    low = -(2 ** (bits - 1)) if zero_point.dtype.kind == "i" else 0
    return np.clip(steps.astype(np.float32) + offset, low, low + 2**bits - 1).astype(zero_point.dtype)


def dequantize(x: array, scale: array, zero_point: array | None, axis: int, block_size: int, dtype: dtype):
    """core.onnx.DequantizeLinear"""
    steps = x.astype(np.int32)
    if zero_point is not None:
        steps = steps - _spread(zero_point, x, axis, block_size)
    return (steps.astype(np.float32) * _spread(scale, x, axis, block_size).astype(np.float32)).astype(dtype)


def nonzero(x: array):
    """core.onnx.NonZero"""
    return np.argwhere(x).T


def _scattered(data, key, updates, reduction):
    functions = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}
    result = data.copy()
    if reduction == "none":
        result[key] = updates
    elif reduction in functions:
        functions[reduction].at(result, key, updates)
    else:
        raise ValueError(f"'{reduction}' is no reduction")
    return result


def _grid(shape, rank):
    return [np.arange(extent).reshape(extent, *[1] * (rank - 1 - i)) for i, extent in enumerate(shape)]


def scatter_elements(data: array, indices: array, updates: array, axis: axis, reduction: str):
    """core.onnx.ScatterElements"""
    if indices.ndim != data.ndim or indices.shape != updates.shape:
        raise ValueError("`indices` and `updates` must have one shape, with the rank of `data`")
    key = _grid(indices.shape, data.ndim)
    key[axis] = indices
    return _scattered(data, tuple(key), updates, reduction)


def _coordinates(data, indices, batch_dims):
    if not 0 <= batch_dims < indices.ndim or not 1 <= indices.shape[-1] <= data.ndim - batch_dims:
        raise ValueError("the last axis of `indices` must name some of the axes of `data`")
    if indices.shape[:batch_dims] != data.shape[:batch_dims]:
        raise ValueError("`data` and `indices` must have the same batch axes")
    batch = _grid(indices.shape[:batch_dims], indices.ndim - 1)
    return (*batch, *[indices[..., i] for i in range(indices.shape[-1])], ...)


def scatter_nd(data: array, indices: array, updates: array, reduction: str):
    """core.onnx.ScatterND"""
    key = _coordinates(data, indices, 0)
    if updates.shape != indices.shape[:-1] + data.shape[indices.shape[-1] :]:
        raise ValueError("`updates` must have one slice of `data` for each row of `indices`")
    return _scattered(data, key, updates, reduction)


def gather_nd(data: array, indices: array, batch_dims: int):
    """core.onnx.GatherND"""
    return data[_coordinates(data, indices, batch_dims)]


def running_sum(x: array, axis: axis, exclusive: bool, reverse: bool):
    """core.onnx.CumSum"""
    rows = np.moveaxis(x, axis, -1)[..., :: -1 if reverse else 1]
    totals = np.cumsum(rows, -1, x.dtype)
    if exclusive:
        totals = np.concatenate([np.zeros_like(totals[..., :1]), totals[..., :-1]], -1)
    return np.moveaxis(totals[..., :: -1 if reverse else 1], -1, axis)


def reduce_mean(data: array, axes: axes, keepdims: bool):
    """core.onnx.ReduceMean"""
    return np.mean(data, axes, keepdims=keepdims).astype(data.dtype)


def reduce_product(data: array, axes: axes, keepdims: bool):
    """core.onnx.ReduceProd"""
    wide = np.float32 if data.dtype == np.float16 else data.dtype
    return np.prod(data, axes, wide, keepdims=keepdims).astype(data.dtype)
