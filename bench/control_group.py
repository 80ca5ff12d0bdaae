"""A real limit on memory."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

_EXIT_SECONDS = 30


@contextlib.contextmanager
def memory_group(limit: int) -> Iterator[list[str]]:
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
        end = time.monotonic() + _EXIT_SECONDS
        while (group / "cgroup.procs").read_text() and time.monotonic() < end:
            time.sleep(0.01)
        group.rmdir()
