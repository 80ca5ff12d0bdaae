"""Has concurrent clients compile distinct kernels, and checks that what the server holds levels off."""

import argparse
import itertools
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np

from tests.reliability.harness import (
    INCREMENT,
    JIT,
    MIB,
    check,
    chunked,
    memory_bytes,
    process_status,
    random_bytes,
    workers,
)
from tests.server.harness import SERVICE, Server, function, inline, layout, refused, tensor

CLIENTS = 4
SAMPLES = 21
# A constant is part of a kernel's code, so each number makes a kernel of its own.
FORMS = [
    "(x >> 3) ^ {}",
    "x[::2] * {} + x[1::2]",
    "np.where(x > {}, x, ~x)",
    "(x + {}).astype(np.float32) * 0.5",
    "(x ^ {}).reshape(-1, 64).max(axis=1)",
]
# How far the last third of the run may rise above the middle third.
ALLOWANCES = {"resident MiB": 8, "workers' MiB": 8, "mappings": 100, "descriptors": 8, "threads": 8}


def use_everything_else(server, number):
    x = random_bytes(100_000 + number % 977 * 1000, number)
    check(server, "x[::-1] >> 1", x)
    assert (
        b"".join(part.chunk for part in server.ExecuteStream(chunked(x, max_inline_bytes=1)))
        == (x + 1).tobytes()
    )

    resident = server.PutTensor([{"tensor": tensor(x)}])
    shared, region_id, connection = server.region(x.size)
    with connection:
        inputs = [{"name": "x", "resident_id": resident.id}]
        destinations = [{"region_id": region_id, "layout": layout("u1", x.size)}]
        server.Execute(program=INCREMENT, inputs=inputs, destinations=destinations)
        assert np.array_equal(shared, x + 1)
    server.DropTensor(id=resident.id)

    with refused("INVALID_ARGUMENT", "index"):
        server.Execute(program=function(f"f(x): return x[{10**7 + number}]"), inputs=inline(x=x))
    with grpc.insecure_channel(server.tcp_address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        channel.unary_unary(f"/{SERVICE}/Ping")(b"")


def serve_one(server, number):
    x = random_bytes(1024 * (1 + number % 7), number).view(np.uint32)
    check(server, FORMS[number % len(FORMS)].format(1000 + 2 * number + 1), x, options=JIT)
    if number % 50 == 0:
        use_everything_else(server, number)


def measure(server):
    pid = server.process.pid
    return {
        "resident MiB": memory_bytes(pid, "VmRSS") // MIB,
        "workers' MiB": sum(memory_bytes(worker, "VmRSS") for worker in workers(server)) // MIB,
        "mappings": len(Path(f"/proc/{pid}/maps").read_text().splitlines()),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "threads": int(process_status(pid)["Threads"]),
    }


def soak(kernels, *flags):
    """Gives the measures that were still growing."""
    samples = []
    with (
        tempfile.TemporaryDirectory() as cache,
        Server("--cache-dir", cache, "--max-cache-bytes", "8MiB", *flags) as server,
        ThreadPoolExecutor(CLIENTS) as clients,
    ):
        for start, end in itertools.pairwise(np.linspace(0, kernels, SAMPLES + 1, dtype=int).tolist()):
            list(clients.map(lambda number: serve_one(server, number), range(start, end)))
            samples.append(measure(server))
            print(
                f"{end:7} kernels: ", ", ".join(f"{n} {name}" for name, n in samples[-1].items()), flush=True
            )
        stats = server.GetStats()
    assert stats.kernel_compiles >= kernels and stats.compile_failures == 0, stats
    middle, last = samples[SAMPLES // 3 : -SAMPLES // 3], samples[-SAMPLES // 3 :]
    return [
        name
        for name, allowance in ALLOWANCES.items()
        if max(sample[name] for sample in last) > max(sample[name] for sample in middle) + allowance
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=70_000)
    growing = soak(parser.parse_args().kernels)
    sys.exit(f"still growing: {', '.join(growing)}" if growing else 0)
