"""A server as an engine: how each tensor gets there, and how each result comes back."""

import functools
import itertools
import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.arrays.layout import Layout, dense_strides, memory_order
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.engines.connection import MOST_MISSES, Connection
from bitlathe._internal.engines.engine import SMALL_INPUT, WHEN_READY, OutputType, Request
from bitlathe._internal.engines.failures import error_for, translate
from bitlathe._internal.engines.shared_memory import Lease, lease_of
from bitlathe._internal.errors import ServerError

_CHUNK_BYTES = 1 << 20
# A smaller tensor travels in the message, where it costs less than a region would.
_LEAST_SHARED_BYTES = 16 << 10
# Outputs of more than this come in chunks.
_MOST_INLINE_OUTPUT_BYTES = 32 << 20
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
    order = memory_order(target)
    axis = next((axis for axis in order if target.shape[axis] >= 4 * shares), order[-1])
    first, *rest = zip(
        np.array_split(target, shares, axis), np.array_split(source, shares, axis), strict=True
    )
    others = [_copiers(os.getpid()).submit(np.copyto, *pair) for pair in rest]
    np.copyto(*first)
    for other in others:
        other.result()


def _chunks(array: np.ndarray) -> Iterator[bytes]:
    data = protocol.raw_bytes(array)
    return (data[start : start + _CHUNK_BYTES].tobytes() for start in range(0, data.size, _CHUNK_BYTES))


def _assemble(dtype: np.dtype, shape: tuple[int, ...], pieces: Iterable[bytes]) -> np.ndarray:
    """An array from its bytes. It takes no more pieces than it needs."""
    array, remaining = np.empty(shape, dtype), iter(pieces)
    unfilled = protocol.raw_bytes(array).data
    while unfilled:
        piece = next(remaining)
        unfilled[: len(piece)] = piece
        unfilled = unfilled[len(piece) :]
    return array


def _describe(message: Any, dtype: np.dtype, shape: tuple[int, ...]) -> None:
    """Fills in a Tensor or a Layout."""
    message.dtype = protocol.type_number(dtype)
    message.shape.extend(shape)


def _size(output: OutputType) -> int:
    """One that comes from the data may be anything."""
    dtype, shape = output
    return sys.maxsize if shape is None else dtype.itemsize * math.prod(shape)


class ServerEngine:
    least_work = 2 << 20
    is_in_process = False

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def prepare(self, graph: Any, outputs: Sequence[OutputType]) -> "_Program":
        return _Program(self.connection, graph, outputs)

    def stats(self, deadline: Deadline) -> Any:
        return self.connection.call("GetStats", deadline)

    def empty(self, layout: Layout, deadline: Deadline) -> np.ndarray:
        connection = self.connection
        lease = connection.recovering(lambda misses: connection.pool.lease(layout.nbytes, deadline), deadline)
        return lease.array(layout.shape, layout.dtype) if lease else np.empty(layout.shape, layout.dtype)

    def put(self, array: np.ndarray, lifetime: float, deadline: Deadline) -> str:
        request = protocol.message("PutTensorRequest")
        tensor = {"dtype": protocol.type_number(array.dtype), "shape": array.shape}

        def attempt(misses: int) -> Any:
            first, rest = (
                request(tensor=tensor, lifetime_seconds=lifetime),
                (request(chunk=it) for it in _chunks(array)),
            )
            return self.connection.send("PutTensor", itertools.chain([first], rest), deadline)

        return str(self.connection.recovering(attempt, deadline).id)

    def get(self, id: str, dtype: np.dtype, shape: tuple[int, ...], deadline: Deadline) -> np.ndarray:
        def attempt(misses: int) -> np.ndarray:
            replies = self.connection.send("GetTensor", protocol.message("GetTensorRequest")(id=id), deadline)
            first = next(replies).tensor.data
            return _assemble(dtype, shape, itertools.chain([first], (reply.chunk for reply in replies)))

        return self.connection.recovering(attempt, deadline)

    def replace(self, resident_id: str, array: np.ndarray, deadline: Deadline) -> None:
        """Gives a resident tensor new contents."""
        declared = {"name": "x", "dtype": protocol.type_number(array.dtype)}
        graph = protocol.message("Graph")(inputs=[declared], outputs=[{"name": "y", "node": "x"}])
        target = array.view()
        request = Request(deadline, {id(target): resident_id})
        self.prepare(graph, [(array.dtype, array.shape)]).run([array], [target], 0, request)


class _Program:
    def __init__(self, connection: Connection, graph: Any, outputs: Sequence[OutputType]) -> None:
        self.connection, self.outputs = connection, outputs
        self.message = protocol.message("Program")(graph=graph)
        self.input_names = [declared.name for declared in graph.inputs]
        self.id = ""  # The server's name for it, once it has one.

    def run(
        self,
        inputs: Sequence[np.ndarray],
        destinations: Sequence[np.ndarray | None] | None,
        kind: int,
        request: Request,
    ) -> list[np.ndarray]:
        connection, deadline, pool = self.connection, request.deadline, self.connection.pool
        places = destinations or [None] * len(self.outputs)
        if any(
            place is not None and (id(place) in request.resident_ids or lease_of(place)) for place in places
        ):
            # Such a call cannot be repeated, so a restart has to be found out beforehand.
            connection.call("Ping", deadline)
        attempts: list[_Attempt] = []

        def attempt(misses: int) -> list[np.ndarray]:
            # After one miss the program is sent, and lost regions are attached again. If that is not enough,
            # a balancer is sending calls to other replicas than the one that has the regions.
            is_last = misses == MOST_MISSES
            attempts[:] = [_Attempt(self, request, may_share=not (is_last or pool.is_suspended))]
            results = attempts[0].run(
                inputs, places, 0 if kind == WHEN_READY else kind, send_program=misses > 0
            )
            if is_last:
                pool.suspend()
            return results

        try:
            return connection.recovering(attempt, deadline, lambda: not attempts[0].writes_in_place)
        finally:
            attempts.clear()

    def explain(self, inputs: Sequence[np.ndarray], stage: int, request: Request) -> str:
        messages = [protocol.message("Input")(name=name) for name in self.input_names]
        for message, array in zip(messages, inputs, strict=True):
            if array.size <= SMALL_INPUT and id(array) not in request.resident_ids:
                _describe(message.tensor, array.dtype, array.shape)
                message.tensor.data = array.tobytes()
            else:
                _describe(message.layout, array.dtype, array.shape)
        fields = {"program": self.message, "inputs": messages, "stage": stage}
        return str(self.connection.call("Explain", request.deadline, **fields).text)


class _Attempt:
    def __init__(self, program: _Program, request: Request, may_share: bool) -> None:
        self.writes_in_place = False
        self._program, self._may_share = program, may_share
        self._deadline, self._resident_ids = request
        self._connection, self._pool = program.connection, program.connection.pool
        self._request = protocol.message("ExecuteRequest")()
        self._leases: list[Lease] = []  # Of every region in the request, the caller's own included.
        self._carried: list[tuple[Any, np.ndarray]] = []  # Inputs whose bytes go by gRPC.
        self._results: dict[int, np.ndarray] = {}  # The outputs that do not come by gRPC.

    def run(
        self, inputs: Sequence[np.ndarray], places: Sequence[np.ndarray | None], kind: int, send_program: bool
    ) -> list[np.ndarray]:
        program, request = self._program, self._request
        if program.id and not send_program:
            request.program_id = program.id
        else:
            request.program.CopyFrom(program.message)
        request.options.engine = kind
        try:
            for name, array in zip(program.input_names, inputs, strict=True):
                self._place_input(request.inputs.add(name=name), array)
            for position, place in enumerate(places):
                others = [it for other, it in enumerate(places) if other != position and it is not None]
                self._place_output(request.destinations.add(), position, place, others)
            results = self._send()
        except BaseException:
            # After a timeout or an interrupt, the server may yet read or write any of them.
            for lease in self._leases:
                lease.region.is_reusable = False
            raise
        return list(map(self._handed_over, results, places))

    def _handed_over(self, result: np.ndarray, place: np.ndarray | None) -> np.ndarray:
        if place is not None:
            if place is not result:
                _copy(place, result)
            return place
        if lease := lease_of(result):
            if not self._pool.can_hold_results:
                return result.copy()
            lease.region.holds_a_result = True
        return result

    def _lease(self, size: int) -> Lease | None:
        lease = self._pool.lease(size, self._deadline) if self._may_share else None
        if lease:
            self._leases.append(lease)
        return lease

    def _refer_to_shared(self, message: Any, array: np.ndarray) -> bool:
        """Points an Input or a Destination at the array, if it is in this server's shared memory."""
        lease = lease_of(array) if self._may_share else None
        if not (lease and lease.pool is self._pool and array.size) or lease.region.is_private:
            return False
        if not (name := self._pool.id_of(lease.region, self._deadline)):
            return False
        self._leases.append(lease)
        message.region_id = name
        _describe(message.layout, array.dtype, array.shape)
        message.layout.strides.extend(array.strides)
        message.layout.offset = array.ctypes.data - lease.region.address
        return True

    def _place_input(self, message: Any, array: np.ndarray) -> None:
        if resident_id := self._resident_ids.get(id(array)):
            message.resident_id = resident_id
            return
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
        strides = dense_strides(core.shape, core.itemsize, memory_order(core))
        _copy(lease.array(core.shape, core.dtype, strides), core)
        message.region_id = lease.region.id or ""
        _describe(message.layout, array.dtype, array.shape)
        message.layout.strides.extend(
            new if old else 0 for new, old in zip(strides, array.strides, strict=True)
        )

    def _place_output(
        self, message: Any, position: int, place: np.ndarray | None, others: list[np.ndarray]
    ) -> None:
        output = dtype, shape = self._program.outputs[position]
        if place is not None and self._write_in_place(message, place, others):
            self._results[position], self.writes_in_place = place, True
        elif (
            shape is not None
            and _size(output) >= _LEAST_SHARED_BYTES
            and (lease := self._lease(_size(output)))
        ):
            message.region_id = lease.region.id or ""
            _describe(message.layout, dtype, shape)
            self._results[position] = lease.array(shape, dtype)

    def _write_in_place(self, message: Any, place: np.ndarray, others: list[np.ndarray]) -> bool:
        if resident_id := self._resident_ids.get(id(place)):
            message.resident_id = resident_id
            return True
        return not any(np.may_share_memory(place, other) for other in others) and self._refer_to_shared(
            message, place
        )

    def _send(self) -> list[np.ndarray]:
        outputs = self._program.outputs
        awaited = [position for position in range(len(outputs)) if position not in self._results]
        response, chunks = self._exchange(sum(_size(outputs[it]) for it in awaited))
        self._program.id = response.program_id
        for position in awaited:
            reply, (dtype, shape) = response.outputs[position], outputs[position]
            shape = tuple(reply.tensor.shape) if shape is None else shape
            # NumPy and the server work types out separately. For a destination, the server makes this check.
            if reply.tensor.dtype != protocol.type_number(dtype) or tuple(reply.tensor.shape) != shape:
                raise ServerError(f"the server disagrees with NumPy that a result is {dtype}{list(shape)}")
            self._results[position] = _assemble(
                dtype, shape, chunks if reply.chunked else [reply.tensor.data]
            )
        return [self._results[position] for position in range(len(outputs))]

    def _exchange(self, output_bytes: int) -> tuple[Any, Iterator[bytes]]:
        connection, input_bytes = self._connection, sum(array.nbytes for _, array in self._carried)
        if input_bytes > connection.most_inline_input_bytes or output_bytes > _MOST_INLINE_OUTPUT_BYTES:
            return self._stream()
        try:
            return self._execute()
        except grpc.RpcError as error:
            failure = translate(error)
            if input_bytes <= _CHUNK_BYTES or "--max-receiving-bytes" not in str(failure):
                raise
            connection.most_inline_input_bytes = _CHUNK_BYTES
            if type(failure) is not ServerError:  # The others are repeated after a pause.
                raise
        return self._stream()

    def _execute(self) -> tuple[Any, Iterator[bytes]]:
        for message, array in self._carried:
            _describe(message.tensor, array.dtype, array.shape)
            message.tensor.data = array.tobytes()
        return self._connection.send("Execute", self._request, self._deadline), iter(())

    def _stream(self) -> tuple[Any, Iterator[bytes]]:
        for message, array in self._carried:
            _describe(message.layout, array.dtype, array.shape)
            message.chunked_bytes = array.nbytes
        self._request.max_inline_bytes = 1 << 20
        part = protocol.message("ExecuteStreamRequest")
        data = (part(chunk=chunk) for _, array in self._carried for chunk in _chunks(array))
        parts = itertools.chain([part(request=self._request)], data)
        replies = self._connection.send("ExecuteStream", parts, self._deadline)
        first = next(replies)
        if first.HasField("error"):
            raise error_for(first.error.code, first.error.message)
        return first.response, (reply.chunk for reply in replies)
