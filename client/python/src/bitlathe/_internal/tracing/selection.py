"""x[mask], whose length is not known while tracing.

It keeps every element, chosen or not. So it can be worked on elementwise, and stored under the same mask.
"""

import functools
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from bitlathe._internal import trees
from bitlathe._internal.tracing import stand_ins, views
from bitlathe._internal.tracing.array import Traced, call_numpy, computed
from bitlathe._internal.tracing.graph import Name, active_graph
from bitlathe._internal.tracing.location import refusal

SHAPE_IS_UNKNOWN = "a boolean mask gives a shape that depends on the data; use np.where(mask, a, b)"

_METHODS = (np.ndarray.astype, np.ndarray.clip, np.ndarray.copy, np.ndarray.round)
_ELEMENTWISE = {*_METHODS, np.clip, np.round, np.around, np.where}


class Selection(NDArrayOperatorsMixin):
    """In `whole`, the mask's axes stand for the one axis of chosen elements, and `trailing` axes follow."""

    __slots__ = ("mask", "mask_shape", "place", "trailing", "whole")

    def __init__(
        self, whole: Traced, mask: Name, mask_shape: tuple[int, ...], trailing: int, place: tuple[str, int]
    ) -> None:
        self.whole, self.mask, self.mask_shape = whole, mask, mask_shape
        self.trailing, self.place = trailing, place

    def under(self, mask: Name, mask_shape: tuple[int, ...], trailing: int) -> Traced:
        """Every element, for use beside others that this mask chooses from."""
        is_aligned = (mask_shape, trailing) == (self.mask_shape, self.trailing)
        if not (is_aligned and active_graph().are_alike(mask, self.mask)):
            self.refuse()
        return self.whole

    def chosen(self) -> Any:
        """The mask, shaped to broadcast against `whole`."""
        mask = computed(self.mask, stand_ins.dense(self.mask_shape, np.dtype(bool)))
        return mask[(..., *[None] * self.trailing)]

    def like(self, whole: Traced) -> "Selection":
        if whole is self.whole:
            return self
        return Selection(whole, self.mask, self.mask_shape, self.trailing, self.place)

    def refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise refusal(SHAPE_IS_UNKNOWN, self.place)

    # What the function sees.

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray

    @property
    def dtype(self) -> np.dtype:
        return self.whole.dtype

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'numpy.ndarray' object has no attribute '{name}'")
        if getattr(np.ndarray, name) not in _METHODS:
            self.refuse()
        return functools.partial(call_numpy, getattr(np.ndarray, name), self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return call_numpy(ufunc if method == "__call__" else getattr(ufunc, method), *inputs, **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return call_numpy(function, *args, **kwargs)

    def __pow__(self, exponent: Any) -> Any:
        return self.like(self.whole**exponent) if type(exponent) is float else np.power(self, exponent)

    __array__ = __bool__ = __float__ = __int__ = __index__ = __reduce_ex__ = refuse
    __getitem__ = __setitem__ = __iter__ = __len__ = refuse


def is_uniform(value: Any, trailing: int) -> bool:
    """Whether it broadcasts along the axis of chosen elements, however long that is."""
    shape = views.lift(value).shape
    return len(shape) <= trailing or shape[-trailing - 1] == 1


def spread(value: Any, mask_rank: int, trailing: int, dtype: np.dtype | None = None) -> Any:
    """A uniform value, with the mask's axes for that of the chosen elements."""
    shape = views.lift(value).shape
    if len(shape) <= trailing:
        return value
    axis = len(shape) - trailing - 1
    return views.reshape(views.lift(value, dtype), (*shape[:axis], *[1] * mask_rank, *shape[axis + 1 :]))


def apply(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A NumPy call that has a selection among its operands."""
    first = next(leaf for leaf in trees.leaves((args, kwargs)) if type(leaf) is Selection)
    is_ufunc = isinstance(function, np.ufunc) and function.signature is None
    is_conversion = isinstance(function, type) and issubclass(function, np.generic)
    if not (is_ufunc or is_conversion or function in _ELEMENTWISE):
        first.refuse()
    outs = [*trees.leaves(kwargs.get("out", ())), *(args[function.nin :] if is_ufunc else ())]
    if any(type(out) is not Selection for out in outs):
        first.refuse()

    def whole(value: Any) -> Any:
        if type(value) is Selection:
            return value.under(first.mask, first.mask_shape, first.trailing)
        if not (isinstance(value, np.ndarray) or np.iterable(value)) or isinstance(value, str):
            return value
        if not is_uniform(value, first.trailing):
            first.refuse()
        return spread(value, len(first.mask_shape), first.trailing)

    operands = list(map(whole, args))
    options = {k: trees.map_leaves(whole, v) if k == "out" else whole(v) for k, v in kwargs.items()}
    if function is np.power and type(args[1]) is Selection and args[1].dtype.kind == "i":
        # A negative exponent is an error only if it is chosen.
        operands[1] = np.where(first.chosen(), operands[1], 0)
    return trees.map_leaves(first.like, call_numpy(function, *operands, **options))
