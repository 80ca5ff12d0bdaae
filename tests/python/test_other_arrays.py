"""An object with operators of its own keeps them. One that only carries data is read as an array."""

import dask.array
import h5py
import numpy as np
import pandas as pd
import pint
import pyarrow
import pytest
import xarray

import bitlathe as bl
from tests.python.checks import assert_same, random_bytes

pytestmark = pytest.mark.filterwarnings("ignore::bitlathe.PerformanceWarning")

X = random_bytes(4, 6)
UNITS = pint.UnitRegistry()


@pytest.fixture(params=[None, "jit"])
def jit(client, request):
    return client.jit(engine=request.param)


class Tagged(np.ndarray):
    def __rshift__(self, count):
        return "shifted"


class Exporter:
    """Offers DLPack and nothing else."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


class Copier:
    """Offers a copy of its elements, and a setting."""

    by = 2

    def __array__(self, dtype=None, copy=None):
        if copy is False:
            raise ValueError("it has to be a copy")
        return X.copy()


CALLS = {
    "a column": (lambda frame: frame[0] // 2, pd.DataFrame(X)),
    "aligned labels": (lambda a, b: a + b, pd.Series([1, 2], ["a", "b"]), pd.Series([10, 20], ["b", "a"])),
    "a frame on the right": (lambda x, frame: (x >> 1) + frame, X, pd.DataFrame(X, index=list("abcd"))),
    "a frame's values": (lambda frame: pd.DataFrame(frame.to_numpy() & 15).sum(), pd.DataFrame(X)),
    "named axes": (lambda a: np.bitwise_and(a + a.T, 3).sum("y"), xarray.DataArray(X, dims=("y", "x"))),
    "units": (lambda a, b: a + b, np.ones(2) * UNITS.km, np.ones(2) * UNITS.m),
    "a mask": (lambda a: ((a & 3).sum(), np.sum(a), np.where(a > 9, a, 0)), np.ma.array(X, mask=X > 99)),
    "a matrix": (lambda a: a * a.T, X.view(np.matrix)),
    "a subclass": (lambda a: (a >> 1, a + 1, np.asarray(a) >> 1), X.view(Tagged)),
    "a view as a subclass": (lambda a: (a + 1).view(Tagged) >> 1, X),
    "records": (
        lambda a: a.low + a["high"],
        X.view("u1, >u2").view([("low", "u1"), ("high", ">u2")], np.recarray),
    ),
    "Arrow bools": (lambda a: np.packbits(np.asarray(a)) >> 1, pyarrow.array([True, False, True])),
    "objects": (lambda a: a * 2, np.array([1, "a", [2]], object)),
    "text": (lambda a: (a == "a").sum(), np.array(["a", "b"])),
    "complex": (lambda a: (a.real > 0) & (a.imag > 0), np.array([1 + 1j, 1 - 1j])),
    "a setting beside the data": (lambda a: np.asarray(a) >> a.by, Copier()),
}


@pytest.mark.parametrize("name", CALLS)
def test_as_the_plain_call(jit, name):
    function, *arguments = CALLS[name]
    jitted, wanted = jit(function), function(*arguments)
    for _ in range(2):
        got = jitted(*arguments)
        assert (type(got), repr(got)) == (type(wanted), repr(wanted))


def store(out, packed):
    out[1:] = packed[1:] >> 4


def test_a_write_reaches_an_hdf5_dataset(jit, tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        source, out = file.create_dataset("x", data=X), file.create_dataset("out", X.shape, X.dtype)
        jitted = jit(store)
        for _ in range(2):
            source[...] = source[...] + 16
            jitted(out, source)
            assert_same([out[0], out[1:]], [X[0] * 0, source[1:] >> 4])


def test_a_write_reaches_a_dask_array(jit):
    out = dask.array.zeros(X.shape, dtype=X.dtype)
    jit(store)(out, X)
    assert_same(out[1:].compute(), X[1:] >> 4)


def test_a_memory_map_gives_the_types_that_numpy_gives(jit, tmp_path):
    def parts(x):
        return x >> 1, x[1:], x.astype(np.int16), x.sum(), x[0, 0], x[x > 9], x.copy().T

    X.tofile(tmp_path / "x")
    mapped, jitted = np.memmap(tmp_path / "x", np.uint8, "r", shape=X.shape), jit(parts)
    for _ in range(2):
        assert list(map(type, jitted(mapped))) == list(map(type, parts(mapped)))
        assert_same(jitted(mapped), parts(mapped))


def test_two_maps_of_one_file(jit, tmp_path):
    def shift(out, source):
        out[1:] = source[:-1] + 1
        return source + 1

    results = []
    for function in (jit(shift), shift):
        X.tofile(tmp_path / "x")
        out, source = (np.memmap(tmp_path / "x", np.uint8, "r+") for _ in range(2))
        results.append([function(out, source), function(out, source), out.copy()])
    assert_same(*results)


@pytest.mark.parametrize("carrier", [Exporter(X), Copier()], ids=["DLPack", "__array__"])
def test_an_object_that_only_carries_data_is_read_as_an_array(jit, carrier):
    def mix(x):
        return (x >> 1) + x[..., :1] + np.uint8(len(x)) + x.reshape(x.shape) + np.invert(x)

    jitted = jit(mix)
    for _ in range(6):
        assert_same(jitted(carrier), mix(X))


def test_a_write_is_never_made_to_a_carriers_copy(jit):
    with pytest.raises(TypeError, match="item assignment"):
        jit(store)(Copier(), X)
    out = np.zeros_like(X)
    jit(store)(Exporter(out), X)
    assert_same(out[1:], X[1:] >> 4)


def test_strict_refuses_an_object_with_operators_of_its_own(client):
    with pytest.raises(bl.TraceError, match="Series keeps its own operators"):
        client.jit(lambda x, column: x + column, strict=True)(X[0], pd.Series(X[0]))
