"""The protocol's messages and element types."""

import functools
from importlib import resources
from typing import Any

import ml_dtypes
import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)

# A pool of its own, so that a program may also load code that it generated from the same files.
_POOL = descriptor_pool.DescriptorPool()
_DESCRIPTORS = resources.files("bitlathe").joinpath("protocol.binpb").read_bytes()
for _file in descriptor_pb2.FileDescriptorSet.FromString(_DESCRIPTORS).file:
    _POOL.Add(_file)

SERVICE = _POOL.FindServiceByName("bitlathe.v1.Bitlathe")


@functools.cache
def message(name: str) -> Any:
    """The class of a message in bitlathe.v1."""
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"bitlathe.v1.{name}"))


def enumerator(enum: str, prefix: str, name: str) -> int:
    """The number of an enumerator that the user names in lower case, without its prefix."""
    values = _POOL.FindEnumTypeByName(f"bitlathe.v1.{enum}").values
    numbers = {value.name.removeprefix(f"{prefix}_").lower(): value.number for value in values[1:]}
    if name not in numbers:
        raise ValueError(f"expected one of {', '.join(numbers)}, not {name!r}")
    return int(numbers[name])


_NUMPY_TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
_TYPE_NUMBERS = {
    dtype: enumerator("DataType", "DATA_TYPE", dtype.name)
    for dtype in [*map(np.dtype, _NUMPY_TYPES.split()), BFLOAT16]
}


def native(dtype: np.dtype) -> np.dtype:
    return dtype if dtype.isnative or dtype.names is not None else dtype.newbyteorder()


def is_supported(dtype: np.dtype) -> bool:
    return native(dtype) in _TYPE_NUMBERS


def supported(dtype: np.dtype) -> np.dtype:
    if not is_supported(dtype):
        raise TypeError(f"arrays of {dtype} are not supported; pass bools, integers or floats, or a .view")
    return dtype


def type_number(dtype: np.dtype) -> int:
    """The DataType of the elements, whatever their byte order."""
    return _TYPE_NUMBERS[native(dtype)]


def raw_bytes(array: np.ndarray) -> np.ndarray:
    """The row-major bytes as a vector. It is a view if the array is row-major."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
