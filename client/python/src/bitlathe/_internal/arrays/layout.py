"""Where an array's elements lie, and how one array is a view of another."""

import functools
import math
import mmap
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

MACHINE_BYTES = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
_MAP_NORESERVE = 0x4000


class Layout(NamedTuple):
    kind: type  # np.ndarray or np.memmap
    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @classmethod
    def of(cls, array: np.ndarray) -> "Layout":
        return cls(type(array), array.dtype, array.shape, array.strides)

    @classmethod
    def dense(cls, model: np.ndarray, shape: tuple[int, ...]) -> "Layout":
        """With the model's type and order of axes, and no gaps."""
        return cls(type(model), model.dtype, shape, dense_strides(shape, model.itemsize, memory_order(model)))

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def is_dense(self) -> bool:
        runs = _runs(self, memory_order(self))
        return not runs or (len(runs) == 1 and runs[0][1] == self.dtype.itemsize)

    @property
    def overlaps_itself(self) -> bool:
        """Whether two elements may share a byte, as those of a broadcast do."""
        reach = self.dtype.itemsize
        for stride, extent in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if extent > 1 and stride < reach:
                return True
            reach += stride * (extent - 1)
        return False

    def allocate(self) -> np.ndarray:
        """Memory that is not touched, so a large array costs nothing until it is filled."""
        memory = None
        if self.nbytes > MACHINE_BYTES:  # It is of use all the same, if a kernel never has to store it.
            memory = mmap.mmap(-1, self.nbytes, mmap.MAP_PRIVATE | _MAP_NORESERVE)
        array: np.ndarray = np.ndarray.__new__(self.kind, self.shape, self.dtype, memory, 0, self.strides)
        if self.kind is not np.ndarray:
            array.__array_finalize__(None)
        return array


def memory_order(array: np.ndarray | Layout) -> tuple[int, ...]:
    """The axes from the outermost in memory to the innermost. One of extent 1 keeps its place."""
    long = [axis for axis, extent in enumerate(array.shape) if extent != 1]
    ordered = iter(sorted(long, key=lambda axis: -abs(array.strides[axis])))
    return tuple(axis if extent == 1 else next(ordered) for axis, extent in enumerate(array.shape))


def dense_strides(shape: Sequence[int], itemsize: int, order: Sequence[int]) -> tuple[int, ...]:
    strides, step = [0] * len(shape), itemsize
    for axis in reversed(order):
        strides[axis] = step
        step *= max(shape[axis], 1)
    return tuple(strides)


def inverse(order: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def address(array: np.ndarray) -> int:
    return int(array.__array_interface__["data"][0])


def span(layout: Layout) -> int:
    """The bytes from its lowest element to its highest."""
    return sum(
        abs(stride) * (extent - 1) for stride, extent in zip(layout.strides, layout.shape, strict=True)
    )


APART, SHARED, MAPPED_TWICE = range(3)


def sharing(a: np.ndarray, b: np.ndarray) -> int:
    """Whether a write to one may change the other. Two mappings of a file do, at different addresses."""
    if np.may_share_memory(a, b):
        return SHARED
    if a.base is None or b.base is None:
        return APART
    (first, first_file), (second, second_file) = _mapping(a), _mapping(b)
    if first is None or second is None or first is second:
        return APART
    try:
        return MAPPED_TWICE if os.path.samefile(first_file, second_file) else APART
    except OSError:
        return MAPPED_TWICE


def _mapping(array: np.ndarray) -> tuple[mmap.mmap | None, str]:
    owner: Any = array
    file = ""
    while isinstance(owner, np.ndarray | memoryview):
        file = getattr(owner, "filename", None) or file
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return (owner if isinstance(owner, mmap.mmap) else None), file


class Move(NamedTuple):
    """One step from an array to a view of it."""

    name: str  # A key of MOVES.
    argument: Any


Recipe = tuple[Move, ...]

MOVES: dict[str, Callable[[np.ndarray, Any], np.ndarray]] = {
    "index": lambda array, key: array[key],
    "transpose": np.ndarray.transpose,
    "reshape": np.ndarray.reshape,
    "broadcast": lambda array, shape: np.broadcast_to(array, shape, subok=True),
    "reinterpret": np.ndarray.view,
}


def follow(recipe: Recipe, array: np.ndarray) -> np.ndarray:
    for name, argument in recipe:
        array = MOVES[name](array, argument)
    return array


@functools.lru_cache(4096)
def find_recipe(parent: Layout, child: Layout, offset: int) -> Recipe | None:
    """How to get from one layout to another that starts `offset` bytes on, if a graph can say it.

    It is read off the strides, so it holds for whichever NumPy function made the view.
    """
    if child.kind is not parent.kind:
        return None
    if child.dtype != parent.dtype:
        return _reinterpretation(parent, child) if offset == 0 else None
    reshaping = _reshaping(parent, child) if offset == 0 else None
    return reshaping or _slicing(parent, child, offset)


def _runs(layout: Layout, order: Iterable[int]) -> list[tuple[int, int]]:
    """The (extent, stride) of each axis, once those that follow on in memory are joined."""
    runs: list[tuple[int, int]] = []
    for axis in order:
        extent, stride = layout.shape[axis], layout.strides[axis]
        if extent == 1:
            continue
        if runs and runs[-1][1] == extent * stride:
            extent *= runs.pop()[0]
        runs.append((extent, stride))
    return runs


def _transposition(order: tuple[int, ...]) -> Recipe:
    return () if order == tuple(range(len(order))) else (Move("transpose", order),)


def _reinterpretation(parent: Layout, child: Layout) -> Recipe | None:
    old, new = parent.dtype.itemsize, child.dtype.itemsize
    if old == new:
        fits = parent[2:] == child[2:]
    else:
        fits = (
            len(parent.shape) == len(child.shape) > 0
            and (parent.shape[:-1], parent.strides[:-1]) == (child.shape[:-1], child.strides[:-1])
            and parent.shape[-1] * old == child.shape[-1] * new
            and all(
                side.shape[-1] == 1 or side.strides[-1] == side.dtype.itemsize for side in (parent, child)
            )
        )
    # A byte above 1 is true as a bool and yet keeps its bits, which a bool in a graph does not.
    return (Move("reinterpret", child.dtype),) if fits and child.dtype.kind != "b" else None


def _reshaping(parent: Layout, child: Layout) -> Recipe | None:
    if _runs(parent, range(len(parent.shape))) == _runs(child, range(len(child.shape))):
        return (Move("reshape", child.shape),)
    before, after = memory_order(parent), memory_order(child)
    if _runs(parent, before) != _runs(child, after):
        return None
    shape = tuple(child.shape[axis] for axis in after)
    if shape == tuple(parent.shape[axis] for axis in before):
        return (Move("transpose", tuple(before[axis] for axis in inverse(after))),)
    return (*_transposition(before), Move("reshape", shape), *_transposition(inverse(after)))


def _starts(parent: Layout, axes: list[int], offset: int) -> list[int] | None:
    """The index of the element at an offset."""
    offset -= sum(min(parent.strides[axis], 0) * (parent.shape[axis] - 1) for axis in axes)
    starts = [0] * len(parent.shape)
    for axis in axes:
        steps, offset = divmod(offset, abs(parent.strides[axis]))
        if not 0 <= steps < parent.shape[axis]:
            return None
        starts[axis] = steps if parent.strides[axis] > 0 else parent.shape[axis] - 1 - steps
    return None if offset else starts


def _slicing(parent: Layout, child: Layout, offset: int) -> Recipe | None:
    free = [axis for axis in memory_order(parent) if parent.shape[axis] > 1 and parent.strides[axis]]
    if (starts := _starts(parent, free, offset)) is None:
        return None
    key: list[int | slice] = list(starts)
    taken = []  # The parent's axis for each of the child's that moves through memory.
    for extent, stride in zip(child.shape, child.strides, strict=True):
        if extent == 1 or stride == 0:
            continue
        for axis in free:
            step, rest = divmod(stride, parent.strides[axis])
            last = starts[axis] + step * (extent - 1)
            if not rest and 0 <= last < parent.shape[axis]:
                stop = last + (1 if step > 0 else -1)
                key[axis] = slice(starts[axis], stop if stop >= 0 else None, step)
                free.remove(axis)
                taken.append(axis)
                break
        else:
            return None
    core = tuple(extent if stride else 1 for extent, stride in zip(child.shape, child.strides, strict=True))
    return (
        Move("index", (*key, ...)),
        *_transposition(tuple(map(sorted(taken).index, taken))),
        *([Move("reshape", core)] if len(core) != len(taken) else []),
        *([Move("broadcast", child.shape)] if core != child.shape else []),
    )
