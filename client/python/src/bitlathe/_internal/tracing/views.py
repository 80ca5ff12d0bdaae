"""Views cost nothing, so NumPy makes them at once. The trace only has to learn what each is a view of."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.arrays import elements
from bitlathe._internal.arrays.layout import Layout, Move, Recipe, address, find_recipe, follow, span
from bitlathe._internal.arrays.tape import Role, View
from bitlathe._internal.tracing import kinds
from bitlathe._internal.tracing.trace import Trace

# A small part of a large input is an input of its own. A server is then sent no more than that part, and a
# call on another part has the same graph.
_LEAST_EXCERPTED_BYTES = 1 << 20
_LEAST_EXCERPT_RATIO = 8
_MOST_EXCERPTS = 16


def expression(trace: Trace, view: View) -> str:
    """How a replay gets a view of an outside array."""
    guards = trace.guards
    whole = guards.variable(view.buffer.kept) or "None"
    return f"{guards.constant(follow)}({guards.constant(view.way)}, {whole})" if view.parent else whole


def _recipe(parent: np.ndarray, child: np.ndarray) -> Recipe | None:
    if not (elements.is_traceable(parent.dtype) and elements.is_traceable(child.dtype)):
        return None
    recipe = find_recipe(Layout.of(parent), Layout.of(child), address(child) - address(parent))
    if recipe and recipe[-1].name != "broadcast" and parent.flags.writeable and not child.flags.writeable:
        return (*recipe, Move("broadcast", child.shape))
    return recipe


def _is_excerpt(trace: Trace, view: View) -> bool:
    buffer = view.buffer
    return (
        buffer.role is Role.INPUT
        and not (buffer.writes or buffer.is_stored_whole or 0 in view.layout.strides)
        and span(buffer.layout) >= max(_LEAST_EXCERPTED_BYTES, _LEAST_EXCERPT_RATIO * span(view.layout))
        and len(trace.excerpts) < _MOST_EXCERPTS
    )


def add(
    trace: Trace, parent: np.ndarray, child: np.ndarray, remake: Callable[[np.ndarray], Any]
) -> np.ndarray:
    """`remake` gives the child from the parent, and does not hold either."""
    if child is parent:
        return child
    if type(child) not in kinds.ARRAYS:
        trace.escape(parent)
        return child
    if child.size == 0:
        trace.add_known(child)
        return child
    source, guards = trace.view_of(parent), trace.guards
    # The bytes of an input's bools need not be 0 or 1, and a graph would make them so.
    shows_bytes = parent.dtype == bool != child.dtype and source.buffer.role is Role.INPUT
    if not shows_bytes and (recipe := _recipe(parent, child)) is not None:
        view = View(source.buffer, Layout.of(child), source, recipe)
        if _is_excerpt(trace, view):
            guards.adopt(child, expression(trace, view), is_argument=True)
            trace.excerpts.add(trace.view_of(child).buffer)
        else:
            trace.tape.add_view(child, view)
    elif source.buffer.role is Role.INPUT and not (source.buffer.writes or source.buffer.is_stored_whole):
        # No graph can say it, as for overlapping windows, so the view is the input.
        guards.adopt(child, f"{guards.constant(remake)}({expression(trace, source)})", is_argument=True)
    else:
        trace.escape(parent)
    return child


def index(trace: Trace, array: np.ndarray, key: Any) -> np.ndarray:
    """For a key that gives a view."""
    return add(trace, array, array[key], operator.itemgetter(key))


def part(trace: Trace, array: np.ndarray, take: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`take(array)`, the same bytes of each element: a record's field, or half of a complex number."""
    child = take(array)
    if not (child.size and elements.is_compound(array.dtype) and elements.is_traceable(child.dtype)):
        return add(trace, array, child, take)
    unit = elements.in_engine(array.dtype, ())[0]
    start = (address(child) - address(array)) // unit.itemsize
    key = ..., slice(start, start + child.nbytes // array.size // unit.itemsize)
    moves: list[Callable[[np.ndarray], np.ndarray]] = [
        operator.itemgetter((..., None)),
        operator.methodcaller("view", unit),
        operator.itemgetter(key),
        operator.methodcaller("view", child.dtype),
        operator.itemgetter((..., 0))
        if child.ndim == array.ndim
        else operator.methodcaller("reshape", child.shape),
    ]
    for move in moves:
        array = add(trace, array, move(array), move)
    return array


def add_known(trace: Trace, result: np.ndarray, operands: list[np.ndarray]) -> None:
    """For an array that NumPy has just made from known ones."""
    parent = next((operand for operand in operands if np.may_share_memory(result, operand)), None)
    if parent is not None and (recipe := _recipe(parent, result)) is not None:
        source = trace.view_of(parent)
        trace.tape.add_view(result, View(source.buffer, Layout.of(result), source, recipe))
    elif parent is not None:
        source = trace.view_of(parent)
        trace.aliased |= {source.buffer, trace.add_known(result).buffer}
        if source.buffer.is_outside:  # A write through it would be missed.
            trace.flush()
    elif result.base is None or result.size == 0:
        trace.add_known(result)
    elif type(result.base) is np.ndarray and result.base.base is None:
        # Its views will keep the base alive and not it, so the base is the buffer.
        if trace.tape.find(result.base) is None:
            trace.add_known(result.base)
        add_known(trace, result, [result.base])
    elif trace.guards.is_recording or id(result.base) in trace.guards.tables:  # It is on constant bytes.
        trace.aliased.add(trace.add_known(result).buffer)
