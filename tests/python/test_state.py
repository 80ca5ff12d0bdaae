"""A call sees its arguments as they are now, however they were changed."""

import collections
import copy
import ctypes
import dataclasses
import functools
import io
import logging
import operator
import pathlib
import struct
import threading
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bitlathe as bl
from tests.python.checks import assert_same, random_bytes

X = random_bytes(9)


class Plain:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    @property
    def twice(self):
        return 2 * self.b

    def shift(self, x):
        return x >> self.b

    __call__ = shift


class Slotted:
    __slots__ = ("b", "unset")


class Forwarding:
    def __init__(self):
        self.inner = Plain()

    def __getattr__(self, name):
        return getattr(object.__getattribute__(self, "inner"), name)


class Listed(list):
    pass


@dataclasses.dataclass(unsafe_hash=True)
class Record:
    b: int = dataclasses.field(default=0, compare=False)


@dataclasses.dataclass(frozen=True)
class Frozen:
    b: object


class Structure(ctypes.Structure):
    _fields_ = (("b", ctypes.c_int),)


def counted(client, function):
    traces = []
    return client.jit(lambda *args: traces.append(1) or function(*args)), traces


HOLDERS = {
    **{kind.__name__: kind for kind in (Plain, Slotted, Forwarding, Listed, Record, Structure)},
    "namespace": types.SimpleNamespace,
    "class": lambda: type("Options", (), {}),
    "module": lambda: types.ModuleType("options"),
    "function": lambda: lambda: None,
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_an_attribute_that_changes(client, holder):
    (shift, traces), c = counted(client, lambda x, c: x >> c.b), HOLDERS[holder]()
    for c.b in (1, 3, 3, 1):
        assert_same(shift(X, c), X >> c.b)
    assert len(traces) == 2


READS = {
    "property": lambda c: c.twice,
    "compiled code": operator.attrgetter("b"),
    "vars": lambda c: vars(c)["b"],
    "copy": lambda c: copy.copy(c).b,
    "cycle": lambda c: c.ring[0][0][1].b,
    "nested": lambda c: c.frozen.b["owner"].b,
    "bound method": lambda c: c.method(64),
    "partial": lambda c: c.partial(),
    "branch": lambda c: c.b if c.b == 1 else c.twice,
    "beside a lock and a logger": lambda c: c.log.debug("%s", c.lock.locked()) or c.b + len(c.path.name),
}


@pytest.mark.parametrize("way", READS)
def test_ways_of_reading(client, way):
    c, ring = Plain(), []
    ring += [ring, c]
    c.ring, c.frozen, c.method = ring, Frozen(collections.OrderedDict(owner=c)), c.shift
    c.partial, c.path = functools.partial(c.shift, 64), pathlib.Path("a")
    c.log, c.lock = logging.getLogger("decoder"), threading.Lock()
    add, traces = counted(client, lambda x, c: x + READS[way](c))
    for c.b in (1, 3, 1, 3):
        assert_same(add(X, c), X + READS[way](c))
    assert len(traces) == 2
    assert "__getattribute__" not in vars(Plain)


def test_methods(client):
    class Decoder:
        shift = 0

        @client.jit
        def decode(self, x):
            return self.table[x >> self.shift]

    decoder = Decoder()
    decoder.table = np.arange(256)
    assert_same(decoder.decode(X), decoder.table[X])
    Decoder.shift = 1
    assert_same(decoder.decode(X), decoder.table[X >> 1])
    decoder.shift = 3
    assert_same(decoder.decode(X), decoder.table[X >> 3])
    decoder.table *= 2
    assert_same(decoder.decode(X), decoder.table[X >> 3])


def test_a_jitted_bound_method_or_callable_object(client):
    c = Plain()
    for jitted in map(client.jit, (c.shift, c, functools.partial(c.shift))):
        for c.b in (1, 3):
            assert_same(jitted(X), X >> c.b)


THROUGH_THE_CLASS = {
    "type": lambda c: type(c).b,
    "__class__": lambda c: c.__class__.b,
    "super": lambda c: c.inherited(),
    "class method": lambda c: c.shared(),
}


@pytest.mark.parametrize("way", THROUGH_THE_CLASS)
def test_a_class_attribute_that_changes(client, way):
    class Base:
        @classmethod
        def shared(cls):
            return cls.b

    class Derived(Base):
        def inherited(self):
            return super().b

    (shift, traces), c = counted(client, lambda x, c: x >> THROUGH_THE_CLASS[way](c)), Derived()
    for Base.b in (1, 3, 1):
        assert_same(shift(X, c), X >> Base.b)
    assert len(traces) == 2


def test_a_descriptor_that_keeps_the_values(client):
    class Field:
        def __init__(self):
            self.values = weakref.WeakKeyDictionary()

        def __get__(self, instance, owner):
            return self.values[instance]

        def __set__(self, instance, value):
            self.values[instance] = value

    shift, c = client.jit(Plain.shift), type("Options", (), {"b": Field()})()
    for c.b in (1, 3):
        assert_same(shift(c, X), X >> c.b)


def test_classes_and_callables_within_a_class(client):
    class Options:
        shift = Plain(b=0)

        class Audio:
            b = 0

    decode = client.jit(lambda x, options: options.shift(x) + options.Audio.b)
    for Options.shift.b, Options.Audio.b in [(1, 1), (2, 1), (2, 2)]:
        assert_same(decode(X, Options), (X >> Options.shift.b) + Options.Audio.b)


def test_a_struct_can_read_a_header(client):
    class Decoder:
        header = struct.Struct("<H")

    decode, traces = counted(client, lambda data, c: np.frombuffer(data, "u1") + c.header.unpack(data[:2])[0])
    decoder = Decoder()
    for _ in range(2):
        assert_same(decode(b"\2\0\5", decoder), np.uint8([4, 2, 7]))
    assert len(traces) == 2  # One to learn that the bytes are needed.


def test_attributes_that_are_not_read_do_not_count(client):
    c = Plain(b=1, frames=np.zeros(99), file=io.BytesIO(), kernel=client.jit(lambda x: x + 1))
    shift, traces = counted(client, lambda x, c: c.kernel(c.shift(x)))
    for c.calls in range(3):
        c.frames += 1
        assert_same(shift(X, c), (X >> 1) + 1)
    assert len(traces) == 1


def test_equal_objects_share_a_trace_only_if_they_trace_alike(client):
    scale, traces = counted(client, lambda x, c: x * c.b)
    for b in (1, 1, 1.0, True, 0.0, -0.0):
        assert_same(scale(X, Frozen(b)), X * b)
    assert len(traces) == 5


def test_objects_that_differ_only_in_identity(client):
    shifts = {Plain(): 1, Plain(): 2}
    shift = client.jit(lambda x, c: x >> shifts[c])
    for c, by in shifts.items():
        assert_same(shift(X, c), X >> by)


def advance(x, c):
    c.b += 1
    return x >> c.b


def test_a_function_that_changes_what_it_reads_runs_every_time(client):
    jitted, c = client.jit(advance), Plain()
    for _ in range(2):
        c.b = 0
        assert_same([jitted(X, c), jitted(X, c)], [X >> 1, X >> 2])


def test_state_that_is_out_of_sight(client):
    read, file = client.jit(lambda x, file: x >> file.read(1)[0]), io.BytesIO(b"\1\2")
    assert_same([read(X, file), read(X, file)], [X >> 1, X >> 2])
    noise = client.jit(lambda x, rng: x + rng.integers(0, 99, 9))
    ours, numpys = np.random.default_rng(0), np.random.default_rng(0)
    for _ in range(2):
        assert_same(noise(X, ours), X + numpys.integers(0, 99, 9))


def test_a_module_that_is_a_generator(client):
    noise = client.jit(lambda x, rng: x + rng.randint(0, 2**62, 9))
    assert not np.array_equal(noise(X, np.random), noise(X, np.random))


@pytest.mark.parametrize("add", [operator.add, operator.iadd])
def test_an_accumulator_is_refused_rather_than_stale(client, add):
    def accumulate(x, c):
        c.total = add(c.total.copy(), x)
        return c.total

    jitted, c = client.jit(accumulate), Plain(total=np.zeros_like(X))
    assert_same(jitted(X, c), X)
    with pytest.raises(bl.TraceError, match="store it outside"):
        jitted(X, c)


CHANGES = {
    "count": lambda s: operator.setitem(s, "n", s["n"] + 1),
    "store": lambda s: s.update(last=s["planes"][0]),
    "pop": lambda s: s["planes"].pop(),
    "reorder": lambda s: s["planes"].reverse(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_a_given_list_or_dict_is_refused(client, change):
    with pytest.raises(bl.TraceError, match=r"test_state.py:\d+: the function changes a list or a dict"):
        client.jit(CHANGES[change])({"n": 0, "planes": [X, X + 1]})


def test_an_array_in_a_dict_may_be_changed_in_place(client):
    def halve(planes):
        planes["y"] >>= 1
        planes["y"][1:] += 1

    ours, numpys = {"y": X.copy()}, {"y": X.copy()}
    client.jit(halve)(ours)
    halve(numpys)
    assert_same(ours["y"], numpys["y"])


def test_another_threads_use_of_the_object_does_not_count(client):
    def count():
        c.calls += 1

    def shift(x, c, n):
        with ThreadPoolExecutor() as pool:
            pool.submit(count).result()
        return c.shift(x)[:n]

    jitted, c = client.jit(shift), Plain(b=1, calls=0)
    for _ in range(3):
        assert_same(jitted(X, c, np.int64(2)), X[:2] >> 1)
    assert c.calls == 2  # One trace to learn that `n` is needed, and one with it.


def test_a_change_is_not_made_twice_to_learn_an_inputs_value(client):
    with pytest.raises(bl.TraceError, match="changed an argument's state"):
        client.jit(lambda x, c, n: advance(x, c)[:n])(X, Plain(b=0), np.int64(2))


def test_threads_trace_with_objects_of_one_class(client):
    shift = client.jit(Plain.shift)

    def work(start):
        c = Plain()
        for c.b in range(start, 8):
            assert_same(shift(c, X), X >> c.b)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert "__getattribute__" not in vars(Plain)
