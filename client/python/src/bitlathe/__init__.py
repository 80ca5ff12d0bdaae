"""Runs NumPy functions that slice, shift and mask as fused machine code, on a Bitlathe server.

import bitlathe

@bitlathe.jit
def high_nibbles(packed):
    return packed >> 4
"""

from ml_dtypes import bfloat16

from bitlathe.client import Client, connect, default_client, jit
from bitlathe.errors import (
    AccessError,
    BusyError,
    Error,
    NotFoundError,
    RefusedError,
    ServerError,
    TraceError,
    UnavailableError,
)
from bitlathe.jitted import Jitted
from bitlathe.operations import (
    count_ones,
    dynamic_slice,
    dynamic_update_slice,
    find_first_set,
    leading_zeros,
    onnx_slice,
    reverse_bits,
    slice,
    split,
    strided_slice,
    top_k,
    trailing_zeros,
)
from bitlathe.resident import Resident

__all__ = [
    "AccessError",
    "BusyError",
    "Client",
    "Error",
    "Jitted",
    "NotFoundError",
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
    "reverse_bits",
    "slice",
    "split",
    "strided_slice",
    "top_k",
    "trailing_zeros",
]
