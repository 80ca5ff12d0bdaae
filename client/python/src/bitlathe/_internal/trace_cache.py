"""A function's latest traces, each under all that it depends on."""

import collections
import threading
from collections.abc import Callable, Hashable
from typing import Any

from bitlathe._internal import state
from bitlathe._internal.tracing.location import definition, refusal
from bitlathe._internal.tracing.trace import Trace

_MOST_TRACES = 256
_MOST_WAYS_OF_READING = 32

# A trace, or the positions of the inputs whose values belong in the key too.
Entry = Trace | set[int]


class TraceCache:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._entries: collections.OrderedDict[Hashable, Entry] = collections.OrderedDict()
        # Which attributes matter is known only from a trace, so each list that one has given is tried.
        self._ways: tuple[state.Reads, ...] = ()
        self._lock = threading.Lock()

    def get(self, key: Hashable, constants: list[Any], make: Callable[[], Entry]) -> Entry:
        """`constants` are those that may change between calls, and so are not in the key."""
        for reads in self._ways if constants else [()]:
            whole = (key, reads, state.key(constants, reads) if constants else ())
            with self._lock:
                if (entry := self._entries.get(whole)) is not None:
                    self._entries.move_to_end(whole)
                    return entry
        with state.Recording(constants) as recording:  # Threads that race here trace twice, harmlessly.
            entry = make()
        if (found := recording.lasting_key()) is not None:
            self._keep((key, recording.reads, found), recording.reads, entry)
        elif not isinstance(entry, Trace):
            raise refusal(
                "the function needs an input's value, and cannot be run again with it, as "
                f"{recording.obstacle()}; pass that value as a Python number, or make the change outside",
                definition(self._function),
            )
        return entry

    def _keep(self, key: Hashable, reads: state.Reads, entry: Entry) -> None:
        with self._lock:
            self._entries[key] = entry
            if len(self._entries) > _MOST_TRACES:
                self._entries.popitem(last=False)
            self._ways = (reads, *(way for way in self._ways if way != reads))[:_MOST_WAYS_OF_READING]
