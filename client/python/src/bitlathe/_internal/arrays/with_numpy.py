"""Does a tape's steps with NumPy: while kernels compile, for little work, and to get NumPy's own error."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.arrays.layout import Layout, follow
from bitlathe._internal.arrays.tape import Buffer, Compute, Role, Store, Tape, View

Memory = dict[Buffer, np.ndarray]


def perform(tape: Tape) -> None:
    last_use = {view.buffer: step for step in tape.steps for view in step.operands()}
    memory: Memory = {}
    with np.errstate(all="ignore"):
        for step in tape.steps:
            if isinstance(step, Store):
                _store(step, memory)
            else:
                _compute(step, memory, is_needed=last_use.__contains__)
            for view in step.operands():
                if last_use[view.buffer] is step:
                    memory.pop(view.buffer, None)


def evaluate(tape: Tape, view: View, may_read: Callable[[Buffer], bool]) -> np.ndarray | None:
    """One array's contents, leaving the tape as it is; or None unless `may_read` each input behind it."""
    needed, waiting = set(), [view.buffer]
    while waiting:
        buffer = waiting.pop()
        if buffer.writes or (buffer.role is Role.INPUT and not may_read(buffer)):
            return None
        if buffer.role is Role.COMPUTED and tape.producers[buffer] not in needed:
            needed.add(tape.producers[buffer])
            waiting += (operand.buffer for operand in tape.producers[buffer].operands())
    memory: Memory = {}
    try:
        with np.errstate(all="ignore"):
            for step in tape.steps:
                if isinstance(step, Compute) and step in needed:
                    for result, array in zip(step.results, _results(step, memory), strict=True):
                        memory[result.buffer] = _laid_out(array, result.layout)
    except (IndexError, ValueError):  # It is raised again, in its turn, when the tape is done.
        return None
    return _array(view, memory)


def _array(view: View, memory: Memory) -> np.ndarray:
    whole = memory.get(view.buffer)
    if whole is None:
        whole = view.buffer.home()
    assert whole is not None
    return follow(view.way, whole)


def _filled(value: Any, memory: Memory) -> Any:
    if type(value) is View:
        return _array(value, memory)
    if type(value) in (tuple, list):
        return type(value)(_filled(item, memory) for item in value)
    return value


def _results(step: Compute, memory: Memory) -> list[np.ndarray]:
    kwargs = {name: _filled(value, memory) for name, value in step.kwargs.items()}
    result = step.function(*_filled(step.args, memory), **kwargs)
    return [np.asanyarray(item) for item in (result if type(result) in (tuple, list) else [result])]


def _laid_out(array: np.ndarray, layout: Layout) -> np.ndarray:
    """Recipes are views only of the layout that they were found for."""
    if array.base is None and Layout.of(array) == layout:
        return array
    copy = layout.allocate()
    copy[...] = array
    return copy


def _compute(step: Compute, memory: Memory, is_needed: Callable[[Buffer], bool]) -> None:
    if step.unsized:
        for result, array in zip(step.unsized, _results(step, memory), strict=True):
            result.array = array
        return
    if step.results[0].buffer.is_blank and step.results[0].buffer.home() is not None:
        return
    for view, array in zip(step.results, _results(step, memory), strict=True):
        if (home := view.buffer.home()) is not None:
            np.copyto(home, array, casting="equiv")
        elif is_needed(view.buffer):
            memory[view.buffer] = _laid_out(array, view.layout)


def _store(step: Store, memory: Memory) -> None:
    target, value = _array(step.target, memory), _array(step.value, memory)
    if step.mask:
        np.copyto(target, value, casting="unsafe", where=_array(step.mask, memory))
    else:
        target[...] = value
