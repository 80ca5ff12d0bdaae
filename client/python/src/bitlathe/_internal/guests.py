"""The resident tensors among one call's arguments, which the function sees as arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.engines.link import Link
from bitlathe._internal.resident import Resident
from bitlathe._internal.tracing import kinds

_DEEPEST = 8


def _replaced(value: Any, change: Callable[[Any], Any], depth: int = _DEEPEST) -> Any:
    """A container is copied only if something in it changes."""
    kind = type(value)
    if not depth or not (kind in (list, dict) or kinds.is_tuple(value)):
        return change(value)
    before = list(value.values() if kind is dict else value)
    after = [_replaced(item, change, depth - 1) for item in before]
    if all(new is old for new, old in zip(after, before, strict=True)):
        return value
    if kind is dict:
        return dict(zip(value, after, strict=True))
    return after if kind is list else tuple.__new__(kind, after)


class Guests:
    def __init__(self, link: Link, deadline: Deadline) -> None:
        self._link, self._deadline = link, deadline
        self._arrays: dict[Resident, np.ndarray] = {}
        self._fetched: dict[Resident, np.ndarray] = {}
        # Of those on a server. Their arrays are empty, unless NumPy or Python turns out to need them.
        self.ids: dict[int, str] = {}

    def __bool__(self) -> bool:
        return bool(self._arrays)

    def as_arrays(self, arguments: Any) -> Any:
        return _replaced(arguments, lambda value: self._array(value) if type(value) is Resident else value)

    def _array(self, resident: Resident) -> np.ndarray:
        if resident not in self._arrays and not resident._id:
            self._arrays[resident] = resident._use()
        elif resident not in self._arrays:
            here, there = (link.server().connection.address for link in (self._link, resident._client._link))
            if here != there:
                raise ValueError(f"a resident tensor is on {there}, not on {here}")
            self._arrays[resident] = array = np.empty(resident.shape, resident.dtype)
            self.ids[id(array)] = resident._id
        return self._arrays[resident]

    def fetch(self) -> None:
        for resident, array in self._arrays.items():
            if id(array) in self.ids:
                array[...] = self._fetched[resident] = resident._get(self._deadline)
                del self.ids[id(array)]

    def send_back_changes(self) -> None:
        for resident, before in self._fetched.items():
            array = self._arrays[resident]
            if not np.array_equal(protocol.raw_bytes(array), protocol.raw_bytes(before)):
                self._link.server().replace(resident._id, array, self._deadline)

    def as_residents(self, result: Any) -> Any:
        """A returned view of a resident tensor is a copy, wherever the tensor is."""
        owners = {id(array): resident for resident, array in self._arrays.items()}

        def change(value: Any) -> Any:
            is_view = type(value) is np.ndarray and id(value.base) in owners
            return value.copy() if is_view else owners.get(id(value), value)

        return _replaced(result, change)
