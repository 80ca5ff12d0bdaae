"""Calls of NumPy's functions and methods. Most go to the engine as they stand, by name."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal import operations, protocol
from bitlathe._internal.arrays.layout import Layout
from bitlathe._internal.arrays.tape import Call, View
from bitlathe._internal.tracing import (
    constants,
    creation,
    data_sizes,
    exactness,
    extremes,
    indexing,
    kinds,
    library,
    ordering,
    pending,
    scatters,
    selections,
    shapes,
    stand_ins,
    steps,
    sums,
    ufuncs,
    views,
)
from bitlathe._internal.tracing.pending import Bytes, Scalar, Selection
from bitlathe._internal.tracing.trace import NotCompiled, Trace

_Function = Callable[..., Any]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They look at no element.
_DESCRIBERS = frozenset(
    {
        np.shape,
        np.ndim,
        np.size,
        np.result_type,
        np.isscalar,
        np.iscomplexobj,
        np.isrealobj,
        np.can_cast,
        np.iterable,
    }
)
_READERS = frozenset({np.ndarray.item, np.ndarray.tolist})
_CONVERSIONS = _names(
    "np.array np.asarray np.asanyarray np.ascontiguousarray np.asfortranarray np.astype .astype np.copy .copy"
)
_ELEMENTWISE = _CONVERSIONS | _names(
    "np.where np.clip .clip np.round np.around .round .byteswap"
    " bl.count_ones bl.leading_zeros bl.trailing_zeros bl.find_first_set bl.reverse_bits"
)
# Their float results do not depend on the order in which they meet the elements.
_ORDERLESS = _names(
    "np.min np.amin .min np.max np.amax .max np.ptp np.nanmin np.nanmax np.minimum.reduce np.maximum.reduce"
    " np.median"
)
_PRODUCTS = _names("np.dot .dot np.tensordot np.convolve np.correlate np.einsum np.inner np.vdot")
# The engine refuses some contents.
_MAY_FAIL = _names("np.histogram np.searchsorted .searchsorted np.digitize")
# The parameter that holds indices.
_INDICES = {"np.choose": "a", ".choose": "a"}
# They say where a result lies, or what NumPy is to refuse, and the stand-ins have seen to both.
_ABOUT_MEMORY = _names("copy subok casting order out")


def call(trace: Trace, function: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    args = tuple(map(pending.unwrap, args))
    kwargs = {name: pending.unwrap(value) for name, value in kwargs.items()}
    entry = library.find(function)
    name = entry.name if entry else ""
    if name == "np.arange":
        return creation.arange(trace, function, args, kwargs)
    if function in _DESCRIBERS:
        models = (_model(trace, trace.sized(it)) for it in args)
        return function(*models, **constants.known(trace, kwargs, most_elements=0))
    if (
        name in _CONVERSIONS
        and args
        and kinds.only_carries_data(args[0])
        and kinds.defines(args[0], "__array__")
    ):
        raise NotCompiled("the object makes the conversion")
    is_on_data = trace.is_data((*args, *kwargs.values()))
    if type(function) is np.ufunc and entry and (is_on_data or any(type(it) in kinds.BUFFERS for it in args)):
        return ufuncs.call(trace, function, args, kwargs)
    if not is_on_data and name not in creation.FILLERS:
        reads_buffers = function in (np.frombuffer, np.asarray, np.array, np.dtype)
        return constants.call_now(trace, function, args, kwargs, may_read_buffers=reads_buffers)
    if function in _READERS:
        return constants.call_now(trace, function, args, kwargs, most_elements=constants.SMALL_INPUT)
    if kinds.is_scalar_class(function) and len(args) == 1 and not kwargs:
        return _convert(trace, function, args[0])
    if name == ".view" and type(args[0]) in kinds.ARRAYS:
        return _view(trace, args[0], *constants.known(trace, (args[1:], kwargs), most_elements=0))
    if entry is None:
        raise NotCompiled(library.why_not(function))
    try:
        bound = library.Arguments(entry, args, kwargs)
    except TypeError as error:
        raise NotCompiled(f"{name} is not compiled with these arguments: {error}") from None
    if name not in _ELEMENTWISE and any(type(it) is Selection for it in bound.arguments.values()):
        return selections.on_arrays(trace, lambda a, k: call(trace, function, a, k), args, kwargs)
    if unsized := data_sizes.handler(trace, name, bound.arguments):
        return unsized(trace, **bound.arguments)
    if name in ("np.real", "np.imag") and type(args[0]) in kinds.ARRAYS and args[0].dtype.kind == "c":
        return views.part(trace, args[0], function)
    if name in creation.FILLERS:
        return creation.filled(trace, name, bound.arguments)
    if special := _SPECIAL.get(name):
        return special(trace, **bound.arguments)
    if constants.known(trace, bound.arguments.get("inplace")):
        steps.store(trace, args[0], call(trace, function, args[:1], {}))
        return args[0]
    if entry.writes_first:
        return _in_place(trace, name, function, bound.arguments)
    if bound.arguments.get("out") is not None:
        return _with_out(trace, entry, function, bound)
    return _by_name(trace, entry, function, bound)


def _model(trace: Trace, value: Any) -> Any:
    """For a function that looks at no element."""
    if type(value) is Scalar:
        return value.model()
    return value if type(value) in kinds.ARRAYS else constants.known(trace, value, most_elements=0)


def _convert(trace: Trace, kind: Any, value: Any) -> Any:
    """`np.uint16(x)`."""
    value = steps.as_operand(trace, value)
    array = call(trace, np.asarray, (value, kind), {})
    if type(array) is Selection or array.ndim:
        return array
    return steps.as_scalar(trace, steps.copy(trace, array))


def _in_place(trace: Trace, name: str, function: _Function, arguments: dict[str, Any]) -> None:
    if name.endswith(".at"):
        return indexing.combine_at(trace, name, function, **arguments)
    target, *given = arguments.values()
    if name == ".sort" and type(target) in kinds.ARRAYS and arguments.get("axis", -1) is not None:
        return steps.store(trace, target, call(trace, np.sort, (), arguments))
    if name in (".sort", ".partition"):
        raise NotCompiled(library.why_not(function))
    where, values = (steps.operands_in(trace, steps.as_operand(trace, it)) for it in given[:2])
    if "mask" not in arguments:
        where = stand_ins.Index(steps.as_operand(trace, [where]) if type(where) is int else where)
    return scatters.write(
        trace, name, function, target, where, values, *_plain(constants.known(trace, given[2:]))
    )


def _with_out(trace: Trace, entry: library.Function, function: _Function, bound: library.Arguments) -> Any:
    out, bound.arguments["out"] = bound.arguments["out"], None
    if type(out) not in kinds.ARRAYS:
        raise NotCompiled("this `out` is not compiled")
    given = list(stand_ins.leaves(tuple(bound.arguments.values())))
    if any(type(it) in kinds.ARRAYS and np.may_share_memory(it, out) for it in given if it is not out):
        raise NotCompiled("`out` overlaps an operand; assign the result instead")
    is_buffered = entry.name in _ELEMENTWISE or (
        entry.name.endswith(".take") and "mode" not in bound.arguments
    )
    if not is_buffered and any(it is out for it in given):
        raise NotCompiled("`out` is also an operand; assign the result instead")
    # A join casts each piece to the type of `out`.
    if "arrays" in bound.arguments and "dtype" not in bound.arguments:
        result = call(trace, function, bound.args, {**bound.kwargs, "dtype": out.dtype})
    else:
        result = _by_name(trace, entry, function, bound)
    # With another type for `out`, NumPy would work in that type, or round only once.
    if (
        type(result) is Selection
        or (result := steps.array_of(result)).shape != out.shape
        or result.dtype != out.dtype
    ):
        raise NotCompiled("`out` is compiled with the result's own type and shape; assign the result instead")
    steps.store(trace, out, result)
    return out


def _plain(value: Any) -> Any:
    """A known value, as one of the kinds that a graph's arguments come in."""
    if type(value) is list or kinds.is_tuple(value):
        return (list if type(value) is list else tuple)(map(_plain, value))
    if type(value) in kinds.ARRAYS or kinds.is_scalar(value):
        return value.tolist()
    if type(value) is slice:
        return slice(*_plain((value.start, value.stop, value.step)))
    if type(value) is range:
        return list(value)
    if type(value) in (dict, set, frozenset, bytes, complex):
        raise NotCompiled(f"an argument of type {type(value).__name__} is not compiled")
    return int(value) if isinstance(value, int) and type(value) is not bool else value


def _prepare(trace: Trace, entry: library.Function, arguments: dict[str, Any]) -> None:
    indices = _INDICES.get(entry.name, "indices")
    for name, value in arguments.items():
        if name == "dtype" and value is not None:
            try:
                arguments[name] = np.dtype(constants.known(trace, value, most_elements=0))
            except (TypeError, ValueError):
                raise NotCompiled("that is no dtype", is_an_error=True) from None
        elif name not in entry.operands:
            arguments[name] = _plain(constants.known(trace, value))
        elif name == indices and type(value) is not int:
            arguments[name] = stand_ins.Index(steps.operands_in(trace, steps.as_operand(trace, value)))
        elif entry.name in _ELEMENTWISE - _CONVERSIONS and value is not None:
            arguments[name] = steps.as_operand(trace, value)
        elif type(value) is not Selection or entry.name not in _ELEMENTWISE:
            arguments[name] = steps.operands_in(trace, value)


def _by_name(trace: Trace, entry: library.Function, function: _Function, bound: library.Arguments) -> Any:
    name, arguments = entry.name, bound.arguments
    given = next(iter(arguments.values()), None)
    if (
        kinds.has_elements(given)
        and kinds.defines(given, name.rpartition(".")[2])
        and type(given) not in kinds.ARRAYS
    ):
        raise NotCompiled(f"NumPy calls the method of a {type(given).__name__}; pass np.asarray of it")
    _prepare(trace, entry, arguments)
    first: Any = next(iter(arguments.values()), None)
    if any(type(value) is Selection for value in arguments.values()):
        return selections.apply(trace, lambda a, k: call(trace, function, a, k), bound.args, bound.kwargs)
    if arguments.get("casting") == "same_value":
        raise NotCompiled('casting="same_value" is not compiled; check the range, and then convert')
    if arguments.get("copy") is False and name not in _CONVERSIONS and not name.endswith("reshape"):
        raise NotCompiled(f"{name} is not compiled with copy=False")
    if name in _CONVERSIONS and type(first) in (list, tuple) and arguments.get("dtype") is not None:
        for scalar in filter(lambda it: type(it) is Scalar, stand_ins.leaves(first)):
            steps.check_scalar_fits(scalar, arguments["dtype"])
    axis = arguments.get("axis", 0 if name.endswith(".reduce") else None)
    is_reduction = "keepdims" in entry.signature.parameters and type(first) in kinds.ARRAYS

    def describe(args: tuple[Any, ...], kwargs: dict[str, Any], result: Layout) -> Call:
        values = library.Arguments(entry, args, kwargs).arguments
        if name in _PRODUCTS and steps.is_float(result.dtype):
            if not name.endswith(".dot"):
                raise NotCompiled(exactness.FLOAT_PRODUCT)
            exactness.check_product(trace, (values["a"], values["b"]), result.dtype)
        if name == "np.einsum":
            return Call(name, args, kwargs)
        spelled = _spelled(name, values, result)
        if is_reduction and steps.is_float(result.dtype) and name not in _ORDERLESS and first.ndim:
            return sums.in_memory_order(trace, spelled, first, axis, result)
        return spelled

    shape: shapes.Rule | None
    if name in _ELEMENTWISE and type(first) not in (list, tuple):
        shape = functools.partial(shapes.broadcast, tuple(arguments.values()))
    elif is_reduction:
        shape = functools.partial(shapes.reduced, first.shape, axis, arguments.get("keepdims", False))
    else:
        shape = shapes.rule_for(name, arguments)
    model = _small_top_k if shape and function is operations.top_k else _MODELS.get(name)
    may_fail = name in _MAY_FAIL or any(type(value) is stand_ins.Index for value in arguments.values())
    settled = ordering.settled_part(name, arguments) if name in ordering.NAMES else None
    return steps.compute(
        trace,
        function,
        bound.args,
        bound.kwargs,
        describe,
        shape=shape,
        may_fail=may_fail,
        model=model,
        settled=settled,
    )


def _small_top_k(x: np.ndarray, k: int, *args: Any, **kwargs: Any) -> Any:
    return operations.top_k(x, min(k, 2), *args, **kwargs)


def _histogram_of_zeros(a: Any, *args: Any, **kwargs: Any) -> Any:
    return np.histogram(np.zeros_like(a), *args, **kwargs)


# An array that is still to be computed holds anything, and NumPy would refuse some of that.
_MODELS: dict[str, _Function] = {"np.histogram": _histogram_of_zeros}


def _spelled(name: str, values: dict[str, Any], result: Layout) -> Call:
    """The call for the engine, with one positional argument."""
    (first_name, first), *_ = values.items()
    dtype = protocol.native(result.dtype)
    if name.startswith("np.atleast_"):
        if len(first) != 1:
            raise NotCompiled(f"{name} is compiled with one argument")
        name, first = "np.array", first[0]
    if name in _CONVERSIONS:
        converted = Call(".astype" if type(first) is View else "np.array", (first, dtype))
        is_shaped = type(first) is View and first.layout.shape == result.shape
        return converted if is_shaped else Call("np.reshape", (converted, result.shape))
    if name.rpartition(".")[2] in ("reshape", "ravel", "flatten"):
        order = values.get("order") or "C"
        if order not in ("C", "F"):
            raise NotCompiled(f'order="{order}" is not compiled for a copy; transpose, and use "C"')
        return Call("np.reshape", (first, result.shape), {"order": order})
    if name.endswith("transpose") and "axes" in values:  # Of a scalar.
        return Call(".copy", (first,))
    kwargs = {key: value for key, value in values.items() if key != first_name and key not in _ABOUT_MEMORY}
    if kwargs.get("dtype") is not None:
        kwargs["dtype"] = protocol.native(kwargs["dtype"])
    if name in ("np.where", "np.clip", ".clip"):
        kwargs = {k: ufuncs.number_as(v, dtype) if type(v) in kinds.NUMBERS else v for k, v in kwargs.items()}
    if name in ("np.clip", ".clip") and steps.is_float(dtype) and type(first) is View:
        bounds = [kwargs.get(f"a_{end}") or kwargs.get(end) for end in ("min", "max")]
        if not all(bound and bound.layout.shape == () for bound in bounds):
            low, high = (bound and steps.cast(bound, dtype) for bound in bounds)
            return extremes.clipped(steps.cast(first, dtype), low, high, dtype)
    return Call(name, (first,), kwargs)


def _fill(trace: Trace, a: Any, value: Any) -> None:
    value = pending.unwrap(value)
    if (
        type(a) not in kinds.ARRAYS
        or (type(value) in kinds.ARRAYS and value.ndim)
        or type(value) in (list, tuple)
    ):
        raise NotCompiled("fill takes one value", is_an_error=True)
    steps.store(trace, a, steps.as_element(trace, value, a.dtype))


def _copyto(trace: Trace, dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    source = steps.operands_in(trace, steps.as_operand(trace, src))
    if type(dst) not in kinds.ARRAYS or casting == "same_value":
        raise NotCompiled("np.copyto is not compiled with these arguments")
    try:
        if type(source) in kinds.NUMBERS:
            np.copyto(element := np.empty((), dst.dtype), source, casting)
            source = element[()]
        elif not np.can_cast(steps.array_of(source).dtype, dst.dtype, casting):
            raise TypeError
    except (ArithmeticError, TypeError, ValueError):
        raise NotCompiled("the cast is refused", is_an_error=True) from None
    steps.store(trace, dst, source, mask=ufuncs.mask_of(trace, where, dst))


def _view(trace: Trace, array: np.ndarray, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    remake = operator.methodcaller("view", *args, **kwargs)
    return views.add(trace, array, remake(array), remake)


def _as_bytes(trace: Trace, array: np.ndarray) -> Any:
    return call(trace, np.ndarray.view, (call(trace, np.ndarray.reshape, (array, -1), {}), np.uint8), {})


def _tobytes(trace: Trace, a: Any) -> Any:
    if type(a) is not np.ndarray:
        raise NotCompiled(constants.NEEDS_A_VALUE)
    home = _as_bytes(trace, call(trace, np.ndarray.flatten, (a,), {}))
    return trace.placeholder(Bytes(home)) if trace.view_of(home).buffer.is_pending else home.tobytes()


def _frombuffer(trace: Trace, buffer: Any, **options: Any) -> Any:
    options = constants.known(trace, options)
    array = buffer.home if type(buffer) is Bytes else buffer
    if type(array) not in kinds.ARRAYS:
        return constants.call_now(trace, np.frombuffer, (buffer,), options)
    try:
        whole = np.frombuffer(array, **options)
    except (TypeError, ValueError) as error:
        raise NotCompiled(str(error), is_an_error=True) from None
    start, dtype = options.get("offset", 0), whole.dtype
    part = views.index(trace, _as_bytes(trace, array), slice(start, start + whole.nbytes))
    result = part.view(dtype, np.ndarray)
    if type(buffer) is Bytes:
        result.flags.writeable = False
    return views.add(trace, part, result, lambda it: it.view(dtype, np.ndarray))


_SPECIAL: dict[str, _Function] = {
    ".fill": _fill,
    "np.copyto": _copyto,
    ".tobytes": _tobytes,
    "np.frombuffer": _frombuffer,
}
