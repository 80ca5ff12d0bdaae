"""How arrays get to the server and back, and how long results last."""

import asyncio
import os
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bitlathe
from tests.python.checks import assert_same, quietly, random_bytes
from tests.server.harness import Server


def mix(x):
    return (x >> 1) + x[..., :1]


@bitlathe.jit
def decorated(x):
    return x >> 1


def unaligned(x):
    moved = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


LAYOUTS = {
    "plain": lambda x: x,
    "strided": lambda x: x[::2, 1::3],
    "reversed": lambda x: x[::-1, ::-1],
    "column-major": np.asfortranarray,
    "permuted": lambda x: x.reshape(2, -1, x.shape[1]).transpose(2, 0, 1),
    "broadcast": lambda x: np.broadcast_to(x[:1], x.shape),
    "read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype),
    "big-endian": lambda x: x.astype(">u2"),
    "unaligned": unaligned,
    "empty": lambda x: x[:0],
}


def bytes_moved(client, call):
    before = client.stats()
    call()
    after = client.stats()
    return sum(after[key] - before[key] for key in ("received_bytes", "sent_bytes"))


@pytest.mark.parametrize("side", [6, 400])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(client, layout, side):
    x = client.empty((side, side), np.uint16)
    x[...] = random_bytes(side, 2 * side).view(np.uint16)
    for array in (LAYOUTS[layout](x.copy()), LAYOUTS[layout](x)):
        for function in (mix, lambda x: x[::-1].copy()):
            jitted = client.jit(function, strict=True)
            assert_same([jitted(array), jitted(array)], [function(array)] * 2)


def test_a_copy_that_is_shared_among_threads(client):
    x = random_bytes(3, 2001, 1500).T
    assert_same(client.jit(mix, engine="jit")(x), mix(x))


def test_a_memory_map(client, tmp_path):
    x = random_bytes(300, 300)
    np.save(tmp_path / "x.npy", x)
    assert_same(client.jit(mix, strict=True)(np.load(tmp_path / "x.npy", mmap_mode="r")), mix(x))


def test_a_server_is_sent_only_a_small_part_of_a_large_array(server):
    x = random_bytes(4 << 20)
    with bitlathe.connect(server, shared_memory=False) as client:
        jitted = client.jit(lambda x, start: x[start : start + 5000] >> 1, strict=True)
        assert bytes_moved(client, lambda: assert_same(jitted(x, 77), x[77:5077] >> 1)) < 20_000


@pytest.mark.parametrize("array", [np.ones(3, complex), np.array(["a"]), np.ma.array([1, 2], mask=[0, 1])])
def test_arrays_that_cannot_be_resident(client, array):
    with pytest.raises(TypeError, match="not supported"):
        client.put(array)


def test_a_local_server_is_reached_by_shared_memory():
    x = random_bytes(500, 500)
    with Server() as server:
        for address in (f"unix:{server.path}", server.tcp_address):
            with bitlathe.connect(address) as client:
                assert bytes_moved(client, lambda: assert_same(client.jit(mix)(x), mix(x))) < 9999


def test_without_shared_memory(start_server):
    small, large = random_bytes(500, 500), random_bytes(6000, 6000)
    for address, wanted in [(start_server("--max-shared-bytes", 0), True), (start_server(), False)]:
        with bitlathe.connect(address, shared_memory=wanted) as client:
            jitted = client.jit(lambda x, y: (x >> 1, y[0], ~x[::2]), engine="jit")
            for x in (small, large):
                assert_same(jitted(x, small.T), (x >> 1, small.T[0], ~x[::2]))
            assert client.empty(5).shape == (5,)
            assert client.stats()["shared_regions"] == 0
            with pytest.raises(IndexError, match="out of"):
                client.jit(lambda x: np.arange(3)[x[0]])(large)


def test_regions_are_reused(server_client):
    jitted, x = server_client.jit(mix, engine="jit"), random_bytes(700, 700)
    jitted(x)
    assert len({jitted(x).ctypes.data for _ in range(20)}) <= 2


def test_results_last_while_they_are_held(server):
    x = random_bytes(200, 200)
    with bitlathe.connect(server) as client:
        add = client.jit(np.add, engine="auto")
        descriptors = len(os.listdir("/proc/self/fd"))
        held = [add(x, np.uint8(i % 256))[5:].T for i in range(400)]
        assert len(os.listdir("/proc/self/fd")) - descriptors < 400
    del client, add
    for i, view in enumerate(held):
        assert_same(view, (x + np.uint8(i % 256))[5:].T)
        view[0] = 0


@pytest.mark.parametrize("has_run", [False, True])
def test_a_closed_client_says_so(server, has_run):
    with bitlathe.connect(server) as client:
        jitted = client.jit(mix, engine="auto")
        for _ in range(3 * has_run):
            jitted(random_bytes(3))
    with pytest.raises(bitlathe.UnavailableError, match="closed"):
        jitted(random_bytes(3))


def test_resident_tensors(client):
    x = random_bytes(1500, 1000)
    with client.put(x.T) as resident:
        assert (resident.shape, resident.dtype) == ((1000, 1500), np.uint8)
        assert bytes_moved(client, lambda: assert_same(client.jit(mix)(resident), mix(x.T))) < 9999
    with pytest.raises(bitlathe.NotFoundError):
        client.jit(mix)(resident)
    resident.drop()
    assert_same(client.put([1, 2]).get(), np.array([1, 2]))
    assert_same(client.put(np.array([1, 2], ">u2")).get(), np.array([1, 2], np.uint16))


def test_numpy_can_take_a_step_on_a_resident_tensor(client):
    def function(planes):
        planes["y"][0] += 1
        planes["y"].sort()
        return planes["y"], planes["y"][1:], np.median(planes["y"] >> 1)

    x = random_bytes(3, 99)
    with client.put(x) as resident, quietly():
        for _ in range(2):
            same, *rest = client.jit(function)({"y": resident})
            assert same is resident
            assert_same([resident, *rest], function({"y": x}))


def test_a_resident_tensor_in_this_process_expires(embedded_client):
    resident = embedded_client.put([1], lifetime=0.01)
    time.sleep(0.05)
    with pytest.raises(bitlathe.NotFoundError):
        resident.get()


def test_asking_for_an_id_moves_a_tensor_to_a_server(embedded_client, environment, monkeypatch):
    monkeypatch.setenv("PATH", environment["PATH"])
    x = random_bytes(9, 9)
    with embedded_client.put(x) as resident:
        assert resident.id
        with bitlathe.connect(embedded_client.address) as other:
            assert other.stats()["resident_bytes"] >= x.nbytes
        assert_same([embedded_client.jit(mix)(resident), resident.get()], [mix(x), x])


def test_a_resident_tensor_belongs_to_its_server(server_client, server):
    with bitlathe.connect(server) as other, pytest.raises(ValueError, match="resident tensor is on"):
        server_client.jit(mix)(other.put(random_bytes(3)))


def test_arguments_are_written_wherever_they_live(client):
    def accumulate(x, out):
        out[1:] += x[1:]
        return out

    x, jitted = random_bytes(200, 200), client.jit(accumulate, engine="auto")
    shared = client.empty((200, 400), np.uint8)[:, ::2]
    shared[...] = 1
    for out in (np.ones_like(x), shared, client.put(np.ones_like(x))):
        assert jitted(x, out) is out
        assert_same(out, accumulate(x, np.ones_like(x)))
    shared[...], plain = x, x.copy()
    assert_same(jitted(shared, shared[::-1]), accumulate(plain, plain[::-1]))
    with pytest.raises(ValueError, match="read-only"):
        jitted(x, np.broadcast_to(x, x.shape))


def test_explain(client):
    x, jitted = random_bytes(99, 99), client.jit(lambda packed: (packed >> 1) >> 2)
    assert jitted.explain(x, stage="graph").count("shr") == 2
    assert jitted.explain(x).count("shr") == 1
    assert "define" in jitted.explain(x, stage="llvm")
    with pytest.raises(ValueError, match="loops"):
        jitted.explain(x, stage="best")


def test_threads(client):
    table = np.arange(256)[::-1]
    jitted = client.jit(lambda x: table[x], engine="auto")

    def work(seed):
        x = random_bytes(20_000 + seed % 5, seed=seed)
        return jitted(x), table[x]

    with ThreadPoolExecutor(8) as pool:
        for got, wanted in list(pool.map(work, range(100))):
            assert_same(got, wanted)


def test_asyncio(client):
    arrays, jitted = [random_bytes(200, 200, seed=seed) for seed in range(8)], client.jit(mix, engine="auto")

    async def main():
        return await asyncio.gather(*map(jitted.call_async, arrays))

    assert_same(asyncio.run(main()), list(map(mix, arrays)))


def test_pickling(server_client):
    client = server_client
    x, table = random_bytes(9, 9), np.arange(256) * 2
    for function in (mix, lambda x: table[x]):
        jitted = client.jit(function)
        jitted(x)
        assert_same(pickle.loads(pickle.dumps(jitted))(x), function(x))
    assert pickle.loads(pickle.dumps(decorated)) is decorated


def test_a_method(client):
    class Shifter:
        def __init__(self, count):
            self.count = count

        @client.jit
        def apply(self, x):
            return x >> self.count

    x = random_bytes(9)
    assert_same([Shifter(1).apply(x), Shifter(2).apply(x)], [x >> 1, x >> 2])


def test_recovery_after_a_restart(tmp_path_factory):
    path, x = tmp_path_factory.mktemp("s") / "s", random_bytes(300, 300)
    with Server(path=path) as first:
        client = bitlathe.connect(f"unix:{path}")
        jitted, resident = client.jit(mix, engine="auto"), client.put(x)
        jitted(x)
        held = jitted(x)
        first.process.kill()
    with Server(path=path), client:
        assert_same(jitted(x), mix(x))
        assert bytes_moved(client, lambda: assert_same(jitted(held), mix(mix(x)))) < 9999
        with pytest.raises(bitlathe.NotFoundError):
            jitted(resident)


def test_a_forgotten_program_is_sent_again(start_server):
    x = random_bytes(9)
    with bitlathe.connect(start_server("--max-programs", 1)) as client:
        both = [client.jit(function, engine="auto") for function in (np.invert, mix)]
        assert_same([jitted(x) for jitted in both * 2], [~x, mix(x)] * 2)


def test_no_server(tmp_path_factory):
    with pytest.raises(bitlathe.UnavailableError, match="no Bitlathe server answered at unix:"):
        bitlathe.connect(f"unix:{tmp_path_factory.mktemp('s')}/none", connect_timeout=0.1)
