"""Copies a function with a hook on each instruction that could read outside state or run other code.

    x + y           hook("operator", add)(x, y)
    x.name          hook("attribute", "name")(x)
    f(a, b=c)       g, args, kwargs = hook("call", ("b",))(f, a, c); g(*args, **kwargs)
    if x:           if hook("tested")(x):

A function with an instruction that is not listed here is not followed, so nothing gets past the hooks. The
copy shares the original's globals and cells. It is made from bytecode, so it needs no source.
"""

import functools
import inspect
import itertools
import operator
import sys
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from bytecode import BinaryOp, Bytecode, FreeVar, Instr

from bitlathe._internal.tracing.frames import CodeMark

# Takes the place of the NULL that lies beside a function on the stack, since a tuple cannot hold that.
NO_SELF = object()

_Instruction = tuple[Any, ...]
# More than the instructions that stand for any one can push.
_SPARE_STACK = 8

_HARMLESS = frozenset(
    """
    NOP RESUME POP_TOP COPY SWAP NOT_TAKEN MAKE_CELL COPY_FREE_VARS RETURN_VALUE RETURN_CONST RETURN_GENERATOR
    LOAD_CONST LOAD_SMALL_INT LOAD_CLOSURE LOAD_DEREF LOAD_ASSERTION_ERROR LOAD_COMMON_CONSTANT DELETE_FAST
    FOR_ITER END_FOR POP_ITER BUILD_TUPLE BUILD_SLICE BUILD_STRING BUILD_CONST_KEY_MAP LIST_APPEND
    LIST_TO_TUPLE SET_FUNCTION_ATTRIBUTE POP_EXCEPT CHECK_EXC_MATCH RERAISE WITH_EXCEPT_START LOAD_BUILD_CLASS
    """.split()  # noqa: SIM905
)
_HARMLESS_PREFIXES = ("LOAD_FAST", "STORE_FAST", "JUMP_FORWARD", "JUMP_BACKWARD")
_HARMLESS_INTRINSICS = ("INTRINSIC_LIST_TO_TUPLE", "INTRINSIC_STOPITERATION_ERROR")
# They keep or change the table of the frame's variables, which the tracer uses too.
_FRAME_READERS = frozenset({"locals", "vars", "eval", "exec", "breakpoint", "_getframe", "currentframe"})
_NOT_PLAIN = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_ITERABLE_COROUTINE

# The instruction stays, and this many of its operands pass through a hook first.
_FILTERS = {
    **dict.fromkeys(("TO_BOOL", "UNARY_NOT", "JUMP_IF_TRUE_OR_POP", "JUMP_IF_FALSE_OR_POP"), ("tested", 1)),
    **dict.fromkeys(("GET_ITER", "UNPACK_SEQUENCE", "UNPACK_EX", "LIST_EXTEND"), ("iterable", 1)),
    **dict.fromkeys(
        ("DICT_UPDATE", "DICT_MERGE", "MATCH_SEQUENCE", "MATCH_MAPPING", "GET_LEN"), ("opened", 1)
    ),
    **dict.fromkeys(("FORMAT_SIMPLE", "CONVERT_VALUE"), ("formatted", 1)),
    **dict.fromkeys(("SET_ADD", "SET_UPDATE"), ("hashed", 1)),
    **dict.fromkeys(("BEFORE_WITH", "LOAD_SPECIAL"), ("manager", 1)),
    **dict.fromkeys(("STORE_GLOBAL", "DELETE_ATTR"), ("escaping", 1)),
    **dict.fromkeys(("STORE_ATTR", "DELETE_SUBSCR", "MATCH_KEYS"), ("escaping", 2)),
    "DELETE_GLOBAL": ("escaping", 0),
    "DELETE_DEREF": ("escaping", 0),
    "MATCH_CLASS": ("matched", 3),
    "FORMAT_WITH_SPEC": ("formatted", 2),
    "MAP_ADD": ("pairs", 2),
    "YIELD_VALUE": ("yielded", 1),
}
_UNARY = {
    "UNARY_NEGATIVE": operator.neg,
    "UNARY_POSITIVE": operator.pos,
    "INTRINSIC_UNARY_POSITIVE": operator.pos,
    "UNARY_INVERT": operator.invert,
}
_BINARY = {
    "ADD": "add",
    "AND": "and_",
    "FLOOR_DIVIDE": "floordiv",
    "LSHIFT": "lshift",
    "MATRIX_MULTIPLY": "matmul",
    "MULTIPLY": "mul",
    "REMAINDER": "mod",
    "OR": "or_",
    "POWER": "pow",
    "RSHIFT": "rshift",
    "SUBTRACT": "sub",
    "TRUE_DIVIDE": "truediv",
    "XOR": "xor",
}


class _Unknown(Exception):
    """An instruction that has no hook."""


class Rewriter:
    """`make_hook(name, extras, is_in_generator)` gives an object that `operands @ hook` calls.

    Unlike a call, that is the same instruction in every release of Python.
    """

    def __init__(self, make_hook: Callable[[str, tuple[Any, ...], bool], Any]) -> None:
        self._make_hook = make_hook
        # Code from different files can compare equal, and so can the constants 1 and 1.0 in it.
        self._codes: dict[int, tuple[CodeType, CodeType | None]] = {}

    def __call__(self, original: FunctionType) -> FunctionType | None:
        source = original.__code__
        if id(source) not in self._codes:
            if len(self._codes) >= 4096:
                self._codes.clear()
            entry = self._codes[id(source)] = source, self._rewritten(source)
        else:
            entry = self._codes[id(source)]
        if entry[1] is None:
            return None
        copy = FunctionType(entry[1], original.__globals__, None, original.__defaults__, original.__closure__)
        copy.__kwdefaults__, copy.__qualname__ = original.__kwdefaults__, original.__qualname__
        return copy

    def _rewritten(self, original: CodeType) -> CodeType | None:
        if original.co_flags & _NOT_PLAIN or not _FRAME_READERS.isdisjoint(original.co_names):
            return None
        code = Bytecode.from_code(original, conserve_exception_block_stackdepth=True)
        before = list(code)
        has_handlers = any(isinstance(item, Instr) and item.name == "PUSH_EXC_INFO" for item in before)
        is_generator = bool(original.co_flags & inspect.CO_GENERATOR)
        if is_generator and has_handlers:  # Its handlers could run at any later time.
            return None
        if sys.version_info >= (3, 14) and any(
            itertools.starmap(_resizes_a_local, itertools.pairwise(before))
        ):
            return None
        translator = _Translator(functools.partial(self._make_hook, is_in_generator=is_generator))  # type: ignore[call-arg]
        code.clear()
        try:
            for item in before:
                if isinstance(item, Instr):
                    parts = translator.translate(item.name, item.arg)
                    code.extend(item if it is _SAME else Instr(*it, location=item.location) for it in parts)
                else:
                    code.append(item)
        except _Unknown:
            return None
        # Between the old instructions the stack is as deep as it was, which spares a slow analysis.
        result = code.to_code(
            stacksize=original.co_stacksize + _SPARE_STACK, compute_exception_stack_depths=False
        )
        return result.replace(co_consts=(*result.co_consts, CodeMark(has_handlers)))


_SAME: _Instruction = ()
_NO_SELF: _Instruction = ("LOAD_CONST", NO_SELF)


def _call_prepared() -> list[_Instruction]:
    """From (kwargs, args, function) on the stack, to the result."""
    if sys.version_info < (3, 13):
        return [("PUSH_NULL",), ("SWAP", 2), ("UNPACK_SEQUENCE", 3), ("CALL_FUNCTION_EX", 1)]
    call = ("CALL_FUNCTION_EX", 1) if sys.version_info < (3, 14) else ("CALL_FUNCTION_EX",)
    return [("UNPACK_SEQUENCE", 3), ("PUSH_NULL",), ("SWAP", 3), ("SWAP", 2), call]


def _resizes_a_local(first: Any, second: Any) -> bool:
    """`x.resize` counts the references to x, and from Python 3.14 a call by way of a hook has one more."""
    return getattr(first, "name", "").startswith("LOAD_FAST") and getattr(second, "arg", None) == (
        True,
        "resize",
    )


def _holds_bytes(constant: Any) -> bool:
    return type(constant) is bytes or (type(constant) is tuple and any(map(_holds_bytes, constant)))


class _Translator:
    def __init__(self, make_hook: Callable[[str, tuple[Any, ...]], Any]) -> None:
        self._make_hook = make_hook
        self._keywords: tuple[str, ...] = ()

    def _hook(self, name: str, count: int, *extras: Any) -> list[_Instruction]:
        """Replaces that many operands with the hook's result."""
        hook = self._make_hook(name, extras)
        return [("BUILD_TUPLE", count), ("LOAD_CONST", hook), ("BINARY_OP", BinaryOp.MATRIX_MULTIPLY)]

    def _filter(self, name: str, count: int) -> list[_Instruction]:
        if count == 1 and name in ("tested", "iterable", "opened", "manager", "yielded", "cell"):
            return [*self._hook(name, 1), _SAME]
        return [*self._hook(name, count), ("UNPACK_SEQUENCE", count), _SAME]

    def translate(self, name: str, arg: Any) -> list[_Instruction]:
        if name == "CALL_INTRINSIC_1":
            name = arg.name
        if name == "LOAD_CONST" and _holds_bytes(arg):
            return [_SAME, *self._hook("literal", 1)]
        if name in _HARMLESS or name in _HARMLESS_INTRINSICS or name.startswith(_HARMLESS_PREFIXES):
            return [_SAME]
        if name.startswith("POP_JUMP"):
            is_of_any_value = sys.version_info < (3, 13) and not name.endswith("NONE")
            return self._filter("tested", 1) if is_of_any_value else [_SAME]
        if name in _FILTERS:
            return self._filter(*_FILTERS[name])
        for translate in (self._call, self._read, self._operator, self._build):
            if (parts := translate(name, arg)) is not None:
                return parts
        raise _Unknown

    def _call(self, name: str, arg: Any) -> list[_Instruction] | None:
        match name:
            case "PUSH_NULL":
                return [_NO_SELF]
            case "PRECALL":
                return [("NOP",)]
            case "KW_NAMES":
                self._keywords = arg
                return [("NOP",)]
            case "CALL":
                keywords, self._keywords = self._keywords, ()
                return [("LOAD_CONST", keywords), *self._hook("call", arg + 3), *_call_prepared()]
            case "CALL_KW":
                return [*self._hook("call", arg + 3), *_call_prepared()]
            case "CALL_FUNCTION_EX":
                no_keywords = [] if sys.version_info >= (3, 14) or arg else [_NO_SELF]
                return [*no_keywords, *self._hook("call_spread", 4), *_call_prepared()]
        return None

    def _read(self, name: str, arg: Any) -> list[_Instruction] | None:
        is_called, attribute = (arg[0], arg[-1]) if type(arg) is tuple else (name == "LOAD_METHOD", arg)
        beside = [_NO_SELF] if is_called else []
        match name:
            case "LOAD_GLOBAL":
                # The function may be an attribute of the global, so the slot cannot go on the other side.
                load = [(name, (False, attribute)), *self._hook("global", 1, attribute)]
                return [*beside, *load] if sys.version_info < (3, 13) else [*load, *beside]
            case "LOAD_ATTR" | "LOAD_METHOD":
                return [*self._hook("attribute", 1, attribute), *beside]
            case "LOAD_SUPER_ATTR":
                return [*self._hook("super_attribute", 3, attribute), *beside]
            case "IMPORT_NAME":
                return [*self._hook("importing", 2, arg), ("UNPACK_SEQUENCE", 2), _SAME]
            case "IMPORT_FROM":
                return [*self._hook("importing_from", 1, arg), _SAME]
            case "STORE_DEREF":
                return self._filter("escaping", 1) if isinstance(arg, FreeVar) else self._filter("cell", 1)
        return None

    def _operator(self, name: str, arg: Any) -> list[_Instruction] | None:
        if name in _UNARY:
            return self._hook("operator", 1, _UNARY[name])
        if name == "BINARY_SUBSCR" or (name == "BINARY_OP" and arg.name == "SUBSCR"):
            return self._hook("getitem", 2)
        match name:
            case "BINARY_OP":
                plain = _BINARY[arg.name.removeprefix("INPLACE_")]
                spelling = f"i{plain.rstrip('_')}" if arg.name.startswith("INPLACE_") else plain
                return self._hook("operator", 2, getattr(operator, spelling))
            case "COMPARE_OP":
                comparison = self._hook("operator", 2, getattr(operator, arg.name[:2].lower()))
                is_cast = arg.name.endswith("CAST")
                return [*comparison, *self._hook("tested", 1), ("TO_BOOL",)] if is_cast else comparison
            case "IS_OP" | "CONTAINS_OP":
                return self._hook(name.removesuffix("_OP").lower(), 2, bool(arg))
            case "BINARY_SLICE":
                return [("BUILD_SLICE", 2), *self._hook("getitem", 2)]
            case "STORE_SUBSCR":
                return [*self._hook("setitem", 3), ("POP_TOP",)]
            case "STORE_SLICE":
                return [("BUILD_SLICE", 2), *self._hook("setitem", 3), ("POP_TOP",)]
        return None

    def _build(self, name: str, arg: Any) -> list[_Instruction] | None:
        match name:
            case "BUILD_LIST":
                return [_SAME, *self._hook("made", 1)]
            case "BUILD_MAP":
                return [*self._filter("pairs", 2 * arg), *self._hook("made", 1)]
            case "BUILD_SET":
                return self._filter("hashed", arg)
            case "PUSH_EXC_INFO":
                return [_SAME, *self._hook("caught", 1)]
            case "MAKE_FUNCTION":
                return [_SAME, *self._hook("closure", 1)]
            case "FORMAT_VALUE":
                return self._filter("formatted", 2 if arg & 4 else 1)
            case "RAISE_VARARGS":
                return self._filter("escaping", arg)
        return None
