"""Calls: which are followed, which are understood, and which are left to run as they are."""

import abc
import functools
import inspect
import math
import operator
import struct
from collections.abc import Callable
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from bitlathe._internal.engines.engine import SMALL_INPUT
from bitlathe._internal.tracing import (
    attributes,
    built_ins,
    constants,
    kinds,
    library,
    managers,
    numpy_calls,
    operators,
    pending,
    steps,
)
from bitlathe._internal.tracing.attributes import MISSING, Wrapper
from bitlathe._internal.tracing.iteration import iterable
from bitlathe._internal.tracing.trace import NotCompiled, Trace, same

_Args = tuple[Any, ...]
_Kwargs = dict[str, Any]
# What is left for the function's own frame to call, so that the callee sees the caller that it expects.
Prepared = tuple[Callable[..., Any], _Args, _Kwargs]

# They read nothing but their arguments.
_PURE = {
    id(function): function
    for function in (
        *(bool, int, float, complex, range, round, pow, min, max, sorted, set, frozenset, bytes, bytearray),
        *(
            memoryview,
            chr,
            ord,
            bin,
            hex,
            oct,
            operator.index,
            struct.calcsize,
            struct.unpack,
            struct.unpack_from,
        ),
        *(struct.pack, struct.Struct),
        *filter(callable, vars(math).values()),
    )
}
_READ_ONLY_METHODS = frozenset(
    {"cast", "tobytes", "tolist", "hex", "find", "count", "index", "decode", "startswith"}
)


def _done(result: Any) -> Prepared:
    return same, (result,), {}


def invoke(trace: Trace, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    function, args, kwargs = prepare(trace, function, args, kwargs)
    return function(*args, **kwargs)


def prepare(trace: Trace, function: Any, args: _Args, kwargs: _Kwargs) -> Prepared:
    function = pending.unwrap(function)
    if not trace.is_following:
        prepared: Prepared = trace.escape((function, args, kwargs))
        return prepared
    try:
        return _prepare(trace, function, args, kwargs)
    except NotCompiled as refusal:
        reason = refusal.reason
    return trace.leave(reason, function, args, kwargs)


def _prepare(trace: Trace, function: Any, args: _Args, kwargs: _Kwargs) -> Prepared:
    kind = type(function)
    if handler := built_ins.HANDLERS.get(id(function)):
        if not _accepts(handler, len(args), tuple(kwargs)):
            raise NotCompiled(f"this use of {function.__name__} is not compiled")
        return _done(handler(trace, *map(pending.unwrap, args), **kwargs))
    if function is functools.reduce and len(args) in (2, 3) and not kwargs:
        return _done(
            functools.reduce(functools.partial(invoke, trace, args[0]), iterable(trace, args[1]), *args[2:])
        )
    if library.is_numpys(function) or kinds.is_scalar_class(function):
        return _done(numpy_calls.call(trace, function, args, kwargs))
    if id(function) in _PURE:
        return _done(constants.call_now(trace, function, args, kwargs, most_elements=SMALL_INPUT))
    if any(function is harmless for harmless in (super, np.errstate, *managers.METHODS)):
        return function, args, constants.known(trace, kwargs, most_elements=0)
    if kind is FunctionType:
        return _follow(trace, function, args, kwargs)
    if kind is MethodType:
        return _prepare(trace, function.__func__, (function.__self__, *args), kwargs)
    if kind is BuiltinMethodType and type(function.__self__) not in (ModuleType, type(None)):
        return _done(_method(trace, function, args, kwargs))
    if kind is pending.Method:
        return _placeholder_method(trace, function, args, kwargs)
    if kind is functools.partial:
        keywords = operators.opened(trace, function.keywords)
        return _prepare(trace, function.func, (*function.args, *args), {**keywords, **kwargs})
    if issubclass(kind, Wrapper) and (trace.plan.is_strict or not function._is_strict):
        inner = trace.guards.adopt(function._function, f"{attributes.expression(trace, function)}._function")
        return _prepare(trace, inner, args, kwargs)
    if kind in (type, abc.ABCMeta):
        return _done(_construct(trace, function, args, kwargs))
    if type(method := attributes.in_class(trace.guards, kind, "__call__")) is FunctionType and not issubclass(
        kind, Wrapper
    ):
        return _follow(trace, method, (function, *args), kwargs)
    raise NotCompiled(_not_followed(function))


def _not_followed(function: Any) -> str:
    name = (
        function.__name__
        if type(function) in (FunctionType, BuiltinMethodType, type)
        else type(function).__name__
    )
    return f"`{name}` is not compiled, so what it is given is computed first; call it outside the function"


@functools.cache
def _accepts(handler: built_ins.Handler, count: int, keywords: tuple[str, ...]) -> bool:
    try:
        inspect.signature(handler).bind(*[None] * (count + 1), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _follow(trace: Trace, function: FunctionType, args: _Args, kwargs: _Kwargs) -> Prepared:
    copy = trace.follow(function, args)
    if copy is None:
        raise NotCompiled(_not_followed(function))
    if not copy.__code__.co_flags & inspect.CO_GENERATOR:
        return copy, args, kwargs
    generator = copy(*args, **kwargs)
    trace.iterators.add(generator)
    return _done(generator)


def _construct(trace: Trace, kind: type, args: _Args, kwargs: _Kwargs) -> Any:
    guards = trace.guards
    if kinds.is_named_tuple_class(kind):
        guards.adopt_function(kind.__new__)  # type: ignore[arg-type]
        return kind(*args, **kwargs)
    if any(hasattr(kind, name) for name in ("__array__", "__array_ufunc__")):
        raise NotCompiled(_not_followed(kind))
    start = attributes.in_class(guards, kind, "__init__")
    is_plain = attributes.in_class(guards, kind, "__new__") is object.__new__ and type(start) is FunctionType
    if (
        not is_plain
        or hasattr(kind, "__del__")
        or inspect.isabstract(kind)
        or not (copy := trace.follow(start, ()))
    ):
        raise NotCompiled(_not_followed(kind))
    instance: Any = object.__new__(kind)
    if copy(instance, *args, **kwargs) is not None:
        raise TypeError("__init__() should return None")
    return instance


# Methods of built-in types.


def _method(trace: Trace, function: Any, args: _Args, kwargs: _Kwargs) -> Any:
    owner, name = function.__self__, function.__name__
    kind = type(owner)
    if kind in kinds.ARRAYS:
        if not library.is_numpys(method := getattr(np.ndarray, name)):
            trace.guards.tables.pop(id(owner), None)  # `resize` wants no other reference to it.
            raise NotCompiled(library.why_not(method))
        return numpy_calls.call(trace, method, (owner, *args), kwargs)
    if kind is dict and name == "update" and not args and trace.owns(owner):
        return owner.update(kwargs)
    if kind in (list, dict) and not kwargs:
        return _container_method(trace, owner, name, args)
    is_fixed = (
        kind in kinds.SIMPLE
        or kind in (bytes, tuple)
        or kinds.is_scalar(owner)
        or kinds.is_description(owner)
    )
    if (is_fixed and name not in ("tofile", "dump", "pack_into")) or (
        kind in kinds.BUFFERS and name in _READ_ONLY_METHODS
    ):
        if kind is type:
            return constants.call_now(trace, function, args, kwargs, most_elements=SMALL_INPUT)
        if name.startswith("format"):
            constants.check_printable((args, tuple(kwargs.values())))
        if name == "join" and len(args) == 1:
            return _join(trace, function, list(iterable(trace, args[0])))
        return constants.call_now(
            trace, getattr(kind, name), (owner, *args), kwargs, most_elements=SMALL_INPUT
        )
    raise NotCompiled(_not_followed(function))


def _join(trace: Trace, join: Any, parts: list[Any]) -> Any:
    """Its argument has been used up, so the call cannot be left to the caller."""

    def of_known(trace: Trace, parts: list[Any]) -> Any:
        return constants.call_now(trace, type(join.__self__).join, (join.__self__, parts), {})

    return trace.attempt(of_known, join, parts)


def _container_method(trace: Trace, owner: Any, name: str, args: _Args) -> Any:
    method = getattr(owner, name)
    if name == "get" and 1 <= len(args) <= 2:
        found = operators.from_dict(trace, owner, operators.as_key(trace, args[0]))
        return (*args, None)[1] if found is MISSING else found
    if name in ("copy", "keys", "values", "items"):
        return trace.own(getattr(operators.opened(trace, owner), name)(*args))
    if name in ("index", "count"):
        return constants.call_now(trace, getattr(list, name), (owner, *args), {})
    if name == "extend" and len(args) == 1 and type(args[0]) is not list:
        for item in iterable(trace, args[0]):
            _container_method(trace, owner, "append", (item,))
        return None
    if name not in ("append", "extend", "insert", "pop", "reverse", "clear", "setdefault"):
        raise NotCompiled(_not_followed(method))
    if name in ("insert", "pop", "setdefault") and args:
        args = (operators.as_key(trace, args[0]), *args[1:])
    if name == "extend" and args:
        operators.opened(trace, args[0])
    return method(*(args if trace.owns(owner) else trace.escape(args)))


def _placeholder_method(trace: Trace, method: pending.Method, args: _Args, kwargs: _Kwargs) -> Prepared:
    owner, name = method.owner, method.name
    if owner.is_ready:
        return _prepare(trace, getattr(owner.value, name), args, kwargs)
    function = getattr(np.ndarray, name, None)
    if type(owner) is pending.Selection:
        if name not in ("astype", "clip", "copy", "round"):
            return _prepare(trace, getattr(trace.sized(owner), name), args, kwargs)
        return _done(numpy_calls.call(trace, function, (owner, *args), kwargs))  # type: ignore[arg-type]
    if type(owner) is not pending.Scalar or name == "fill" or not library.find(function):
        return _prepare(trace, getattr(constants.known(trace, owner), name), args, kwargs)
    result = numpy_calls.call(trace, function, (steps.copy(trace, owner.home), *args), kwargs)  # type: ignore[arg-type]
    return _done(steps.as_scalar(trace, result) if type(result) is np.ndarray and not result.ndim else result)
