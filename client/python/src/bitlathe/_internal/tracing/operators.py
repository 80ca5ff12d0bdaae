"""Python's operators and subscripts, on every kind of value."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.engines.engine import SMALL_INPUT
from bitlathe._internal.tracing import attributes, constants, indexing, kinds, pending, steps, ufuncs, views
from bitlathe._internal.tracing.pending import Bytes, Scalar, Selection
from bitlathe._internal.tracing.trace import NotCompiled, Reason, Trace, same

_Operator = Callable[..., Any]

UFUNCS: dict[_Operator, np.ufunc] = {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.true_divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
    operator.pow: np.power,
    operator.matmul: np.matmul,
    operator.lshift: np.left_shift,
    operator.rshift: np.right_shift,
    operator.and_: np.bitwise_and,
    operator.or_: np.bitwise_or,
    operator.xor: np.bitwise_xor,
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.eq: np.equal,
    operator.ne: np.not_equal,
    operator.gt: np.greater,
    operator.ge: np.greater_equal,
    operator.neg: np.negative,
    operator.pos: np.positive,
    operator.invert: np.invert,
    operator.abs: np.absolute,
    abs: np.absolute,
    divmod: np.divmod,
}
IN_PLACE: dict[_Operator, _Operator] = {
    getattr(operator, f"i{name}"): plain
    for plain in UFUNCS
    if hasattr(operator, f"i{(name := plain.__name__.rstrip('_'))}")
}
_CONTAINERS = (list, tuple)
# A longer list is guarded only at the position that was read.
_SHORT = 8


def _has_axes(value: Any) -> bool:
    return type(value) in kinds.ARRAYS or type(value) is Selection


def _is_number(value: Any) -> bool:
    return type(value) in kinds.NUMBERS or type(value) is Scalar or kinds.is_scalar(value)


def apply(trace: Trace, function: _Operator, *given: Any) -> Any:
    if type(given[0]) in kinds.SIMPLE and type(given[-1]) in kinds.SIMPLE:
        return function(*given)
    operands = tuple(map(pending.unwrap, given))
    return trace.attempt(lambda trace, *operands: _apply(trace, function, operands), function, *operands)


def _apply(trace: Trace, function: _Operator, operands: tuple[Any, ...]) -> Any:
    plain = IN_PLACE.get(function, function)
    if (
        any(map(kinds.only_carries_data, operands))
        and _no_operator(function, operands)
        and not trace.has_handlers()
    ):
        operands = tuple(
            steps.read_carrier(trace, it, may_copy=position > 0 or plain is function)
            if kinds.only_carries_data(it)
            else it
            for position, it in enumerate(operands)
        )
    first, last = operands[0], operands[-1]
    if type(first) is list and function is not plain:
        return _change_list(trace, function, first, last)
    if any(map(_has_axes, operands)) or all(map(_is_number, operands)):
        if type(first) in (str, bytes):  # It may be formatting.
            raise NotCompiled(constants.NEEDS_A_VALUE)
        if not trace.is_data(operands) and not any(type(it) in kinds.BUFFERS for it in operands):
            return constants.call_now(trace, function, operands, {})
        out = {"out": first} if function is not plain and _has_axes(first) else {}
        return ufuncs.call(trace, UFUNCS[plain], operands, out, plain)
    if plain is operator.add and type(first) is type(last) and type(first) in _CONTAINERS:
        return trace.own(opened(trace, first) + opened(trace, last))
    if plain is operator.mul and (type(first) in _CONTAINERS) != (type(last) in _CONTAINERS):
        items, count = (first, last) if type(first) in _CONTAINERS else (last, first)
        count = constants.known(trace, count)
        return trace.own(opened(trace, items) * count if items is first else count * opened(trace, items))
    if type(first) in (str, bytes):
        constants.check_printable(last)
    if function is not plain and type(first) in (dict, set, bytearray, *kinds.BUFFERS - {bytes}):
        raise NotCompiled("the object is changed in place")
    return constants.call_now(trace, function, operands, {}, most_elements=SMALL_INPUT)


def _no_operator(function: _Operator, operands: tuple[Any, ...]) -> bool:
    """Whether Python would find neither an operator nor an identity to compare."""
    name = IN_PLACE.get(function, function).__name__.rstrip("_")
    if name in ("eq", "ne"):
        return False
    spellings = (f"__{name}__", f"__r{name}__", f"__i{name}__")
    carriers = list(filter(kinds.only_carries_data, operands))
    others_are_numbers = all(
        _is_number(it) or _has_axes(it) or kinds.only_carries_data(it) for it in operands
    )
    return others_are_numbers and not any(
        kinds.defines(it, spelling) for it in carriers for spelling in spellings
    )


def _change_list(trace: Trace, function: _Operator, items: list[Any], other: Any) -> Any:
    if not (trace.owns(items) and (type(other) in _CONTAINERS or type(other) is int)):
        return function(*trace.escape((items, other)))
    return function(items, opened(trace, other))


def opened(trace: Trace, container: Any) -> Any:
    if type(container) in (list, dict) or kinds.is_tuple(container):
        trace.guards.open(container)
    return container


def _is_pending_bool(value: Any) -> bool:
    """It will be one of the only two."""
    return type(value) is Scalar and value.home.dtype == bool


def is_same(trace: Trace, first: Any, second: Any) -> bool:
    first, second = pending.unwrap(first), pending.unwrap(second)
    if first is second and type(first) in pending.PLACEHOLDERS:
        return True
    kinds_given = {type(first), type(second)}
    if Scalar in kinds_given and all(type(it) is np.bool_ or _is_pending_bool(it) for it in (first, second)):
        first, second = trace.run_plain(Reason(constants.NEEDS_A_VALUE), same, (first, second))
    names = trace.guards.variable(first), trace.guards.variable(second)
    if first is not second and all(names):
        trace.guards.require(f"{names[0]} is not {names[1]}")
    return first is second


def contains(trace: Trace, item: Any, container: Any) -> bool:
    return bool(trace.attempt(_contains, operator.contains, pending.unwrap(container), item))


def _contains(trace: Trace, container: Any, item: Any) -> Any:
    if type(container) not in (dict, set):
        return constants.call_now(trace, operator.contains, (container, item), {}, most_elements=SMALL_INPUT)
    item, guards = as_key(trace, item), trace.guards
    if name := guards.variable(container):
        guards.require(f"({guards.constant(item)} in {name}) is {item in container}")
    return item in container


def as_key(trace: Trace, key: Any) -> Any:
    return key if type(key) in kinds.SIMPLE else constants.known(trace, key)


def from_dict(trace: Trace, mapping: dict[Any, Any], key: Any) -> Any:
    """The value, or MISSING."""
    guards, value = trace.guards, mapping.get(key, attributes.MISSING)
    name = guards.variable(mapping)
    if name and value is attributes.MISSING:
        guards.require(f"{guards.constant(key)} not in {name}")
    elif name:
        guards.adopt(value, f"{name}[{guards.constant(key)}]", is_argument=guards.is_argument(mapping))
    return value


def getitem(trace: Trace, owner: Any, key: Any) -> Any:
    owner, key = trace.sized(owner), trace.sized(key)
    return trace.attempt(_getitem, operator.getitem, owner, key)


def _getitem(trace: Trace, owner: Any, key: Any) -> Any:
    kind, guards = type(owner), trace.guards
    if kind in kinds.ARRAYS:
        return indexing.getitem(trace, owner, key)
    if kind is dict:
        key = as_key(trace, key)
        from_dict(trace, owner, key)
        return owner[key]
    if kind is list or kinds.is_tuple(owner):
        key = as_key(trace, key)
        if (
            type(key) is int
            and len(owner) > _SHORT
            and -len(owner) <= key < len(owner)
            and (name := guards.variable(owner))
        ):
            return guards.adopt(owner[key], f"{name}[{key}]", is_argument=guards.is_argument(owner))
        guards.open(owner)
        return trace.own(owner[key]) if type(key) is slice else owner[key]
    if kind is Bytes and type(key) is slice:
        part = views.index(trace, owner.home, constants.known(trace, key))
        if part.size and key.step is None:
            return trace.placeholder(Bytes(part))
    if kinds.only_carries_data(owner) and not (kinds.defines(owner, "__getitem__") or trace.has_handlers()):
        return getitem(trace, steps.read_carrier(trace, owner), key)
    if kinds.has_elements(owner):
        raise NotCompiled(f"a {kind.__name__} keeps its own subscripts; pass np.asarray of it")
    return constants.call_now(trace, operator.getitem, (owner, key), {}, most_elements=SMALL_INPUT)


def setitem(trace: Trace, owner: Any, key: Any, value: Any) -> None:
    owner, key = trace.sized(owner), trace.sized(key)
    if kinds.only_carries_data(owner) and not kinds.defines(owner, "__setitem__"):
        try:
            owner = steps.read_carrier(trace, owner, may_copy=False)
        except (TypeError, ValueError):  # It gives only copies, so Python's error stands.
            trace.flush()
    trace.attempt(_setitem, operator.setitem, owner, key, value)


def _setitem(trace: Trace, owner: Any, key: Any, value: Any) -> None:
    if type(owner) in kinds.ARRAYS:
        indexing.setitem(trace, owner, key, value)
    elif type(owner) in (list, dict) and trace.owns(owner) and type(key) is not slice:
        owner[as_key(trace, key)] = value
    elif kinds.has_elements(owner) or type(owner) in pending.PLACEHOLDERS:
        raise NotCompiled(f"a {type(owner).__name__} keeps its own subscripts; store into an array")
    elif type(owner) in (list, dict):
        key, value = trace.escape((key, value))
        owner[key] = value
    else:
        operator.setitem(*trace.escape((owner, key, value)))


def tested(trace: Trace, value: Any) -> Any:
    """The value, once its truth can be taken."""
    if type(value) in kinds.SIMPLE:
        return value
    value, guards = pending.unwrap(value), trace.guards
    kind = type(value)
    if kind in (list, dict, set, *kinds.BUFFERS) or kinds.is_tuple(value):
        if name := guards.variable(value):
            guards.require(f"bool({name}) is {bool(value)}")
        return value
    is_elements = kind in kinds.ARRAYS or kind in pending.PLACEHOLDERS or kinds.is_scalar(value)
    if not is_elements and all(
        attributes.in_class(guards, kind, it) is attributes.MISSING for it in ("__bool__", "__len__")
    ):
        return value
    return trace.attempt(_seen_for_a_branch, same, value)


def _seen_for_a_branch(trace: Trace, value: Any) -> Any:
    try:
        seen = constants.known(trace, value, most_elements=1 if trace.plan.is_strict else SMALL_INPUT)
    except NotCompiled:
        raise NotCompiled("a branch depends on the data; use np.where(mask, a, b)") from None
    # `x or y` gives x itself, which has to be filled for that.
    return trace.escape(value) if type(value) in kinds.ARRAYS and seen is not value else seen
