"""New arrays. A small one is made at once and is known; a large one is put off, as it may never be stored."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.arrays import elements
from bitlathe._internal.arrays.tape import Call, Role
from bitlathe._internal.tracing import constants, kinds, steps
from bitlathe._internal.tracing.trace import NotCompiled, Trace

_MOST_KNOWN_BYTES = 64 << 10
# A range of this length may well be the start of a table, for which all of NumPy can be used.
_LONGEST_KNOWN_RANGE = 1 << 17

FILLERS: dict[str, int | None] = {
    f"np.{name}{suffix}": value
    for name, value in {"empty": 0, "zeros": 0, "ones": 1, "full": None}.items()
    for suffix in ("", "_like")
}


def filled(trace: Trace, name: str, arguments: dict[str, Any]) -> np.ndarray:
    options = dict(arguments)
    value = steps.operands_in(trace, options.pop("fill_value", FILLERS[name]))
    like = [steps.as_operand(trace, options.pop("a"))] if "a" in options else []
    options = constants.known(trace, options)
    if type(value) in (list, tuple, type(None)) or any(type(it) not in kinds.ARRAYS for it in like):
        raise NotCompiled(f"{name} is compiled for an array's shape, and a number or an array to fill it")
    try:
        if name == "np.full" and options.get("dtype") is None:
            options["dtype"] = np.asarray(steps.array_of(value)).dtype
        array: np.ndarray = (np.empty_like if like else np.empty)(*like, **options)
        if type(value) in kinds.NUMBERS and FILLERS[name] != 0:
            value = np.full((), value, array.dtype)[()]
    except (ArithmeticError, TypeError, ValueError) as error:
        raise NotCompiled(str(error), is_an_error=True) from None
    if not elements.is_traceable(array.dtype) or (elements.is_record(array.dtype) and FILLERS[name] != 0):
        raise NotCompiled(f"{name} is not compiled for {array.dtype}")
    if array.nbytes <= _MOST_KNOWN_BYTES:
        elements.to_engine(array)[...] = 0
        trace.add_known(array)
        if FILLERS[name] != 0 and not trace.is_data(value):
            constants.call_now(trace, np.copyto, (array, value), {"casting": "unsafe"})
            return array
    else:
        is_blank = type(array) is np.ndarray and array.flags.c_contiguous
        array = np.zeros(array.shape, array.dtype) if is_blank else array
        view, zeros = trace.tape.add_buffer(array, Role.COMPUTED), (array.shape, protocol.native(array.dtype))
        view.buffer.is_blank = is_blank
        steps.fill_later(trace, view, np.zeros, zeros, Call("np.zeros", zeros))
    if FILLERS[name] != 0:
        steps.store(trace, array, value)
    return array


def arange(trace: Trace, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    args, kwargs = constants.known(trace, (args, kwargs))
    is_plain = 1 <= len(args) <= 3 and all(type(it) is int for it in args) and kwargs.keys() <= {"dtype"}
    if (
        not is_plain
        or 0 in args[2:]
        or max(map(abs, args)) >= 2**31
        or len(range(*args)) <= _LONGEST_KNOWN_RANGE
    ):
        return constants.call_now(trace, function, args, kwargs)
    dtype = np.dtype(kwargs.get("dtype") or int)
    if dtype.kind not in "iu" or dtype.itemsize < 4 or (dtype.kind == "u" and min(args) < 0):
        return constants.call_now(trace, function, args, kwargs)
    numbers = range(*args)
    array, bounds = (
        np.empty(len(numbers), dtype),
        (numbers.start, numbers.stop, numbers.step, protocol.native(dtype)),
    )
    steps.fill_later(
        trace, trace.tape.add_buffer(array, Role.COMPUTED), np.arange, bounds, Call("np.arange", bounds)
    )
    return array
