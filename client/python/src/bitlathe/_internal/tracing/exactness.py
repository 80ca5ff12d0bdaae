"""Float steps whose bits vary with NumPy's build, and the cases in which they cannot."""

import functools
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from bitlathe._internal.arrays.layout import Layout
from bitlathe._internal.arrays.tape import Role, View
from bitlathe._internal.tracing.trace import NotCompiled, Trace

FLOAT_PRODUCT = "the bits of a float product are BLAS's; multiply, and sum over an axis"

_MOST_TABLE_ELEMENTS = 4096
# From this size, NumPy writes `a * b` over a temporary `b`, and so computes `b * a`.
_LEAST_REUSED_BYTES = 256 << 10
_EXACT_ON_COMPLEX = frozenset(
    {np.add, np.subtract, np.negative, np.positive, np.conjugate, np.equal, np.not_equal}
    | {np.isnan, np.isinf, np.isfinite}
)


class _Grid(NamedTuple):
    """Every element is a multiple of `step`, which is a power of two, and at most `bound` in size."""

    step: Fraction
    bound: Fraction

    def fits(self, dtype: np.dtype) -> bool:
        limits = np.finfo(dtype)
        is_in_range = self.step >= float(limits.smallest_normal) and self.bound <= float(limits.max)
        return is_in_range and self.bound <= self.step * 2 ** (limits.nmant + 1)


def _grid_of_numbers(numbers: np.ndarray) -> _Grid | None:
    if (
        numbers.size > _MOST_TABLE_ELEMENTS
        or numbers.dtype.kind not in "biuf"
        or not np.isfinite(numbers).all()
    ):
        return None
    exact = [abs(Fraction(number)) for number in numbers.ravel().tolist()]
    steps = (Fraction(it.numerator & -it.numerator, it.denominator) for it in exact if it)
    return _Grid(min(steps, default=Fraction(1)), max(exact))


def _grid(trace: Trace, operand: Any, depth: int = 6) -> _Grid | None:
    if type(operand) is not View:
        return _grid_of_numbers(np.array(operand))
    buffer, dtype = operand.buffer, operand.layout.dtype
    if buffer.role is Role.CONSTANT and buffer.kept is not None:
        return _grid_of_numbers(buffer.kept)
    if dtype.kind in "biu":
        return _Grid(Fraction(1), Fraction(1 if dtype.kind == "b" else 2 ** (8 * dtype.itemsize)))
    step = trace.tape.producers.get(buffer)
    if not depth or step is None or buffer.writes or dtype.kind != "f" or buffer.layout.dtype != dtype:
        return None
    is_unchanged = step.versions == tuple(view.buffer.writes for view in step.operands())
    if step.call.name not in (".astype", "np.add", "np.subtract") or not is_unchanged or not step.args:
        return None
    grids = [_grid(trace, it, depth - 1) for it in step.args[: 1 if step.call.name == ".astype" else 2]]
    known = [grid for grid in grids if grid]
    if len(known) < len(grids):
        return None
    grid = _Grid(min(it.step for it in known), sum((it.bound for it in known), Fraction()))
    return grid if grid.fits(dtype) else None


def check_product(trace: Trace, operands: tuple[Any, ...], result: np.dtype) -> None:
    """Of `a @ b` in floats. If no partial sum can round, every order gives the same bits."""
    a, b = operands
    if result.kind == "f" and all(type(it) is View and it.layout.shape for it in operands):
        first, second, terms = _grid(trace, a), _grid(trace, b), a.layout.shape[-1]
        if first and second and terms > 1:
            sums = _Grid(first.step * second.step, first.bound * second.bound * terms)
            if all(grid.fits(result) for grid in (first, second, sums)):
                return
    raise NotCompiled(FLOAT_PRODUCT)


@functools.cache
def _rounds_as_the_engine(ufunc: np.ufunc) -> bool:
    """Whether this NumPy fuses one multiplication in each part of a product, and none in a quotient."""
    a, b, c, d = np.random.default_rng(0).uniform(1, 2, (4, 64)).astype(np.float32)
    c += 1
    if ufunc is np.multiply:
        wide = a.astype(np.float64)
        real, imag = wide * c - b * d, wide * d + b * c
    else:
        ratio = d / c
        scale = 1 / (c + d * ratio)
        real, imag = (a + b * ratio) * scale, (b - a * ratio) * scale
    return np.array_equal(ufunc(a + 1j * b, c + 1j * d), (real + 1j * imag).astype(np.complex64))


def check_complex(ufunc: np.ufunc, operands: tuple[Any, ...], result: Layout, is_operator: bool) -> None:
    if ufunc in _EXACT_ON_COMPLEX:
        return
    is_array = result.nbytes > result.dtype.itemsize
    if ufunc not in (np.multiply, np.divide) or not is_array or not _rounds_as_the_engine(ufunc):
        raise NotCompiled("the bits of this complex step depend on the machine; work on .real and .imag")
    last = operands[-1]
    may_be_reused = type(last) is View and last.parent is None and not last.buffer.is_outside
    is_reused = may_be_reused and last.layout[1:3] == result[1:3] and result.nbytes >= _LEAST_REUSED_BYTES
    if is_operator and ufunc is np.multiply and is_reused:
        raise NotCompiled("NumPy may swap the operands of this complex `*`; write np.multiply(a, b)")
