"""Overloads that make, view and move records and complex numbers"""

import core
import numpy as np


def _like(a, storage):
    return core.compound(storage, a.dtype)


def _units(dtype):
    return dtype.itemsize // core.unit(dtype).itemsize


def _as_tuple(value):
    return tuple(value) if isinstance(value, (tuple, list, range)) else (value,)


def _axis(axis, rank):
    """Counted from the front, so that it names the same axis of the storage."""
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of bounds for rank {rank}")
    return axis % rank


def _axes(axes, rank):
    return tuple(_axis(axis, rank) for axis in _as_tuple(axes))


def _along(a, axis):
    return (core.storage(a.ravel()), 0) if axis is None else (core.storage(a), _axis(axis, a.ndim))


def make_type(dtype: any, align: bool = False):
    """np.dtype"""
    return core.dtype(dtype, align)


def shape_of(a: any):
    """np.shape"""
    return a.shape


def ndim_of(a: any):
    """np.ndim"""
    return a.ndim


def size_of(a: any, axis: int = None):
    """np.size"""
    return a.size if axis is None else a.shape[axis]


def zeros(shape: ints, dtype: any):
    """np.zeros np.empty"""
    dtype = core.dtype(dtype)
    return core.compound(np.zeros((*shape, _units(dtype)), core.unit(dtype)), dtype)


def full(shape: ints, fill_value: any, dtype: any = None):
    """np.full"""
    result = np.zeros(shape, fill_value.dtype if dtype is None else dtype)
    result[...] = fill_value
    return result


def ones(shape: ints, dtype: any):
    """np.ones"""
    return np.full(shape, 1, dtype)


def zeros_like(a: any, dtype: any = None):
    """np.zeros_like np.empty_like"""
    model = core.storage(a)[..., 0] if core.is_compound(a) else np.asarray(a)
    dtype = a.dtype if dtype is None else core.dtype(dtype)
    if not core.is_compound(dtype):
        return np.zeros_like(model, dtype)
    if dtype.kind == "c":
        zero = np.zeros_like(model, core.unit(dtype))
        return core.compound(core.pairs(zero, zero).view(core.unit(dtype)), dtype)
    return np.zeros(model.shape, dtype)


def _elements(units, dtype):
    """From an array whose last axis has the bytes of one element."""
    return core.compound(units, dtype) if core.is_compound(dtype) else units.view(dtype)[..., 0]


def view(a: any, dtype: any = None):
    """.view"""
    dtype = a.dtype if dtype is None else core.dtype(dtype)
    units = core.storage(a) if core.is_compound(a) else a[..., None]
    if dtype.itemsize == a.itemsize:
        return _elements(units, dtype)
    if a.ndim == 0 or a.shape[-1] * a.itemsize % dtype.itemsize != 0:
        size = dtype.itemsize
        raise ValueError(f"the bytes of the last axis must be a multiple of {size}")
    rows = units.reshape(*a.shape[:-1], a.shape[-1] * units.shape[-1]) if core.is_compound(a) else a
    if not core.is_compound(dtype):
        return rows.view(dtype)
    count = a.shape[-1] * a.itemsize // dtype.itemsize
    return core.compound(rows.view(core.unit(dtype)).reshape(*a.shape[:-1], count, _units(dtype)), dtype)


def tobytes(a: any):
    """.tobytes"""
    return core.storage(a.flatten()).tobytes()


def frombuffer(buffer: any, dtype: any = "f8", count: int = -1, offset: int = 0):
    """np.frombuffer"""
    dtype = core.dtype(dtype)
    source = core.storage(buffer) if core.is_compound(buffer) else buffer
    return np.frombuffer(source, np.uint8, count * dtype.itemsize if count >= 0 else -1, offset).view(dtype)


def _field(a, name):
    offset, size, shape, dtype = core.field(a.dtype, name)
    if dtype.kind in "SUV" and dtype.names is None:
        raise ValueError(f"the field '{name}' has strings or raw bytes: describe it as a sub-array of u1")
    units = core.storage(a)[..., offset : offset + size]
    if shape:
        return units.view(dtype).reshape(*a.shape, *shape)
    return _elements(units, dtype) if isinstance(a, np.ndarray) else _elements(units, dtype)[()]


def _is_names(key):
    return isinstance(key, list) and len(key) > 0 and isinstance(key[0], str)


def _has_ellipsis(key):
    return any(item is ... for item in key)


def _leaving(key, count):
    """The same key, for an array with `count` more axes at its end."""
    key = key if isinstance(key, tuple) else (key,)
    return (*key, *([] if _has_ellipsis(key) else [...]), *[slice(None)] * count)


def getitem(a: any, key: any):
    """operator.getitem"""
    if not core.is_compound(a):
        raise ValueError("an index must be an integer")
    if isinstance(key, str):
        return _field(a, key)
    if _is_names(key):
        return core.compound(core.storage(a), core.with_fields(a.dtype, key))
    picked = core.storage(a)[_leaving(key, 1)]
    if picked.ndim > 1 or _has_ellipsis(_as_tuple(key)):
        return _like(a, picked)
    # One record is a view, and one number a copy.
    return core.compound(picked.copy() if a.dtype.kind == "c" else picked, a.dtype, "scalar")


def _values_of_fields(names, value):
    """For each field, its value and the axes that its own sub-array adds."""
    if core.is_compound(value) and value.dtype.names is not None:
        copy = value.copy()
        values = [(copy[name], copy[name].ndim - copy.ndim) for name in copy.dtype.names]
    elif isinstance(value, tuple):
        values = [(item, np.ndim(item)) for item in value]
    elif isinstance(value, list):
        rows = [_values_of_fields(names, row) for row in value]
        values = [([row[i][0] for row in rows], rows[0][i][1] if rows else 0) for i in range(len(names))]
    else:
        values = [(value, 0)] * len(names)
    if len(values) != len(names):
        raise ValueError("the value must have as many fields as the record")
    return values


def setitem(a: any, key: any, value: any):
    """core.setitem"""
    if isinstance(key, str) or _is_names(key):
        a[key][...] = value
    elif a.dtype.kind == "c":
        if not isinstance(a, np.ndarray):
            raise ValueError("cannot assign into a scalar: make it an array with np.array")
        core.storage(a)[_leaving(key, 1)] = core.storage(np.asarray(value, a.dtype))
    else:
        whole = _like(a, core.storage(a))
        for name, (part, own_rank) in zip(a.dtype.names, _values_of_fields(a.dtype.names, value)):
            _, _, shape, dtype = core.field(a.dtype, name)
            if dtype.kind in "SUV" and dtype.names is None:
                raise ValueError(f"the field '{name}' has strings or raw bytes: assign to the others")
            if len(shape) > own_rank and np.ndim(part) > own_rank:
                part = np.expand_dims(part, tuple(range(-len(shape), -own_rank)))
            whole[name][_leaving(key, len(shape))] = part


def with_item_set(a: any, key: any, value: any):
    """operator.setitem"""
    result = a.copy()
    result[key] = value
    return result


def _check_c_order(order):
    if order != "C":
        raise ValueError("the order must be 'C': transpose instead")


def copy(a: any, order: str = "C"):
    """.copy"""
    _check_c_order(order)
    return core.compound(core.storage(a).copy(), a.dtype, "array" if isinstance(a, np.ndarray) else "scalar")


def ascontiguousarray(a: any, dtype: any = None):
    """np.ascontiguousarray"""
    a = np.asarray(a, dtype)
    a = a if a.ndim else a[None]
    return _like(a, np.ascontiguousarray(core.storage(a))) if core.is_compound(a) else np.ascontiguousarray(a)


def reshape(a: any, shape: ints, order: str = "C"):
    """np.reshape"""
    _check_c_order(order)
    return _like(a, core.storage(a).reshape(*shape, _units(a.dtype)))


def reshape_method(a: any, *shape: any):
    """.reshape"""
    return np.reshape(a, shape[0] if len(shape) == 1 else shape)


def ravel(a: any):
    """np.ravel .ravel"""
    return _like(a, core.storage(a).ravel().reshape(a.size, _units(a.dtype)))


def flatten(a: any):
    """.flatten"""
    return a.copy().ravel()


def transpose(a: any, axes: ints = None):
    """np.transpose np.permute_dims"""
    order = range(a.ndim)[::-1] if axes is None else _axes(axes, a.ndim)
    return _like(a, core.storage(a).transpose((*order, a.ndim)))


def transpose_method(a: any, *axes: any):
    """.transpose"""
    return np.transpose(a, axes[0] if len(axes) == 1 else axes or None)


def swapaxes(a: any, axis1: int, axis2: int):
    """np.swapaxes .swapaxes"""
    return _like(a, core.storage(a).swapaxes(*_axes((axis1, axis2), a.ndim)))


def moveaxis(a: any, source: ints, destination: ints):
    """np.moveaxis"""
    return _like(a, np.moveaxis(core.storage(a), _axes(source, a.ndim), _axes(destination, a.ndim)))


def squeeze(a: any, axis: ints = None):
    """np.squeeze .squeeze"""
    axes = [i for i in range(a.ndim) if a.shape[i] == 1] if axis is None else axis
    return _like(a, core.storage(a).squeeze(_axes(axes, a.ndim)))


def expand_dims(a: any, axis: ints):
    """np.expand_dims"""
    return _like(a, np.expand_dims(core.storage(a), _axes(axis, a.ndim + len(axis))))


def broadcast_to(array: any, shape: ints):
    """np.broadcast_to"""
    return _like(array, np.broadcast_to(core.storage(array), (*shape, _units(array.dtype))))


def flip(m: any, axis: ints = None):
    """np.flip"""
    return _like(m, np.flip(core.storage(m), _axes(range(m.ndim) if axis is None else axis, m.ndim)))


def roll(a: any, shift: ints, axis: ints = None):
    """np.roll"""
    if axis is None:
        return np.roll(a.ravel(), shift, 0).reshape(a.shape)
    return _like(a, np.roll(core.storage(a), shift, _axes(axis, a.ndim)))


def tile(A: any, reps: ints):
    """np.tile"""
    return _like(A, np.tile(core.storage(A), (*reps, 1)))


def repeat(a: any, repeats: any, axis: int = None):
    """np.repeat .repeat"""
    storage, axis = _along(a, axis)
    return _like(a, np.repeat(storage, repeats, axis))


def take(a: any, indices: array, axis: int = None, mode: str = "raise"):
    """np.take .take"""
    storage, axis = _along(a, axis)
    return _like(a, np.take(storage, indices, axis, mode=mode))


def compress(condition: array, a: any, axis: int = None):
    """np.compress"""
    storage, axis = _along(a, axis)
    return _like(a, np.compress(condition, storage, axis))


def _in_one_type(arrays):
    dtype = np.result_type(*arrays)
    return [np.asarray(array, dtype) for array in arrays]


def concatenate(arrays: any, axis: int | None = 0):
    """np.concatenate np.concat"""
    pieces = _in_one_type(arrays)
    along = [_along(piece, axis) for piece in pieces]
    return _like(pieces[0], np.concatenate([storage for storage, _ in along], along[0][1]))


def stack(arrays: any, axis: int = 0):
    """np.stack"""
    return np.concatenate([np.expand_dims(array, axis) for array in _in_one_type(arrays)], axis)


def where(condition: array, x: any, y: any):
    """np.where"""
    x, y = _in_one_type((x, y))
    return _like(x, np.where(condition[..., None], core.storage(x), core.storage(y)))
