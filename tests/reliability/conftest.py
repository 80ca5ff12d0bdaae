import functools

import pytest

from bench.control_group import memory_group
from tests.reliability.harness import MEMORY_CAP, check_alive, memory_bytes
from tests.server.harness import Server


@pytest.fixture(scope="module", params=["flag", pytest.param("cgroup", marks=pytest.mark.long)])
def start_capped(request):
    """Starts servers that have MEMORY_CAP. They are told of the cap, or else really held to it."""
    if request.param == "flag":
        yield functools.partial(Server, "--memory-bytes", MEMORY_CAP)
    else:
        with memory_group(MEMORY_CAP) as launcher:
            yield functools.partial(Server, launcher=launcher)


@pytest.fixture(scope="module")
def capped_server(start_capped):
    with start_capped() as server:
        yield server


@pytest.fixture
def capped(capped_server):
    yield capped_server
    check_alive(capped_server)
    peak = memory_bytes(capped_server.process.pid, "VmHWM")
    print(f"peak resident memory: {peak >> 20} MiB")
    assert peak < MEMORY_CAP
