"""What rewritten code calls. Each hook has a traced form, and a plain one for when tracing is over."""

import builtins
import operator
import sys
from collections.abc import Callable
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from bitlathe._internal.tracing import (
    attributes,
    calls,
    constants,
    iteration,
    kinds,
    managers,
    operators,
    pending,
)
from bitlathe._internal.tracing.iteration import ACTIVE
from bitlathe._internal.tracing.rewrite import NO_SELF, Rewriter
from bitlathe._internal.tracing.stand_ins import leaves
from bitlathe._internal.tracing.trace import Trace, same

_Values = tuple[Any, ...]

# Past this many hooks, the function spends its time in Python, which tracing only slows.
_MOST_HOOKS = 100_000


class _Forms(NamedTuple):
    traced: Callable[..., Any]
    plain: Callable[..., Any]


class _Hook:
    __slots__ = ("_extras", "_is_in_generator", "_plain", "_traced")

    def __init__(self, name: str, extras: _Values, is_in_generator: bool) -> None:
        self._traced, self._plain = _HOOKS[name]
        self._extras, self._is_in_generator = extras, is_in_generator

    def __rmatmul__(self, operands: _Values) -> Any:
        trace = ACTIVE.trace
        if trace is not None and trace.is_following:
            trace.hooks += 1
            if trace.finalizers.held and trace.finalizers.is_any_due():
                trace.flush()
            if trace.hooks > _MOST_HOOKS and trace.plan.may_run_plain:
                trace.give_up(None)
            elif not self._is_in_generator or trace.drives(sys._getframe(1)):
                return self._traced(trace, *self._extras, *operands)
            elif self._traced in (operators.apply, _call) and trace.is_data(operands):
                trace.hand_over("other code may hold this generator; use a list")
        if pending.ALIVE or (trace is not None and (trace.tape.steps or trace.is_following)):
            operands = iteration.real(operands)
        return self._plain(*self._extras, *operands)


def _pushed(*values: Any) -> _Values:
    """In the order that unpacking puts them back on the stack."""
    return values[::-1]


def _split(values: _Values) -> calls.Prepared:
    """The function, a slot that may hold `self`, the arguments, and the names of the last few."""
    first, second, *rest, names = values
    function, *args = (
        (second, *rest) if first is NO_SELF else (first, *rest) if second is NO_SELF else values[:-1]
    )
    count = len(args) - len(names)
    return function, tuple(args[:count]), dict(zip(names, args[count:], strict=True))


def _call(trace: Trace, *values: Any) -> _Values:
    return calls.prepare(trace, *_split(values))[::-1]


def _spread(first: Any, second: Any, args: Any, kwargs: Any) -> calls.Prepared:
    return second if first is NO_SELF else first, args, {} if kwargs is NO_SELF else kwargs


def _call_spread(trace: Trace, *values: Any) -> _Values:
    function, args, kwargs = _spread(*values)
    return calls.prepare(
        trace, function, tuple(iteration.iterable(trace, args)), dict(_opened(trace, kwargs))
    )[::-1]


def _global(trace: Trace, name: str, value: Any) -> Any:
    frame: FrameType = sys._getframe(2)
    guards, names = trace.guards, frame.f_globals
    if name not in names:
        guards.require(f"{name!r} not in {guards.constant(names)}")
        names = frame.f_builtins
    return guards.adopt(value, f"{guards.constant(names)}[{name!r}]")


def _importing(trace: Trace, name: str, level: int, names: Any) -> _Values:
    guards, top = trace.guards, name.partition(".")[0]
    module = sys.modules.get(name)
    is_loaded = type(module) is ModuleType and all(it in vars(module) for it in names or ())
    if level or not is_loaded or type(builtins.__import__) is FunctionType:
        trace.flush()
    for key in (name, top):
        guards.adopt(sys.modules.get(key), f"{guards.constant(sys.modules)}[{key!r}]")
    return _pushed(level, names)


def _importing_from(trace: Trace, name: str, module: Any) -> Any:
    if type(module) is ModuleType and name in vars(module):
        attributes.get(trace, module, name)
    else:
        trace.flush()
    return module


def _literal(trace: Trace, value: Any) -> Any:
    """An argument may be these very bytes, and the next call's need not be."""
    for part in leaves(value):
        if type(part) is bytes:
            trace.guards.pin(part)
            trace.guards.tables[id(part)] = part
    return value


def _closure(trace: Trace, function: FunctionType) -> FunctionType:
    trace.closures.add(function)
    return function


def _caught(trace: Trace, error: BaseException) -> BaseException:
    """What raised it may have done so before its hook could run, as a missing global does."""
    trace.guards.stop()
    return error


def _opened(trace: Trace, value: Any) -> Any:
    value = pending.unwrap(value)
    kind = type(value)
    if kind in (list, dict) or kinds.is_tuple(value):
        return operators.opened(trace, value)
    is_no_container = (
        kind in kinds.SIMPLE or kind in kinds.ARRAYS or kind is pending.Scalar or kinds.is_scalar(value)
    )
    return value if is_no_container else trace.escape(value)


def _matched(trace: Trace, subject: Any, kind: Any, names: _Values) -> _Values:
    """`case Class(...)`, which may read any attribute."""
    is_plain = type(subject) in kinds.SIMPLE and type(kind) is type
    return _pushed(subject if is_plain else trace.escape(subject), kind, names)


def _printable(trace: Trace, value: Any) -> Any:
    seen = constants.known(trace, value)
    constants.check_printable(seen)
    return seen


def _seen(trace: Trace, value: Any) -> Any:
    return value if type(value) in kinds.SIMPLE else trace.attempt(_printable, same, value)


def _all_seen(trace: Trace, *values: Any) -> _Values:
    return _pushed(*(_seen(trace, value) for value in values))


def _pairs(trace: Trace, *values: Any) -> _Values:
    return _pushed(*(value if position % 2 else _seen(trace, value) for position, value in enumerate(values)))


_HOOKS = {
    "call": _Forms(_call, lambda *values: _split(values)[::-1]),
    "call_spread": _Forms(_call_spread, lambda *values: _spread(*values)[::-1]),
    "global": _Forms(_global, lambda name, value: value),
    "attribute": _Forms(
        lambda trace, name, owner: attributes.get(trace, owner, name),
        lambda name, owner: getattr(owner, name),
    ),
    "super_attribute": _Forms(
        lambda trace, name, *call: attributes.get(trace, calls.invoke(trace, *call), name),
        lambda name, function, *args: getattr(function(*args), name),
    ),
    "importing": _Forms(_importing, lambda name, *values: _pushed(*values)),
    "importing_from": _Forms(_importing_from, lambda name, module: module),
    "operator": _Forms(operators.apply, operator.call),
    "getitem": _Forms(operators.getitem, operator.getitem),
    "setitem": _Forms(
        lambda trace, value, owner, key: operators.setitem(trace, owner, key, value),
        lambda value, owner, key: operator.setitem(owner, key, value),
    ),
    "is": _Forms(
        lambda trace, is_negated, a, b: operators.is_same(trace, a, b) != is_negated,
        lambda is_negated, a, b: (a is b) != is_negated,
    ),
    "contains": _Forms(
        lambda trace, is_negated, item, items: operators.contains(trace, item, items) != is_negated,
        lambda is_negated, item, items: (item in items) != is_negated,
    ),
    "tested": _Forms(operators.tested, same),
    "iterable": _Forms(iteration.iterable, same),
    "opened": _Forms(_opened, same),
    "manager": _Forms(managers.manager, same),
    "literal": _Forms(_literal, same),
    "made": _Forms(Trace.own, same),
    "closure": _Forms(_closure, same),
    "caught": _Forms(_caught, same),
    "yielded": _Forms(lambda trace, value: value, same),
    "cell": _Forms(lambda trace, value: trace.escape(value) if trace.cells_may_be_shared else value, same),
    "escaping": _Forms(lambda trace, *values: _pushed(*trace.escape(values)), _pushed),
    "matched": _Forms(_matched, _pushed),
    "formatted": _Forms(_all_seen, _pushed),
    "hashed": _Forms(_all_seen, _pushed),
    "pairs": _Forms(_pairs, _pushed),
}

instrument = Rewriter(_Hook)
