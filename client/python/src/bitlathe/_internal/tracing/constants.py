"""Steps that are taken at once, because all that they read is known, and can be checked at the next call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.arrays import with_numpy
from bitlathe._internal.arrays.layout import sharing
from bitlathe._internal.arrays.tape import Buffer, Role
from bitlathe._internal.engines.engine import SMALL_INPUT
from bitlathe._internal.tracing import kinds, pending, views
from bitlathe._internal.tracing.stand_ins import leaves
from bitlathe._internal.tracing.trace import NotCompiled, Trace

_PLAIN_RESULTS = kinds.SIMPLE | {bytes, dict, set, frozenset, slice}

NEEDS_A_VALUE = "Python needs a value that comes from the data; keep it an array, with .astype or np.where"


def peek(trace: Trace, value: Any, most_elements: int) -> Any:
    """Its real value, if it comes from inputs with few enough elements to be checked at each call."""
    read = []

    def may_read(buffer: Buffer) -> bool:
        read.append(buffer)
        if trace.plan.is_strict and (
            buffer in trace.excerpts or (buffer.layout.shape and most_elements == 1)
        ):
            return False
        is_small = buffer.layout.nbytes <= most_elements * buffer.layout.dtype.itemsize
        return is_small and not buffer.is_stored_whole and not buffer.layout.dtype.hasobject

    if not most_elements or type(value) is pending.Selection:
        raise NotCompiled(NEEDS_A_VALUE)
    array = value.home if isinstance(value, pending.Pending) else value
    # A store that waits may be to any of those inputs, by another way.
    contents = None if trace.tape.written else with_numpy.evaluate(trace.tape, trace.view_of(array), may_read)
    if contents is None:
        raise NotCompiled(NEEDS_A_VALUE)
    for buffer in read:
        assert buffer.kept is not None
        trace.guards.pin(buffer.kept)
    if isinstance(value, pending.Pending):
        return value.made_from(contents)
    trace.add_known(copy := contents.copy())
    return copy


class _Survey:
    """Goes through a step's arguments, and raises NotCompiled at one that is not known."""

    def __init__(self, trace: Trace, most_elements: int) -> None:
        self._trace, self._most_elements = trace, most_elements
        self._inside: set[int] = set()
        self.arrays: list[np.ndarray] = []
        self.has_outside_buffer = False
        self.has_container = False
        self.has_copy = False

    def known(self, value: Any) -> Any:
        value, guards = pending.unwrap(value), self._trace.guards
        kind = type(value)
        if kind in kinds.SIMPLE or kinds.is_description(value):
            return value
        if kinds.is_scalar(value):
            guards.pin(value)
            return value
        if kind in kinds.ARRAYS and self._trace.is_known(value):
            self.arrays.append(value)
            return value
        if kind in kinds.ARRAYS or kind in pending.PLACEHOLDERS:
            self.has_copy |= kind in kinds.ARRAYS
            return peek(self._trace, value, self._most_elements)
        if kind in kinds.BUFFERS and (guards.variable(value) or kind is bytes):
            self.has_outside_buffer |= guards.variable(value) is not None
            self.has_container |= bool(self._inside) and guards.variable(value) is not None
            return value
        if kind is slice:
            return slice(*self.known((value.start, value.stop, value.step)))
        if kind in (set, frozenset) and not guards.variable(value):
            self.known(tuple(value))
            return value
        if id(value) not in self._inside and (kind in (list, dict) or kinds.is_tuple(value)):
            return self._container(value)
        raise NotCompiled(f"an object of type {kind.__name__} is not compiled")

    def _container(self, value: Any) -> Any:
        self._trace.guards.open(value)
        self.has_container |= type(value) in (list, dict)
        before = [*value, *value.values()] if type(value) is dict else value
        self._inside.add(id(value))
        after = list(map(self.known, before))
        self._inside.remove(id(value))
        if all(new is old for new, old in zip(after, before, strict=True)):
            return value
        if type(value) is dict:
            return dict(zip(after[: len(value)], after[len(value) :], strict=True))
        return after if type(value) is list else tuple.__new__(type(value), after)


def known(trace: Trace, value: Any, most_elements: int = SMALL_INPUT) -> Any:
    """A value that Python or a shape depends on, with real values in it."""
    survey = _Survey(trace, most_elements)
    result = survey.known(value)
    if survey.has_outside_buffer:
        if type(value) is not bytes or len(value) > SMALL_INPUT:
            raise NotCompiled(NEEDS_A_VALUE)
        trace.guards.pin(value)
    _pin_tables(trace, survey.arrays)
    return result


def _pin_tables(trace: Trace, arrays: list[np.ndarray]) -> list[np.ndarray]:
    tables = [table for array in arrays if (table := trace.view_of(array).buffer.kept) is not None]
    inputs = [buffer.kept for buffer in trace.tape.outside if buffer.role is Role.INPUT]
    if any(other is not None and sharing(table, other) for table in tables for other in inputs):
        trace.flush()  # The step may read what a waiting store changes, or change what a waiting step reads.
    for table in tables:
        trace.guards.pin(table)
    return tables


def call_now(
    trace: Trace,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    *,
    most_elements: int = 0,
    may_read_buffers: bool = True,
) -> Any:
    """Calls a function that reads and changes nothing but its arguments."""
    survey = _Survey(trace, most_elements)
    args = tuple(map(survey.known, args))
    kwargs = {name: survey.known(value) for name, value in kwargs.items()}
    if survey.has_outside_buffer:
        if survey.arrays or survey.has_container or not may_read_buffers:
            raise NotCompiled("a buffer is read as an array only by np.frombuffer and np.asarray")
        return _read_buffer(trace, function, args, kwargs)
    trace.may_signal |= (
        bool(survey.arrays)
        or any(map(kinds.is_scalar, args))
        or type(function) is np.ufunc
        or kinds.is_scalar_class(function)
    )
    tables = _pin_tables(trace, survey.arrays)
    before = [table.tobytes() for table in tables]
    try:
        result = function(*args, **kwargs)
    finally:
        if before != [table.tobytes() for table in tables]:
            _redo_in_turn(trace, tables, before)
    if survey.has_copy and not all(type(it) in kinds.SIMPLE or type(it) is bytes for it in leaves(result)):
        raise NotCompiled(NEEDS_A_VALUE)  # It may be, or share memory with, a copy that stood for an input.
    return _noted(trace, result, survey.arrays)


def _redo_in_turn(trace: Trace, tables: list[np.ndarray], before: list[bytes]) -> None:
    """The step wrote to an outside table, which it must not have done if an earlier step fails."""
    after = [table.copy() for table in tables]
    changed = [i for i, table in enumerate(tables) if table.tobytes() != before[i] and table.flags.writeable]
    for i in changed:
        tables[i][...] = np.frombuffer(before[i], tables[i].dtype).reshape(tables[i].shape)
    trace.flush()
    for i in changed:
        tables[i][...] = after[i]


def check_printable(value: Any) -> None:
    if any(type(leaf) in kinds.ARRAYS for leaf in leaves(value)):  # That depends on NumPy's settings.
        raise NotCompiled(NEEDS_A_VALUE)


def _read_buffer(
    trace: Trace, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """A replay makes the same call, and checks its result and not the whole buffer."""
    if trace.tape.written:
        trace.flush()
    expression = trace.guards.call_expression(function, args, kwargs)
    try:
        result = function(*args, **kwargs)
    except BaseException:
        trace.guards.stop()
        raise
    return trace.guards.adopt(result, expression, is_argument=True)


def _noted(trace: Trace, result: Any, operands: list[np.ndarray]) -> Any:
    """Tells the trace about the arrays in a result."""
    kind = type(result)
    if kind is list or kinds.is_tuple(result):
        for item in result:
            _noted(trace, item, operands)
    elif kind in kinds.ARRAYS and result.dtype.kind not in "OmM":
        if trace.tape.find(result) is None:
            views.add_known(trace, result, operands)
    elif not (kind in _PLAIN_RESULTS or kinds.is_scalar(result) or kinds.is_description(result)):
        trace.flush()  # It may be the time of day, or an iterator over a known array.
    return result
