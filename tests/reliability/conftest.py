import contextlib
import functools
import os
import re
from pathlib import Path

import pytest

from tests.reliability.harness import MEMORY_CAP, check_alive, memory_bytes
from tests.server.harness import Server, wait_until


@contextlib.contextmanager
def memory_group(limit):
    """A new control group, which takes root to make. Yields a launcher that joins it."""
    root = Path("/sys/fs/cgroup")
    if own := re.search(r":memory:/(.*)", Path("/proc/self/cgroup").read_text()):
        parent, limit_file = root / "memory" / own[1], "memory.limit_in_bytes"
    else:
        parent, limit_file = root, "memory.max"
    group = parent / f"bitlathe-test-{os.getpid()}"
    group.mkdir()
    try:
        (group / limit_file).write_text(str(limit))
        yield ["sh", "-c", f'echo $$ >"{group}/cgroup.procs" && exec "$@"', "sh"]
    finally:
        wait_until(lambda: not (group / "cgroup.procs").read_text())
        group.rmdir()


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
