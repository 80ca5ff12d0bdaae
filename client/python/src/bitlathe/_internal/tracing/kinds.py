"""The kinds of Python value that the tracer tells apart. No question here runs a user's code."""

import array
import enum
import functools
import mmap
import struct
import weakref
from types import EllipsisType, NoneType, NotImplementedType
from typing import Any

import numpy as np

NUMBERS = frozenset({bool, int, float})
# They cannot change, and have nothing in them that can.
SIMPLE = NUMBERS | {complex, str, NoneType, EllipsisType, NotImplementedType, range}
# Every other subclass of ndarray has operators of its own.
ARRAYS = frozenset({np.ndarray, np.memmap})
BUFFERS = frozenset({bytes, bytearray, memoryview, mmap.mmap, array.array})
DICT_VIEWS = frozenset(map(type, ({}.keys(), {}.values(), {}.items())))

_DESCRIPTIONS = frozenset({np.iinfo, np.finfo, struct.Struct})
_DATA_TYPES = SIMPLE | {bytes, tuple, list, dict, np.ndarray}
_OWN_OPERATORS = frozenset(
    f"__{name}__"
    for operator in "add sub mul truediv floordiv mod pow lshift rshift and or xor".split()  # noqa: SIM905
    for name in (operator, f"r{operator}")
) | {
    "__lt__",
    "__le__",
    "__gt__",
    "__ge__",
    *(f"__array_{it}__" for it in ("ufunc", "function", "priority", "wrap")),
}
_IMMUTABLE_TYPE_FLAG = 1 << 8
_ENUM_PLUMBING = frozenset({"__new__", "__new_member__", "__module__", "__doc__"})


def is_scalar(value: Any) -> bool:
    """Whether it is a NumPy number or bool."""
    kind: type = type(value)
    return _is_scalar_type(kind)


@functools.lru_cache(1024)
def _is_scalar_type(kind: type) -> bool:
    is_numpys = issubclass(kind, np.generic) and kind.__module__ in ("numpy", "ml_dtypes")
    return is_numpys and not issubclass(kind, np.flexible | np.datetime64 | np.timedelta64)


def is_scalar_class(value: Any) -> bool:
    return type(value) is type and _is_scalar_type(value)


def is_tuple(value: Any) -> bool:
    """Whether it is a tuple or a named tuple."""
    kind = type(value)
    return kind is tuple or is_named_tuple_class(kind)


def is_named_tuple_class(kind: type) -> bool:
    return kind.__bases__ == (tuple,) and "_fields" in vars(kind) and _overrides_no_operator(kind)


@functools.lru_cache(1024)
def _overrides_no_operator(kind: type) -> bool:
    """Whether each special method that the class itself defines came from the standard library."""
    return not any(
        name.startswith("__")
        and name not in _ENUM_PLUMBING
        and getattr(method, "__module__", None) == kind.__module__
        and name not in ("__repr__", "__getnewargs__", "__replace__")
        for name, method in vars(kind).items()
    )


def is_description(value: Any) -> bool:
    """Whether it is a fixed thing that says what data is: a dtype, a number type or an enum's member."""
    kind = type(value)
    if kind is type:
        return value in _DATA_TYPES or issubclass(value, np.generic)
    if issubclass(kind, enum.Enum):
        return all(_overrides_no_operator(base) for base in kind.__mro__ if _is_users_enum(base))
    return kind in _DESCRIPTIONS or issubclass(kind, np.dtype)


def _is_users_enum(kind: type) -> bool:
    return is_mutable_class(kind) and kind.__module__ != "enum"


def is_number_subclass(value: Any) -> bool:
    """Whether it is of a subclass of int or float that leaves arithmetic to its base."""
    own = (base for base in type(value).__mro__ if is_mutable_class(base))
    is_number = issubclass(type(value), int | float) and abs(value) < 2**63
    return (
        is_number and not has_elements(value) and all(_OWN_OPERATORS.isdisjoint(vars(base)) for base in own)
    )


def is_mutable_class(kind: type) -> bool:
    return not kind.__flags__ & _IMMUTABLE_TYPE_FLAG


def defines(value: Any, name: str) -> bool:
    return any(name in vars(base) for base in type(value).__mro__)


def has_elements(value: Any) -> bool:
    """Whether NumPy would take it for an array."""
    names = ("__array__", "__dlpack__", "__array_interface__", "__array_ufunc__")
    return not issubclass(type(value), np.generic | type) and any(defines(value, name) for name in names)


def only_carries_data(value: Any) -> bool:
    """Whether it has elements and no arithmetic of its own."""
    return has_elements(value) and all(
        _OWN_OPERATORS.isdisjoint(vars(base)) for base in type(value).__mro__[:-1]
    )


def may_pass_for_another(value: Any) -> bool:
    """Whether `isinstance` may find another class than its type."""
    own = filter(is_mutable_class, type(value).__mro__)
    is_proxy = type(value) in weakref.ProxyTypes
    return is_proxy or any("__class__" in vars(base) or "__getattribute__" in vars(base) for base in own)
