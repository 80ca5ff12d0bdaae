"""Ufuncs, and so operators. NumPy chooses the loop, and the graph casts each operand to that loop's type."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.arrays import elements
from bitlathe._internal.arrays.layout import Layout
from bitlathe._internal.arrays.tape import Call, Fixed, Role, View, constant
from bitlathe._internal.tracing import (
    constants,
    exactness,
    extremes,
    kinds,
    library,
    pending,
    selections,
    shapes,
    steps,
)
from bitlathe._internal.tracing.pending import Scalar, Selection
from bitlathe._internal.tracing.trace import NotCompiled, Trace

# For these, NumPy's float power is exact on every machine.
_EXACT_EXPONENTS = (-1, 0, 1, 2)


def number_as(number: Any, dtype: np.dtype) -> Any:
    """A Python number as a constant, which can become a parameter if it changes; unless it does not fit."""
    if (
        dtype.kind in "iu"
        and type(number) is int
        and not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max
    ):
        return number
    with np.errstate(all="ignore"):
        return constant(np.array(number, protocol.native(dtype)))


def _in_loop(operand: Any, dtype: np.dtype) -> Any:
    if not elements.is_traceable(dtype):
        raise NotCompiled("an integer of more than 64 bits is not compiled")
    return steps.cast(operand, dtype) if type(operand) is View else number_as(operand, dtype)


def call(
    trace: Trace, ufunc: np.ufunc, args: tuple[Any, ...], kwargs: dict[str, Any], spelling: Any = None
) -> Any:
    """`spelling` is the operator that the function used, if any."""
    entry = library.find(ufunc)
    if entry is None:
        raise NotCompiled(library.why_not(ufunc))
    if ufunc.signature:
        return _product(trace, entry.name, ufunc, args, kwargs)
    options = dict(kwargs)
    given = options.pop("out", args[ufunc.nin :])
    outs = [pending.unwrap(out) for out in (given if type(given) is tuple else (given,)) if out is not None]
    where = options.pop("where", True)
    options = constants.known(trace, options, most_elements=0)
    is_clear = (
        len(args) >= ufunc.nin
        and len(outs) in (0, ufunc.nout)
        and not ("out" in kwargs and args[ufunc.nin :])
    )
    if (
        not is_clear
        or options.keys() - {"dtype", "casting", "order"}
        or options.get("casting") == "same_value"
    ):
        raise NotCompiled(f"{entry.name} is not compiled with these arguments")
    inputs = tuple(it if type(it) is complex else steps.as_operand(trace, it) for it in args[: ufunc.nin])
    if any(type(it) is Selection and not it.is_ready for it in (*inputs, *outs)):
        if (
            (ufunc is np.power and trace.is_data(inputs[1]))
            or where is not True
            or not all(type(it) is Selection for it in outs)
        ):
            return selections.on_arrays(trace, lambda a, k: call(trace, ufunc, a, k, spelling), args, kwargs)
        return selections.apply(
            trace, lambda a, k: call(trace, ufunc, a, k, spelling), (*inputs, *outs), options
        )
    if not outs:
        if where is not True:
            raise NotCompiled("`where` is compiled only with `out`; use np.where(mask, a, b)")
        return _compute(trace, entry.name, ufunc, inputs, options, spelling)
    if len(outs) > 1 or type(outs[0]) not in kinds.ARRAYS or (ufunc is np.power and where is not True):
        raise NotCompiled("this `out` is not compiled")
    out, mask = outs[0], mask_of(trace, where, outs[0])
    result = _compute(trace, entry.name, ufunc, inputs, options, None if ufunc is np.multiply else spelling)
    made = steps.array_of(result)
    if not np.can_cast(made.dtype, out.dtype, options.get("casting", "same_kind")) or made.ndim > out.ndim:
        raise NotCompiled("the result does not fit", is_an_error=True)
    steps.store(trace, out, result, mask=mask)
    return out


def mask_of(trace: Trace, where: Any, out: np.ndarray) -> np.ndarray | None:
    if where is True:
        return None
    mask: np.ndarray = trace.sized(steps.as_operand(trace, where))
    if type(mask) not in kinds.ARRAYS or mask.dtype != bool:
        raise NotCompiled("this `where` is not compiled; use np.where(mask, a, b)")
    if mask.ndim > out.ndim or not steps.fits(mask.shape, out.shape):
        raise NotCompiled("the mask does not fit", is_an_error=True)
    return mask


def _compute(
    trace: Trace, name: str, ufunc: np.ufunc, inputs: tuple[Any, ...], options: dict[str, Any], spelling: Any
) -> Any:
    if not trace.is_data(inputs):
        return constants.call_now(trace, spelling or ufunc, inputs, options)
    if ufunc is np.power:
        return _power(trace, spelling or ufunc, inputs, options)

    def describe(args: tuple[Any, ...], kwargs: dict[str, Any], result: Layout) -> Call:
        given = [
            it.layout.dtype if type(it) is View else np.dtype(bool) if type(it) is bool else type(it)
            for it in args
        ]
        wanted = (*[None] * ufunc.nin, *[options.get("dtype")] * ufunc.nout)
        loop = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), signature=wanted, casting="unsafe")
        if any(dtype.kind == "c" for dtype in loop):
            exactness.check_complex(ufunc, args, result, is_operator=spelling is not None)
        operands = tuple(map(_in_loop, args, loop))
        if ufunc in (np.minimum, np.maximum) and steps.is_float(result.dtype):
            return extremes.of_two(ufunc, operands[0], operands[1], protocol.native(result.dtype))
        return Call(name, operands)

    return steps.compute(
        trace, ufunc, inputs, options, describe, shape=functools.partial(shapes.broadcast, inputs)
    )


def _is_whole(trace: Trace, operand: Any, depth: int = 8) -> bool:
    """Whether every element is known to be a whole number, even in a float type."""
    if type(operand) is not View:
        return float(operand).is_integer()
    buffer = operand.buffer
    if not steps.is_float(operand.layout.dtype):
        return True
    if buffer.writes or buffer.layout.dtype != operand.layout.dtype or operand.layout.dtype.itemsize < 4:
        return False
    if buffer.role is Role.CONSTANT and buffer.kept is not None:
        return bool(np.all(buffer.kept % 1 == 0))
    step = trace.tape.producers.get(buffer)
    if not depth or step is None or step.call.name not in (".astype", "np.add", "np.subtract", "np.negative"):
        return False
    return all(_is_whole(trace, it, depth - 1) for it in step.args if type(it) in (View, *kinds.NUMBERS))


def _power(
    trace: Trace, function: Callable[..., Any], inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    base, exponent = inputs
    if any(
        type(it) is complex or (type(it) not in kinds.NUMBERS and steps.array_of(it).dtype.kind == "c")
        for it in inputs
    ):
        raise NotCompiled("a complex power is not compiled; multiply")
    is_of_two = (type(base) in (int, float) and base == 2) or (
        type(base) is float and math.frexp(base)[0] == 0.5 and steps.array_of(exponent).dtype.kind in "iu"
    )
    if not is_of_two:
        if trace.is_data(exponent):
            raise NotCompiled("a power is compiled only with a constant exponent or a base of 2; use a table")
        exponent = constants.known(trace, exponent)
        if np.size(exponent) == 0:
            raise NotCompiled("the result is empty", is_an_error=True)
    is_signed = is_of_two and steps.array_of(exponent).dtype.kind == "i"
    fixed = exponent if is_of_two or type(exponent) in kinds.NUMBERS else Fixed(np.array(exponent))

    def describe(args: tuple[Any, ...], kwargs: dict[str, Any], result: Layout) -> Call:
        dtype = result.dtype
        if is_of_two and _is_whole(trace, args[1]) and not options:
            return Call("np.power", (base, args[1]))
        if is_of_two or (steps.is_float(dtype) and type(base) is Scalar):
            raise NotCompiled("the bits of this power depend on the machine; multiply, or use a table")
        if not steps.is_float(dtype):
            if np.any(np.less(exponent, 0)):
                raise NotCompiled("the exponent is negative", is_an_error=True)
            whole = Call(".astype", (fixed, dtype)) if type(fixed) is Fixed else fixed
            return Call(".astype", (Call("np.power", (steps.cast(args[0], dtype), whole)), dtype))
        if np.ndim(exponent) == 0 and exponent in _EXACT_EXPONENTS:
            return Call("np.power", (steps.cast(args[0], dtype), int(exponent)))
        is_root = function is operator.pow and type(exponent) is float and exponent == 0.5
        if is_root and steps.is_float(args[0].layout.dtype):
            return Call("np.sqrt", args[:1])
        raise NotCompiled("the bits of this power depend on the machine; multiply, or use np.sqrt or a table")

    shape = functools.partial(shapes.broadcast, inputs)
    return steps.compute(
        trace, function, inputs, options, describe, shape=shape, may_fail=is_signed and type(base) is int
    )


def _product(
    trace: Trace, name: str, ufunc: np.ufunc, operands: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if kwargs or len(operands) != 2:
        raise NotCompiled(f"{name} is not compiled with these arguments")

    def describe(args: tuple[Any, ...], kwargs: dict[str, Any], result: Layout) -> Call:
        if steps.is_float(result.dtype):
            exactness.check_product(trace, args, result.dtype)
        return Call(name, args)

    inputs = tuple(steps.operands_in(trace, steps.as_operand(trace, it)) for it in operands)
    return steps.compute(trace, ufunc, inputs, {}, describe)
