"""A call sees everything as it is now. Its Python is skipped only if nothing that it read has changed."""

import collections
import copy
import ctypes
import dataclasses
import enum
import functools
import gc
import io
import logging
import operator
import os
import pathlib
import struct
import threading
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.python import other_module
from tests.python.checks import assert_same, random_bytes, runs_of

X = random_bytes(9)
SHIFT, SIZES, LEVELS, WIDE = 2, {"low": (1, 2.5)}, np.arange(16, dtype=np.int8), np.arange(9000)


@pytest.fixture
def jit(client):
    """With an engine named, the plain function is never run in its place."""
    return client.jit(engine="interpreter")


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


class Gain(float):
    pass


class Mode(enum.IntEnum):
    LOW, HIGH = 1, 3


def reads_globals(x):
    codes = other_module.two_bit_codes(x >> SHIFT)
    return LEVELS[codes] * SIZES["low"][1] + WIDE[x][:, None] + Mode.HIGH.value


def test_a_function_of_numbers_helpers_and_tables_is_replayed(jit, monkeypatch):
    jitted = jit(reads_globals)
    jitted(X)
    WIDE[:9] += 1  # A large array is an input, so its contents need no new trace.
    with runs_of(reads_globals) as runs:
        replayed = jitted(~X)
    assert not runs
    assert_same(replayed, reads_globals(~X))
    for change in [
        lambda: monkeypatch.setitem(globals(), "SHIFT", 3),
        lambda: monkeypatch.setitem(SIZES, "low", (1, -0.0)),
        lambda: monkeypatch.setitem(SIZES, "low", (1, 0.0)),
        lambda: monkeypatch.setitem(SIZES, "low", (1, 2)),
        lambda: LEVELS.fill(3),
        lambda: monkeypatch.setattr(other_module, "two_bit_codes", lambda x: x[:, None] & 1),
    ]:
        change()
        assert_same(jitted(X), reads_globals(X))


GUARDED = {
    **{kind.__name__: kind for kind in (Plain, Slotted, Record, Forwarding)},
    "namespace": types.SimpleNamespace,
    "class": lambda: type("Options", (), {}),
    "module": lambda: types.ModuleType("options"),
    "function": lambda: lambda: None,
}
HOLDERS = {**GUARDED, **{kind.__name__: kind for kind in (Listed, Structure)}}


@pytest.mark.parametrize("holder", HOLDERS)
def test_an_attribute_that_changes(jit, holder):
    def shift(x, c):
        return x >> c.b

    jitted, c = jit(shift), HOLDERS[holder]()
    with runs_of(shift) as runs:
        for c.b in (1, 3, 3, 1):
            assert_same(jitted(X, c), X >> c.b)
    assert len(runs) == 2 or holder not in GUARDED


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
def test_ways_of_reading(jit, way):
    c, ring = Plain(), []
    ring += [ring, c]
    c.ring, c.frozen, c.method = ring, Frozen(collections.OrderedDict(owner=c)), c.shift
    c.partial, c.path = functools.partial(c.shift, 64), pathlib.Path("a")
    c.log, c.lock = logging.getLogger("decoder"), threading.Lock()
    add = jit(lambda x, c: x + READS[way](c))
    for c.b in (1, 3, 1, 3):
        assert_same(add(X, c), X + READS[way](c))


def test_methods(jit):
    class Decoder:
        shift = 0

        @jit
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


def test_a_jitted_bound_method_or_callable_object(jit):
    c = Plain()
    for jitted in map(jit, (c.shift, c, functools.partial(c.shift))):
        for c.b in (1, 3):
            assert_same(jitted(X), X >> c.b)


THROUGH_THE_CLASS = {
    "type": lambda c: type(c).b,
    "__class__": lambda c: c.__class__.b,
    "super": lambda c: c.inherited(),
    "class method": lambda c: c.shared(),
}


@pytest.mark.parametrize("way", THROUGH_THE_CLASS)
def test_a_class_attribute_that_changes(jit, way):
    class Base:
        @classmethod
        def shared(cls):
            return cls.b

    class Derived(Base):
        def inherited(self):
            return super().b

    def shift(x, c):
        return x >> THROUGH_THE_CLASS[way](c)

    jitted, c = jit(shift), Derived()
    with runs_of(shift) as runs:
        for Base.b in (1, 3, 1):
            assert_same(jitted(X, c), X >> Base.b)
    assert len(runs) == 2


def test_a_descriptor_that_keeps_the_values(jit):
    class Field:
        def __init__(self):
            self.values = weakref.WeakKeyDictionary()

        def __get__(self, instance, owner):
            return self.values[instance]

        def __set__(self, instance, value):
            self.values[instance] = value

    shift, c = jit(Plain.shift), type("Options", (), {"b": Field()})()
    for c.b in (1, 3):
        assert_same(shift(c, X), X >> c.b)


def test_a_bases_own_getattribute_is_kept(jit):
    class Doubling:
        def __getattribute__(self, name):
            value = object.__getattribute__(self, name)
            return 2 * value if name == "b" else value

    class Both(Plain, Doubling):
        pass

    assert_same(jit(Plain.shift)(Both(b=1), X), X >> 2)


def test_a_struct_can_read_a_header(jit):
    header = struct.Struct("<H")

    def decode(data):
        return np.frombuffer(data, "u1") + header.unpack(data[:2])[0]

    jitted = jit(decode)
    with runs_of(decode) as runs:
        got = [jitted(data) for data in (b"\2\0\5", b"\2\0\6", b"\3\0\6")]
    assert_same(got, [np.uint8([4, 2, 7]), np.uint8([4, 2, 8]), np.uint8([6, 3, 9])])
    assert len(runs) == 2


def test_attributes_that_are_not_read_do_not_count(jit):
    def shift(x, c):
        return c.kernel(c.shift(x))

    jitted, c = jit(shift), Plain(b=1, frames=np.zeros(99), file=io.BytesIO(), kernel=jit(lambda x: x + 1))
    with runs_of(shift) as runs:
        for c.calls in range(3):
            c.frames += 1
            assert_same(jitted(X, c), (X >> 1) + 1)
    assert len(runs) == 1


def test_equal_numbers_of_other_types_are_told_apart(jit):
    scale = jit(lambda x, c: x * c.b)
    for b in (
        1,
        1,
        1.0,
        True,
        0.0,
        -0.0,
        np.uint8(2),
        np.uint8(3),
        np.int16(3),
        [2],
        Mode.LOW,
        Gain(2),
        Gain(3),
    ):
        assert_same(scale(X, Frozen(b)), X * b)


def test_objects_that_differ_only_in_identity(jit):
    shifts = {Plain(): 1, Plain(): 2}
    shift = jit(lambda x, c: x >> shifts[c])
    for c, by in shifts.items():
        assert_same(shift(X, c), X >> by)


def test_an_argument_that_is_one_of_the_functions_own_constants(jit):
    def add(data):
        return np.frombuffer(data, "u1") + np.frombuffer(b"ab", "u1")

    jitted = jit(add)
    for data in (next(it for it in add.__code__.co_consts if it == b"ab"), b"cd"):
        assert_same(jitted(data), add(data))


def test_a_replay_keeps_no_argument_alive(jit):
    c, x, jitted = Plain(b=1), X.copy(), jit(lambda x, c: np.copyto(x[1:], c.shift(x)[1:]))
    jitted(x, c)
    references = weakref.ref(c), weakref.ref(x)
    gc.disable()
    try:
        del c, x
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()


def test_side_effects_happen_at_every_call(jit, capsys):
    def advance(x, c, log):
        c.b += 1
        log["seen"].append(x.max())
        print(f"{x[0]:03}")
        return x >> c.b

    jitted, c, log = jit(advance), Plain(b=0), {"seen": []}
    assert_same([jitted(X, c, log), jitted(X, c, log)], [X >> 1, X >> 2])
    assert [(type(it), it) for it in log["seen"]] == [(np.uint8, X.max())] * 2
    assert capsys.readouterr().out == f"{X[0]:03}\n" * 2


def test_files_the_environment_and_random_state_are_read_again(jit, tmp_path, monkeypatch):
    read, file = jit(lambda x, file: x >> file.read(1)[0]), io.BytesIO(b"\1\2")
    assert_same([read(X, file), read(X, file)], [X >> 1, X >> 2])
    load, path = jit(lambda: np.fromfile(str(path), np.uint8) >> int(os.environ["BY"])), tmp_path / "x"
    for by in (1, 2):
        monkeypatch.setenv("BY", str(by))
        (X + by).tofile(path)
        assert_same(load(), (X + by) >> by)
    noise = jit(lambda x: x + np.random.randint(0, 2**62, 9))  # noqa: NPY002
    assert not np.array_equal(noise(X), noise(X))


@pytest.mark.parametrize("add", [operator.add, operator.iadd])
def test_an_accumulator(jit, add):
    def accumulate(x, c):
        c.total = add(c.total, x)
        return c.total

    jitted, c = jit(accumulate), Plain(total=np.zeros_like(X))
    for count in (1, 2, 3):
        assert jitted(X, c) is c.total
        assert_same(c.total, X * count)


CHANGES = {
    "count": lambda s: operator.setitem(s, "n", s["n"] + 1),
    "store": lambda s: s.setdefault("last", s["planes"][0] + 1),
    "pop": lambda s: s["planes"].pop(),
    "reorder": lambda s: s["planes"].reverse(),
    "extend": lambda s: s["planes"].extend(plane >> 1 for plane in s["planes"][:2]),
    "in place": lambda s: operator.irshift(s["planes"][0], 1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_given_list_or_dict_is_changed(jit, change):
    jitted = jit(CHANGES[change])
    ours, plain = ({"n": 0, "planes": [X.copy(), X + 1]} for _ in range(2))
    for _ in range(2):
        assert repr(jitted(ours)) == repr(CHANGES[change](plain))
        assert repr(ours) == repr(plain)


def test_another_thread_never_sees_an_array_before_it_is_filled(jit):
    shelf, seen = {}, []

    def store(x, done):
        shelf["x"] = x + 1
        while not done:
            pass

    def watch(done):
        while "x" not in shelf:
            pass
        seen.append(shelf["x"].copy())
        done.append(True)

    done = []
    with ThreadPoolExecutor(1) as pool:
        pool.submit(watch, done)
        jit(store)(X, done)
    assert_same(seen, [X + 1])


def test_threads_trace_with_objects_of_one_class(jit):
    shift = jit(Plain.shift)

    def work(start):
        c = Plain()
        for c.b in range(start, 8):
            assert_same(shift(c, X), X >> c.b)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
