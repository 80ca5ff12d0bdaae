"""A TCP relay on loopback that goes silent, as a network that drops every packet does."""

import contextlib
import socket
import threading
from typing import Literal


class Relay(contextlib.ExitStack):
    """Passes bytes on until one connection has sent `server` 100 kB while `is_armed` is set, which clears it.

    It then loses that connection, or with `loses="host"` all, new ones too. What is sent to a lost one is
    thrown away, or without `drains` left to fill the buffers.
    """

    def __init__(
        self, server: str, is_armed: threading.Event, loses: Literal["connection", "host"], drains: bool
    ) -> None:
        super().__init__()
        host, port = server.rsplit(":", 1)
        self._server, self._is_armed, self._loses, self._drains = (host, int(port)), is_armed, loses, drains
        self._host_is_lost = threading.Event()
        self._listener = self._own(socket.create_server(("127.0.0.1", 0)))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _own(self, end: socket.socket) -> socket.socket:
        def close() -> None:
            with end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)  # Wakes the thread that waits on it.

        self.callback(close)
        return end

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near = self._own(self._listener.accept()[0])
                far = self._own(socket.create_connection(self._server))
                is_lost = self._host_is_lost if self._loses == "host" else threading.Event()
                for ends in [(near, far), (far, near)]:
                    threading.Thread(target=self._pass_on, args=(*ends, is_lost), daemon=True).start()

    def _pass_on(self, source: socket.socket, sink: socket.socket, is_lost: threading.Event) -> None:
        carried = 0
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                carried += len(data)
                if carried > 100_000 and self._is_armed.is_set():
                    self._is_armed.clear()
                    is_lost.set()
                if not is_lost.is_set():
                    sink.sendall(data)
                elif not self._drains:
                    return
            if not is_lost.is_set():
                sink.shutdown(socket.SHUT_WR)
