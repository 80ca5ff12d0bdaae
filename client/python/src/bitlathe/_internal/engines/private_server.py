"""A server that belongs to this process, and does not outlive it."""

import os
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import threading
import time
from pathlib import Path

from bitlathe._internal.errors import UnavailableError

_START_SECONDS = 60
# Its input ends when this process does, even by SIGKILL or os._exit, which run no exit handlers.
_WATCHER = 'read -r _; kill "$1"; rm -rf "$2"'
# The server's other variables are meant for another server, and could open this one or lock us out of it.
_INHERITED = (
    "BITLATHE_CACHE_DIR",
    "BITLATHE_CPU",
    "BITLATHE_THREADS",
    "BITLATHE_ENGINE",
    "BITLATHE_MEMORY_BYTES",
    "BITLATHE_MAX_",
)


def _environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("BITLATHE_") or name.startswith(_INHERITED)
    }


class PrivateServer:
    def __init__(self) -> None:
        # An environment that was not activated has its programs beside its Python, and not on PATH.
        folders = os.pathsep.join([os.environ.get("PATH", ""), sysconfig.get_path("scripts")])
        program = shutil.which("bitlathe-server", path=folders)
        if program is None:
            raise UnavailableError(
                "bitlathe-server is not on PATH; install bitlathe-engine, or set BITLATHE_SERVER"
            )
        self._program = program
        self._folder = Path(tempfile.mkdtemp(prefix="bitlathe-"))
        self._socket = self._folder / "grpc.sock"
        self.address = f"unix:{self._socket}"
        self._lock = threading.Lock()
        self._processes: tuple[subprocess.Popen[bytes], subprocess.Popen[bytes]] | None = None
        self._is_stopped = False

    def ensure_running(self) -> None:
        with self._lock:
            if self._is_stopped:
                raise UnavailableError("the private server has been stopped")
            if not self._is_listening():
                self._end_processes()
                self._start()

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            self._end_processes()
            shutil.rmtree(self._folder, ignore_errors=True)

    def disown(self) -> None:
        """For a forked child, which must neither stop the server nor keep it alive."""
        if self._processes:
            server, watcher = self._processes
            assert watcher.stdin
            watcher.stdin.close()
            server.returncode = watcher.returncode = 0  # They are not this process's to wait for.
        self._processes = None

    def _start(self) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        log = self._folder / "log"
        command = [self._program, "--listen", self.address, "--drain-seconds", "0", "--log-level", "warning"]
        command += ["--max-caller-percent", "100", "--keepalive-seconds", "1000000"]  # It has one caller.
        # In sessions of their own, so that Ctrl-C interrupts a call and leaves the server.
        with log.open("wb") as sink:
            server = subprocess.Popen(
                command,
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                start_new_session=True,
            )
            watch = ["/bin/sh", "-c", _WATCHER, "bitlathe-watcher", str(server.pid), str(self._folder)]
            watcher = subprocess.Popen(
                watch, stdin=subprocess.PIPE, stdout=sink, stderr=sink, start_new_session=True
            )
        self._processes = server, watcher
        deadline = time.monotonic() + _START_SECONDS
        while not self._is_listening():
            if server.poll() is not None or time.monotonic() > deadline:
                self._end_processes()
                raise UnavailableError(f"{self._program} did not start: {log.read_text(errors='replace')}")
            time.sleep(0.002)

    def _is_listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._socket)) == 0

    def _end_processes(self) -> None:
        for process in reversed(self._processes or ()):
            with process:
                process.kill()
        self._processes = None
