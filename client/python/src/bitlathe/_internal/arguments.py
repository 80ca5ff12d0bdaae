"""Separates a call's arrays, which are inputs, from its constants, which are part of the trace."""

from typing import Any

import cloudpickle
import numpy as np

from bitlathe._internal import protocol, trees
from bitlathe._internal.resident import Resident
from bitlathe._internal.tracing import stand_ins
from bitlathe._internal.tracing.trace import Argument, Parameter

Input = np.ndarray | np.generic | Resident


def as_input(value: Any) -> Input | None:
    """The value as an array, without a copy; or None if it is a constant."""
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("masked arrays are not supported; pass .filled() and the mask as two arrays")
    if isinstance(value, Resident):
        return value
    if isinstance(value, np.generic):
        return value if protocol.is_supported(value.dtype) else None
    if isinstance(value, np.ndarray):
        array = np.asarray(value)
    elif hasattr(type(value), "__dlpack__"):
        array = np.from_dlpack(value)
    elif hasattr(type(value), "__array__") or isinstance(value, memoryview):
        array = np.asarray(value)
    else:
        return None
    if not protocol.is_supported(array.dtype):
        raise TypeError(
            f"arrays of {array.dtype} are not supported; pass bools, integers or floats, or a .view"
        )
    return array


def _parameter(value: Input) -> Parameter:
    if isinstance(value, Resident):
        strides = stand_ins.dense_strides(value.shape, value.dtype.itemsize, range(value.ndim))
        return Parameter(value.dtype, value.shape, tuple(strides), True, False)
    is_scalar = isinstance(value, np.generic)
    return Parameter(
        value.dtype, value.shape, value.strides, not is_scalar and value.flags.writeable, is_scalar
    )


def _constant_key(value: Any) -> object:
    """Equal only for constants that trace alike, which 1, 1.0 and True do not, nor 0.0 and -0.0."""
    if isinstance(value, float):
        return float, value.hex()
    try:
        hash(value)
    except TypeError:
        return type(value), cloudpickle.dumps(value)
    return type(value), value


class Call:
    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.inputs: list[Input] = []
        self.originals: list[Any] = []  # The objects that the inputs came as.
        self._arguments = (args, kwargs)
        self.key = (self._key(args), self._key(kwargs))

    def _key(self, value: Any) -> object:
        if type(value) is dict:
            return dict, tuple((_constant_key(name), self._key(item)) for name, item in value.items())
        if trees.is_sequence(value):
            return type(value), tuple(map(self._key, value))
        if (array := as_input(value)) is None:
            return _constant_key(value)
        self.inputs.append(array)
        self.originals.append(value)
        return _parameter(array)

    @property
    def parameters(self) -> list[Parameter]:
        return list(map(_parameter, self.inputs))

    def pattern(self) -> Any:
        """(args, kwargs), with an Argument for each input."""
        positions, inputs = iter(range(len(self.inputs))), set(map(id, self.originals))
        return trees.map_leaves(
            lambda v: Argument(next(positions)) if id(v) in inputs else v, self._arguments
        )
