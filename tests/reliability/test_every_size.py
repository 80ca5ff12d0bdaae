"""Each size up to a server's limit works from both clients, whichever way it has to travel."""

import re
import subprocess

import numpy as np
import pytest

import bitlathe as bl
from bench.programs import built
from tests.reliability.harness import MIB, random_bytes
from tests.server.harness import Server


def limits_of(memory):
    """The most bytes of input, and of one message."""
    spare = memory - 128 * MIB
    return int(spare * 15 / 100), int(spare * 10 / 100) // 2


def check_sizes(server, folder, sizes):
    (folder / "f.py").write_text("def f(x): return (x >> 1) ^ x")
    command = [built("bin/bitlathe"), "run", "f.py", "x=x.npy", "-o", "y.npy", "--retries", "0"]
    data = random_bytes(max(sizes))
    with bl.connect(server.tcp_address, shared_memory=False, retries=0) as client:
        gray = client.jit(lambda x: (x >> 1) ^ x)
        for size in sizes:
            x = data[:size]
            assert np.array_equal(gray(x), (x >> 1) ^ x), size
            np.save(folder / "x.npy", x)
            subprocess.run([*command, "--server", server.tcp_address], cwd=folder, check=True)
            assert np.array_equal(np.load(folder / "y.npy"), (x >> 1) ^ x), size


@pytest.mark.parametrize("steps", [4, pytest.param(80, marks=pytest.mark.long)])
@pytest.mark.parametrize("memory", [256 * MIB, 1024 * MIB])
def test_sizes_up_to_the_limit(tmp_path, memory, steps):
    limit, message = limits_of(memory)
    edges = [edge + more for edge in (4 * MIB, message) for more in (0, 1)] + [10**7, 16 * MIB]
    with Server("--memory-bytes", memory) as server:
        check_sizes(server, tmp_path, [*map(int, np.geomspace(1000, limit, steps)), *edges, limit])
        with (
            bl.connect(server.tcp_address, shared_memory=False) as client,
            pytest.raises(bl.ServerError, match=re.escape(f"limit of {limit} (--max-input-bytes)")),
        ):
            client.jit(lambda x: x[::2] + 1)(np.zeros(limit + 1, np.uint8))


def test_a_server_that_takes_only_small_messages(tmp_path):
    with Server("--max-receiving-bytes", "6MiB") as server:
        check_sizes(server, tmp_path, [3 * MIB + 1, 4 * MIB, 9 * MIB])


def test_the_interpreters_temporaries_shut_no_size_out():
    """The output alone fits in what one request may hold, and the interpreter's steps beside it do not."""
    x = random_bytes(200_000)
    with (
        Server("--max-in-flight-bytes", "600KiB") as server,
        bl.connect(server.tcp_address, shared_memory=False) as client,
    ):
        assert np.array_equal(client.jit(lambda x: (x >> 1) ^ (x + 3))(x), (x >> 1) ^ (x + 3))
