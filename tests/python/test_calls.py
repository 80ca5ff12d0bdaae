"""How arrays get to the server and back, and how long results last."""

import asyncio
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bitlathe
from tests.python.checks import assert_same, random_bytes
from tests.server.harness import Server


def mix(x):
    return (x >> 1) + x[..., :1]


@bitlathe.jit
def decorated(x):
    return x >> 1


class Exporter:
    """Offers DLPack and nothing else."""

    def __init__(self, array):
        self.__dict__["_array"] = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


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
        assert_same(client.jit(mix)(array), mix(array))
        assert_same(client.jit(lambda x: x[::-1])(array), array[::-1])


def test_a_copy_that_is_shared_among_threads(client):
    x = random_bytes(3, 2001, 1500).T
    assert_same(client.jit(mix, engine="jit")(x), mix(x))


def test_memory_maps_and_dlpack(client, tmp_path):
    x = random_bytes(300, 300)
    np.save(tmp_path / "x.npy", x)
    for array in (np.load(tmp_path / "x.npy", mmap_mode="r"), Exporter(x)):
        assert_same(np.from_dlpack(client.jit(mix)(array)), mix(x))


@pytest.mark.parametrize("array", [np.ones(3, complex), np.array(["a"]), np.ma.array([1, 2], mask=[0, 1])])
def test_unsupported_arrays(client, array):
    with pytest.raises(TypeError, match="not supported"):
        client.jit(mix)(array)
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
            with pytest.raises(bitlathe.RefusedError, match="out of"):
                client.jit(lambda x: np.arange(3)[x[0]])(large)


def test_regions_are_reused(client):
    jitted, x = client.jit(mix), random_bytes(700, 700)
    assert len({jitted(x).ctypes.data for _ in range(20)}) <= 2


def test_results_last_while_they_are_held(server):
    x = random_bytes(200, 200)
    with bitlathe.connect(server) as client:
        add = client.jit(np.add)
        descriptors = len(os.listdir("/proc/self/fd"))
        held = [add(x, np.uint8(i % 256))[5:].T for i in range(400)]
        assert len(os.listdir("/proc/self/fd")) - descriptors < 400
    del client, add
    for i, view in enumerate(held):
        assert_same(view, (x + np.uint8(i % 256))[5:].T)
        view[0] = 0


def test_a_closed_client_says_so(server):
    with bitlathe.connect(server) as client:
        jitted = client.jit(mix)
    with pytest.raises(bitlathe.UnavailableError, match="closed"):
        jitted(random_bytes(3))


def test_resident_tensors(client):
    x = random_bytes(1500, 1000)
    with client.put(x.T) as resident:
        assert (resident.shape, resident.dtype) == ((1000, 1500), np.uint8)
        assert bytes_moved(client, lambda: assert_same(client.jit(mix)(resident), mix(x.T))) < 9999
        assert_same(pickle.loads(pickle.dumps(resident)).get(), x.T)
    with pytest.raises(bitlathe.NotFoundError):
        client.jit(mix)(resident)
    resident.drop()
    assert_same(client.put([1, 2]).get(), np.array([1, 2]))
    assert_same(client.put(np.array([1, 2], ">u2")).get(), np.array([1, 2], np.uint16))


def test_a_resident_tensor_belongs_to_its_server(client, server):
    with bitlathe.connect(server) as other, pytest.raises(ValueError, match="resident tensor is on"):
        client.jit(mix)(other.put(random_bytes(3)))


def test_arguments_are_written_wherever_they_live(client):
    def accumulate(x, out):
        out[1:] += x[1:]
        return out

    x, jitted = random_bytes(200, 200), client.jit(accumulate)
    shared = client.empty((200, 400), np.uint8)[:, ::2]
    shared[...] = 1
    for out in (np.ones_like(x), shared, client.put(np.ones_like(x))):
        assert jitted(x, out) is out
        assert_same(out, accumulate(x, np.ones_like(x)))
    with pytest.raises(ValueError, match="shares memory"):
        jitted(x, x[::-1])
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
    jitted = client.jit(lambda x: table[x])

    def work(seed):
        x = random_bytes(20_000 + seed % 5, seed=seed)
        return jitted(x), table[x]

    with ThreadPoolExecutor(8) as pool:
        for got, wanted in list(pool.map(work, range(100))):
            assert_same(got, wanted)


def test_asyncio(client):
    arrays, jitted = [random_bytes(200, 200, seed=seed) for seed in range(8)], client.jit(mix)

    async def main():
        return await asyncio.gather(*map(jitted.call_async, arrays))

    assert_same(asyncio.run(main()), list(map(mix, arrays)))


def test_pickling(client):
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
        jitted, resident = client.jit(mix), client.put(x)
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
        both = [client.jit(np.invert), client.jit(mix)]
        assert_same([jitted(x) for jitted in both * 2], [~x, mix(x)] * 2)


def test_no_server(tmp_path_factory):
    with pytest.raises(bitlathe.UnavailableError, match="no Bitlathe server answered at unix:"):
        bitlathe.connect(f"unix:{tmp_path_factory.mktemp('s')}/none", connect_timeout=0.1)
