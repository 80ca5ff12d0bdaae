import contextlib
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
def capped_server(request):
    """A server with the default limits for MEMORY_CAP. It is told of the cap, or else really held to it."""
    with contextlib.ExitStack() as stack:
        if request.param == "flag":
            server = Server("--memory-bytes", MEMORY_CAP)
        else:
            server = Server(launcher=stack.enter_context(memory_group(MEMORY_CAP)))
        yield stack.enter_context(server)


@pytest.fixture
def capped(capped_server):
    yield capped_server
    check_alive(capped_server)
    peak = memory_bytes(capped_server.process.pid, "VmHWM")
    print(f"peak resident memory: {peak >> 20} MiB")
    assert peak < MEMORY_CAP
