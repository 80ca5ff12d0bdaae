"""Sorts. The engine's are stable, and NumPy's others place equal elements as its build happens to."""

from typing import Any

import numpy as np

from bitlathe._internal.arrays.tape import Settled
from bitlathe._internal.tracing import steps
from bitlathe._internal.tracing.trace import NotCompiled

NAMES = frozenset("np.sort np.argsort .argsort np.partition np.argpartition .argpartition".split())  # noqa: SIM905


def settled_part(name: str, arguments: dict[str, Any]) -> Settled | None:
    """The only part of the result that is sure to be NumPy's, or None if all is."""
    array = steps.array_of(next(iter(arguments.values())))
    # Equal integers cannot be told apart, but zeros of two signs can.
    shows_ties = "arg" in name or not isinstance(array, np.ndarray) or steps.is_float(array.dtype)
    if "partition" not in name:
        if shows_ties and not (arguments.get("kind") in ("stable", "mergesort") or arguments.get("stable")):
            raise NotCompiled('NumPy orders ties in its own way; give kind="stable"')
        return None
    if shows_ties:
        raise NotCompiled('NumPy partitions in its own way; sort with kind="stable", or use bl.top_k')
    axis = arguments.get("axis", -1)
    extent = array.size if axis is None else np.size(array, axis)
    places = frozenset(int(kth) % max(extent, 1) for kth in np.ravel(arguments["kth"]))
    return Settled(0 if axis is None else axis % array.ndim, places)
