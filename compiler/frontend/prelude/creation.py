"""Making arrays"""

import numpy as np


def asfortranarray(a: any, dtype: dtype = None):
    """np.asfortranarray

    The same values, with at least one axis.
    """
    return np.array(a, dtype, copy=None, order="F", ndmin=1)


def isscalar(element: any):
    """np.isscalar

    True for numbers, strings and NumPy's scalars.
    """
    return isinstance(element, (int, float, str, np.generic))


def isrealobj(x: any):
    """np.isrealobj

    Always true.
    """
    return True


def iscomplexobj(x: any):
    """np.iscomplexobj

    Always false.
    """
    return False
