"""Reads attributes as Python would, step by step, so that each step is guarded and no other code runs."""

import collections
import enum
import functools
import operator
from types import (
    BuiltinMethodType,
    ClassMethodDescriptorType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any

import numpy as np

from bitlathe._internal.tracing import constants, kinds, pending, steps, views
from bitlathe._internal.tracing.guards import Guards
from bitlathe._internal.tracing.trace import NotCompiled, Reason, Trace

MISSING = object()

_LAYOUT = frozenset({"dtype", "itemsize", "nbytes", "ndim", "shape", "size", "strides", "__class__"})
_VIEWS = frozenset({"T", "mT", "real"})
_PARTS = frozenset({"real", "imag"})
_BUILT_IN_METHODS = (MethodDescriptorType, WrapperDescriptorType, ClassMethodDescriptorType)
_TUPLE_FIELD = type(vars(collections.namedtuple("Pair", "first"))["first"])
# Their attributes are fixed, or are methods.
_PLAIN = kinds.SIMPLE | {bytes, tuple, list, dict, set, frozenset, slice, np.ufunc}
_GENERIC_LOOK_UP = (
    frozenset({object, tuple, SimpleNamespace, FunctionType, functools.partial}) | kinds.BUFFERS
)


class Wrapper:
    """A callable that does what its function does, and binds as a function would."""

    _function: Any
    _is_strict: bool


def in_class(guards: Guards, kind: type, name: str, after: type | None = None) -> Any:
    """What the class or a base holds under the name, unbound; or MISSING."""
    bases = kind.__mro__
    if kinds.is_mutable_class(kind):
        guards.require(f"{guards.constant(kind)}.__mro__ is {guards.constant(bases)}")
    for base in bases[bases.index(after) + 1 if after else 0 :]:
        names = vars(base)
        if not (guards.is_recording and kinds.is_mutable_class(base)):
            if name in names:
                return guards.adopt(names[name], "") if kinds.is_mutable_class(base) else names[name]
        elif name in names:
            return guards.adopt(names[name], f"{guards.constant(base)}.__dict__[{name!r}]")
        else:
            guards.require(f"{name!r} not in {guards.constant(base)}.__dict__")
    return MISSING


def get(trace: Trace, owner: Any, name: str, *, may_read_carrier: bool = True) -> Any:
    owner = pending.unwrap(owner)
    try:
        found = _find(trace, owner, name)
    except NotCompiled as refusal:
        found = refusal.reason
    if type(found) is Reason:
        if type(owner) in pending.PLACEHOLDERS:
            return trace.run_plain(found, getattr, owner, name)
        owner = trace.escape(owner)  # Reading an attribute is not yet a step on the data.
        if not _may_be_array(trace, owner, name, may_read_carrier):
            return getattr(owner, name)
        found = getattr(owner, name, MISSING)
    if found is not MISSING:
        return found
    if _may_be_array(trace, owner, name, may_read_carrier):
        return get(trace, steps.read_carrier(trace, owner), name)
    return getattr(owner, name)  # For Python's own error.


def _may_be_array(trace: Trace, owner: Any, name: str, may_read_carrier: bool) -> bool:
    """A carrier of data has an array's attributes too, unless the function can catch their lack."""
    is_carrier = kinds.only_carries_data(owner) or (
        type(owner) not in kinds.ARRAYS and kinds.defines(owner, "__dlpack__")
    )
    is_of_arrays = not name.startswith("_") and hasattr(np.ndarray, name)
    return may_read_carrier and is_carrier and is_of_arrays and not trace.has_handlers()


def _find(trace: Trace, owner: Any, name: str) -> Any:
    kind, guards = type(owner), trace.guards
    if kind is ModuleType:
        names = vars(owner)
        if name not in names:
            raise NotCompiled("the module may make the attribute")
        return guards.adopt(names[name], f"{guards.constant(names)}[{name!r}]")
    if kind is pending.Method:
        raise NotCompiled(constants.NEEDS_A_VALUE)
    if kind in kinds.ARRAYS:
        return _of_array(trace, owner, name)
    if kind in pending.PLACEHOLDERS:
        return _of_placeholder(trace, owner, name)
    if kinds.is_scalar(owner):
        if name not in _LAYOUT:
            guards.pin(owner)
        return getattr(owner, name, MISSING)
    if issubclass(kind, type):
        return _of_class(trace, owner, name)
    if issubclass(kind, enum.Enum) and name in ("name", "value") and kinds.is_description(owner):
        return guards.adopt(getattr(owner, name), f"{guards.constant(owner)}.{name}")
    if kind in _PLAIN or (kinds.is_description(owner) and not issubclass(kind, enum.Enum)):
        return getattr(owner, name, MISSING)
    if kind is super:
        found = in_class(guards, owner.__self_class__, name, after=owner.__thisclass__)
        instance = None if owner.__self__ is owner.__self_class__ else owner.__self__
        return MISSING if found is MISSING else _bind(trace, found, instance, owner.__self_class__, name)
    return _of_instance(trace, owner, name)


def _of_array(trace: Trace, array: np.ndarray, name: str) -> Any:
    found = getattr(type(array), name, MISSING)
    if (
        name in _LAYOUT
        or type(found) is MethodDescriptorType
        or (found is MISSING and type(array) is np.ndarray)
    ):
        return getattr(array, name, MISSING)
    if name in _PARTS and array.dtype.kind == "c" and not trace.is_known(array):
        return views.part(trace, array, operator.attrgetter(name))
    if name not in _VIEWS and not (name in _PARTS and trace.is_known(array)):
        raise NotCompiled(f".{name} is not compiled")
    read = operator.attrgetter(name)
    if trace.is_known(array):
        return constants.call_now(trace, read, (array,), {})
    return views.add(trace, array, read(array), read)


def _of_placeholder(trace: Trace, owner: pending.Pending, name: str) -> Any:
    found = getattr(owner.model(), name)
    if type(found) is BuiltinMethodType:
        return pending.Method(owner, name)
    if name in ("dtype", "itemsize", "__class__") or (type(owner) is pending.Scalar and name in _LAYOUT):
        return found
    if type(owner) is pending.Selection:
        return _of_array(trace, trace.sized(owner), name)
    if type(owner) is pending.Scalar and name in _PARTS and owner.home.dtype.kind == "c":
        return steps.as_scalar(trace, steps.copy(trace, _of_array(trace, owner.home, name)))
    if type(owner) is pending.Scalar and name in _VIEWS:
        return owner
    raise NotCompiled(constants.NEEDS_A_VALUE)


def _is_data_descriptor(found: Any) -> bool:
    return found is not MISSING and (kinds.defines(found, "__set__") or kinds.defines(found, "__delete__"))


def _of_class(trace: Trace, owner: type, name: str) -> Any:
    guards, meta = trace.guards, type(owner)
    if meta is type and not kinds.is_mutable_class(owner):
        return getattr(owner, name, MISSING)
    if name in ("__name__", "__qualname__") or (issubclass(owner, enum.Enum) and name in owner._member_map_):
        return guards.adopt(getattr(owner, name), f"getattr({guards.constant(owner)}, {name!r})")
    if in_class(guards, meta, "__getattribute__") is not type.__getattribute__:
        raise NotCompiled("the metaclass reads attributes in its own way")
    of_meta, found = in_class(guards, meta, name), in_class(guards, owner, name)
    if found is MISSING and of_meta is MISSING and in_class(guards, meta, "__getattr__") is MISSING:
        return MISSING
    if found is MISSING or _is_data_descriptor(of_meta):
        raise NotCompiled("the attribute is the metaclass's")
    return _bind(trace, found, None, owner, name)


def _of_instance(trace: Trace, owner: Any, name: str) -> Any:
    guards, kind = trace.guards, type(owner)
    if name == "__class__" and in_class(guards, kind, name) is vars(object)[name]:
        return kind
    look_up = in_class(guards, kind, "__getattribute__")
    if getattr(look_up, "__objclass__", None) not in _GENERIC_LOOK_UP | {int}:
        raise NotCompiled("the object reads attributes in its own way")
    found = in_class(guards, kind, name)
    if not _is_data_descriptor(found) and kind.__dictoffset__:
        names = object.__getattribute__(owner, "__dict__")
        where = f"{expression(trace, owner)}.__dict__"
        if name in names:
            return guards.adopt(names[name], f"{where}[{name!r}]")
        guards.require(f"{name!r} not in {where}")
    has_last_resort = in_class(guards, kind, "__getattr__") is not MISSING
    if has_last_resort and (found is MISSING or _is_data_descriptor(found)):
        raise NotCompiled("the object may make the attribute")
    return MISSING if found is MISSING else _bind(trace, found, owner, kind, name)


def expression(trace: Trace, owner: Any) -> str:
    guards = trace.guards
    if variable := guards.variable(owner):
        return variable
    if not (issubclass(type(owner), FunctionType | Wrapper | enum.Enum) or kinds.is_tuple(owner)) or (
        type(owner) is FunctionType and owner in trace.closures
    ):
        guards.stop()  # The function made it, so a replay has no such object.
    return guards.constant(owner)


def _bind(trace: Trace, found: Any, instance: Any, owner: type, name: str) -> Any:
    kind, guards = type(found), trace.guards
    if kind is FunctionType or issubclass(kind, Wrapper):
        return found if instance is None else MethodType(found, instance)
    if kind is staticmethod or (
        kind is classmethod and issubclass(type(found.__func__), FunctionType | Wrapper)
    ):
        function = guards.adopt(found.__func__, f"{guards.constant(found)}.__func__")
        return function if kind is staticmethod else MethodType(function, owner)
    if kind in _BUILT_IN_METHODS or not kinds.defines(found, "__get__"):
        return found.__get__(instance, owner) if kind in _BUILT_IN_METHODS else found
    if instance is None:
        raise NotCompiled("the attribute is a descriptor")
    if kind is _TUPLE_FIELD:
        guards.open(instance)
        if kinds.is_tuple(instance):
            return found.__get__(instance, owner)
    is_slot = kind is MemberDescriptorType or (
        kind is GetSetDescriptorType and type(instance) in kinds.BUFFERS
    )
    if is_slot and hasattr(instance, name):
        return guards.adopt(getattr(instance, name), f"getattr({expression(trace, instance)}, {name!r})")
    if (
        kind is property
        and type(found.fget) is FunctionType
        and (getter := trace.follow(found.fget, (instance,)))
    ):
        return getter(instance)
    raise NotCompiled("the attribute is a descriptor")
