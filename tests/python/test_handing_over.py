"""NumPy takes a step that is not compiled, with a warning; or a strict function refuses it."""

import threading
import warnings

import numpy as np
import pytest

import bitlathe as bl
from tests.python.checks import assert_as_numpy, assert_same, quietly, random_bytes
from tests.python.test_tracing import function_of

X = random_bytes(8, 12)

STEPS = [
    ("y = 1; x if x[0, 0] else y", "np.where"),
    ("y = x[0, 0] & 7; x[0, y : y + 2]", "bl.dynamic_slice"),
    ("y = x[0, 0] & 1; [1, 2][y]", "keep it an array"),
    ("y = x.sum(); int(y)", ".astype"),
    ("y = x.sum(); y.item()", "keep it an array"),
    ("y = x / 99; np.exp(y)", "np.exp is not compiled"),
    ("y = x.T / 3; x @ y", "multiply, and sum"),
    ("y = x / 3; y**2.2", "depend on the machine"),
    ("y = x / 3; y[:, 1:].sum()", "np.ascontiguousarray"),
    ("y = x; np.argsort(y)", 'kind="stable"'),
    ("y = x; np.argpartition(y, 3)", "bl.top_k"),
    ("y = np.partition(x, 3); y", "only the elements at `kth`"),
    ("y = x.astype(np.complex64); y**3", "a complex power"),
    ("y = x + 1; list(map(lambda k: np.sort(y) >> k, range(2)))", "`map` is not compiled"),
    ("y = x.ravel(); y[::2] = y[:48]; y", ".copy()"),
]


def line_of(row):
    statements = row.split("; ")
    return 4 + len(statements) - (statements[-1] == "y")


@pytest.mark.parametrize(("row", "advice"), STEPS)
def test_numpy_takes_the_step_and_says_so_once(client, row, advice):
    assert_as_numpy(client, function_of(row), X, strict=False)
    jitted = client.jit(function_of(row), engine="interpreter")
    with warnings.catch_warnings(record=True, action="always") as caught:
        for x in (X.copy(), ~X):
            jitted(x)
    assert [(it.category, it.filename, it.lineno) for it in caught] == [
        (bl.PerformanceWarning, "row.py", line_of(row))
    ]
    assert advice in str(caught[0].message)


@pytest.mark.parametrize(("row", "advice"), STEPS)
def test_strict_names_the_line_and_a_way_round(client, row, advice):
    with pytest.raises(bl.TraceError, match=rf"^row\.py:{line_of(row)}: ") as caught:
        client.jit(function_of(row), strict=True)(X.copy())
    assert advice in str(caught.value)


def test_compiling_goes_on_after_the_step(client):
    def function(x):
        return (np.log2((x >> 1) + np.float32(1)) * 30).astype(np.uint8) & 0xFE

    jitted = client.jit(function, engine="jit")
    with quietly():
        assert_same(jitted(X), function(X))
    before, after, note = (jitted.explain(X, stage="graph").count(it) for it in ("= shr", "= and", "np.log2"))
    assert (before, after, note) == (1, 1, 1)


def test_a_refusal_cannot_be_swallowed_and_locks_are_released(client):
    lock = threading.Lock()

    def function(x):
        try:
            with lock:
                return np.sin(x + 1)
        except BaseException:
            return x

    with pytest.raises(bl.TraceError, match=r"test_handing_over\.py:\d+: np\.sin(.|\n)*return np\.sin"):
        client.jit(function, strict=True)(X)
    assert not lock.locked()


def test_strict_leaves_numpys_own_errors_as_they_are(client):
    for row, error in [
        ("x + x[0, 1:]", ValueError),
        ("x + 999", OverflowError),
        ("TABLE[:9][x]", IndexError),
    ]:
        with pytest.raises(error) as caught:
            client.jit(function_of(row), strict=True)(X)
        assert type(caught.value) is error


def test_a_warning_that_is_an_error_cannot_change_the_functions_path(client):
    def function(x):
        try:
            return np.sin(x)
        except Exception:
            return None

    with warnings.catch_warnings(action="error"), pytest.raises(bl.PerformanceWarning):
        client.jit(function)(X)


def test_the_engines_refusal_is_numpys_step(client):
    function = function_of("np.pad(x + 1, 2, 'median') >> 1")
    assert_as_numpy(client, function, X, strict=False)
    with pytest.raises(bl.TraceError, match=r"^row\.py:5: .*median"):
        client.jit(function, strict=True)(X)


def test_a_long_loop_of_small_steps_is_left_to_numpy(client):
    def total(x):
        result = x[0]
        for i in range(3000):
            result = result * 3 + x[i % 8]
        return result

    for engine in (None, "interpreter"):
        with pytest.warns(bl.PerformanceWarning, match="too many small steps"):
            assert_same(client.jit(total, engine=engine)(X), total(X))


def test_generators_and_frames_are_left_as_they_are(client):
    def rows(x):
        yield from x + 1

    def named(x):
        total = x.sum()
        return locals()["total"] + eval("total")

    with quietly():
        assert_same(list(client.jit(rows)(X)), list(rows(X)))
        assert_same(client.jit(named)(X), named(X))
    with pytest.raises(bl.TraceError, match="generator"):
        client.jit(rows, strict=True)(X)


def test_a_callee_sees_the_function_as_its_caller(client):
    def function(x):
        warnings.warn("mine", stacklevel=1)
        return x + 1

    with pytest.warns(UserWarning, match="mine") as caught:
        client.jit(function)(X)
    assert (caught[0].filename, caught[0].lineno) == (__file__, function.__code__.co_firstlineno + 1)
