"""Bytes, memory maps and other buffers are inputs, and still act as what they are."""

import array
import ctypes
import gc
import mmap

import numpy as np
import pytest

import bitlathe as bl
from tests.differential.tables import rows
from tests.python.checks import assert_same, random_bytes, runs_of
from tests.python.test_tracing import function_of

pytestmark = pytest.mark.filterwarnings("ignore::bitlathe.PerformanceWarning")

LARGE = 1 << 17


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory[:] = data
    return memory


def c_array(element):
    return lambda data: (element * (len(data) // ctypes.sizeof(element))).from_buffer_copy(data)


WRITABLE = {
    "mmap": mapped,
    "bytearray": bytearray,
    "array": lambda data: array.array("H", data),
    "ctypes": c_array(ctypes.c_int16),
    "characters": c_array(ctypes.c_char),
    "memoryview": lambda data: memoryview(bytearray(data)),
}
KINDS = {"bytes": bytes, **WRITABLE}


def filled(kind, size, seed=0):
    return KINDS[kind](random_bytes(size, seed=seed).tobytes())


@pytest.mark.parametrize("size", [8, LARGE])
@pytest.mark.parametrize("kind", KINDS)
def test_one_trace_serves_all_contents(client, kind, size):
    def function(buffer):
        return np.frombuffer(buffer, np.uint8) >> 4

    high, buffer = client.jit(function, strict=True), filled(kind, size)
    with runs_of(function) as runs:
        assert_same(high(buffer), random_bytes(size) >> 4)
        if kind in WRITABLE:
            np.frombuffer(buffer, np.uint8)[:] = random_bytes(size, seed=1)
            assert_same(high(buffer), random_bytes(size, seed=1) >> 4)
        assert_same(high(filled(kind, size, 2)), random_bytes(size, seed=2) >> 4)
    assert len(runs) == 1 or isinstance(buffer, ctypes.Array)


WITHOUT_READING = rows("""
    np.frombuffer(x[4:], ">u2") + np.int32(len(x)), np.frombuffer(x, "u1", 4, 2)
    np.frombuffer(memoryview(x)[2:6], "u1"), np.frombuffer(bytes(x), "u4"), np.asarray(memoryview(x)) >> 1
    a = np.frombuffer(bytearray(x), "u1"); a >>= 1; a, isinstance(x, bytes), type(x) is bytearray
""")


@pytest.mark.parametrize("row", WITHOUT_READING)
@pytest.mark.parametrize("kind", ["bytes", "bytearray", "mmap", "array", "memoryview"])
def test_large_buffers_are_sliced_and_converted(client, kind, row):
    function, buffer = function_of(row), filled(kind, LARGE)
    assert_same(client.jit(function, engine="interpreter")(buffer), function(filled(kind, LARGE)))
    assert bytes(buffer) == bytes(filled(kind, LARGE))


@pytest.mark.parametrize("kind", ["bytearray", "mmap", "array", "ctypes", "memoryview"])
def test_numpy_takes_a_buffer_for_an_array(client, kind):
    function, buffer = (
        function_of("a = np.asarray(x); a + x, np.add(x, 1), TABLE[:1] * x"),
        filled(kind, LARGE),
    )
    assert_same(client.jit(function, engine="interpreter")(buffer), function(buffer))


@pytest.mark.parametrize(
    "row", ["a = np.frombuffer(x, 'u1'); a >>= 1; a", "x[0] ^= 1; np.frombuffer(x, 'u1')"]
)
@pytest.mark.parametrize("kind", ["bytearray", "mmap", "array", "ctypes", "memoryview"])
def test_every_call_writes_to_the_buffer(client, kind, row):
    function = function_of(row)
    jitted, ours, numpys = client.jit(function, engine="interpreter"), filled(kind, 8), filled(kind, 8)
    for _ in range(3):
        assert_same(jitted(ours), function(numpys))
        assert bytes(ours) == bytes(numpys)


READ_IN_PYTHON = rows("""
    np.uint8(x == b"u2"), np.uint8(b"u2" != x)
    np.int64(x[1] << 8)
    np.int64(sum(x))
    np.int64(int.from_bytes(x, "big"))
    import struct; np.int64(struct.unpack_from(">H", x))
    np.uint8(x in b"u1 u2")
    np.int64(len(b"".join([x, b"u" + x]).strip(b"u2")))
    np.int64(x.decode().count("2"))
    np.int64(f"{x}".count("2"))
""")


@pytest.mark.parametrize("row", READ_IN_PYTHON)
def test_python_may_read_a_buffer(client, row):
    function = function_of(row)
    jitted, changing = client.jit(function, engine="interpreter"), bytearray(2)
    for option in (b"u2", b"u4", b"u2"):
        changing[:] = option
        assert_same(jitted(option), function(option))
        assert_same(jitted(changing), function(changing))
    assert_same(jitted(bytes(LARGE)), function(bytes(LARGE)))


def test_bytes_as_an_option(client):
    x = random_bytes(8)
    jitted = client.jit(lambda x, kind: (x.view(kind) >> {b"u2": 1, b"u4": 2}[kind], kind))
    for kind, shift in [(b"u2", 1), (b"u4", 2)]:
        result, echo = jitted(x, kind)
        assert_same(result, x.view(kind) >> shift)
        assert (type(echo), echo) == (bytes, kind)


def test_a_memory_map_is_read_from_its_position_and_can_be_closed(client):
    halves = client.jit(lambda memory: np.frombuffer(memory[:2], "u1") + np.frombuffer(memory[2:], "u1"))
    with mapped(b"\1\2\3\4") as memory:
        assert halves(memory).tolist() == [4, 6]
    with mapped(b"\1\2\3\4") as memory:
        read = client.jit(lambda memory: np.frombuffer(memory.read(2), "u1") + 1)
        assert [read(memory).tolist() for _ in range(2)] == [[2, 3], [4, 5]]


def test_the_bytes_of_an_array_can_be_compared(client):
    jitted = client.jit(lambda x: x + (x.tobytes() == b"\0"))
    assert_same([jitted(np.uint8([0])), jitted(np.uint8([5]))], [np.uint8([1]), np.uint8([5])])


def test_a_buffer_can_be_made_resident(client):
    with client.put(b"\1\2") as resident:
        assert_same(resident.get(), np.uint8([1, 2]))


def test_a_map_can_be_closed_after_a_call_or_a_refusal(client):
    gc.disable()
    try:
        with mapped(b"abcd") as memory:
            assert client.jit(lambda data: data[:2])(memory) == b"ab"
        with pytest.raises(bl.TraceError, match="branch"), mapped(bytes(LARGE)) as memory:
            client.jit(lambda data: not np.frombuffer(data, "u1").any(), strict=True)(memory)
    finally:
        gc.enable()


def test_asking_whether_bytes_are_a_file_does_not_read_them(client):
    def load(source):
        return np.frombuffer(source.read() if hasattr(source, "read") else source, np.uint8) + 1

    assert_same(client.jit(load)(bytes(LARGE)), np.ones(LARGE, np.uint8))
