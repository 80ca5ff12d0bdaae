"""Memory that the server maps too. Regions are reused, as fresh pages cost more than most kernels."""

import collections
import contextlib
import ctypes
import fcntl
import mmap
import os
import socket
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.deadline import Deadline

# Each region takes three descriptors, and a process may have as few as 1,024.
_MOST_REGIONS = 128
# Past this many, results are copied to ordinary memory, which leaves regions for the calls themselves.
_MOST_HELD_RESULTS = 64
_MOST_IDLE_BYTES = min(2 << 30, os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 8)
_ATTACH_SECONDS = 30
_SECONDS_BETWEEN_LOOKS = 10
_SUSPENSION_SECONDS = 60

# A Python that was built against an old C library, as conda's is, has none of these in `os` and `fcntl`.
_LIBC = ctypes.CDLL(None, use_errno=True)
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2
_F_ADD_SEALS, _F_SEAL_SHRINK, _F_SEAL_GROW = 1033, 2, 4
_MAP_FIXED = 0x10
_LIBC.mmap.restype = ctypes.c_void_p
_LIBC.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long)


def _capacity(size: int) -> int:
    """Rounds up by less than a quarter, so that arrays of similar sizes share regions."""
    step = max(mmap.PAGESIZE, 1 << max(size.bit_length() - 3, 0))
    return -(-max(size, 1) // step) * step


class Region:
    def __init__(self, size: int) -> None:
        self.size = size
        self.id: str | None = None  # The server's name for it, while `_connection` is open.
        self.is_reusable = True
        self.holds_a_result = False
        self.is_private = False  # The server no longer sees what this process writes to it.
        self._connection: socket.socket | None = None
        self._file = _LIBC.memfd_create(b"bitlathe", _MFD_CLOEXEC | _MFD_ALLOW_SEALING)
        if self._file < 0:
            raise OSError(ctypes.get_errno(), "memfd_create failed")
        weakref.finalize(self, os.close, self._file).atexit = False
        os.ftruncate(self._file, size)
        fcntl.fcntl(self._file, _F_ADD_SEALS, _F_SEAL_SHRINK | _F_SEAL_GROW)
        self._memory = np.frombuffer(mmap.mmap(self._file, size), np.uint8)
        self.address: int = self._memory.ctypes.data
        _REGIONS.add(self)

    def attach(self, path: str, deadline: Deadline) -> None:
        """Leaves `id` unset if the server has no room."""
        self._connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        try:
            self._connection.settimeout(deadline.limit(_ATTACH_SECONDS))
            self._connection.connect(path)
            socket.send_fds(self._connection, [b"\x01"], [self._file])
            if not (packet := self._connection.recv(4096)):
                raise ConnectionResetError("the server takes no regions from this process")
            answer = protocol.message("AttachRegionResponse").FromString(packet)
            self._connection.setblocking(False)
            self.id = answer.region_id or None
        finally:
            if self.id is None:
                self.detach()

    def detach(self) -> None:
        if self._connection:
            self._connection.close()
        self.id = self._connection = None

    def make_private(self) -> None:
        """Maps the same bytes at the same address, but to be copied on a write, as ordinary memory is."""
        self.is_private = True
        access, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | _MAP_FIXED
        if _LIBC.mmap(self.address, self.size, access, flags, self._file, 0) != self.address:
            raise OSError(ctypes.get_errno(), "mmap failed")

    def is_lost(self) -> bool:
        """The server says nothing more on a region's connection, so anything to read is its end."""
        try:
            return self._connection is not None and not self._connection.recv(1)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    __del__ = detach


class Lease:
    """The `base` of the arrays in a region. When the last of them goes, the region can be used again."""

    def __init__(self, pool: "Pool", region: Region, size: int) -> None:
        self.pool, self.region = pool, region
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (size,),
            "data": (region.address, False),
        }

    def array(self, shape: Any, dtype: np.dtype, strides: Any = None) -> np.ndarray:
        return np.ndarray(shape, dtype, np.asarray(self), 0, strides)

    def __del__(self) -> None:
        self.region.holds_a_result = False
        self.pool.returned.append(self.region)


def lease_of(array: np.ndarray) -> Lease | None:
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner if isinstance(owner, Lease) else None


class Pool:
    def __init__(self, find_socket: Callable[[Deadline], str | None]) -> None:
        self._find_socket = find_socket
        self._socket: str | None = None
        self._next_look = 0.0  # When to ask again where the socket is, if there seems to be none.
        self._suspended_until = 0.0
        self._lock = threading.RLock()
        self._idle: list[Region] = []  # The most recently used is last.
        self._leased: set[Region] = set()
        # A lease can end in any thread at any moment, even under the lock, so it only appends here.
        self.returned: collections.deque[Region] = collections.deque()
        _POOLS.add(self)

    @property
    def can_hold_results(self) -> bool:
        return len(self._leased) - len(self.returned) <= _MOST_HELD_RESULTS

    @property
    def is_suspended(self) -> bool:
        return time.monotonic() < self._suspended_until

    def suspend(self) -> None:
        """Advises calls to do without regions for a while, as they do not reach the server that has them."""
        self._suspended_until = time.monotonic() + _SUSPENSION_SECONDS

    def lease(self, size: int, deadline: Deadline) -> Lease | None:
        """Bytes that the server can reach, with whatever they last held; or None if there are none."""
        with deadline.holding(self._lock):
            self._collect()
            capacity = _capacity(size)
            region = next((idle for idle in reversed(self._idle) if idle.size == capacity), None)
            if region:
                self._idle.remove(region)
            elif self._path(deadline) and len(self._leased) < _MOST_REGIONS:
                del self._idle[: max(len(self._idle) + len(self._leased) + 1 - _MOST_REGIONS, 0)]
                with contextlib.suppress(OSError):  # No descriptors or address space are left.
                    region = Region(capacity)
            if region is None or self.id_of(region, deadline) is None:
                return None
            self._leased.add(region)
            return Lease(self, region, size)

    def id_of(self, region: Region, deadline: Deadline) -> str | None:
        """Attaches the region if it is new, or if the server is."""
        with deadline.holding(self._lock):
            if region.id is None and (path := self._path(deadline)):
                try:
                    region.attach(path, deadline)
                    if region.id is None and self._idle:  # Idle regions count towards the server's limit.
                        self._idle.clear()
                        region.attach(path, deadline)
                except OSError:  # The server is on another host, or is down, which the call will find out.
                    deadline.check()
                    self._socket = None
            return region.id

    def forget_lost_attachments(self, deadline: Deadline) -> None:
        with deadline.holding(self._lock):
            self._socket, self._next_look = None, 0.0
            for region in (*self._idle, *self._leased):
                if region.is_lost():
                    region.detach()

    def close(self) -> None:
        """Arrays that are still held stay valid."""
        with self._lock:
            self._find_socket, self._socket = lambda deadline: None, None
            for region in (*self._idle, *self._leased):
                region.detach()
            self._idle.clear()
            self._leased.clear()
            self.returned = collections.deque(maxlen=0)

    def retire_leased(self) -> None:
        for region in self._leased - set(self.returned.copy()):
            region.is_reusable = False

    def _path(self, deadline: Deadline) -> str | None:
        if self._socket is None and time.monotonic() >= self._next_look:
            self._socket = self._find_socket(deadline)
            self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        return self._socket

    def _collect(self) -> None:
        while self.returned:
            region = self.returned.popleft()
            self._leased.discard(region)
            if region.is_reusable and not region.is_private:
                self._idle.append(region)
        while sum(region.size for region in self._idle) > _MOST_IDLE_BYTES:
            del self._idle[0]


_POOLS: "weakref.WeakSet[Pool]" = weakref.WeakSet()
_REGIONS: "weakref.WeakSet[Region]" = weakref.WeakSet()


def _before_fork() -> None:
    """The child will have the arrays that are held now, and may hold them for longer.

    It shares those from `Client.empty`. A result is its own, as one of NumPy's would be.
    """
    for region in list(_REGIONS):
        if region.holds_a_result and not region.is_private:
            region.make_private()
    for pool in list(_POOLS):
        pool.retire_leased()


os.register_at_fork(before=_before_fork)
