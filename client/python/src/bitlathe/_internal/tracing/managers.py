"""`with` blocks."""

import inspect
from typing import Any

import numpy as np

from bitlathe._internal.tracing import kinds
from bitlathe._internal.tracing.iteration import real
from bitlathe._internal.tracing.trace import Trace


def _special(owner: Any, name: str) -> Any:
    """Bound as Python binds it: from the class alone."""
    found = inspect.getattr_static(type(owner), name)
    return found.__get__(owner, type(owner)) if hasattr(type(found), "__get__") else found


class Manager:
    """Stands for a context manager whose methods may run any code."""

    __slots__ = ("_inner",)

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __enter__(self) -> Any:
        return _special(real(self._inner), "__enter__")()

    def __exit__(self, *exception: Any) -> Any:
        try:
            real(None)
        except BaseException as error:
            if not _special(self._inner, "__exit__")(type(error), error, error.__traceback__):
                raise
            return True
        return _special(self._inner, "__exit__")(*exception)


METHODS = (Manager.__enter__, Manager.__exit__, np.errstate.__enter__, np.errstate.__exit__)


def manager(trace: Trace, value: Any) -> Any:
    if type(value) is np.errstate and trace.guards.variable(value) is None:
        return value  # Each step looks at the state as it is recorded.
    value = trace.escape(value)
    is_manager = kinds.defines(value, "__enter__") and kinds.defines(value, "__exit__")
    return Manager(value) if is_manager and type(value) is not Manager else value
