"""The state of one traced call, and the rule that keeps it right: compute before anyone can look."""

import dataclasses
import gc
import itertools
import linecache
import operator
import re
import sys
import weakref
from collections.abc import Callable, Iterable
from types import BuiltinMethodType, FrameType, FunctionType, GeneratorType, MethodType
from typing import Any, NamedTuple

import numpy as np

from bitlathe._internal.arrays import segment, with_numpy
from bitlathe._internal.arrays.layout import Move, sharing
from bitlathe._internal.arrays.programs import Programs
from bitlathe._internal.arrays.segment import Segment
from bitlathe._internal.arrays.tape import (
    Buffer,
    Call,
    Compute,
    Place,
    Role,
    Step,
    Store,
    Tape,
    Unsized,
    View,
    constant,
)
from bitlathe._internal.engines.engine import WHEN_READY, Request, is_about_the_program
from bitlathe._internal.errors import ServerError, TraceError
from bitlathe._internal.tracing import frames, kinds, pending
from bitlathe._internal.tracing.guards import MOST_TABLE_BYTES, Guards
from bitlathe._internal.tracing.pending import Pending, Selection

# A longer tape is cut, as compile time grows faster than a graph does.
_MOST_STEPS = 1000
# A function that asks for more is a loop over small pieces, which costs more to trace than to run.
_MOST_STEPS_IN_ALL = 4000
# NumPy takes about as long to write this many bytes as a kernel takes to compile, and as each step adds.
_WORK_OF_A_COMPILE, _WORK_OF_COMPILING_A_STEP = 64 << 20, 8 << 20
_MOST_ITEMS_SEARCHED = 256
_NOT_FOLLOWED = (sys.stdlib_module_names - {"__main__"}) | {"numpy", "bitlathe"}

_UNSETTLED = "NumPy partitions in its own way; use only the elements at `kth`, or sort"


class Reason(NamedTuple):
    """Why NumPy is to take a step."""

    cause: str
    is_an_error: bool = False  # It is expected to raise, which is no cause for a warning.


class NotCompiled(Exception):
    """Raised inside the tracer, before the step has had any effect.

    The step is taken once this has been handled, or it would be the context of the function's own errors.
    """

    def __init__(self, cause: str, *, is_an_error: bool = False) -> None:
        self.reason = Reason(cause, is_an_error)


@dataclasses.dataclass
class Plan:
    """What holds for every call of one jitted function."""

    programs: Programs
    kind: int  # An EngineKind.
    may_run_plain: bool
    is_strict: bool
    instrument: Callable[[FunctionType], FunctionType | None]
    refused: dict[Place, str] = dataclasses.field(default_factory=dict)  # By the engine, with its reason.


def _package(function: Any) -> str:
    return (
        str(function.__globals__.get("__name__")).partition(".")[0] if type(function) is FunctionType else ""
    )


def same(value: Any) -> Any:
    return value


def _receiver(function: Any) -> Any:
    if type(function) is pending.Method:
        return function.owner
    return function.__self__ if type(function) in (MethodType, BuiltinMethodType) else None


def _nothing() -> None:
    pass


class Trace:
    def __init__(self, plan: Plan, request: Request, fetch_residents: Callable[[], None] = _nothing) -> None:
        self.plan, self.request, self._fetch_residents = plan, request, fetch_residents
        self.guards, self.tape = Guards(), Tape()
        self.is_following = True  # Otherwise the hooks do what the plain function does.
        self.failure: BaseException | None = None  # It ends the call, whoever catches it.
        self.handed_over: dict[Place, str] = {}
        self.reads_a_carrier = False  # The plain function would fail.
        self.may_signal = False  # np.errstate has a say in some step.
        self.on_segment: Callable[[Segment], None] | None = None
        self.root: FrameType | None = None
        self.function: Any = None
        # Known buffers that share memory with another, and inputs that are a small part of another.
        self.aliased: set[Buffer] = set()
        self.excerpts: set[Buffer] = set()
        # What the function has made, and no other code has had a chance to get hold of.
        self.closures: weakref.WeakSet[FunctionType] = weakref.WeakSet()
        self.iterators: weakref.WeakSet[Any] = weakref.WeakSet()
        self._containers: dict[int, Any] = {}
        self.cells_may_be_shared = False
        self.finalizers = frames.Finalizers()
        self._placeholders: list[weakref.ref[Pending]] = []
        self._has_made_placeholders, self._resolve_variable = False, pending.Resolver()
        self._known: list[Buffer] = []
        self._resolve = pending.Resolver(
            self._notice_resident if request.resident_ids else lambda value: None
        )
        self.steps = self.hooks = self.work = 0

    # Where the function is.

    def place(self) -> Place:
        for frame, _ in frames.followed(self.root):
            return Place(frame.f_code.co_filename, frame.f_lineno or 0)
        return Place("<function>", 0)

    def has_handlers(self) -> bool:
        return any(mark.has_handlers for _, mark in frames.followed(self.root))

    # Calls.

    def follow(self, function: FunctionType, args: tuple[Any, ...]) -> FunctionType | None:
        """A copy with hooks, to be called now; or None if the call has to be an ordinary one."""
        copy = self.plan.instrument(function) if self._is_worth_following(function, args) else None
        if copy is None:
            return None
        mark = frames.mark_of(copy.__code__)
        if mark and mark.has_handlers and self.tape.may_fail:
            self.flush()  # They must not catch an error from before the call.
        if function not in self.closures:
            self.guards.adopt_function(function)
        if self.tape.steps and not self.guards.is_recording:
            self.finalizers.hold(args)
        return copy

    def _is_worth_following(self, function: FunctionType, args: tuple[Any, ...]) -> bool:
        if function is self.function or function in self.closures:
            return True
        package = _package(function)
        if package in _NOT_FOLLOWED:
            return package == _package(self.function) != "numpy"
        # The methods of another array library's objects are its own affair.
        is_method = bool(args) and type(args[0]).__module__.partition(".")[0] == package
        return not (is_method and kinds.has_elements(args[0]) and package != _package(self.function))

    # What the function has made.

    def own(self, container: Any) -> Any:
        if not self.guards.is_recording:
            self._containers[id(container)] = container
        return container

    def owns(self, container: Any) -> bool:
        if self.guards.is_recording:
            return self.guards.variable(container) is None
        return id(container) in self._containers

    def drives(self, frame: FrameType) -> bool:
        """Whether only followed code can be what resumed a generator."""
        return any(type(it) is GeneratorType and it.gi_frame is frame for it in self.iterators)

    def placeholder(self, value: Pending) -> Any:
        self._placeholders.append(weakref.ref(value))
        self._has_made_placeholders = True
        return value

    # Arrays.

    def view_of(self, array: np.ndarray) -> View:
        if view := self.tape.find(array):
            return view
        if array.size == 0:
            return self.add_known(array)
        if self.guards.variable(array) is None:
            self.guards.stop()
        if id(array.base) in self.request.resident_ids:
            self.fetch_residents()
        role = Role.KNOWN if id(array) in self.guards.tables else Role.INPUT
        view = self.tape.add_buffer(array, role, is_outside=True)
        view.buffer.is_stored_whole = id(array) in self.request.resident_ids
        return view

    def add_known(self, array: np.ndarray) -> View:
        view = self.tape.add_buffer(array, Role.KNOWN)
        self._known.append(view.buffer)
        return view

    def is_known(self, array: np.ndarray) -> bool:
        return self.view_of(array).buffer.role is Role.KNOWN

    def is_data(self, value: Any, depth: int = 4) -> bool:
        """Whether it is, or holds, an array or a number that comes from the call's data."""
        kind = type(value)
        if kind in kinds.SIMPLE:
            return False
        if kind in kinds.ARRAYS:
            return not self.is_known(value)
        if kind in pending.PLACEHOLDERS:
            return not value.is_ready or (kind is Selection and self.is_data(value.value))
        if kind is list or kinds.is_tuple(value):
            self.guards.open(value)
            return depth > 0 and any(self.is_data(item, depth - 1) for item in value[:_MOST_ITEMS_SEARCHED])
        if kind is slice:
            return self.is_data((value.start, value.stop, value.step))
        return kinds.has_elements(value)

    def _reaches_data(self, value: Any) -> bool:
        """Whether code that is given it has the call's data: itself, or in its attributes or closure."""
        if self.is_data(value):
            return True
        inside: Iterable[Any] = ()
        if type(value) is dict:
            inside = value.values()
        elif type(value) is FunctionType and value in self.closures:
            inside = gc.get_referents(*value.__closure__ or ())
        elif (
            kinds.is_mutable_class(type(value)) and type(value).__dictoffset__ and not isinstance(value, type)
        ):
            inside = object.__getattribute__(value, "__dict__").values()
        arrays = (it for it in itertools.islice(inside, _MOST_ITEMS_SEARCHED) if type(it) in kinds.ARRAYS)
        return any(self.is_data(it) for it in arrays if it.nbytes > MOST_TABLE_BYTES or self.tape.find(it))

    def before_using(self, arrays: Iterable[np.ndarray]) -> None:
        """Does any store that is waiting, if one of these arrays would see it by another way."""
        for array in arrays if self.tape.written else ():
            buffer = self.view_of(array).buffer
            others = (written for written in self.tape.written if written is not buffer)
            if buffer.kept is not None and any(sharing(buffer.kept, segment.kept(it)) for it in others):
                self.flush()
                return

    def operand(self, value: np.ndarray | np.generic | Pending) -> View:
        """What a step is to read. Known contents are copied, so the function is free to change them."""
        if isinstance(value, Pending):
            return self.view_of(value.home)
        if isinstance(value, np.generic):
            if not self.guards.is_argument(value):
                return constant(value)
            expression = self.guards.call_expression(np.asarray, (value,), {})
            return self.view_of(self.guards.adopt(np.asarray(value), expression, is_argument=True))
        view = self.view_of(value)
        if view.buffer.role is not Role.KNOWN:
            return view
        if view.buffer.kept is not None:
            self.guards.pin(view.buffer.kept)
        if 0 not in value.strides:
            return constant(value)
        core = constant(value[tuple(slice(None if stride else 1) for stride in value.strides)])
        return View(core.buffer, view.layout, core, (Move("broadcast", value.shape),))

    def record(self, step: Step) -> None:
        # While guards are recorded they hold every outside object, and no other has a finalizer.
        if not (self.tape.steps or self.guards.is_recording):
            self.finalizers.hold_variables(self.root)
        if isinstance(step, Store):
            self.tape.store(step)
        else:
            self.tape.compute(step)
        self.steps += 1

    def after_recording(self, step: Step) -> None:
        """Called once the step's results are held, as it may compute them."""
        if isinstance(step, Compute) and step.may_fail and self.has_handlers():
            self.flush()  # The error has to come from this line.
        elif len(self.tape.steps) >= _MOST_STEPS:
            if self.plan.may_run_plain or (self.steps >= _MOST_STEPS_IN_ALL and not self.plan.is_strict):
                self.give_up("a loop makes too many small steps to compile; work on whole arrays")
            else:
                self.flush()

    # Leaving followed code.

    def hand_over(self, cause: str, place: Place | None = None) -> None:
        """NumPy is about to take a step on the call's data."""
        place = place or self.place()
        if not self.plan.is_strict:
            self.handed_over.setdefault(place, cause)
        elif self.failure is None:
            source = linecache.getline(*place).strip()
            self.fail(
                TraceError(f"{place.file}:{place.line}: {cause}" + (f"\n    {source}" if source else ""))
            )
            raise self.failure  # type: ignore[misc]

    def leave(
        self, reason: Reason, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]:
        """The same call on real values, to be made as the plain function makes it."""
        given = (*args, *kwargs.values(), _receiver(function))
        is_on_data = any(self._reaches_data(it) for it in given if not kinds.only_carries_data(it))
        if is_on_data and not reason.is_an_error:
            self.hand_over(reason.cause)
        function, args, kwargs = self.escape((function, args, kwargs))
        if is_on_data and reason.is_an_error and self.plan.is_strict:
            function(*args, **kwargs)  # For NumPy's own error.
            self.hand_over(reason.cause)
        return function, args, kwargs

    def run_plain(self, reason: Reason, function: Callable[..., Any], *args: Any) -> Any:
        function, args, _ = self.leave(reason, function, args, {})
        return function(*args)

    def attempt(self, traced: Callable[..., Any], plain: Callable[..., Any], *args: Any) -> Any:
        try:
            return traced(self, *args)
        except NotCompiled as refusal:
            reason = refusal.reason
        return self.run_plain(reason, plain, *args)

    def fail(self, error: BaseException) -> None:
        """The function's handlers still run, on real values, so that it releases what it holds."""
        self.failure, self.is_following = self.failure or error, False

    def give_up(self, cause: str | None) -> None:
        if cause:
            self.hand_over(cause)
        self.is_following = False
        self.fetch_residents()
        self.escape(())

    def escape(self, values: Any) -> Any:
        """Makes everything real, before code runs that is not followed or a value is stored outside."""
        if self.closures or self.iterators:
            self.cells_may_be_shared = True
            self.iterators.clear()
            self.fetch_residents()
        self.flush()
        if pending.ALIVE and self._has_made_placeholders:
            frames.replace_placeholders(self.root, self._resolve_variable)
        return self._resolve(values) if pending.ALIVE or self.request.resident_ids else values

    def fetch_residents(self) -> None:
        if self.request.resident_ids:
            self.guards.stop()
            self._fetch_residents()

    def _notice_resident(self, value: Any) -> None:
        if type(value) is np.ndarray and not self.request.resident_ids.keys().isdisjoint(
            (id(value), id(value.base))
        ):
            self.fetch_residents()

    # Doing the work.

    def flush(self) -> None:
        """Computes all that is pending, in the middle of the function."""
        self.guards.stop()
        self._containers.clear()
        self.finish(is_last=False)

    def finish(self, *, is_last: bool = True) -> Segment | None:
        tape, done = self.tape, None
        for placeholder in (ref() for ref in self._placeholders):
            if type(placeholder) is Selection:
                self._choose(placeholder)
        self.work += tape.work
        if tape.steps:
            homes = segment.live_homes(tape)
            if homes or tape.written or tape.may_fail or tape.unsized:
                done = self._run(tape, homes, is_last)
        self._start_afresh()
        return done

    def sized(self, value: Any) -> Any:
        """A selection as an array, which takes doing the tape. Any other value is itself."""
        if type(value) is Selection and not value.is_ready:
            self.flush()
        return pending.unwrap(value)

    def _choose(self, selection: Selection) -> None:
        """It lets go of all the elements and of the mask, so that neither is stored."""
        operands = self.operand(selection.home), self.operand(selection.mask)
        selection.chosen, call = Unsized(selection.home.dtype), Call("operator.getitem", operands)
        self.tape.compute(
            Compute(operator.getitem, operands, {}, call, [], selection.place, unsized=(selection.chosen,))
        )
        selection.home = selection.mask = selection.model()

    def may_use_numpy(self) -> bool:
        """Whether it may do the tape while the kernels compile."""
        worth_a_wait = _WORK_OF_A_COMPILE + len(self.tape.steps) * _WORK_OF_COMPILING_A_STEP
        return self.plan.may_run_plain and not self.request.resident_ids and self.tape.work < worth_a_wait

    def resolve_result(self, result: Any) -> Any:
        """A resident tensor that is itself returned stays where it is."""

        def notice(value: Any) -> None:
            if id(value) not in self.request.resident_ids:
                self._notice_resident(value)

        if self.closures or self.iterators:
            self.fetch_residents()
        return pending.Resolver(notice)(result)

    def close(self) -> None:
        """Lets go of the caller's arrays, which a traceback would otherwise keep, and a memory map open."""
        self.guards.stop()
        self.guards.tables.clear()
        self.finalizers.held = {}
        self._containers.clear()
        for placeholder in filter(None, (ref() for ref in self._placeholders)):
            placeholder.is_ready = True
        self.tape, self.root, self.failure, self._resolve = Tape(), None, None, pending.Resolver()
        self._resolve_variable = self._resolve
        self.aliased.clear()
        self.excerpts.clear()

    def _start_afresh(self) -> None:
        for buffer in self._known:
            home = buffer.home()
            if home is not None and buffer.role is Role.KNOWN and home.nbytes <= MOST_TABLE_BYTES:
                self.guards.tables[id(home)] = home
        for placeholder in filter(None, (ref() for ref in self._placeholders)):
            placeholder.is_ready = True
        self.tape, self._placeholders, self._known = Tape(), [], []
        self.finalizers.held = {}
        self.aliased.clear()
        self.excerpts.clear()

    def _run(self, tape: Tape, homes: dict[Buffer, np.ndarray], is_last: bool) -> Segment | None:
        plan = self.plan
        is_replayable = is_last and self.guards.is_recording
        may_use_numpy = self.may_use_numpy()
        is_slight = may_use_numpy and tape.work < plan.programs.engine.least_work
        if not self.is_following or (is_slight and not is_replayable):
            self._run_with_numpy(tape)
            return None
        if step := tape.unsettled_step(homes):
            self.guards.stop()
            self._run_with_numpy(tape)
            self._start_afresh()
            plan.refused[step.place] = _UNSETTLED
            self.hand_over(_UNSETTLED, step.place)
            return None
        try:
            part = Segment(tape, homes, plan.programs)
            if self.on_segment:
                self.on_segment(part)
                if not is_last or tape.unsized:
                    self._run_with_numpy(tape)
                return None
            # Slight work starts no compiler in this process until it comes again. A server is always asked.
            is_put_off = is_slight and plan.programs.engine.is_in_process
            if not is_put_off and part.run(WHEN_READY if may_use_numpy else plan.kind, self.request):
                return part
        except BaseException as error:
            if not is_about_the_program(error):
                self.fail(error)
                raise
            refusal = error.with_traceback(None)
        else:
            self._run_with_numpy(tape)
            return part
        self._after_refusal(tape, refusal)
        return None

    def _run_with_numpy(self, tape: Tape) -> None:
        self.fetch_residents()
        try:
            with_numpy.perform(tape)
        except BaseException as error:
            # The function would have stopped at that step, and has no handler that could have caught it.
            self._start_afresh()
            self.guards.stop()
            raise error from None

    def _after_refusal(self, tape: Tape, refusal: BaseException) -> None:
        self.guards.stop()
        if tape.may_fail or tape.unsized or not self.plan.is_strict:
            self._run_with_numpy(tape)  # If the data is at fault, this raises NumPy's own error.
            self._start_afresh()
        places = {f"{step.place.file}:{step.place.line}": step.place for step in tape.steps}
        match = re.match(r"(.*?:\d+)(?::\d+)?: (.*)", str(refusal), re.DOTALL)
        if match and match[1] in places:
            self.plan.refused[places[match[1]]] = match[2]
            self.hand_over(match[2], places[match[1]])
        elif self.plan.is_strict and type(refusal) is ServerError:
            self.fail(refusal)
            raise refusal
        else:
            self.hand_over(str(refusal), tape.steps[0].place)
