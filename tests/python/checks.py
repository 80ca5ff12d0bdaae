"""What the package's tests share."""

import numpy as np

from bench.jobs import as_list, identical


def random_bytes(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def assert_same(got, wanted):
    got, wanted = ([np.asarray(value) for value in as_list(result)] for result in (got, wanted))
    assert identical(got, wanted), (got, wanted)


def assert_as_numpy(client, function, *arrays):
    """The results agree, and so does whatever the function does to its arguments."""
    ours, numpys = ([array.copy("K") for array in arrays] for _ in range(2))
    assert_same(client.jit(function)(*ours), function(*numpys))
    assert_same(ours, numpys)
