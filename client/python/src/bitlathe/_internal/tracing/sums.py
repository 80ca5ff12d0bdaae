"""The bits of a float sum depend on how its operand lies in memory, and a graph's values lie nowhere."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from bitlathe._internal import protocol
from bitlathe._internal.arrays.layout import Layout, inverse, memory_order
from bitlathe._internal.arrays.tape import Call
from bitlathe._internal.tracing.trace import NotCompiled, Trace

_BUFFER_ELEMENTS = 8192
_CUTS_EVERY_RUN = np.lib.NumpyVersion(np.__version__) < "2.3.0"
_BFLOAT16_KEEPS_MINUS_ZERO = bool(np.signbit(np.array([-0.0], protocol.BFLOAT16).sum()))
_ADVICE = "sum np.ascontiguousarray of it"


def has_usual_buffer() -> bool:
    return np.getbufsize() == _BUFFER_ELEMENTS


def in_memory_order(trace: Trace, call: Call, array: np.ndarray, axis: Any, result: Layout) -> Call:
    """The same reduction, of a row-major operand whose axes are in the order that NumPy walks them."""
    layout, guards = Layout.of(array), trace.guards
    axes = tuple(range(array.ndim)) if axis is None else normalize_axis_tuple(axis, array.ndim)
    is_long = array.size > _BUFFER_ELEMENTS
    if layout.overlaps_itself or (sum(array.shape[it] > 1 for it in axes) > 1 and not layout.is_dense):
        raise NotCompiled(f"NumPy adds an array with gaps in an order of its own; {_ADVICE}")
    if is_long and not (array.flags.aligned and array.dtype.isnative):
        raise NotCompiled(f"NumPy adds an unaligned or big-endian array in an order of its own; {_ADVICE}")
    if type(call.kwargs.get("where", True)) is not bool:
        raise NotCompiled("NumPy adds floats under a mask in an order of its own; use np.where(mask, a, 0)")
    is_other_zero = result.dtype == protocol.BFLOAT16 and _BFLOAT16_KEEPS_MINUS_ZERO
    if (is_long and _CUTS_EVERY_RUN) or is_other_zero or not has_usual_buffer():
        raise NotCompiled("this release of NumPy, or its buffer size, adds in an order of its own")
    guards.require(f"{guards.constant(has_usual_buffer)}()")
    if is_long and (whole := guards.variable(trace.view_of(array).buffer.kept)):
        guards.require(f"{whole}.flags.aligned")

    order = memory_order(layout)
    operand = Call("np.ascontiguousarray", (Call("np.transpose", (call.args[0], order)),))
    summed = tuple(sorted(order.index(it) for it in axes))
    total = Call(call.name, (operand,), {**call.kwargs, "axis": summed, "keepdims": True})
    return Call("np.reshape", (Call("np.transpose", (total, inverse(order))), result.shape))
