"""Runs a blocking call for an event loop."""

import asyncio
import threading
from collections.abc import Callable
from typing import TypeVar

from bitlathe._internal.deadline import Deadline

T = TypeVar("T")


async def in_thread(call: Callable[[], T], deadline: Deadline) -> T:
    """The wait for a free thread ends at the deadline. A call that has begun keeps to the deadline itself.

    It is not abandoned then, as it could go on to write to its arguments after the caller had moved on.
    """
    claim = threading.Lock()  # Taken by the thread that begins the call, or by the loop when it gives up.

    def begin() -> T:
        if not claim.acquire(blocking=False):
            raise deadline.error()
        return call()

    seconds = deadline.timeout()
    task = asyncio.ensure_future(asyncio.to_thread(begin))
    try:
        await asyncio.wait([task], timeout=seconds)
        if claim.acquire(blocking=False) and not task.done():
            raise deadline.error()
        return await task
    except asyncio.CancelledError:
        deadline.cancel()
        raise
    finally:
        task.cancel()
