"""Runs NumPy functions that slice, shift and mask as fused machine code.

import bitlathe

@bitlathe.jit
def high_nibbles(packed):
    return packed >> 4
"""

from importlib import metadata as _metadata

from ml_dtypes import bfloat16

from bitlathe._internal.client import Client, connect, default_client, jit
from bitlathe._internal.errors import (
    AccessError,
    BusyError,
    DeadlineError,
    Error,
    NotFoundError,
    PerformanceWarning,
    RefusedError,
    ServerError,
    TraceError,
    UnavailableError,
)
from bitlathe._internal.jitted import Jitted
from bitlathe._internal.operations import (
    count_ones,
    dynamic_slice,
    dynamic_update_slice,
    find_first_set,
    leading_zeros,
    onnx_slice,
    pack_bits,
    reverse_bits,
    split,
    strided_slice,
    top_k,
    trailing_zeros,
    unpack_bits,
)
from bitlathe._internal.operations import slice as slice
from bitlathe._internal.resident import Resident

__version__ = _metadata.version("bitlathe")

# Without `slice`, as `import *` would hide the built-in.
__all__ = [
    "AccessError",
    "BusyError",
    "Client",
    "DeadlineError",
    "Error",
    "Jitted",
    "NotFoundError",
    "PerformanceWarning",
    "RefusedError",
    "Resident",
    "ServerError",
    "TraceError",
    "UnavailableError",
    "bfloat16",
    "connect",
    "count_ones",
    "default_client",
    "dynamic_slice",
    "dynamic_update_slice",
    "find_first_set",
    "jit",
    "leading_zeros",
    "onnx_slice",
    "pack_bits",
    "reverse_bits",
    "split",
    "strided_slice",
    "top_k",
    "trailing_zeros",
    "unpack_bits",
]

# Pickles and tracebacks then name paths that last from one release to the next.
for _exported in (
    *map(globals().__getitem__, __all__),
    slice,
    Client._unpickle,
    Jitted._unpickle,
    Resident._unpickle,
):
    if _exported is not bfloat16:
        _exported.__module__ = __name__
del _exported
