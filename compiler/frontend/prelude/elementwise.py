"""Elementwise"""

import numpy as np


def divmod(
    x1: operand,
    x2: operand,
    out1: out = None,
    out2: out = None,
    out: any = None,
    dtype: dtype = None,
    casting: str = "same_kind",
    where: array = None,
    order: str = "K",
):
    """np.divmod

    `//` and `%` together. `out` is a pair.
    """
    outs = (out1, out2) if out is None else out
    if not isinstance(outs, tuple) or len(outs) != 2:
        raise ValueError("out= must be a pair of arrays")
    parts = [f(x1, x2, dtype=dtype, casting=casting, order=order) for f in (np.floor_divide, np.remainder)]
    return tuple(np.positive(parts[i], outs[i], casting=casting, where=where) for i in range(2))


def real(val: array):
    """np.real

    The array itself, as `.real` is.
    """
    return val
