"""One run of a trace: how each tensor gets to the server, and how each result comes back."""

import functools
import itertools
import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from bitlathe._internal import protocol, resident
from bitlathe._internal.arguments import Input
from bitlathe._internal.connection import MOST_MISSES, Connection
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.errors import ServerError
from bitlathe._internal.failures import error_for
from bitlathe._internal.resident import Resident
from bitlathe._internal.shared_memory import Lease, lease_of
from bitlathe._internal.tracing import stand_ins
from bitlathe._internal.tracing.trace import Output, Trace

# A smaller tensor travels in the message, where it costs less than a region would.
_LEAST_SHARED_BYTES = 16 << 10
# If more than this would travel in one message, it goes in chunks.
_MOST_INLINE_BYTES = 32 << 20
# One core cannot fill the memory bus, so a copy uses a thread for each share of this size, up to a few.
_COPY_SHARE_BYTES = 4 << 20
_COPY_THREADS = min(len(os.sched_getaffinity(0)), 8)


@functools.cache
def _copiers(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_COPY_THREADS, "bitlathe-copy")


def _copy(target: np.ndarray, source: np.ndarray) -> None:
    shares = min(source.nbytes // _COPY_SHARE_BYTES, _COPY_THREADS)
    if shares < 2:
        np.copyto(target, source)
        return
    order = stand_ins.memory_order(target)
    axis = next((axis for axis in order if target.shape[axis] >= 4 * shares), order[-1])
    first, *rest = zip(
        np.array_split(target, shares, axis), np.array_split(source, shares, axis), strict=True
    )
    others = [_copiers(os.getpid()).submit(np.copyto, *pair) for pair in rest]
    np.copyto(*first)
    for other in others:
        other.result()


def describe(message: Any, array: Any) -> None:
    """Fills in the type and shape of a Tensor or a Layout."""
    message.dtype = protocol.type_number(array.dtype)
    message.shape.extend(array.shape)


def _size(output: Output) -> int:
    return math.prod(output.shape) * output.dtype.itemsize


class _Attempt:
    def __init__(self, connection: Connection, trace: Trace, deadline: Deadline, may_share: bool) -> None:
        self.writes_in_place = False
        self._deadline, self._may_share = deadline, may_share
        self._connection, self._pool, self._trace = connection, connection.pool, trace
        self._request = protocol.message("ExecuteRequest")()
        self._leases: list[Lease] = []  # Of every region in the request, the caller's own included.
        self._carried: list[tuple[Any, np.ndarray]] = []  # Inputs whose bytes go by gRPC.
        self._results: dict[int, np.ndarray | None] = {}  # The outputs that do not come by gRPC.

    def run(self, inputs: Sequence[Input], engine: int, send_program: bool) -> list[Any]:
        trace, request = self._trace, self._request
        if trace.program_id and not send_program:
            request.program_id = trace.program_id
        else:
            request.program.CopyFrom(trace.program)
        request.options.engine = engine
        try:
            for position, name in trace.input_names.items():
                self._place_input(request.inputs.add(name=name), inputs[position])
            in_place = {output.position: inputs[position] for position, output in trace.written.items()}
            for output in trace.outputs:
                self._place_output(request.destinations.add(), output, in_place.get(output.position))
            self.writes_in_place = any(result is None for result in self._results.values())
            results = self._send()
        except BaseException:
            # After a timeout or an interrupt, the server may yet read or write any of them.
            for lease in self._leases:
                lease.region.is_reusable = False
            raise
        if self._pool.can_hold_results:
            return results
        return [r.copy() if r is not None and lease_of(r) else r for r in results]

    def _lease(self, size: int) -> Lease | None:
        lease = self._pool.lease(size, self._deadline) if self._may_share else None
        if lease:
            self._leases.append(lease)
        return lease

    def _refer_to_shared(self, message: Any, array: np.ndarray) -> bool:
        """Points an Input or a Destination at the array, if it is in this server's shared memory."""
        lease = lease_of(array) if self._may_share else None
        if not (lease and lease.pool is self._pool and array.size):
            return False
        if not (name := self._pool.id_of(lease.region, self._deadline)):
            return False
        self._leases.append(lease)
        message.region_id = name
        describe(message.layout, array)
        message.layout.strides.extend(array.strides)
        message.layout.offset = array.ctypes.data - lease.region.address
        return True

    def _place_input(self, message: Any, value: Input) -> None:
        if isinstance(value, Resident):
            message.resident_id = value.id
            return
        array = np.asarray(value)
        if self._refer_to_shared(message, array):
            return
        # A broadcast axis is sent once, and the axes keep their order in memory, so the copy is a plain one.
        core = (
            array[tuple(slice(None if stride else 1) for stride in array.strides)]
            if 0 in array.strides
            else array
        )
        lease = self._lease(core.nbytes) if array.nbytes >= _LEAST_SHARED_BYTES else None
        if lease is None:
            self._carried.append((message, array))
            return
        strides = stand_ins.dense_strides(core.shape, core.itemsize, stand_ins.memory_order(core))
        _copy(lease.array(core.shape, core.dtype, strides), core)
        message.region_id = lease.region.id or ""
        describe(message.layout, array)
        message.layout.strides.extend(
            new if old else 0 for new, old in zip(strides, array.strides, strict=True)
        )

    def _place_output(self, message: Any, output: Output, argument: Input | None) -> None:
        """`argument` is the one whose new contents the output is, if any."""
        if isinstance(argument, Resident):
            message.resident_id = argument.id
            self._results[output.position] = None
        elif isinstance(argument, np.ndarray) and self._refer_to_shared(message, argument):
            self._results[output.position] = None
        elif _size(output) >= _LEAST_SHARED_BYTES and (lease := self._lease(_size(output))):
            message.region_id = lease.region.id or ""
            describe(message.layout, output)
            self._results[output.position] = lease.array(output.shape, output.dtype)

    def _send(self) -> list[Any]:
        awaited = [output for output in self._trace.outputs if output.position not in self._results]
        sizes = (sum(array.nbytes for _, array in self._carried), sum(map(_size, awaited)))
        response, chunks = self._stream() if max(sizes) > _MOST_INLINE_BYTES else self._execute()
        self._trace.program_id = response.program_id
        for output in awaited:
            reply = response.outputs[output.position]
            _check_type(reply.tensor, output)
            pieces = chunks if reply.chunked else [reply.tensor.data]
            self._results[output.position] = resident.assemble(output.shape, output.dtype, pieces)
        return [self._results[output.position] for output in self._trace.outputs]

    def _execute(self) -> tuple[Any, Iterator[bytes]]:
        for message, array in self._carried:
            describe(message.tensor, array)
            message.tensor.data = array.tobytes()
        return self._connection.send("Execute", self._request, self._deadline), iter(())

    def _stream(self) -> tuple[Any, Iterator[bytes]]:
        for message, array in self._carried:
            describe(message.layout, array)
            message.chunked_bytes = array.nbytes
        self._request.max_inline_bytes = 1 << 20
        part = protocol.message("ExecuteStreamRequest")
        data = (part(chunk=chunk) for _, array in self._carried for chunk in resident.chunks(array))
        parts = itertools.chain([part(request=self._request)], data)
        replies = self._connection.send("ExecuteStream", parts, self._deadline)
        first = next(replies)
        if first.HasField("error"):
            raise error_for(first.error.code, first.error.message)
        return first.response, (reply.chunk for reply in replies)


def _check_type(tensor: Any, output: Output) -> None:
    """The tracer and the server work types out separately. For a destination, the server makes this check."""
    if tensor.dtype != protocol.type_number(output.dtype) or tuple(tensor.shape) != output.shape:
        traced = f"{output.dtype}{list(output.shape)}"
        raise ServerError(
            f"a bug in Bitlathe: the server disagrees that output {output.position} is {traced}"
        )


def execute(
    connection: Connection, trace: Trace, inputs: Sequence[Input], engine: int, deadline: Deadline
) -> list[Any]:
    """The outputs in order, with None for one that the server wrote straight into an argument."""
    if not trace.outputs:
        return []
    pool, written = connection.pool, [inputs[position] for position in trace.written]
    if any(isinstance(x, Resident) or (isinstance(x, np.ndarray) and lease_of(x)) for x in written):
        # Such a call cannot be repeated, so a restart has to be found out beforehand.
        connection.call("Ping", deadline)
    attempts: list[_Attempt] = []

    def attempt(misses: int) -> list[Any]:
        # After one miss the program is sent, and lost regions are attached again. If that is not enough, a
        # balancer is sending calls to other replicas than the one that has the regions.
        is_last = misses == MOST_MISSES
        attempts[:] = [_Attempt(connection, trace, deadline, may_share=not (is_last or pool.is_suspended))]
        results = attempts[0].run(inputs, engine, send_program=misses > 0)
        if is_last:
            pool.suspend()
        return results

    return connection.recovering(attempt, deadline, lambda: not attempts[0].writes_in_place)
