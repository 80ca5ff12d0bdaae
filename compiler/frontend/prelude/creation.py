"""Making arrays"""

import numpy as np


def asfortranarray(a: any, dtype: dtype = None):
    """np.asfortranarray

    The same values, with at least one axis.
    """
    return np.array(a, dtype, copy=None, order="F", ndmin=1)


def linspace(
    start: operand,
    stop: operand,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: dtype = None,
):
    """np.linspace

    Between two numbers, which may come from the data.
    """
    if num < 0 or np.ndim(start) > 0 or np.ndim(stop) > 0:
        raise ValueError("it needs two numbers, and a count that is not negative")
    real = np.result_type(start, stop, 1.0)
    first, last = np.asarray(start).astype(real), np.asarray(stop).astype(real)
    gaps, counts = num - 1 if endpoint else num, np.arange(num, dtype=real)
    step = (last - first) / gaps if gaps > 0 else np.nan
    # A step may underflow although its multiples do not.
    points = (
        np.where(step == 0, counts / gaps * (last - first), counts * step)
        if gaps > 0
        else counts * (last - first)
    )
    points += first
    if endpoint and num > 1:
        points[-1] = last
    if dtype is not None:
        points = (np.floor(points) if dtype.kind in "iu" else points).astype(dtype)
    return (points, step) if retstep else points


def isscalar(element: any):
    """np.isscalar

    True for numbers, strings and NumPy's scalars.
    """
    return isinstance(element, (int, float, str, np.generic))


def isrealobj(x: any):
    """np.isrealobj

    Whether it has no complex type.
    """
    return True


def iscomplexobj(x: any):
    """np.iscomplexobj

    Whether it has one.
    """
    return False
