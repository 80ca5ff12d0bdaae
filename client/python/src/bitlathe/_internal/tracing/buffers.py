"""What a traced function sees of bytes, an mmap or another buffer, and of an array's `.tobytes()`."""

import array
import ctypes
import mmap
import operator
from typing import Any

import numpy as np

from bitlathe._internal.tracing import views
from bitlathe._internal.tracing.array import Traced, ValuesNeeded, call_numpy, is_traced
from bitlathe._internal.tracing.graph import ACTIVE
from bitlathe._internal.tracing.location import refusal

# The most bytes that a buffer may have if Python is to read it, which takes a trace for each value.
SMALL_BUFFER = 64 << 10

UNREADABLE = (
    "Python cannot read these bytes while tracing; use np.frombuffer on them, "
    "or read a header outside the jitted function"
)

_SLICE_KINDS: dict[type, type] = {
    bytes: bytes,
    bytearray: bytearray,
    mmap.mmap: bytes,
    array.array: array.array,
    memoryview: memoryview,
}
_DESCRIPTIONS: dict[type, tuple[str, ...]] = {
    memoryview: ("itemsize", "nbytes", "ndim", "shape"),
    array.array: ("itemsize",),
}


def _by_contents(self: "TracedBuffer", *args: Any, **kwargs: Any) -> Any:
    raise self.needs_contents()


class TracedBuffer:
    """It can be measured, sliced and given to NumPy. All else needs the real buffer.

    It is not an array: `buffer[0] << 8` has Python's integers, and `buffer == b"le"` is one bool.
    """

    __slots__ = ("_data", "_is_typed", "_kind", "_source")

    def __init__(self, data: Traced, kind: type, source: str | None = None, is_typed: bool = True) -> None:
        """`source` is the input to make known, if it is small. `is_typed` if np.asarray would give `data`."""
        self._data, self._kind, self._source, self._is_typed = data, kind, source, is_typed

    def needs_contents(self) -> BaseException:
        return ValuesNeeded({self._source}) if self._source else refusal(UNREADABLE)

    def as_array(self) -> Traced:
        """What NumPy makes of it. Of bytes, that is a string."""
        if issubclass(self._kind, bytes) or not self._is_typed:
            raise self.needs_contents()
        return self._data

    def converted(self, kind: type) -> "TracedBuffer":
        """bytes(self), bytearray(self) or memoryview(self)."""
        if kind is memoryview:
            return TracedBuffer(self._data, kind, self._source, self._is_typed)
        data = _bytes_of(self._data, "C")
        data.flags.writeable = kind is bytearray
        return TracedBuffer(data, kind, self._source)

    # What the function sees.

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._kind

    def __len__(self) -> int:
        if not self._is_typed or not (self._kind in _SLICE_KINDS or issubclass(self._kind, ctypes.Array)):
            raise self.needs_contents()
        return len(self._data)

    def __getitem__(self, index: Any) -> "TracedBuffer":
        if not (isinstance(index, slice) and self._is_typed and self._kind in _SLICE_KINDS):
            raise self.needs_contents()
        kind, part = _SLICE_KINDS[self._kind], self._data[index]
        if kind is not memoryview:
            part = views.copy(part)
            part.flags.writeable = kind is not bytes
        return TracedBuffer(part, kind, self._source)

    def __getattr__(self, name: str) -> Any:
        if name in _DESCRIPTIONS.get(self._kind, ()) and self._is_typed:
            return getattr(self._data, name)
        may_be_its_own = self._kind.__dictoffset__ and not name.startswith("__")
        if not (may_be_its_own or hasattr(self._kind, name)):
            raise AttributeError(f"'{self._kind.__name__}' object has no attribute '{name}'")
        raise self.needs_contents()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        raise self.needs_contents()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return call_numpy(ufunc if method == "__call__" else getattr(ufunc, method), *inputs, **kwargs)

    def __repr__(self) -> str:
        if ACTIVE.get() is not None:
            raise self.needs_contents()
        return f"<traced {self._kind.__name__}>"

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _by_contents
    __add__ = __radd__ = __mul__ = __rmul__ = __mod__ = __contains__ = __iter__ = _by_contents
    __setitem__ = __delitem__ = __bytes__ = __int__ = __float__ = __reduce_ex__ = _by_contents


def is_buffer(value: Any) -> bool:
    return type(value) is TracedBuffer


def _bytes_of(a: Traced, order: str) -> Traced:
    return views.view(views.copy(views.ravel(a, order)), np.uint8)


def tobytes(a: Traced, order: str = "C") -> TracedBuffer:
    data = _bytes_of(a, order)
    data.flags.writeable = False
    return TracedBuffer(data, bytes)


def frombuffer(buffer: Any, dtype: Any = float, count: int = -1, offset: int = 0) -> Traced:
    count, offset = operator.index(count), operator.index(offset)
    if not (is_buffer(buffer) or is_traced(buffer)):  # It was the count or the offset that was traced.
        return views.lift(np.frombuffer(buffer, dtype, count, offset))
    data = views.view(views.ravel(buffer._data if is_buffer(buffer) else buffer), np.uint8)
    size = np.frombuffer(data.shadow, dtype, count, offset).nbytes
    return views.view(data[offset : offset + size], dtype)
