"""A call with no Python of the function's own: the guards, one program, and the result put together."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.arrays import elements, programs
from bitlathe._internal.arrays.layout import follow, inverse, memory_order, sharing
from bitlathe._internal.arrays.segment import Segment, kept
from bitlathe._internal.arrays.tape import Buffer, Role, Tape, View
from bitlathe._internal.engines.engine import Request, is_about_the_program
from bitlathe._internal.tracing import kinds, pending, steps
from bitlathe._internal.tracing.trace import Trace

# What a replay gives, having done nothing, when a guard fails and when its kernels are not yet compiled.
MISS, NOT_READY = object(), object()

Replay = Callable[[tuple[Any, ...], dict[str, Any], Request], Any]

_TEMPLATE = """\
def replay(args, kwargs, request):
    try:
        pass
{guards}
    except Exception:
        return MISS
{body}
"""
_RUN = """\
try:
    outputs = run(({inputs}), {places}, KIND, request)
except Exception as error:
    if is_about_the_program(error):
        return MISS
    raise
if outputs is None:
    return NOT_READY\
"""


class _CannotRebuild(Exception):
    pass


class Writer:
    """Made while the tape still knows the result's arrays, and finished once the tape is a program."""

    def __init__(self, trace: Trace, result: Any) -> None:
        self._trace, self._guards = trace, trace.guards
        self._tape: Tape = trace.tape
        self._lines: list[str] = []
        self._names: dict[Any, str | None] = {}
        self._outputs: dict[Buffer, str] = {}
        try:
            self._result = self._rebuilt(result)
        except _CannotRebuild:
            self._guards.stop()

    def _assign(self, key: Any, expression: str) -> str:
        self._names[key] = name = f"r{len(self._lines)}"
        self._lines.append(f"{name} = {expression}")
        return name

    def _rebuilt(self, value: Any) -> str:
        guards, kind = self._guards, type(value)
        if variable := guards.variable(value):
            return variable
        if kind in kinds.SIMPLE or kind is bytes or kinds.is_scalar(value) or kinds.is_description(value):
            return guards.constant(value)
        if id(value) in self._names:
            if (name := self._names[id(value)]) is None:  # It holds itself.
                raise _CannotRebuild
            return name
        self._names[id(value)] = None
        return self._assign(id(value), self._construction(value))

    def _construction(self, value: Any) -> str:
        kind = type(value)
        if kind in kinds.ARRAYS:
            return self._array(value)
        if kind in (pending.Scalar, pending.Bytes):
            return self._array(value.home) + ("[()]" if kind is pending.Scalar else ".tobytes()")
        if kind is dict:
            return "{" + ", ".join(f"{self._rebuilt(k)}: {self._rebuilt(v)}" for k, v in value.items()) + "}"
        if kind is not list and not kinds.is_tuple(value):
            raise _CannotRebuild
        items = "".join(f"{self._rebuilt(item)}, " for item in value)
        if kind in (list, tuple):
            return f"[{items}]" if kind is list else f"({items})"
        return f"tuple.__new__({self._guards.constant(kind)}, ({items}))"

    def _array(self, array: np.ndarray) -> str:
        view = self._tape.find(array)
        if view is None or view.buffer in self._trace.aliased:
            raise _CannotRebuild
        if view.buffer.is_stored_whole or not (array.size or array.flags.writeable):
            raise _CannotRebuild
        whole = self._whole(view.buffer)
        if view.parent is None:
            return whole
        if len(view.way) == 1 and view.way[0].name == "reshape":
            return f"{whole}.reshape({view.way[0].argument})"
        return f"{self._guards.constant(follow)}({self._guards.constant(view.way)}, {whole})"

    def _whole(self, buffer: Buffer) -> str:
        if buffer.is_outside:
            return self._variable(buffer)
        if buffer not in self._names:
            if buffer.role is Role.KNOWN:
                home = buffer.home()
                assert home is not None
                self._assign(buffer, f"{self._guards.constant(home.copy('K'))}.copy('K')")
            elif buffer.is_still_blank:
                zeros, dtype = map(self._guards.constant, (np.zeros, buffer.layout.dtype))
                self._assign(buffer, f"{zeros}({buffer.layout.shape}, {dtype})")
            else:
                self._names[buffer] = self._outputs[buffer] = f"o{len(self._outputs)}"
        return str(self._names[buffer])

    def _variable(self, buffer: Buffer) -> str:
        if buffer.role is Role.CONSTANT:
            return self._guards.constant(buffer.kept)
        if (variable := self._guards.variable(buffer.kept)) is None:
            raise _CannotRebuild
        return variable

    def _from_output(self, buffer: Buffer, position: int) -> str:
        layout, order, output = buffer.layout, memory_order(buffer.layout), f"outputs[{position}]"
        if (
            not elements.is_as_in_engine(layout.dtype)
            or layout.kind is not np.ndarray
            or layout.dtype.char in "qQ"
        ):
            dtype, kind = map(self._guards.constant, (layout.dtype, layout.kind))
            output = f"from_engine({output}, {dtype}, {kind})"
        return output if order == tuple(range(len(order))) else f"{output}.transpose({inverse(order)})"

    def _guard_the_writes(self) -> None:
        """Which steps saw which stores depended on what overlapped what."""
        guards, tape = self._guards, self._tape
        for written in tape.written:
            guards.require(f"{self._variable(written)}.flags.writeable")
        for written, other in itertools.product(tape.written, tape.outside):
            if written is not other:
                pair = f"{self._variable(written)}, {self._variable(other)}"
                guards.require(f"{guards.constant(sharing)}({pair}) == {sharing(kept(written), kept(other))}")

    def _running(self, segment: Segment) -> list[str]:
        guards, graph = self._guards, segment.graph
        inputs = [
            self._variable(buffer)
            if elements.is_as_in_engine(buffer.layout.dtype)
            else f"to_engine({self._variable(buffer)})"
            for buffer in graph.inputs
        ]
        inputs += map(guards.constant, segment.parameters)
        lines, places = [], "None"
        if graph.deliveries:
            deliveries = guards.constant(
                [it._replace(target=_detached(it.target)) for it in graph.deliveries]
            )
            written = "".join(f"{self._variable(it.target.buffer)}, " for it in graph.deliveries)
            lines.append(f"places = destinations({deliveries}, ({written}), {segment.is_direct})")
            places = f"places + {[None] * len(graph.buffers)}"
        lines += _RUN.format(inputs="".join(f"{it}, " for it in inputs), places=places).splitlines()
        if graph.deliveries:
            lines.append(f"deliver({deliveries}, ({written}), places, outputs)")
        first = len(graph.output_types) - len(graph.buffers)
        for buffer, name in self._outputs.items():
            lines.append(f"{name} = {self._from_output(buffer, first + graph.buffers.index(buffer))}")
        return lines

    def finish(self, segment: Segment | None, kind: int) -> Replay | None:
        guards = self._guards
        if (
            not guards.is_recording
            or self._tape.unsized
            or (segment is None and (self._outputs or self._tape.written or self._tape.may_fail))
        ):
            return None
        try:
            self._guard_the_writes()
            body = [*(self._running(segment) if segment else ()), *self._lines, f"return {self._result}"]
        except _CannotRebuild:
            return None
        if self._trace.may_signal:
            guards.require(f"{guards.constant(steps.errors_are_quiet)}()")
        if not guards.is_recording:
            return None
        scope = {
            **guards.constants,
            "MISS": MISS,
            "NOT_READY": NOT_READY,
            "KIND": kind,
            "run": segment.program.run if segment else None,
            "is_about_the_program": is_about_the_program,
            **{
                it.__name__: it
                for it in (elements.to_engine, elements.from_engine, programs.destinations, programs.deliver)
            },
        }
        source = _TEMPLATE.format(guards=_indented(guards.lines, 8), body=_indented(body, 4))
        exec(compile(source, "<bitlathe replay>", "exec"), scope)
        replay: Replay = scope.pop("replay")
        return replay


def _indented(lines: list[str], spaces: int) -> str:
    return "\n".join(" " * spaces + line for line in lines)


def _detached(view: View) -> View:
    """The same way through a buffer, with no hold on the array that it was traced on."""
    buffer = Buffer(np.empty(0), Role.KNOWN)
    buffer.is_stored_whole = view.buffer.is_stored_whole
    return View(buffer, view.layout, View(buffer, buffer.layout), view.way)
