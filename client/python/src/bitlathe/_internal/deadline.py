"""The time by which a call, with all its waits and retries, has to end."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from bitlathe._internal.errors import DeadlineError

if TYPE_CHECKING:
    from _thread import RLock

# gRPC and locks overflow on far longer waits, so these count as no bound.
_FOREVER_SECONDS = 1e9
_SLACK_SECONDS = 0.1


class Deadline:
    def __init__(self, seconds: float | None, *, is_cancellable: bool = False) -> None:
        self.is_cancellable = is_cancellable
        self._stop: Callable[[], object] | None = None
        self._seconds = math.inf if seconds is None or seconds >= _FOREVER_SECONDS else seconds
        self._end = time.monotonic() + self._seconds
        self.is_limited = is_cancellable or self._seconds != math.inf

    def cancel(self) -> None:
        """Ends the call now. Any thread may do so."""
        self._end = -math.inf
        if stop := self._stop:
            stop()

    def stop_with(self, stop: Callable[[], object]) -> None:
        """Says how to stop the work that has just begun."""
        self._stop = stop
        if self._end == -math.inf:
            stop()

    @property
    def has_passed(self) -> bool:
        return time.monotonic() >= self._end

    @property
    def is_near(self) -> bool:
        """Whether a timeout that gRPC reports can be this one. Its clock is not quite ours."""
        return time.monotonic() >= self._end - _SLACK_SECONDS

    def error(self, last_failure: str = "") -> DeadlineError:
        reason = f"the call did not finish within its timeout of {self._seconds:g} s"
        return DeadlineError(f"{reason}; its last failure was: {last_failure}" if last_failure else reason)

    def check(self) -> None:
        if self.has_passed:
            raise self.error()

    def limit(self, seconds: float) -> float:
        """The part of a wait that there is time for. It raises if there is none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise self.error()
        return min(left, seconds)

    def timeout(self, at_most: float = math.inf) -> float | None:
        """The same, as gRPC takes it."""
        left = self.limit(at_most)
        return left if left < _FOREVER_SECONDS else None

    @contextlib.contextmanager
    def holding(self, lock: "RLock") -> Iterator[None]:
        """For a lock that another thread may hold while it waits for the server."""
        if not lock.acquire(timeout=self.timeout() or -1):
            raise self.error()
        try:
            yield
        finally:
            lock.release()
