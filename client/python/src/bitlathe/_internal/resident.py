"""Tensors that stay on the server."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.errors import NotFoundError

if TYPE_CHECKING:
    from bitlathe._internal.client import Client

_CHUNK_BYTES = 1 << 20


def chunks(array: np.ndarray) -> Iterator[bytes]:
    data = protocol.raw_bytes(array)
    return (data[start : start + _CHUNK_BYTES].tobytes() for start in range(0, data.size, _CHUNK_BYTES))


def assemble(shape: tuple[int, ...], dtype: np.dtype, pieces: Iterable[bytes]) -> np.ndarray:
    """An array from its bytes. It takes no more pieces than it needs."""
    array, remaining = np.empty(shape, dtype), iter(pieces)
    unfilled = protocol.raw_bytes(array).data
    while unfilled:
        piece = next(remaining)
        unfilled[: len(piece)] = piece
        unfilled = unfilled[len(piece) :]
    return array


class Resident:
    """A tensor on the server, made by `Client.put`. Pass it to that client's jitted functions as an array.

    It stays until it is dropped, goes unused for its lifetime, or the server stops. Leaving a `with` block
    drops it.
    """

    _client: "Client"
    _id: str
    _dtype: np.dtype
    _shape: tuple[int, ...]

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("call client.put(array) to make a Resident")

    @classmethod
    def _make(cls, client: "Client", id: str, dtype: np.dtype, shape: tuple[int, ...]) -> "Resident":
        self = cls.__new__(cls)
        self._client, self._id, self._dtype, self._shape = client, id, dtype, shape
        return self

    @property
    def id(self) -> str:
        """The server's name for it. Whoever knows this can read, write and drop the tensor."""
        return self._id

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
        return self._get(self._client._new_deadline())

    def _get(self, deadline: Deadline) -> np.ndarray:
        connection = self._client._connect()

        def attempt(misses: int) -> np.ndarray:
            replies = connection.send("GetTensor", protocol.message("GetTensorRequest")(id=self.id), deadline)
            first = next(replies).tensor.data
            return assemble(self.shape, self.dtype, itertools.chain([first], (r.chunk for r in replies)))

        return connection.recovering(attempt, deadline)

    def drop(self) -> None:
        """Frees it, if it is still there."""
        with contextlib.suppress(NotFoundError):
            self._client._call("DropTensor", self._client._new_deadline(), id=self.id)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("a resident tensor cannot be read without a copy")
        return np.asarray(self.get(), dtype)

    def __enter__(self) -> "Resident":
        return self

    def __exit__(self, *exception: object) -> None:
        self.drop()

    def __eq__(self, other: object) -> bool:
        return self._id == other._id if isinstance(other, Resident) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._id)

    def __repr__(self) -> str:
        return f"<bitlathe.Resident {self._dtype}{list(self._shape)}>"


def put(client: "Client", array: np.ndarray, lifetime: float, deadline: Deadline) -> Resident:
    request, connection = protocol.message("PutTensorRequest"), client._connect()
    first = request(
        tensor={"dtype": protocol.type_number(array.dtype), "shape": array.shape}, lifetime_seconds=lifetime
    )

    def attempt(misses: int) -> Any:
        rest = (request(chunk=chunk) for chunk in chunks(array))
        return connection.send("PutTensor", itertools.chain([first], rest), deadline)

    return Resident._make(client, connection.recovering(attempt, deadline).id, array.dtype, array.shape)
