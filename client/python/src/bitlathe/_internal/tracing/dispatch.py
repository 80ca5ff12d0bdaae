"""The hooks in a traced function: they follow it into its helpers, and send NumPy's calls to the rules."""

import builtins
import functools
import inspect
import itertools
import operator
import struct
import sys
from collections.abc import Callable, Mapping
from types import BuiltinMethodType, FrameType, FunctionType, MethodType
from typing import Any

import numpy as np

from bitlathe._internal import protocol, trees
from bitlathe._internal.tracing import leaks, rules, selection, views
from bitlathe._internal.tracing.array import Traced, is_traced, is_unknown, known
from bitlathe._internal.tracing.buffers import TracedBuffer, is_buffer
from bitlathe._internal.tracing.graph import ACTIVE, Name
from bitlathe._internal.tracing.location import is_users, refusal
from bitlathe._internal.tracing.rewrite import Rewriter
from bitlathe._internal.tracing.selection import Selection

Arguments = tuple[Any, ...]

# Compared by identity, as a callable need not be hashable.
_READS_FRAME = {id(f) for f in (super, locals, globals, vars, dir, eval, exec)}
_TAKES_FUNCTION = {id(f) for f in (map, filter, functools.reduce, itertools.starmap)}
_READS_BYTES = {id(f) for f in (bytes, bytearray, memoryview, struct.unpack, struct.unpack_from)}
_SUBSCRIPTS = {id(operator.getitem), id(operator.setitem)}
# NumPy would leave these uninitialised, and the graph would have to hold whatever was there.
_ZEROED: dict[int, Any] = {id(np.empty): np.zeros, id(np.empty_like): np.zeros_like}

_DATA_DEPENDENT = "gives a shape that depends on the data; use np.where(mask, a, b), or a reduction"
_ADVICE = {
    **dict.fromkeys(["nonzero", "flatnonzero", "argwhere", "unique", "compress", "extract"], _DATA_DEPENDENT),
    **dict.fromkeys(
        ["dot", "matmul", "einsum"], "is a matrix product; for a short one write (a * b).sum(axis)"
    ),
    **dict.fromkeys(["sort", "argsort", "partition", "argpartition"], "is not supported; use bl.top_k"),
    "as_strided": "is not supported; use reshape and slices",
    "mean": "is not supported; divide a sum by the count",
}


def _is_numpys(function: Any) -> bool:
    if isinstance(function, np.ufunc) or isinstance(getattr(function, "__self__", None), np.ufunc):
        return True
    module = getattr(getattr(function, "__objclass__", function), "__module__", None)
    return isinstance(module, str) and module.partition(".")[0] in ("numpy", "ml_dtypes")


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if id(function) in _READS_FRAME:
        return _call_in_frame(sys._getframe(1), function, args, kwargs)
    if ACTIVE.get() is None:  # The caller is a closure that outlived its trace.
        return function(*args, **kwargs)
    function, args, kwargs = _unbound(function, args, kwargs)
    if type(function) is FunctionType and is_users(function.__code__.co_filename):
        leaks.watch_function(function)
        return _REWRITER.function(function)(*args, **kwargs)
    if _is_numpys(function):
        return call_numpy(function, args, kwargs)
    if id(function) in _SUBSCRIPTS:
        return getitem(*args) if function is operator.getitem else setitem(args[2], *args[:2])
    if id(function) in _TAKES_FUNCTION and args and callable(args[0]):
        return function(functools.partial(call, args[0]), *args[1:], **kwargs)
    if id(function) in _READS_BYTES:
        if isinstance(function, type) and len(args) == 1 and is_buffer(args[0]):
            return args[0].converted(function)
        return function(*(_real_memory(arg, function) for arg in args), **kwargs)
    if function is type and len(args) == 1 and type(args[0]) in (Traced, TracedBuffer, Selection):
        return args[0].__class__
    if type(function) is type and _is_users(function.__init__):  # type: ignore[misc]
        return _construct(function, args, kwargs)
    try:
        return function(*args, **kwargs)
    except TypeError:  # Compiled code may have wanted a real buffer.
        for buffer in filter(is_buffer, trees.leaves((args, kwargs))):
            raise buffer.needs_contents() from None
        raise


def _is_users(function: Any) -> bool:
    return type(function) is FunctionType and is_users(function.__code__.co_filename)


def _unbound(function: Any, args: Arguments, kwargs: dict[str, Any]) -> tuple[Any, Arguments, dict[str, Any]]:
    """Takes methods, partial applications and callable objects apart."""
    while True:
        kind = type(function)
        if kind is MethodType:
            leaks.watch(function.__self__)
            function, args = function.__func__, (function.__self__, *args)
        elif kind is functools.partial:
            function, args, kwargs = function.func, (*function.args, *args), {**function.keywords, **kwargs}
        elif kind is BuiltinMethodType and type(function.__self__) in (np.ndarray, np.memmap):
            function, args = getattr(np.ndarray, function.__name__), (function.__self__, *args)
        elif _is_users(kind.__call__):
            function = MethodType(kind.__call__, function)
        else:
            return function, args, kwargs


def _construct(kind: Any, args: Arguments, kwargs: dict[str, Any]) -> Any:
    instance = kind.__new__(kind, *args, **kwargs)
    if isinstance(instance, kind):
        call(MethodType(type(instance).__init__, instance), *args, **kwargs)
    return instance


def _call_in_frame(frame: FrameType, function: Any, args: Arguments, kwargs: dict[str, Any]) -> Any:
    """Some built-ins look at their caller's frame, which is now the hook's."""
    if function in (eval, exec) and len(args) == 1:
        args = (*args, frame.f_globals, frame.f_locals)
    elif function is super and not args:
        args = (frame.f_locals["__class__"], frame.f_locals[frame.f_code.co_varnames[0]])
    elif not args:
        names = frame.f_globals if function is builtins.globals else dict(frame.f_locals)
        return sorted(names) if function is dir else names
    return function(*args, **kwargs)


def _real_memory(value: Any, reader: Any) -> Any:
    if is_buffer(value):
        raise value.needs_contents()
    if not is_traced(value):
        return value
    data = value.concrete(f"{reader.__name__}()", "use .view or np.frombuffer")
    value.storage.escaped |= reader is memoryview
    return data


def getitem(container: Any, index: Any) -> Any:
    if (
        isinstance(container, np.ndarray)
        and not is_traced(container)
        and any(is_traced(leaf) or is_buffer(leaf) for leaf in trees.leaves(index))
    ):
        return call_numpy(operator.getitem, (container, index), {})
    method = getattr(type(container), "__getitem__", None)
    return call(method, container, index) if _is_users(method) else container[index]


def setitem(value: Any, container: Any, index: Any) -> None:
    if isinstance(container, np.ndarray):
        call_numpy(operator.setitem, (container, index, value), {})
    elif _is_users(method := getattr(type(container), "__setitem__", None)):
        call(method, container, index, value)
    else:
        if is_traced(value):
            leaks.watch(container)
        container[index] = value


def call_numpy(function: Any, args: Arguments, kwargs: dict[str, Any]) -> Any:
    operands = list(trees.leaves((args, kwargs)))
    if function is not np.frombuffer and any(map(is_buffer, operands)):
        args, kwargs = trees.map_leaves(lambda v: v.as_array() if is_buffer(v) else v, (args, kwargs))
        return call_numpy(function, args, kwargs)
    if any(type(leaf) is Selection for leaf in operands) and not _stores_selection(function, args):
        return selection.apply(function, args, kwargs)
    has_unknowns = any(is_unknown(leaf) or is_buffer(leaf) for leaf in operands)
    on_known = args and is_traced(args[0]) and ACTIVE.get() is not None
    if not has_unknowns and not (on_known and (function in rules.VIEWS or function in rules.COMPOSITE_VIEWS)):
        return _call_on_real_arrays(function, args, kwargs, operands)
    if function in rules.COMPOSITES:
        return _REWRITER.function(inspect.unwrap(function))(*args, **kwargs)
    if isinstance(function, type) and issubclass(function, np.generic):
        return views.typed_scalar(function, *args)
    rule = rules.RULES.get(function)
    if rule is None:
        advice = _ADVICE.get(_name(function), "is not supported; apply it outside the jitted function")
        raise refusal(f"{_spelling(function)} {advice}")
    try:
        return rule(*args, **kwargs)
    except TypeError:
        if complaint := _mismatch(rule, args, kwargs):
            raise refusal(
                f"{_spelling(function)} cannot be traced with these arguments: {complaint}"
            ) from None
        raise


def _stores_selection(function: Any, args: Arguments) -> bool:
    return function is operator.setitem and not any(type(v) is Selection for v in trees.leaves(args[:2]))


def _mismatch(rule: Callable[..., Any], args: Arguments, kwargs: Mapping[str, Any]) -> str | None:
    try:
        inspect.signature(rule).bind(*args, **kwargs)
    except TypeError as error:
        return str(error)
    return None


def _name(function: Any) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _spelling(function: Any) -> str:
    if isinstance(owner := getattr(function, "__self__", None), np.ufunc):
        return f"np.{owner.__name__}.{function.__name__}"
    return f"`.{function.__name__}`" if hasattr(function, "__objclass__") else f"np.{_name(function)}"


def _call_on_real_arrays(function: Any, args: Arguments, kwargs: dict[str, Any], operands: list[Any]) -> Any:
    """NumPy computes the answer now. New arrays in it become known ones, which can take traced data later."""
    if any(map(is_traced, operands)):
        args, kwargs = trees.map_leaves(lambda leaf: leaf.shadow if is_traced(leaf) else leaf, (args, kwargs))
    if ACTIVE.get() is None:
        return function(*args, **kwargs)
    result = _ZEROED.get(id(function), function)(*args, **kwargs)
    arrays = [leaf for leaf in operands if isinstance(leaf, np.ndarray)]
    if function is np.ndarray.tolist:
        return result
    return trees.map_leaves(lambda leaf: _adopt(leaf, arrays, function), result)


def _adopt(result: Any, arrays: list[Any], function: Any) -> Any:
    if not isinstance(result, np.ndarray):
        if hasattr(result, "__next__"):  # An iterator goes on reading the real memory.
            for array in filter(is_traced, arrays):
                array.storage.escaped = True
        return result
    for array in arrays:
        real = array.shadow if is_traced(array) else array
        if result is real:
            return array
        if np.may_share_memory(result, real):
            return _unexplained_view(array, result, function) if is_traced(array) else result
    is_new = type(result) is np.ndarray and _owner(result).flags.owndata
    return known(result) if is_new and protocol.is_supported(result.dtype) else result


def _owner(array: np.ndarray) -> np.ndarray:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def _unexplained_view(array: Traced, view: np.ndarray, function: Any) -> Any:
    """A view that no rule describes is good for as long as its array is known."""

    def refuse(*nodes: Name) -> Name:
        raise refusal(f"a view from {_spelling(function)} cannot share traced data; use reshape and slices")

    if type(view) is np.ndarray:
        return array.viewed(view, refuse, refuse)
    array.storage.escaped = True
    return view


_REWRITER = Rewriter(
    call, lambda function, args, kwargs=None: call(function, *args, **(kwargs or {})), getitem, setitem
)
