"""Corners of Python where putting work off, or skipping the Python, could show."""

import collections
import io
import weakref

import numpy as np
import pandas as pd
import pytest

from tests.python.checks import quietly, random_bytes

Header = collections.namedtuple("Header", "magic version")
SHORT = np.arange(9, dtype=np.uint8)


class Lease:
    """Recycles its memory when it goes."""

    def __init__(self, x):
        self.memory = x.copy()

    def __del__(self):
        self.memory[:] = 0


class Saver:
    def __init__(self, array, log):
        self.array, self.log = array, log

    def __del__(self):
        self.log.append(self.array.tolist())


class Reader:
    position = 5

    def __iter__(self):
        self.position = 0
        return self

    def __next__(self):
        self.position += 1
        return self.position


class Ranked:
    __array_priority__ = 9

    def __array__(self, dtype=None, copy=None):
        return np.ones(1, dtype)

    def __rsub__(self, other):
        return "its own"


class Picture:
    size = (4, 3)

    def __array__(self, dtype=None, copy=None):
        return np.full((3, 4), 255 if dtype == np.uint8 else 999, dtype)


class Static:
    __enter__ = staticmethod(lambda: 2)
    __exit__ = staticmethod(lambda *exception: None)


def memory_that_a_finalizer_recycles(x):
    lease = Lease(x)
    return lease.memory >> 1


def a_finalizer_between_two_writes(x):
    log, y = [], x.copy()
    saver = Saver(y, log)
    y += 1
    del saver
    y += 1
    return y, log


def equal_reads_of_bytes(x, data):
    return data.split(b"-")[0], np.frombuffer(data.split(b"-")[1], np.uint8) + 1


def bytes_inside_tuples(x, data):
    return x + (Header(data[:2], 1) == Header(b"a0", 1)) + (((data[:2],),) == ((b"a1",),))


def a_sum_over_one_reused_array(x):
    spare = np.empty_like(x)
    return sum(np.right_shift(x, k, out=spare) for k in range(3)), sum([0.1] * 10), sum([1, x], 2)


def next_and_iter(x):
    lines = iter(io.StringIO("a\nb\n"))
    return x + next(Reader()), lines.readline(), iter(lines) is lines


def a_loop_over_a_buffer_that_changes(x):
    data, total = bytearray(x.tobytes()), 0
    view = np.frombuffer(data, np.uint8)
    for value in data:
        total += value
        view += 1
    return total


def a_callee_that_reads_the_callers_variables(x):
    limit = x.min()  # noqa: F841
    return len(pd.DataFrame({"a": x}).query("a > @limit"))


def scalars_inside_other_objects(x):
    items = []
    iterator = iter(items)
    items.append(x.sum())
    return (
        slice(x[0] & 3, None).indices(9),
        list(map(repr, iterator)),
        type(x.max().item),
        x.max().item.__name__,
    )


def a_carrier_that_the_function_knows_how_to_handle(x):
    picture = Picture()
    try:
        size = picture.shape
    except AttributeError:
        size = picture.size
    return size, np.asarray(picture, np.uint8), x - Ranked()


def a_static_context_manager(x):
    with Static() as shift:
        return x >> shift


def a_name_that_appears_later(x):
    try:
        return x + LATER
    except NameError:
        return x


FUNCTIONS = [
    value for name, value in globals().copy().items() if getattr(value, "__module__", "") == __name__
]
FUNCTIONS = [value for value in FUNCTIONS if not isinstance(value, type)]


@pytest.mark.parametrize("engine", [None, "interpreter"])
@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_as_the_plain_call(embedded_client, function, engine, monkeypatch):
    jitted = embedded_client.jit(function, engine=engine)
    for turn in range(3):
        given = (random_bytes(99, seed=turn), b"a%d-b%d" % (turn, turn))[: function.__code__.co_argcount]
        with quietly():
            assert repr(jitted(*given)) == repr(function(*given))
        monkeypatch.setitem(globals(), "LATER", turn + 1)


def test_a_table_is_not_written_after_a_line_that_fails(embedded_client):
    count = np.zeros(1, int)

    def look_up(x):
        found = SHORT[x]
        count[0] += 1
        return found

    jitted = embedded_client.jit(look_up, engine="interpreter")
    jitted(np.full(99, 8))
    with pytest.raises(IndexError):
        jitted(np.full(99, 9))
    assert count[0] == 1


def test_a_proxy_is_what_it_stands_for(embedded_client):
    jitted = embedded_client.jit(lambda x, it: x + isinstance(it, Reader), engine="interpreter")
    reader, picture = Reader(), Picture()
    assert [jitted(SHORT, weakref.proxy(it))[0] for it in (picture, reader)] == [0, 1]


def test_equal_dtypes_that_differ(embedded_client):
    jitted = embedded_client.jit(lambda x: x.dtype.metadata["unit"], engine="interpreter")
    with quietly():
        assert [jitted(np.zeros(9, np.dtype("u1", metadata={"unit": it}))) for it in "ms"] == ["m", "s"]
