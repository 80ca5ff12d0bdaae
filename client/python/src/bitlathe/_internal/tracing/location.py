"""Tells the user's code from NumPy's, Python's and ours, and finds the user's current line."""

import functools
import inspect
import linecache
import os
import sys
import sysconfig
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from bitlathe._internal.errors import TraceError

_PACKAGES = (os.path.dirname(np.__file__) + os.sep, os.path.dirname(os.path.dirname(__file__)) + os.sep)
_STANDARD_LIBRARY = (sysconfig.get_path("stdlib") + os.sep, "<frozen ")


@functools.cache
def is_users(file: str) -> bool:
    """Other installed libraries count as the user's: their decoders are traced too."""
    is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages" + os.sep not in file
    return not is_standard and not file.startswith(_PACKAGES)


def users_line() -> tuple[str, int]:
    frame: FrameType | None = sys._getframe()
    while frame and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno or 0) if frame else ("", 0)


def definition(function: Callable[..., Any]) -> tuple[str, int] | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else None


def refusal(reason: str, place: tuple[str, int] | None = None) -> TraceError:
    file, line = place or users_line()
    text = linecache.getline(file, line).strip()
    return TraceError(f"{file}:{line}: {reason}" + (f"\n    {text}" if text else ""))
