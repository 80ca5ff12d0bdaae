"""The rules for x[index] and x[index] = value."""

import operator
from typing import Any

import numpy as np

from bitlathe._internal import trees
from bitlathe._internal.tracing import selection, stand_ins, views
from bitlathe._internal.tracing.array import Traced, computed, computed_like, is_traced, is_unknown, known
from bitlathe._internal.tracing.graph import Name, add, integers
from bitlathe._internal.tracing.location import refusal, users_line
from bitlathe._internal.tracing.selection import Selection

# Assigning through a list of positions takes a node for each.
_MOST_LISTED_POSITIONS = 1024


def _items(index: Any) -> list[Any]:
    """The subscripts, as None, Ellipsis, integers, slices of integers, and traced arrays."""
    items: list[Any] = []
    for item in index if isinstance(index, tuple) else (index,):
        if item is None or item is ...:
            items.append(item)
        elif isinstance(item, slice):
            bounds = (item.start, item.stop, item.step)
            items.append(slice(*(None if bound is None else operator.index(bound) for bound in bounds)))
        elif not is_traced(item) and isinstance(item, int | np.integer) and not isinstance(item, bool):
            items.append(int(item))
        else:
            items.append(views.lift(item, np.intp if trees.is_sequence(item) and not item else None))
    return items


def _is_array(item: Any) -> bool:
    return is_traced(item) and not (item.is_scalar and item.dtype.kind in "iu")


def _is_mask(item: Any) -> bool:
    return is_traced(item) and item.dtype == np.bool_


def _subscripts(items: list[Any]) -> list[dict[str, Any]]:
    def integer(value: int) -> dict[str, int]:
        return {"integer": max(-(2**63) + 1, min(value, 2**63 - 1))}

    def subscript(item: Any) -> dict[str, Any]:
        if item is None or item is ...:
            return {"new_axis" if item is None else "ellipsis": {}}
        if isinstance(item, slice):
            bounds = {"start": item.start, "stop": item.stop, "step": item.step}
            return {"range": {name: integer(bound) for name, bound in bounds.items() if bound is not None}}
        return {"at": {"node": item.read()} if is_traced(item) else integer(item)}

    return list(map(subscript, items))


def _view_of_shadow(x: Traced, items: list[Any]) -> np.ndarray:
    """With 0 for each traced subscript. It is an array even if it has no axes."""
    ending = [] if any(item is ... for item in items) else [...]
    return x.shadow[(*(0 if is_traced(item) else item for item in items), *ending)]


def _basic(x: Traced, items: list[Any]) -> Traced:
    shadow = _view_of_shadow(x, items)
    if x.is_known and any(map(is_traced, items)):  # The shadow no longer says which elements are meant.
        if x.storage.graph is None or x.storage.escaped or not x.flags.writeable:
            x = computed(x.read(), stand_ins.dense(x.shape, x.dtype))
            x.flags.writeable = False
        else:
            x.write(x.read())
        shadow = _view_of_shadow(x, items)
    subscripts = _subscripts(items)
    return x.viewed(
        shadow,
        lambda whole: add("index", x=whole, subscripts=subscripts),
        lambda whole, part: add("assign", x=whole, subscripts=subscripts, value={"node": part}),
        subscripts,
    )


def _axes_before(x: Traced, items: list[Any], position: int) -> int:
    """How many of the result's axes come from the subscripts before this one, which hold no arrays."""
    skipped = x.ndim - sum(item is not None and item is not ... for item in items)
    return sum(
        skipped if item is ... else item is None or isinstance(item, slice) for item in items[:position]
    )


def _picking(items: list[Any]) -> list[int]:
    """The positions of the arrays, and of the integers, which count as arrays beside them."""
    return [i for i, item in enumerate(items) if is_traced(item) or type(item) is int]


def _are_adjacent(items: list[Any]) -> bool:
    places = _picking(items)
    return places[-1] - places[0] < len(places)


def _look_up_axis(x: Traced, items: list[Any]) -> int:
    """Where NumPy puts the index arrays' axes: in their place if they are adjacent, and otherwise first."""
    return _axes_before(x, items, _picking(items)[0]) if _are_adjacent(items) else 0


def _without_masks(x: Traced, items: list[Any]) -> list[Any]:
    """Turns known masks into the positions that they select."""
    if not any(map(_is_mask, items)):
        return items
    if any(_is_mask(item) and (is_unknown(item) or not item.ndim) for item in items):
        raise refusal(selection.SHAPE_IS_UNKNOWN)
    blank = np.empty(x.shape, [])  # NumPy checks the masks' shapes, and has no bytes to move.
    blank[tuple(item.shadow if is_traced(item) else item for item in items)]
    pieces = (map(views.lift, item.shadow.nonzero()) if _is_mask(item) else [item] for item in items)
    return [item for piece in pieces for item in piece]


def _look_up(x: Traced, items: list[Any]) -> Traced:
    def small(item: Any) -> Any:
        if is_traced(item):
            return np.zeros_like(stand_ins.miniature(item.shadow))
        return slice(2) if isinstance(item, slice) else 0 if type(item) is int else item

    model = stand_ins.miniature(x.shadow)[tuple(map(small, items))]
    picked = np.broadcast_shapes(*(item.shape for item in items if is_traced(item)))
    if 0 in x.shape:  # Position 0 may not exist, but there is nothing to copy either.
        shape = x.shadow[tuple(np.zeros(i.shape, int) if is_traced(i) else i for i in items)].shape
    else:
        others, axis = _view_of_shadow(x, items).shape, _look_up_axis(x, items)
        shape = (*others[:axis], *picked, *others[axis:])
    return computed_like(add("index", x=x.read(), subscripts=_subscripts(items)), shape, model)


def _lone_mask(items: list[Any]) -> int | None:
    """The position of a mask that is the only array among the subscripts."""
    arrays = [place for place, item in enumerate(items) if _is_array(item)]
    return arrays[0] if len(arrays) == 1 and _is_mask(items[arrays[0]]) else None


def _under_mask(x: Traced, items: list[Any], place: int) -> tuple[Traced, int]:
    """A view of all that the mask chooses from, with its axes where NumPy puts the chosen; and that axis."""
    before, mask, after = items[:place], items[place], items[place + 1 :]
    target = _basic(x, [*before, *[slice(None)] * mask.ndim, *after])
    axis = _axes_before(x, [*before, *[0] * mask.ndim, *after], place)
    if target.shape[axis : axis + mask.ndim] != mask.shape:
        raise IndexError(f"a boolean index of shape {mask.shape} does not match an array of shape {x.shape}")
    if axis and not _are_adjacent(items):
        own = range(axis, axis + mask.ndim)
        return views.transpose(target, [*own, *(i for i in range(target.ndim) if i not in own)]), 0
    return target, axis


def getitem(a: Any, index: Any) -> Any:
    x, items = views.lift(a), _items(index)
    if x.is_known and not any(map(is_unknown, items)):
        result = x.shadow[tuple(item.shadow if is_traced(item) else item for item in items)]
        if not isinstance(result, np.ndarray):
            return result
        return known(result) if any(map(is_traced, items)) else _basic(x, items)
    if (place := _lone_mask(items)) is not None and is_unknown(mask := items[place]) and mask.ndim:
        source, axis = _under_mask(x, items, place)
        copy = computed(source.read(), stand_ins.dense(source.shape, source.dtype))
        return Selection(copy, mask.read(), mask.shape, source.ndim - axis - mask.ndim, users_line())
    items = _without_masks(x, items)
    if any(map(_is_array, items)):
        return _look_up(x, items)
    if _view_of_shadow(x, items).ndim or any(item is ... for item in items):
        return _basic(views.array(x) if x.is_scalar else x, items)
    element = add("index", x=x.read(), subscripts=_subscripts(items))
    return computed(element, stand_ins.dense((), x.dtype.newbyteorder("=")), is_scalar=True)


def fitted(value: Any, shape: tuple[int, ...], dtype: np.dtype) -> Name:
    """The value, converted and broadcast as an assignment does it."""
    if isinstance(value, np.generic) and not is_traced(value):
        converted = np.empty((), dtype)
        converted[()] = value  # Unlike a cast, this refuses some values that do not fit.
        value = converted
    source = views.lift(value, dtype)
    if source.is_known:
        source = views.astype(source, dtype, copy=False)
    while source.ndim > len(shape) and source.shape[0] == 1:
        source = source[0, ...]
    try:
        np.broadcast_to(source.shadow, shape)
    except ValueError:
        raise ValueError(
            f"could not broadcast input array from shape {source.shape} into shape {shape}"
        ) from None
    node = views.cast(source, dtype)
    return node if source.shape == shape else add("broadcast_to", x=node, shape=integers(shape))


def assign(target: Traced, value: Any, where: Any = True) -> None:
    """target[...] = value, for the elements that `where` selects."""
    if target.is_scalar:
        raise TypeError(f"'numpy.{target.dtype}' object does not support item assignment")
    node = fitted(value, target.shape, target.dtype)
    if where is not True:
        condition = fitted(where, target.shape, np.dtype(bool))
        node = add("where", condition=condition, x={"node": node}, y={"node": target.read()})
    target.write(node)


def _assign_masked(x: Traced, items: list[Any], place: int, value: Any) -> None:
    mask = items[place]
    target, axis = _under_mask(x, items, place)
    trailing = target.ndim - axis - mask.ndim
    if type(value) is Selection:
        spread = value.under(mask.read(), mask.shape, trailing)
    elif selection.is_uniform(value, trailing):
        spread = selection.spread(value, mask.ndim, trailing, x.dtype)
    elif mask.is_known:
        count = int(np.count_nonzero(mask.shadow))
        shape = (*target.shape[:axis], count, *target.shape[axis + mask.ndim :])
        values = computed(fitted(value, shape, x.dtype), stand_ins.dense(shape, x.dtype))
        ranks = np.maximum(mask.shadow.cumsum().reshape(mask.shape) - 1, 0)
        spread = values[(*[slice(None)] * axis, ranks)] if count else target
    else:
        raise refusal("how many values a boolean mask takes depends on the data; use np.where(mask, a, b)")
    assign(target, spread, mask[(..., *[None] * trailing)])


def _assign_listed(x: Traced, items: list[Any], place: int, value: Any) -> None:
    shape, axis = _look_up(x, items).shape, _look_up_axis(x, items)
    values = computed(fitted(value, shape, x.dtype), stand_ins.dense(shape, x.dtype))
    for i, position in enumerate(items[place].shadow.tolist()):
        target = _basic(x, [*items[:place], position, *items[place + 1 :]])
        assign(target, values[(*[slice(None)] * axis, i)])


def _is_same_slice(target: Traced, value: Any) -> bool:
    """`x[i] |= y` ends by assigning x[i] to itself."""
    if not (is_traced(value) and value.storage is target.storage and value.window and target.window):
        return False
    return value.window.parent is target.window.parent and value.window.subscripts == target.window.subscripts


def setitem(a: Any, index: Any, value: Any) -> None:
    x, items = views.lift(a), _items(index)
    if x.is_scalar:
        assign(x, value)
    items = _items(tuple(item[()] if is_traced(item) and not item.ndim else item for item in items))
    arrays = [place for place, item in enumerate(items) if _is_array(item)]
    if not arrays:
        target = _basic(x, items)
        return None if _is_same_slice(target, value) else assign(target, value)
    if (place := _lone_mask(items)) is not None:
        return _assign_masked(x, items, place, value)
    items = _without_masks(x, items)
    first, *others = (items[place] for place, item in enumerate(items) if _is_array(item))
    if others or not first.is_known or first.ndim != 1 or first.size > _MOST_LISTED_POSITIONS:
        raise refusal(
            "assignment through index arrays cannot be traced; assign to slices, or turn it round into a "
            "look-up, as in out = values[positions]"
        )
    return _assign_listed(x, items, arrays[0], value)
