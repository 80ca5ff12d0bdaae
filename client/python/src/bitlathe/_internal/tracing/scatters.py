"""Steps that write at positions in an array. The engine makes a changed copy, which is then stored."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.arrays.layout import Layout, memory_order, sharing
from bitlathe._internal.arrays.tape import Call
from bitlathe._internal.tracing import creation, kinds, stand_ins, steps
from bitlathe._internal.tracing.trace import NotCompiled, Trace


@functools.lru_cache(256)
def _on_a_copy(function: Callable[..., Any]) -> Callable[..., np.ndarray]:
    def changed(array: np.ndarray, *args: Any) -> np.ndarray:
        function(copy := array.copy("K"), *args)
        return copy

    return changed


def _is_walked_by_rows(array: np.ndarray) -> bool:
    """Otherwise NumPy's iterator has a say in which of two writes to one place comes last."""
    return array.ndim < 2 or memory_order(array) == tuple(range(array.ndim))


def write(
    trace: Trace, name: str, function: Callable[..., Any], target: Any, where: Any, values: Any, *rest: Any
) -> None:
    """`function(target, where, values, *rest)`. The index arrays in `where` are marked as such."""
    if type(target) not in kinds.ARRAYS or not target.flags.writeable or not target.size:
        raise NotCompiled("there is no array to write to", is_an_error=True)
    given = (it.array if type(it) is stand_ins.Index else it for it in stand_ins.leaves((where, values)))
    arrays = [it for it in given if type(it) in kinds.ARRAYS]
    if any(sharing(target, it) for it in arrays) or Layout.of(target).overlaps_itself:
        raise NotCompiled("the result depends on the order of the writes; pass a .copy()")
    if not all(map(_is_walked_by_rows, arrays)):
        raise NotCompiled("NumPy chooses the order of these writes; pass row-major indices and values")

    def changed(array: np.ndarray, name: str, function: Callable[..., Any], values: Any) -> Any:
        def describe(args: tuple[Any, ...], kwargs: dict[str, Any], result: Layout) -> Call:
            return Call(name, args)

        return steps.compute(
            trace, _on_a_copy(function), (array, where, values, *rest), {}, describe, may_fail=True
        )

    result, mask = changed(target, name, function, values), None
    if trace.view_of(target).buffer.is_outside:  # Its other elements may be another thread's.
        nowhere = creation.filled(trace, "np.zeros", {"shape": target.shape, "dtype": np.dtype(bool)})
        if name.endswith(".at"):
            name, function = "operator.setitem", operator.setitem
        mask = changed(nowhere, name, function, True)
    steps.store(trace, target, result, mask=mask)
