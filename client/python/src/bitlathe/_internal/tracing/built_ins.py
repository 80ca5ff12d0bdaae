"""The built-in functions that look only at a value's structure, and so need no array computed."""

import abc
import enum
import functools
import itertools
import operator
import typing
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.tracing import attributes, constants, kinds, operators, pending, steps
from bitlathe._internal.tracing.attributes import MISSING
from bitlathe._internal.tracing.iteration import is_understood, iterable
from bitlathe._internal.tracing.stand_ins import leaves
from bitlathe._internal.tracing.trace import NotCompiled, Trace

Handler = Callable[..., Any]
# By the function's id. Each takes the trace, and those of the function's signatures that it can deal with.
HANDLERS: dict[int, Handler] = {}


def _handles(*functions: Any) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(map(id, functions), handler))
        return handler

    return register


def _model(value: Any) -> Any:
    if type(value) is pending.Method:
        return getattr(value.owner.model(), value.name)
    return value.model() if type(value) in pending.PLACEHOLDERS else value


def _operator_handler(function: Any) -> Handler:
    if function in (operator.neg, operator.pos, operator.invert, operator.abs, abs):
        return lambda trace, a, /: operators.apply(trace, function, a)
    return lambda trace, a, b, /: operators.apply(trace, function, a, b)


for _operator in (*operators.UFUNCS, *operators.IN_PLACE):
    _handles(_operator)(_operator_handler(_operator))
_handles(operator.getitem)(lambda trace, a, key, /: operators.getitem(trace, a, key))
_handles(type)(lambda trace, value, /: type(_model(value)))
_handles(callable)(lambda trace, value, /: callable(_model(value)))
_handles(slice)(lambda trace, first, /, *rest: slice(first, *rest))
_handles(typing.cast)(lambda trace, kind, value, /: value)
_handles(tuple)(lambda trace, items=(), /: tuple(iterable(trace, items)))
_handles(list)(lambda trace, items=(), /: trace.own(list(iterable(trace, items))))
_handles(functools.partial)(
    lambda trace, *args, **kwargs: functools.partial(*_without_placeholders(trace, args), **kwargs)
)
_handles(setattr)(lambda trace, *args: setattr(*trace.escape(args)))
_handles(object.__setattr__)(lambda trace, *args: object.__setattr__(*trace.escape(args)))


def _without_placeholders(trace: Trace, values: tuple[Any, ...]) -> Any:
    return trace.escape(values) if pending.ALIVE else values


@_handles(dict)
def _dict(trace: Trace, /, **items: Any) -> Any:
    return trace.own(items)


@_handles(len)
def _len(trace: Trace, value: Any, /) -> Any:
    value = trace.sized(value)
    kind, guards = type(value), trace.guards
    if kinds.only_carries_data(value) and not (kinds.defines(value, "__len__") or trace.has_handlers()):
        return len(steps.read_carrier(trace, value))
    if kind is pending.Bytes:
        return len(value.home)
    if not (
        kind in (list, dict, set, frozenset, str, range, *kinds.BUFFERS, *kinds.ARRAYS)
        or kinds.is_tuple(value)
    ):
        if kind in pending.PLACEHOLDERS:
            raise NotCompiled("a scalar has no length", is_an_error=True)
        return len(trace.escape(value))
    if kind not in kinds.ARRAYS and (name := guards.variable(value)):
        guards.require(f"len({name}) == {len(value)}")
    return len(value)


def _class_test(test: Callable[[Any, Any], bool]) -> Handler:
    def handler(trace: Trace, value: Any, classes: Any, /) -> bool:
        members = classes if type(classes) is tuple else typing.get_args(classes) or (classes,)
        metaclasses = (type, abc.ABCMeta, enum.EnumType, type(np.dtype))
        if kinds.may_pass_for_another(value) or not all(type(it) in metaclasses for it in members):
            return test(*trace.escape((value, classes)))
        if any(type(member) is abc.ABCMeta for member in members):  # Classes can be registered with it.
            trace.guards.require(f"{trace.guards.constant(abc.get_cache_token)}() == {abc.get_cache_token()}")
        return test(_model(value), classes)

    return handler


_handles(isinstance)(_class_test(isinstance))
_handles(issubclass)(_class_test(issubclass))


@_handles(getattr)
def _getattr(trace: Trace, owner: Any, name: str, default: Any = MISSING, /) -> Any:
    if type(name) is not str:
        raise NotCompiled("the name is no string", is_an_error=True)
    try:
        return attributes.get(trace, owner, name, may_read_carrier=default is MISSING)
    except AttributeError:
        if default is MISSING:
            raise
        return default


@_handles(hasattr)
def _hasattr(trace: Trace, owner: Any, name: str, /) -> bool:
    if type(name) is str and (type(owner) is np.ndarray or type(owner) in pending.PLACEHOLDERS):
        return hasattr(_model(owner), name)
    absent = object()
    return _getattr(trace, owner, name, absent) is not absent


@_handles(iter)
def _iter(trace: Trace, items: Any, /) -> Any:
    return iter(iterable(trace, items, is_kept=True) if is_understood(trace, items) else trace.escape(items))


@_handles(next)
def _next(trace: Trace, iterator: Any, /, *default: Any) -> Any:
    is_plain = is_understood(trace, iterator) and type(iterator) not in pending.PLACEHOLDERS
    return next(iterator if is_plain else trace.escape(iterator), *default)


@_handles(zip)
def _zip(trace: Trace, /, *sources: Any, strict: bool = False) -> Any:
    return trace.own(
        zip(
            *(iterable(trace, it, is_kept=True) for it in sources),
            strict=bool(operators.tested(trace, strict)),
        )
    )


@_handles(enumerate)
def _enumerate(trace: Trace, items: Any, /, start: Any = 0) -> Any:
    start = constants.known(trace, start)
    return trace.own(enumerate(iterable(trace, items, is_kept=True), start))


@_handles(reversed)
def _reversed(trace: Trace, items: Any, /) -> Any:
    if type(items) is list:  # It may change during the loop, and Python's own iterator sees that.
        return reversed(trace.escape(items) if _holds_placeholders(items) else operators.opened(trace, items))
    if type(items) not in (range, tuple, str, np.ndarray):
        raise NotCompiled("this use of reversed is not compiled; slice with [::-1]")
    return _iter(trace, operators.getitem(trace, items, slice(None, None, -1)))


def _holds_placeholders(items: list[Any]) -> bool:
    return any(type(item) in pending.PLACEHOLDERS for item in leaves(items)) if pending.ALIVE else False


@_handles(sum)
def _sum(trace: Trace, items: Any, /, start: Any = 0) -> Any:
    terms, numbers = iter(iterable(trace, items)), []
    for term in terms:
        if type(term) not in kinds.NUMBERS:
            terms = itertools.chain([term], terms)
            break
        numbers.append(term)
    if type(start) in (str, bytes, bytearray):
        return sum((), start)  # For Python's error.
    if type(start) in kinds.NUMBERS:  # Python adds its own floats with more care than `+` takes.
        start, numbers = sum(numbers, start), []
    return functools.reduce(
        functools.partial(operators.apply, trace, operator.add), itertools.chain(numbers, terms), start
    )


@_handles(any)
def _any(trace: Trace, items: Any, /) -> bool:
    return any(operators.tested(trace, item) for item in iterable(trace, items))


@_handles(all)
def _all(trace: Trace, items: Any, /) -> bool:
    return all(operators.tested(trace, item) for item in iterable(trace, items))
