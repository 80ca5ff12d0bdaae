"""Separates a call's arrays, which are inputs, from its constants, which are part of the trace."""

import ctypes
import enum
from typing import Any

import numpy as np

from bitlathe._internal import protocol, state, trees
from bitlathe._internal.resident import Resident
from bitlathe._internal.tracing import stand_ins
from bitlathe._internal.tracing.trace import Argument, Parameter

Input = np.ndarray | np.generic | Resident

_NUMBER_FORMATS = frozenset("?bBhHiIlLqQefd")


def _is_array(value: Any) -> bool:
    return hasattr(type(value), "__array__") or hasattr(type(value), "__dlpack__")


def _buffer(value: Any) -> tuple[np.ndarray, bool] | None:
    """A buffer's elements and True, or its bytes and False if their type is not supported."""
    if isinstance(value, enum.Enum | ctypes.Structure | ctypes.Union):
        return None
    try:
        view = memoryview(value)
    except TypeError:
        return None
    if not view.ndim:  # It is one value, such as a ctypes.c_int.
        return None
    if view.format.lstrip("@=<>!") in _NUMBER_FORMATS:
        return np.asarray(view), True
    return np.frombuffer(view, np.uint8), False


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
    elif hasattr(type(value), "__array__"):
        array = np.asarray(value)
    else:
        return buffer[0] if (buffer := _buffer(value)) else None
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


class Call:
    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.inputs: list[Input] = []
        self.originals: list[Any] = []  # The objects that the inputs came as.
        self.parameters: list[Parameter] = []
        self.changeable: list[Any] = []  # The constants whose state is not in the key.
        self._arguments = (args, kwargs)
        self.key = (self._key(args), self._key(kwargs))

    def _key(self, value: Any) -> object:
        if type(value) is dict:
            return dict, tuple((self._constant_key(name), self._key(item)) for name, item in value.items())
        if trees.is_sequence(value):
            return type(value), tuple(map(self._key, value))
        if type(value) is not np.ndarray and (key := state.fixed_key(value)) is not None:
            return key
        if not _is_array(value) and (buffer := _buffer(value)):
            parameter = _parameter(buffer[0])._replace(buffer_kind=type(value), is_typed=buffer[1])
            return self._add_input(buffer[0], value, parameter)
        if (array := as_input(value)) is None:
            return self._constant_key(value)
        return self._add_input(array, value, _parameter(array))

    def _add_input(self, array: Input, original: Any, parameter: Parameter) -> Parameter:
        self.inputs.append(array)
        self.originals.append(original)
        self.parameters.append(parameter)
        return parameter

    def _constant_key(self, value: Any) -> object:
        if (key := state.fixed_key(value)) is None:
            self.changeable.append(value)
        return key

    def pattern(self) -> Any:
        """(args, kwargs), with an Argument for each input."""
        positions, inputs = iter(range(len(self.inputs))), set(map(id, self.originals))
        return trees.map_leaves(
            lambda v: Argument(next(positions)) if id(v) in inputs else v, self._arguments
        )
