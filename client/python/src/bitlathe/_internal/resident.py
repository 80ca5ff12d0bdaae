"""Tensors that stay with the engine."""

import builtins
import contextlib
import math
import time
import weakref
from typing import Any, Protocol

import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.engines.link import Link
from bitlathe._internal.engines.server import ServerEngine
from bitlathe._internal.errors import NotFoundError, RefusedError

_DEFAULT_LIFETIME_SECONDS = 3600

# While there are none, no call has to look for them among its arguments.
EXISTING: "weakref.WeakValueDictionary[int, Resident]" = weakref.WeakValueDictionary()


class Owner(Protocol):
    """A Client."""

    _link: Link


class Resident:
    """A tensor that the engine keeps, made by `Client.put`. Pass it to that client's jitted functions.

    It stays until it is dropped, goes unused for its lifetime, or the engine stops. Leaving a `with` block
    drops it.
    """

    _client: Owner
    _dtype: np.dtype
    _shape: tuple[int, ...]
    _id: str  # Empty while it is in this process.
    _array: np.ndarray | None = None
    _lifetime = _last_use = 0.0

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("call client.put(array) to make a Resident")

    @staticmethod
    def _unpickle(client: Owner, id: str, dtype: np.dtype, shape: tuple[int, ...]) -> "Resident":
        self = Resident.__new__(Resident)
        self._client, self._id, self._dtype, self._shape = client, id, dtype, shape
        EXISTING[builtins.id(self)] = self
        return self

    def __reduce__(self) -> Any:
        return Resident._unpickle, (self._client, self.id, self._dtype, self._shape)

    @property
    def id(self) -> str:
        """The server's name for it. Whoever knows this can read, write and drop the tensor.

        If it is in this process, asking moves it to the server at the client's `address`.
        """
        if not self._id:
            link = self._client._link
            self._id, self._array = link.server().put(self._use(), self._lifetime, link.new_deadline()), None
        return self._id

    def _use(self) -> np.ndarray:
        """The array of one that is in this process."""
        self._client._link.engine()
        if self._array is None or time.monotonic() - self._last_use > self._lifetime:
            self._array = None
            raise NotFoundError("the resident tensor was dropped, or has expired")
        self._last_use = time.monotonic()
        return self._array

    @property
    def dtype(self) -> np.dtype:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def get(self) -> np.ndarray:
        """A copy of its elements."""
        return self._get(self._client._link.new_deadline())

    def _get(self, deadline: Deadline) -> np.ndarray:
        if not self._id:
            return self._use().copy()
        return self._client._link.server().get(self._id, self._dtype, self._shape, deadline)

    def drop(self) -> None:
        """Frees it, if it is still there."""
        self._array, link = None, self._client._link
        if self._id:
            with contextlib.suppress(NotFoundError):
                link.server().connection.call("DropTensor", link.new_deadline(), id=self._id)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("a resident tensor cannot be read without a copy")
        return np.asarray(self.get(), dtype)

    def __enter__(self) -> "Resident":
        return self

    def __exit__(self, *exception: object) -> None:
        self.drop()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Resident):
            return NotImplemented
        return self is other or (bool(self._id) and self._id == other._id)

    def __hash__(self) -> int:
        return hash((self._dtype, self._shape))

    def __repr__(self) -> str:
        return f"<bitlathe.Resident {self._dtype}{list(self._shape)}>"


def _contents(value: Any, deadline: Deadline) -> np.ndarray:
    if isinstance(value, Resident):
        return value._get(deadline)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("masked arrays are not supported; put .filled() and the mask as two arrays")
    if isinstance(value, bytes):
        return np.frombuffer(value, np.uint8)
    is_dlpack_alone = hasattr(type(value), "__dlpack__") and not hasattr(type(value), "__array__")
    array = np.from_dlpack(value) if is_dlpack_alone else np.asarray(value)
    return array.astype(protocol.native(protocol.supported(array.dtype)), copy=False)


def put(client: Owner, value: Any, lifetime: float) -> Resident:
    deadline, engine = client._link.new_deadline(), client._link.engine()
    array = _contents(value, deadline)
    if isinstance(engine, ServerEngine):
        return Resident._unpickle(client, engine.put(array, lifetime, deadline), array.dtype, array.shape)
    if not lifetime >= 0:
        raise RefusedError(f"the lifetime must be a number of seconds, not {lifetime}")
    resident = Resident._unpickle(client, "", array.dtype, array.shape)
    resident._array = array.copy()
    resident._lifetime, resident._last_use = lifetime or _DEFAULT_LIFETIME_SECONDS, time.monotonic()
    return resident
