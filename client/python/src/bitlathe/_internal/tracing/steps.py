"""Puts one step on the tape, and gives the function the arrays that it will fill."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.arrays import elements
from bitlathe._internal.arrays.layout import Layout, address, sharing
from bitlathe._internal.arrays.tape import Call, Compute, Role, Settled, Store, Unsized, View, constant
from bitlathe._internal.tracing import constants, kinds, pending, stand_ins, views
from bitlathe._internal.tracing.pending import Scalar
from bitlathe._internal.tracing.stand_ins import Index, Views, leaves, replace
from bitlathe._internal.tracing.trace import NotCompiled, Trace

# Gives the engine's form of a step, from its arguments with Views in them, and from its first result.
Describe = Callable[[tuple[Any, ...], dict[str, Any], Layout], Call]

# Whether NumPy takes an instance of a subclass of int or float, such as an IntEnum, for 64 bits wide.
_SUBCLASSES_ARE_WIDE = (np.zeros(1, np.uint8) + type("Count", (int,), {})(1)).dtype == np.int64
_SMALL_BYTES = 16 << 10
_QUIET = frozenset({"ignore", "warn"})
_DIVISIONS = frozenset({np.floor_divide, np.remainder, np.fmod, np.divmod})
# Releases of ml_dtypes differ in these. Where the installed one is unlike the engine, NumPy takes the step.
_BFLOAT16_ROUNDS_ONCE = float(np.float64(1 + 2**-8 + 2**-40).astype(protocol.BFLOAT16)) != 1
with np.errstate(all="ignore"):
    _BFLOAT16_WRAPS = np.array([-3, 300], protocol.BFLOAT16).astype(np.uint8).tolist() == [253, 44]


def errors_are_quiet() -> bool:
    return _QUIET.issuperset(np.geterr().values())


def is_float(dtype: np.dtype) -> bool:
    return dtype.kind in "fc" or dtype == protocol.BFLOAT16


def cast(view: View, dtype: np.dtype) -> View | Call:
    dtype = protocol.native(dtype)
    return view if protocol.native(view.layout.dtype) == dtype else Call(".astype", (view, dtype))


def array_of(value: np.ndarray | Scalar) -> np.ndarray:
    return value.home if isinstance(value, Scalar) else value


def as_scalar(trace: Trace, array: np.ndarray) -> Any:
    """The element of a rank-0 array that nothing else holds."""
    return trace.placeholder(Scalar(array)) if trace.view_of(array).buffer.is_pending else array[()]


def _check_types(trace: Trace, given: list[np.dtype], made: list[np.dtype], may_signal: bool) -> None:
    for dtype in (*given, *made):
        if not elements.is_traceable(dtype):
            raise NotCompiled(f"{dtype} is not compiled; use bools, numbers of up to 64 bits, and records")
    records = set(filter(elements.is_record, (*given, *made)))
    if records and (len(records) > 1 or set(made) != records or {*given} - {np.dtype(bool)} != records):
        raise NotCompiled("whole records are only moved; work on their fields")
    is_from_wide = any(dtype.itemsize >= 4 and dtype != np.float32 for dtype in given)
    if protocol.BFLOAT16 in made and is_from_wide and not _BFLOAT16_ROUNDS_ONCE:
        raise NotCompiled("this ml_dtypes rounds twice on the way to bfloat16; convert to float32 first")
    if protocol.BFLOAT16 in given and not _BFLOAT16_WRAPS and any(dtype.kind in "iu" for dtype in made):
        raise NotCompiled(
            "this ml_dtypes has its own way from bfloat16 to integers; convert to float32 first"
        )
    if may_signal or any(map(is_float, (*given, *made))):
        if not errors_are_quiet():
            raise NotCompiled(
                "np.errstate asks to hear of floating-point errors, which kernels do not report"
            )
        trace.may_signal = True


def _is_operand(value: Any) -> bool:
    return type(value) in kinds.ARRAYS or type(value) is Scalar or kinds.is_scalar(value)


def _as_view(trace: Trace, value: Any) -> Any:
    return trace.operand(value) if _is_operand(value) else value


def _without_index(value: Any) -> Any:
    return value.array if type(value) is Index else value


def _is_quicker_at_once(trace: Trace, arrays: list[np.ndarray], layouts: tuple[Layout, ...]) -> bool:
    """Little work, in a call that will not be replayed, with nothing to fuse it with."""
    return (
        trace.plan.may_run_plain
        and not (trace.guards.is_recording or trace.tape.steps or trace.request.resident_ids)
        and all(layout.nbytes < _SMALL_BYTES for layout in (*map(Layout.of, arrays), *layouts))
    )


def compute(
    trace: Trace,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    describe: Describe,
    *,
    shape: Callable[[], tuple[int, ...]] | None = None,
    may_fail: bool = False,
    model: Callable[..., Any] | None = None,
    settled: Settled | None = None,
) -> Any:
    """`function(*args, **kwargs)`, put off. `model` takes its place on stand-ins, if it is given."""
    prediction = stand_ins.predict(model or function, args, kwargs, shape)
    indices = [id(it.array) for it in leaves((args, tuple(kwargs.values()))) if type(it) is Index]
    args = replace(args, _without_index)
    kwargs = {name: replace(value, _without_index) for name, value in kwargs.items()}
    operands = list(filter(_is_operand, leaves((args, tuple(kwargs.values())))))
    if isinstance(prediction, Views):
        return _add_views(trace, prediction.result, function, args, kwargs)

    place, layouts = trace.place(), prediction.layouts
    if place in trace.plan.refused:
        raise NotCompiled(trace.plan.refused[place])
    arrays = [array_of(operand) for operand in operands if not kinds.is_scalar(operand)]
    dtypes = [array_of(operand).dtype for operand in operands if id(operand) not in indices]
    may_signal = function in _DIVISIONS or prediction.are_scalars[0]
    _check_types(trace, dtypes, [layout.dtype for layout in layouts], may_signal)
    if _is_quicker_at_once(trace, arrays, layouts):
        return function(
            *replace(args, pending.unwrap), **{k: replace(v, pending.unwrap) for k, v in kwargs.items()}
        )
    homes = [layout.allocate() for layout in layouts]
    if not any(home.size for home in homes):
        if may_fail:
            raise NotCompiled("the result is empty", is_an_error=True)
        for home in homes:
            trace.add_known(home)
        return prediction.container(homes) if prediction.container else homes[0]

    as_view = functools.partial(_as_view, trace)
    trace.before_using(arrays)
    args, kwargs = replace(args, as_view), {name: replace(value, as_view) for name, value in kwargs.items()}
    call = describe(args, kwargs, layouts[0])
    results = [trace.tape.add_buffer(home, Role.COMPUTED) for home in homes]
    step = Compute(function, args, kwargs, call, results, place, may_fail, settled=settled)
    trace.record(step)
    values = [
        trace.placeholder(Scalar(home)) if is_scalar else home
        for home, is_scalar in zip(homes, prediction.are_scalars, strict=True)
    ]
    trace.after_recording(step)
    return prediction.container(values) if prediction.container else values[0]


def compute_now(
    trace: Trace,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    describe: Callable[[tuple[Any, ...]], Call],
    dtypes: list[np.dtype],
) -> list[np.ndarray]:
    """`function(*args)`, whose row-major results have those types, and shapes that come from the data."""
    arrays, place = [it for it in args if type(it) in kinds.ARRAYS], trace.place()
    if place in trace.plan.refused:
        raise NotCompiled(trace.plan.refused[place])
    args = tuple(it.item() if kinds.is_scalar(it) else it for it in args)
    if any(type(it) not in (*kinds.ARRAYS, int, bool, type(None)) for it in args):
        raise NotCompiled("this form of the call is not compiled")
    for dtype in (*(it.dtype for it in arrays), *dtypes):
        _check_types(trace, [dtype], [dtype], may_signal=False)
    trace.before_using(arrays)
    args, results = replace(args, functools.partial(_as_view, trace)), tuple(map(Unsized, dtypes))
    trace.record(Compute(function, args, {}, describe(args), [], place, may_fail=True, unsized=results))
    trace.flush()
    return [result.array for result in results if result.array is not None]


def _add_views(
    trace: Trace, result: Any, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    start = int(function is np.einsum)  # Its subscripts come first.
    before, parent, rest = args[:start], args[start], args[start + 1 :]
    if any(map(_is_operand, leaves((rest, tuple(kwargs.values()))))) or type(parent) not in kinds.ARRAYS:
        raise NotCompiled("this form of the call is not compiled")

    def remake(array: np.ndarray) -> Any:
        return function(*before, array, *rest, **kwargs)

    if type(result) not in (tuple, list):
        return views.add(trace, parent, result, remake)
    for position, item in enumerate(result):
        views.add(trace, parent, item, lambda array, i=position: remake(array)[i])  # type: ignore[misc]
    return result


def copy(trace: Trace, array: np.ndarray) -> Any:
    return compute(trace, np.copy, (array,), {}, _describe_copy, shape=lambda: array.shape)


def _describe_copy(args: tuple[Any, ...], kwargs: dict[str, Any], result: Layout) -> Call:
    return Call(".copy", args)


def fill_later(
    trace: Trace, view: View, function: Callable[..., Any], args: tuple[Any, ...], call: Call
) -> None:
    """Makes the contents of an array that exists already the result of a step."""
    trace.record(Compute(function, args, {}, call, [view], trace.place()))


def fits(shape: tuple[int, ...], target: tuple[int, ...]) -> bool:
    extra = max(len(shape) - len(target), 0)
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return all(n == 1 for n in shape[:extra]) and all(n in (1, wanted) for n, wanted in pairs)


def _depends_on_order(target: np.ndarray, value: np.ndarray) -> bool:
    """NumPy copies between overlapping vectors that run the same way with no temporary, at any strides."""
    return (
        target.ndim == 1
        and value.ndim > 0
        and target.strides[0] != value.strides[-1]
        and target.strides[0] * value.strides[-1] >= 0
        and sharing(target, value) > 0
    )


def store(
    trace: Trace,
    target: np.ndarray,
    value: np.ndarray | np.generic | Scalar,
    *,
    mask: np.ndarray | None = None,
) -> None:
    """Casts and broadcasts the value into the target."""
    source: Any = value if kinds.is_scalar(value) else array_of(value)  # type: ignore[arg-type]
    if not (target.flags.writeable and fits(source.shape, target.shape)):
        raise NotCompiled("the value does not fit", is_an_error=True)
    if target.size == 0:
        trace.guards.require_writeable()
        return
    arrays = [array for array in (target, source, mask) if isinstance(array, np.ndarray)]
    is_plain = mask is None and isinstance(source, np.ndarray)
    if is_plain and Layout.of(source) == Layout.of(target) and address(source) == address(target):
        buffer = trace.view_of(target).buffer
        if buffer.is_outside and buffer not in trace.tape.written:
            trace.guards.require_writeable()
        return  # The last step of `x[key] += value`.
    if Layout.of(target).overlaps_itself or (
        isinstance(source, np.ndarray) and _depends_on_order(target, source)
    ):
        raise NotCompiled("the result depends on the order of the writes; store a .copy() of the value")
    if elements.has_padding(target.dtype):
        raise NotCompiled("a store to records with padding is not compiled; store to their fields")
    if mask is not None and (sharing(target, mask) or source.ndim > target.ndim):
        raise NotCompiled("this store under a mask is not compiled; use np.where(mask, a, b)")
    place = trace.place()
    if place in trace.plan.refused:
        raise NotCompiled(trace.plan.refused[place])
    _check_types(trace, [source.dtype], [target.dtype], may_signal=False)
    if trace.view_of(target).buffer in trace.aliased:
        trace.flush()
    trace.before_using(arrays)
    step = Store(
        trace.view_of(target), trace.operand(value), place, None if mask is None else trace.operand(mask)
    )
    _make_pending(trace, step.target)
    trace.record(step)
    trace.after_recording(step)


def _make_pending(trace: Trace, view: View) -> None:
    buffer = view.buffer
    if buffer.role is not Role.KNOWN:
        return
    if buffer.is_outside:
        buffer.role = Role.INPUT
        return
    while view.parent:
        view = view.parent
    home = buffer.home()
    assert home is not None
    contents = constant(home)
    fill_later(trace, view, np.copy, (contents,), Call(".copy", (contents,)))


def read_carrier(trace: Trace, value: Any, *, may_copy: bool = True) -> np.ndarray:
    """An object that only carries data, as an array."""
    trace.reads_a_carrier = True
    value = trace.escape(value)
    if kinds.defines(value, "__dlpack__") and not (may_copy and kinds.defines(value, "__array__")):
        return np.from_dlpack(value)
    return np.asarray(value, copy=None if may_copy else False)


def as_operand(trace: Trace, value: Any) -> Any:
    """An array, a scalar, a number or a placeholder, for whatever NumPy would take as one."""
    value = pending.unwrap(value)
    kind = type(value)
    if kind in kinds.NUMBERS or kind is pending.Selection or _is_operand(value):
        return value
    if kinds.only_carries_data(value):
        return read_carrier(trace, value)
    if kinds.has_elements(value):
        raise NotCompiled(f"a {kind.__name__} keeps its own operators; pass np.asarray of it")
    if (kind is list or kinds.is_tuple(value)) and trace.is_data(value):
        items = operands_in(trace, value)
        return compute(trace, np.array, (items,), {}, lambda args, kwargs, result: Call("np.array", args))
    if kind in kinds.BUFFERS and kind is not bytes and not trace.guards.is_recording:
        return np.asarray(value)
    if kind in (list, range) or kinds.is_tuple(value) or (kind in kinds.BUFFERS and kind is not bytes):
        return constants.call_now(trace, np.asarray, (value,), {})
    if _SUBCLASSES_ARE_WIDE and kinds.is_number_subclass(value):
        if not kinds.is_description(value):
            trace.guards.stop()
        return np.asarray(value)[()]
    raise NotCompiled(f"an object of type {kind.__name__} is not compiled")


def check_scalar_fits(scalar: Scalar, dtype: np.dtype) -> None:
    if dtype.kind == "i" and not np.can_cast(scalar.home.dtype, dtype):
        raise NotCompiled(f"NumPy checks that a scalar fits in {dtype}; convert it with .astype first")


def as_element(trace: Trace, value: Any, dtype: np.dtype) -> Any:
    """What is assigned to an array of that type. Numbers are converted now, with NumPy's checks."""
    value = pending.unwrap(value)
    if type(value) is Scalar:
        check_scalar_fits(value, dtype)
    if type(value) in kinds.ARRAYS or type(value) in (Scalar, pending.Selection):
        return value
    if kinds.is_scalar(value) and np.can_cast(value.dtype, dtype):
        return value
    if trace.is_data(value):
        leaves_given = list(leaves(operands_in(trace, value)))
        if type(value) in (list, tuple) and not all(type(it) is np.ndarray for it in leaves_given):
            raise NotCompiled("assign np.array of the list")
        return as_operand(trace, value)
    value = constants.known(trace, value, most_elements=0)
    try:
        with np.errstate(all="raise"):
            element = np.empty(np.shape(value), dtype)
            element[...] = value
    except (ArithmeticError, TypeError, ValueError) as error:
        raise NotCompiled(str(error), is_an_error=True) from None
    trace.add_known(element)
    return element


def operands_in(trace: Trace, value: Any) -> Any:
    """The same, but lists and tuples stay as they are."""
    value = pending.unwrap(value)
    if type(value) is list or kinds.is_tuple(value):
        trace.guards.open(value)
        return (list if type(value) is list else tuple)(operands_in(trace, item) for item in value)
    return None if value is None else trace.sized(as_operand(trace, value))
