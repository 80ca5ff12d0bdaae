"""The shapes of the results that cost NumPy most to make, so that small stand-ins can tell the rest.

These only save time. A function with no rule here is tried once at full size.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from bitlathe._internal.tracing import kinds
from bitlathe._internal.tracing.stand_ins import Index, leaves

Shape = tuple[int, ...]
Rule = Callable[[], Shape]


def broadcast(operands: Any) -> Shape:
    shapes = {operand.shape for operand in leaves(operands) if type(operand) in kinds.ARRAYS}
    return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)


def reduced(shape: Shape, axis: Any, keepdims: bool) -> Shape:
    axes = range(len(shape)) if axis is None or not shape else normalize_axis_tuple(axis, len(shape))
    return tuple(1 if i in axes else extent for i, extent in enumerate(shape) if keepdims or i not in axes)


def _with(shape: Shape, axis: int, extents: Shape) -> Shape:
    axis = normalize_axis_index(axis, len(shape))
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def _top_k(shape: Shape, k: int, axis: int) -> Shape:
    if not 0 <= k <= shape[axis]:
        raise ValueError(f"k is {k}")
    return _with(shape, axis, (k,))


def _taken_along(shape: Shape, indices: Shape, axis: int) -> Shape:
    return np.broadcast_shapes(_with(shape, axis, (1,)), indices)


def _joined(shapes: list[Shape], axis: int) -> Shape:
    if len({_with(shape, axis, ()) for shape in shapes}) > 1:
        raise ValueError("the pieces do not fit together")
    return _with(shapes[0], axis, (sum(shape[axis] for shape in shapes),))


def _stacked(shapes: list[Shape], axis: int) -> Shape:
    axis = normalize_axis_index(axis, len(shapes[0]) + 1)
    return _joined([(*shape[:axis], 1, *shape[axis:]) for shape in shapes], axis)


def rule_for(name: str, arguments: dict[str, Any]) -> Rule | None:
    first, indices = next(iter(arguments.values())), arguments.get("indices")
    if name in ("np.concatenate", "np.concat", "np.stack") and type(first) in (list, tuple) and first:
        axis = arguments.get("axis", 0)
        if type(axis) is int and all(type(piece) in kinds.ARRAYS for piece in first):
            return functools.partial(
                _stacked if name == "np.stack" else _joined, [it.shape for it in first], axis
            )
    if type(first) not in kinds.ARRAYS or not first.ndim:
        return None
    if name == "bl.top_k":
        return functools.partial(_top_k, first.shape, arguments["k"], arguments.get("axis", -1))
    if type(indices) is not Index or type(indices.array) not in kinds.ARRAYS:
        return None
    axis, shape = arguments.get("axis"), indices.array.shape
    if name in ("np.take", ".take"):
        return (lambda: shape) if axis is None else functools.partial(_with, first.shape, axis, shape)
    if name == "np.take_along_axis" and axis is not None:
        return functools.partial(_taken_along, first.shape, shape, axis)
    return None
