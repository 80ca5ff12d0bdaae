"""The local variables of the followed functions that are running."""

import ctypes
import sys
from collections.abc import Callable, Iterable, Iterator
from types import BuiltinMethodType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from bitlathe._internal.tracing import kinds, pending

# Before 3.13, `f_locals` is a copy, which the frame keeps.
_LOCALS_ARE_COPIED = sys.version_info < (3, 13)
_HAVE_NO_FINALIZER = (
    kinds.SIMPLE
    | kinds.ARRAYS
    | pending.PLACEHOLDERS
    | {bytes, slice, FunctionType, BuiltinMethodType, ModuleType, np.ufunc, pending.Method}
)
_MOST_ITEMS_SEARCHED = 64


class CodeMark(NamedTuple):
    """The last constant of code that has hooks."""

    has_handlers: bool


def mark_of(code: CodeType) -> CodeMark | None:
    last = code.co_consts[-1] if code.co_consts else None
    return last if type(last) is CodeMark else None


def followed(root: FrameType | None) -> Iterator[tuple[FrameType, CodeMark]]:
    """From the innermost out to the start of the trace."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame is not root:
        if mark := mark_of(frame.f_code):
            yield frame, mark
        frame = frame.f_back


def _variables(frame: FrameType) -> dict[str, Any]:
    variables = dict(live := frame.f_locals)
    if _LOCALS_ARE_COPIED:
        live.clear()
    return variables


def replace_placeholders(root: FrameType | None, resolve: Callable[[Any], Any]) -> None:
    """Other code may read its caller's variables, as `DataFrame.query` does."""
    for frame, _ in followed(root):
        changes = {name: new for name, old in _variables(frame).items() if (new := resolve(old)) is not old}
        if changes:
            live = frame.f_locals
            live.update(changes)
            if _LOCALS_ARE_COPIED:
                ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)
                live.clear()


class Finalizers:
    """Objects that may run any code when the function lets go of them, such as one that unmaps an input.

    They are held while work is put off. Each hook asks whether this is the last hold on any of them.
    """

    def __init__(self) -> None:
        self.held: dict[int, Any] = {}

    def hold(self, values: Iterable[Any], depth: int = 2) -> None:
        for value in values:
            kind = type(value)
            if kind in (tuple, list, dict) and depth and len(value) <= _MOST_ITEMS_SEARCHED:
                self.hold(value.values() if kind is dict else value, depth - 1)
            elif not (kind in _HAVE_NO_FINALIZER or issubclass(kind, type | np.generic | np.dtype)):
                self.held[id(value)] = value

    def hold_variables(self, root: FrameType | None) -> None:
        for frame, _ in followed(root):
            self.hold(_variables(frame).values())

    def is_any_due(self) -> bool:
        # One reference is the table's, and one the argument's.
        return min(map(sys.getrefcount, self.held.values())) <= 2
