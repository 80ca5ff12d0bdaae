"""A client's way to its engine, which is found on first use, and again after a fork."""

import atexit
import dataclasses
import functools
import importlib
import importlib.util
import os
import threading
import weakref
from typing import Protocol

from bitlathe._internal.deadline import Deadline
from bitlathe._internal.engines.connection import Connection
from bitlathe._internal.engines.embedded import EmbeddedEngine
from bitlathe._internal.engines.private_server import PrivateServer
from bitlathe._internal.engines.server import ServerEngine
from bitlathe._internal.errors import UnavailableError
from bitlathe._internal.settings import Settings

_EXTENSION = "bitlathe_engine"


class Dependant(Protocol):
    def forget_engine(self) -> None: ...


class Link:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.is_closed = settings, False
        self.dependants: weakref.WeakSet[Dependant] = weakref.WeakSet()
        self._lock = threading.RLock()
        self._engine: EmbeddedEngine | ServerEngine | None = None
        self._server: ServerEngine | None = None
        self._private: PrivateServer | None = None
        self._in_force: Settings | None = None
        _LINKS.add(self)

    def new_deadline(self, *, is_cancellable: bool = False) -> Deadline:
        """For a call that begins now. It does not connect, so an event loop may ask for one."""
        settings = self._in_force or self.settings.with_call_variables()
        return Deadline(settings.timeout, is_cancellable=is_cancellable)

    def engine(self) -> EmbeddedEngine | ServerEngine:
        """The one that runs the client's calls."""
        with self._lock:
            self._check_open()
            if self._engine is None:
                if self._address() or importlib.util.find_spec(_EXTENSION) is None:
                    self._engine = self.server()
                else:
                    self._in_force = self.settings.with_call_variables()
                    self._engine = EmbeddedEngine(importlib.import_module(_EXTENSION))
            return self._engine

    def server(self) -> ServerEngine:
        """The same, unless that is in this process; then a private server beside it."""
        with self._lock:
            self._check_open()
            if self._server is None:
                settings = self._in_force = self._in_force or self.settings.with_call_variables()
                if self._engine is None and (address := self._address()):
                    settings = dataclasses.replace(settings.with_access_variables(), address=address)
                else:  # Those variables are for reaching some other server.
                    self._private = self._private or PrivateServer()
                    self._private.ensure_running()
                    settings = dataclasses.replace(settings, address=self._private.address)
                self._server = ServerEngine(Connection(settings, self._private))
                if self._private is None:
                    self._engine = self._server
            return self._server

    def _address(self) -> str:
        return self.settings.address or os.environ.get("BITLATHE_SERVER", "").strip()

    def _check_open(self) -> None:
        if self.is_closed:
            raise UnavailableError("the client is closed")

    def close(self, *, for_good: bool) -> None:
        with self._lock:
            if self._server:
                self._server.connection.close()
            self.stop_private_server()
            self._engine = self._server = self._private = self._in_force = None
            self.is_closed = for_good
        self._tell_dependants()

    def stop_private_server(self) -> None:
        if self._private:
            self._private.stop()

    def after_fork(self) -> None:
        if self._private:
            self._private.disown()
        _INHERITED.append(self._server)
        was_embedded = isinstance(self._engine, EmbeddedEngine)
        self._server, self._private, self._lock = None, None, threading.RLock()
        if not was_embedded:
            self._engine = self._in_force = None
            self._tell_dependants()

    def _tell_dependants(self) -> None:
        for dependant in list(self.dependants):
            dependant.forget_engine()


_LINKS: "weakref.WeakSet[Link]" = weakref.WeakSet()
# A forked child must not close its parent's channels, even by collecting them.
_INHERITED: list[ServerEngine | None] = []


def _for_each(action: str) -> None:
    for link in list(_LINKS):
        getattr(link, action)()


atexit.register(_for_each, "stop_private_server")
os.register_at_fork(after_in_child=functools.partial(_for_each, "after_fork"))
