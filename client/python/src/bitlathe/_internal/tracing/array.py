"""The arrays that a traced function sees.

Each has a shadow: a real array with its type, shape and strides. NumPy takes views of the shadow, so two
traced arrays share memory exactly when the real ones would. An array that the function makes from constants
is *known*: its shadow holds its data, and NumPy computes with it, until something unknown is written to it.
"""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from bitlathe._internal.tracing import stand_ins
from bitlathe._internal.tracing.graph import ACTIVE, Graph, Name, active_graph, type_number
from bitlathe._internal.tracing.location import refusal

# The most elements that an input may have if its value is to decide a shape.
SMALL_INPUT = 64


class ValuesNeeded(BaseException):
    """Abandons a trace, so that it can be run again with these inputs known."""

    def __init__(self, inputs: set[str]) -> None:
        self.inputs = inputs


@dataclass(eq=False)
class Storage:
    """The memory that an array and its views share."""

    graph: Graph | None
    whole: np.ndarray  # The shadow of the array that was made first.
    node: Name | None = None  # The value of that array, or None while it is known.
    escaped: bool = False  # Code that is not traced was given the real memory.


@dataclass(eq=False)
class Window:
    """How a view is read from the array that it was taken from, and written back to it."""

    parent: "Window | None"
    read: Callable[[Name], Name]  # From the parent's value.
    write: Callable[[Name, Name], Name]  # The parent's new value, from its old one and the view's new one.
    subscripts: Any = None  # Those that made the view, if indexing did.
    cached: tuple[Name, Name] | None = None  # A value of the storage, and the view's value for it.


def call_numpy(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    from bitlathe._internal.tracing import dispatch  # The rules import this module.

    return dispatch.call_numpy(function, args, kwargs)


def _in_place(ufunc: np.ufunc) -> Callable[..., Any]:
    """Scalars do not change: `total += 1` makes a new one."""
    return lambda self, other: ufunc(self, other) if self.is_scalar else ufunc(self, other, out=(self,))


_DESCRIBED_BY_SHADOW = frozenset({"ndim", "size", "itemsize", "nbytes", "strides", "flags", "device"})


class Traced(NDArrayOperatorsMixin):
    __slots__ = ("is_scalar", "shadow", "storage", "window")  # So that `x.flat = 0` cannot pass unnoticed.

    def __init__(
        self, shadow: np.ndarray, storage: Storage, window: Window | None = None, is_scalar: bool = False
    ) -> None:
        self.shadow, self.storage, self.window, self.is_scalar = shadow, storage, window, is_scalar

    # What the rules use.

    @property
    def is_known(self) -> bool:
        return self.storage.node is None

    def read(self) -> Name:
        """The node that holds the array's present value."""
        graph = active_graph()
        if self.storage.node is None:
            return graph.constant(self.shadow)
        if self.storage.graph is not graph:
            raise refusal("this traced array was kept from another trace; return it, and store it outside")
        return self._value_at(self.window)

    def write(self, value: Name) -> None:
        """Replaces every element, in a way that all views see. The node has the array's type and shape."""
        graph, storage = active_graph(), self.storage
        if not self.shadow.flags.writeable:
            raise ValueError("assignment destination is read-only")
        if storage.graph is not graph or storage.escaped:
            raise foreign_write()
        if storage.node is None:
            storage.node = graph.constant(storage.whole)
        window = self.window
        while window:
            value, window = window.write(self._value_at(window.parent), value), window.parent
        storage.node = value

    def _value_at(self, window: Window | None) -> Name:
        whole, stale = self.storage.node, []
        assert whole is not None
        while window and not (window.cached and window.cached[0] == whole):
            stale.append(window)
            window = window.parent
        value = window.cached[1] if window and window.cached else whole
        for step in reversed(stale):
            value = step.read(value)
            step.cached = (whole, value)
        return value

    def viewed(
        self,
        shadow: np.ndarray,
        read: Callable[[Name], Name],
        write: Callable[[Name, Name], Name],
        subscripts: Any = None,
    ) -> "Traced":
        return Traced(shadow, self.storage, Window(self.window, read, write, subscripts))

    def concrete(self, use: str, instead: str, small_inputs_will_do: bool = False) -> Any:
        """The real value. If it comes from scalar arguments alone, the trace starts again with them known."""
        if self.is_known:
            return self.shadow
        graph = active_graph()
        needed = graph.inputs_behind(self.read())
        shapes = [entry["shape"]["extents"] for entry in graph.inputs if entry["name"] in needed]
        if needed and all(np.prod(s) <= SMALL_INPUT if small_inputs_will_do else s == () for s in shapes):
            raise ValuesNeeded(needed)
        raise refusal(f"{use} needs the array's data, which is not there while tracing; {instead}")

    # What the function sees.

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance(x, np.ndarray)` hold."""
        return self.dtype.type if self.is_scalar else np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.shadow.shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        self._become(self.reshape(shape, copy=False))

    @property
    def dtype(self) -> np.dtype:
        return self.shadow.dtype

    @dtype.setter
    def dtype(self, dtype: Any) -> None:
        self._become(self.view(dtype))

    def _become(self, view: "Traced") -> None:
        self.shadow, self.storage, self.window = view.shadow, view.storage, view.window

    @property
    def T(self) -> Any:
        return self.transpose()

    @property
    def mT(self) -> Any:
        return self.swapaxes(-1, -2)

    @property
    def real(self) -> "Traced":
        return self

    def __getattr__(self, name: str) -> Any:
        if name in _DESCRIBED_BY_SHADOW:
            return getattr(self.shadow, name)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'numpy.ndarray' object has no attribute '{name}'")
        if callable(method := getattr(np.ndarray, name)):
            return functools.partial(call_numpy, method, self)
        if not self.is_known:
            raise refusal(f"`.{name}` cannot be traced; use indexing, `.reshape(-1)` or `.view`")
        return getattr(np.asarray(self), name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return call_numpy(ufunc if method == "__call__" else getattr(ufunc, method), *inputs, **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return call_numpy(function, *args, **kwargs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        instead = "do this outside the jitted function, or in a plain function that it calls directly"
        result = np.array(self.concrete("making a real NumPy array", instead), dtype, copy=copy)
        self.storage.escaped |= np.may_share_memory(result, self.shadow)
        return result

    def __getitem__(self, index: Any) -> Any:
        return call_numpy(operator.getitem, self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        call_numpy(operator.setitem, self, index, value)

    def __len__(self) -> int:
        return len(self.shadow)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __bool__(self) -> bool:
        return bool(self.concrete("a condition", "choose with np.where(condition, a, b)"))

    def __index__(self) -> int:
        operator.index(self.shadow)  # NumPy tries this on any index, and expects arrays to refuse.
        instead = "for a window that moves use bl.dynamic_slice, and for a look-up index a NumPy array"
        return operator.index(
            self.concrete("a size, bound or list index", instead, small_inputs_will_do=True)
        )

    def __int__(self) -> int:
        return int(self.concrete("int()", "use .astype(np.int64)", small_inputs_will_do=True))

    def __float__(self) -> float:
        return float(self.concrete("float()", "use .astype(np.float64)"))

    def __bytes__(self) -> bytes:
        return bytes(self.concrete("bytes()", "use .view or np.frombuffer").tobytes())

    def __hash__(self) -> int:
        if not self.is_scalar:
            raise TypeError("unhashable type: 'numpy.ndarray'")
        return hash(self.concrete("a dict's key", "for a look-up index a NumPy array"))

    def __round__(self, decimals: int | None = None) -> Any:
        return int(np.rint(self)) if decimals is None else self.round(decimals)

    def __pow__(self, exponent: Any) -> Any:
        is_root = type(exponent) is float and exponent == 0.5 and self.dtype.kind == "f"
        return np.sqrt(self) if is_root and not self.is_scalar else np.power(self, exponent)

    def __copy__(self) -> Any:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy("K")

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.concrete("pickling", "return the array instead").__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(self.shadow) if self.is_known else f"<traced {self.dtype}{list(self.shape)}>"

    __iadd__, __isub__, __imul__ = map(_in_place, (np.add, np.subtract, np.multiply))
    __itruediv__, __ifloordiv__, __imod__ = map(_in_place, (np.divide, np.floor_divide, np.remainder))
    __iand__, __ior__, __ixor__ = map(_in_place, (np.bitwise_and, np.bitwise_or, np.bitwise_xor))
    __ilshift__, __irshift__, __ipow__ = map(_in_place, (np.left_shift, np.right_shift, np.power))


def foreign_write() -> Exception:
    return refusal(
        "cannot write traced data into an array that the trace does not own; make the array inside the "
        "function, with np.empty or .copy(), or pass it as an argument"
    )


def is_traced(value: Any) -> bool:
    return type(value) is Traced


def is_unknown(value: Any) -> bool:
    return type(value) is Traced and not value.is_known


def known(array: np.ndarray) -> Traced:
    """Takes over an array that the function has just made."""
    return Traced(array, Storage(ACTIVE.get(), array))


def foreign(array: np.ndarray) -> Traced:
    """An array from outside, which may be read but cannot take traced data."""
    return Traced(array, Storage(None, array))


def computed(node: Name, shadow: np.ndarray, is_scalar: bool = False) -> Traced:
    type_number(shadow.dtype)
    return Traced(shadow, Storage(active_graph(), shadow, node), is_scalar=is_scalar)


def computed_like(node: Name, shape: Sequence[int], model: Any) -> Traced:
    """A new array with the type and layout that NumPy gave a miniature of it."""
    is_scalar, model = not isinstance(model, np.ndarray), np.asarray(model)
    return computed(node, stand_ins.dense(shape, model.dtype, stand_ins.memory_order(model)), is_scalar)
