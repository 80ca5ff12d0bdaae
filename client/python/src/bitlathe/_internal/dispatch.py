"""Chooses, for each call, between a replay, a new trace and the plain function."""

import dataclasses
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal import resident
from bitlathe._internal.arrays.programs import Programs
from bitlathe._internal.arrays.segment import Segment
from bitlathe._internal.arrays.tape import Place
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.engines.engine import Engine, Request
from bitlathe._internal.engines.link import Link
from bitlathe._internal.errors import PerformanceWarning
from bitlathe._internal.guests import Guests
from bitlathe._internal.pace import Pace
from bitlathe._internal.tracing import hooks, kinds
from bitlathe._internal.tracing.replay import MISS, NOT_READY, Replay
from bitlathe._internal.tracing.run import run
from bitlathe._internal.tracing.trace import Plan, Trace

_Args = tuple[Any, ...]
_Kwargs = dict[str, Any]

_MOST_SIGNATURES = 256
_MOST_REPLAYS_FOR_ONE = 8
# Once this many replays in a row have gone unused, only one trace in this many is made into one.
_MOST_UNUSED_REPLAYS = 16
# For smaller arguments a trace costs more than NumPy does, unless they come again.
_LEAST_BYTES_WORTH_A_TRACE = 128 << 10
_REPEATS_WORTH_A_TRACE = 3
# Bounds on NumPy's speed.
_LEAST_SECONDS_A_BYTE, _LEAST_SECONDS_A_STEP = 2e-11, 4e-7

UNLIMITED = Request(Deadline(None), {})


def _miss(args: _Args, kwargs: _Kwargs, request: Request) -> Any:
    return MISS


@dataclasses.dataclass
class _Replays:
    """Those for one signature, the latest to be used first."""

    entries: list[tuple[Replay, Pace]] = dataclasses.field(default_factory=list)
    unused: int = 0


def _describe(args: _Args, kwargs: _Kwargs, resident_ids: dict[int, str]) -> tuple[Any, Any, int]:
    """What picks the replays to try, the arguments' types, and their bytes."""
    shapes: list[Any] = [*kwargs]
    types, size = [], 0
    for value in (*args, *kwargs.values()):
        kind = type(value)
        types.append(kind)
        if kind is np.ndarray or kind is np.memmap:
            shapes.append((value.shape, value.dtype))
            size += value.nbytes
        elif kind is bytes or kind is bytearray:
            shapes.append(len(value))
            size += len(value)
    if resident_ids:  # Such a replay serves no other call, nor another's this one.
        shapes.append(_resident_pattern((args, kwargs), resident_ids))
    return (*types, *shapes), tuple(types), size


def _resident_pattern(value: Any, resident_ids: dict[int, str], depth: int = 8) -> Any:
    if depth and (type(value) in (list, dict) or kinds.is_tuple(value)):
        items = value.values() if type(value) is dict else value
        return tuple(_resident_pattern(item, resident_ids, depth - 1) for item in items)
    return id(value) in resident_ids


class Dispatcher:
    def __init__(self, function: Callable[..., Any], link: Link, kind: int | None, is_strict: bool) -> None:
        self._function, self._link, self._kind, self._is_strict = function, link, kind, is_strict
        self._warned: set[Place] = set()
        self._may_run_plain = kind is None and not is_strict
        self.forget_engine()
        link.dependants.add(self)

    def forget_engine(self) -> None:
        self.latest: Replay = _miss  # It has proved its worth, and may be tried with no more ado.
        self._plans: dict[Engine, Plan] = {}
        self._replays: dict[Any, _Replays] = {}
        self._paces: dict[Any, Pace] = {}
        self._last_trace: tuple[Any, float, bool] | None = None  # Its types, seconds, and whether replayable.
        self._last_miss, self._repeats = None, 0
        self._is_limited = True

    def call(
        self, args: _Args, kwargs: _Kwargs, deadline: Deadline | None = None, tried: Replay = _miss
    ) -> Any:
        if deadline is None:
            deadline = self._link.new_deadline() if self._is_limited else UNLIMITED.deadline
        if resident.EXISTING:
            guests = Guests(self._link, deadline)
            args, kwargs = guests.as_arrays((args, kwargs))
            if guests:
                try:
                    return guests.as_residents(
                        self._call(args, kwargs, Request(deadline, guests.ids), guests, _miss)
                    )
                finally:
                    guests.send_back_changes()
        return self._call(
            args, kwargs, Request(deadline, {}) if deadline.is_limited else UNLIMITED, None, tried
        )

    def _call(
        self, args: _Args, kwargs: _Kwargs, request: Request, guests: Guests | None, tried: Replay
    ) -> Any:
        signature, types, size = _describe(args, kwargs, request.resident_ids)
        may_run_plain = self._may_run_plain and not request.resident_ids
        replays = self._replays.get(signature)
        for entry in tuple(replays.entries) if replays else ():
            replay, pace = entry
            if replay is tried:
                continue
            is_on_trial = may_run_plain and not pace.is_won
            if is_on_trial and not pace.prefers_ours():
                return self._plain(args, kwargs, pace)
            start = time.perf_counter()
            result = replay(args, kwargs, request)
            if result is NOT_READY:
                return self._plain(args, kwargs, pace)
            if result is not MISS:
                assert replays
                replays.unused = 0
                if is_on_trial:
                    pace.ours_took(time.perf_counter() - start)
                elif request is UNLIMITED:
                    self.latest = replay
                return result
        pace = self._pace(types, size)
        self._repeats, self._last_miss = self._repeats + 1 if signature == self._last_miss else 1, signature
        is_due = (
            self._repeats == _REPEATS_WORTH_A_TRACE
            and not replays
            and self._last_trace
            and self._last_trace[2]
        )
        if may_run_plain and not is_due and not pace.prefers_ours():
            return self._plain(args, kwargs, pace)
        return self._trace(args, kwargs, request, guests, (signature, types), pace)

    def _pace(self, types: Any, size: int) -> Pace:
        key = types, size.bit_length()
        if (pace := self._paces.get(key)) is None:
            if len(self._paces) >= _MOST_SIGNATURES:
                self._paces.clear()
            last = self._last_trace
            if size >= _LEAST_BYTES_WORTH_A_TRACE:
                pace = Pace(2)
            else:
                pace = Pace(0, last[1]) if last and last[0] == types else Pace(1)
            self._paces[key] = pace
        return pace

    def _plain(self, args: _Args, kwargs: _Kwargs, pace: Pace) -> Any:
        start = time.perf_counter()
        result = self._function(*args, **kwargs)
        pace.plain_took(time.perf_counter() - start)
        return result

    def _plan(self, engine: Engine) -> Plan:
        if (plan := self._plans.get(engine)) is None:
            self._is_limited = self._link.new_deadline().is_limited
            plan = Plan(
                Programs(engine), self._kind or 0, self._may_run_plain, self._is_strict, hooks.instrument
            )
            self._plans[engine] = plan
        return plan

    def _new_trace(self, request: Request, guests: Guests | None) -> Trace:
        plan = self._plan(self._link.server() if request.resident_ids else self._link.engine())
        return Trace(plan, request, guests.fetch) if guests else Trace(plan, request)

    def _trace(
        self,
        args: _Args,
        kwargs: _Kwargs,
        request: Request,
        guests: Guests | None,
        key: tuple[Any, Any],
        pace: Pace,
    ) -> Any:
        signature, types = key
        trace, known = self._new_trace(request, guests), self._replays.get(signature)
        if known:
            known.unused += 1
            if known.unused > _MOST_UNUSED_REPLAYS and known.unused % _MOST_UNUSED_REPLAYS:
                trace.guards.stop()
        start = time.perf_counter()
        try:
            result, replay = run(trace, self._function, args, kwargs)
        finally:
            self._may_run_plain &= not trace.reads_a_carrier
        seconds = time.perf_counter() - start
        pace.ours_took(seconds)
        pace.least_plain = trace.work * _LEAST_SECONDS_A_BYTE + trace.steps * _LEAST_SECONDS_A_STEP
        self._last_trace = types, seconds, replay is not None
        if replay:
            self._keep(signature, replay, pace.least_plain)
        self._warn(trace.handed_over)
        return result

    def _keep(self, signature: Any, replay: Replay, least_plain: float) -> None:
        pace = Pace(3)
        pace.least_plain = least_plain
        replays = self._replays.pop(signature, None) or _Replays()
        replays.entries = [(replay, pace), *replays.entries[: _MOST_REPLAYS_FOR_ONE - 1]]
        if len(self._replays) >= _MOST_SIGNATURES:
            self._replays = dict(list(self._replays.items())[_MOST_SIGNATURES // 2 :])
        self._replays[signature] = replays

    def _warn(self, handed_over: dict[Place, str]) -> None:
        """After the call, so that the function cannot catch a warning that is set to be an error."""
        for place, cause in handed_over.items():
            if place not in self._warned:
                self._warned.add(place)
                warnings.warn_explicit(f"NumPy takes this step: {cause}", PerformanceWarning, *place)

    def explain(self, args: _Args, kwargs: _Kwargs, stage: int) -> str:
        deadline = self._link.new_deadline()
        guests = Guests(self._link, deadline)
        args = tuple(map(_spare, args))
        args, kwargs = guests.as_arrays((args, {name: _spare(value) for name, value in kwargs.items()}))
        request, parts = Request(deadline, guests.ids), []
        trace = self._new_trace(request, guests)
        trace.plan = dataclasses.replace(
            trace.plan, may_run_plain=False, programs=Programs(trace.plan.programs.engine)
        )

        def describe(segment: Segment) -> None:
            parts.append(segment.program.explain(segment.inputs(), stage, request))

        trace.on_segment = describe
        run(trace, self._function, args, kwargs)
        notes = [
            f"# {file}:{line}: NumPy takes this step: {cause}\n"
            for (file, line), cause in trace.handed_over.items()
        ]
        return "\n".join(parts) + "".join(notes) or "# There is nothing to compile.\n"


def _spare(value: Any) -> Any:
    """An argument that the function may write to with no harm done."""
    return value.copy("K") if type(value) in kinds.ARRAYS and value.flags.writeable else value
