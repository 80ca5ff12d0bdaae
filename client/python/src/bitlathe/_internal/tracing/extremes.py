"""The smaller or larger of two floats. NumPy's choice between 0 and -0 varies, so it is asked."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.arrays.tape import Call
from bitlathe._internal.tracing.trace import NotCompiled

# Enough for NumPy's vector loop and for the loop after it.
_PROBE_LENGTH = 131


@functools.cache
def _winner_of_a_tie(choose: Callable[..., Any], dtype: np.dtype) -> int | None:
    """The position of the operand that it always gives; or None if it goes by their signs."""
    plus = np.zeros(_PROBE_LENGTH, dtype)
    pairs = [(plus, -plus), (-plus, plus)]
    results = [np.signbit(choose(*pair)) for pair in pairs]
    for position in (0, 1):
        if all(
            (result == np.signbit(pair[position])).all() for result, pair in zip(results, pairs, strict=True)
        ):
            return position
    if len({bool(sign) for result in results for sign in result}) > 1:
        raise NotCompiled("this NumPy has no fixed choice between 0 and -0; use np.where")
    return None


def _chosen(ufunc: np.ufunc, a: Any, b: Any, winner: int | None) -> Call:
    if winner is None:
        return Call(f"np.{ufunc.__name__}", (a, b))
    beats = ("np.less" if ufunc is np.minimum else "np.greater") + ("" if winner else "_equal")
    return Call("np.where", (Call("np.logical_or", (Call(beats, (a, b)), Call("np.isnan", (a,)))), a, b))


def of_two(ufunc: np.ufunc, a: Any, b: Any, dtype: np.dtype) -> Call:
    return _chosen(ufunc, a, b, _winner_of_a_tie(ufunc, dtype))


def _clip_below(x: np.ndarray, low: np.ndarray) -> Any:
    return np.clip(x, low, np.ones_like(x))


def _clip_above(x: np.ndarray, high: np.ndarray) -> Any:
    return np.clip(x, -np.ones_like(x), high)


def clipped(x: Any, low: Any, high: Any, dtype: np.dtype) -> Call:
    """With one bound, or with bounds that are arrays."""
    if low and high:
        raised = _chosen(np.maximum, x, low, _winner_of_a_tie(_clip_below, dtype))
        return _chosen(np.minimum, raised, high, _winner_of_a_tie(_clip_above, dtype))
    if low or high:
        return of_two(np.maximum if low else np.minimum, x, low or high, dtype)
    return Call(".copy", (x,))
