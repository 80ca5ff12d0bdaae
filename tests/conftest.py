"""Fixtures for the built programs. BITLATHE_BUILD_DIR names the build folder; the default is build/."""

import contextlib
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from bench.programs import built

pytest.register_assert_rewrite("tests.inference.harness")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the long tests, and only those")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: run by scripts/qualify, with --long")
    config.addinivalue_line("markers", "measures_memory: a sanitizer's own memory would spoil it")


def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if bool(item.get_closest_marker("long")) == config.getoption("--long")]


@pytest.fixture(scope="session")
def bitlathe():
    """Runs the `bitlathe` command, asserts its exit status, and gives the finished process."""
    environment = {name: value for name, value in os.environ.items() if name != "BITLATHE_SERVER"}

    def run(*arguments, status=0, **options):
        command = [built("bin/bitlathe"), *map(str, arguments)]
        options.setdefault("env", environment)
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


def is_listening(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


@contextlib.contextmanager
def running_server(*flags):
    """A server on a private Unix socket, with a disk cache of its own. Yields its address."""
    # pytest's own folders can be longer than a socket's path may be.
    with tempfile.TemporaryDirectory(prefix="bitlathe-") as name:
        path, log = Path(name) / "grpc.sock", Path(name) / "server.log"
        command = [built("bin/bitlathe-server"), "--listen", f"unix:{path}", *map(str, flags)]
        if "--cache-dir" not in flags:
            command += ["--cache-dir", f"{name}/cache"]
        with log.open("w") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as process:
            try:
                deadline = time.monotonic() + 300
                while not is_listening(path):
                    assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.01)
                yield f"unix:{path}"
            finally:
                process.terminate()


@pytest.fixture
def start_server():
    """Starts servers with the given flags, gives their addresses, and stops them after the test."""
    with contextlib.ExitStack() as servers:
        yield lambda *flags: servers.enter_context(running_server(*flags))


@pytest.fixture(scope="module")
def server():
    """The address of a server that one file's tests share."""
    with running_server() as address:
        yield address
