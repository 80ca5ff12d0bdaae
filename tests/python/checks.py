"""What the package's tests share."""

import contextlib
import sys
import warnings

import numpy as np

import bitlathe
from bench.jobs import as_list, identical


def random_bytes(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def assert_same(got, wanted):
    got, wanted = ([np.asarray(value) for value in as_list(result)] for result in (got, wanted))
    assert identical(got, wanted), (got, wanted)


def assert_as_numpy(client, function, *arrays, strict=True):
    """The results agree, and so does whatever the function does to its arguments; traced, and again."""
    jitted = client.jit(function, engine="interpreter", strict=strict)
    for _ in range(2):
        ours, numpys = ([array.copy("K") for array in arrays] for _ in range(2))
        with quietly():
            assert_same(jitted(*ours), function(*numpys))
        assert_same(ours, numpys)


def quietly():
    return warnings.catch_warnings(action="ignore", category=bitlathe.PerformanceWarning)


@contextlib.contextmanager
def runs_of(function):
    """A list that gains an item whenever the function's Python starts, traced or not."""
    runs, code = [], function.__code__

    def watch(frame, event, argument):
        if event == "call" and (
            frame.f_code.co_filename,
            frame.f_code.co_firstlineno,
            frame.f_code.co_name,
        ) == (
            code.co_filename,
            code.co_firstlineno,
            code.co_name,
        ):
            runs.append(1)

    sys.setprofile(watch)
    try:
        yield runs
    finally:
        sys.setprofile(None)
