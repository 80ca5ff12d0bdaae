"""Copies a function with hooks on its calls and subscripts.

NumPy's dispatch protocols never see `np.empty(shape)`, `table[codes]` or `np.uint16(x)`. The hooks do:

    f(a, b=c)       hooks.call(f, a, b=c)
    f(*a, **k)      hooks.call_spread(f, a, k)
    x[i]            hooks.getitem(x, i)
    x[i] = v        hooks.setitem(v, x, i)

The copy shares the original's globals and cells, and nothing else is changed, so other threads are not
affected. It is made from bytecode, so the function needs no source.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

from bytecode import BinaryOp, Bytecode, Instr

# Under a call's arguments lie a method and its `self`, or else a function and a NULL. With the hook in place
# of the NULL, the function is the hook's first argument. From Python 3.13 the NULL comes second.
_NULL_COMES_SECOND = sys.version_info >= (3, 13)
# From Python 3.14, a call with `*` always has a slot for its keywords, which may hold NULL.
_KEYWORDS_ARE_ALWAYS_PUSHED = sys.version_info >= (3, 14)


class _Applied:
    """`operands @ this` calls a hook. Unlike a call, that is the same instruction in every Python."""

    def __init__(self, hook: Callable[..., Any]) -> None:
        self._hook = hook

    def __rmatmul__(self, operands: tuple[Any, ...]) -> Any:
        return self._hook(*operands)


class Rewriter:
    def __init__(
        self,
        call: Callable[..., Any],
        call_spread: Callable[..., Any],
        getitem: Callable[..., Any],
        setitem: Callable[..., Any],
    ) -> None:
        self._call = call
        self._call_spread, self._getitem, self._setitem = map(_Applied, (call_spread, getitem, setitem))
        self._mark = _Applied(call)  # Among the constants of code that has its hooks.
        self._cached_code = functools.lru_cache(4096)(self._code)

    def function(self, original: FunctionType) -> FunctionType:
        if any(constant is self._mark for constant in original.__code__.co_consts):
            return original
        # Code from different files can compare equal.
        code = self._cached_code(original.__code__, original.__code__.co_filename)
        copy = FunctionType(code, original.__globals__, None, original.__defaults__, original.__closure__)
        copy.__kwdefaults__ = original.__kwdefaults__
        return copy

    def _code(self, original: CodeType, file: str) -> CodeType:
        code = Bytecode.from_code(original)
        before = list(code)
        code.clear()
        for item, following in zip(before, [*before[1:], None], strict=True):
            replacement = list(self._replacement(item, following)) if isinstance(item, Instr) else []
            if replacement and isinstance(item, Instr):
                code.extend(Instr(*parts, location=item.location) for parts in replacement)
            else:
                code.append(item)
        result = code.to_code()
        return result.replace(co_consts=(*result.co_consts, self._mark))

    def _replacement(self, instruction: Instr, following: Any) -> Iterator[tuple[Any, ...]]:
        """The instructions that stand for one, or none if it stays."""
        name, arg = instruction.name, instruction.arg
        hook_under_top = [("LOAD_CONST", self._call), ("SWAP", 2)]
        if name == "LOAD_CONST" and isinstance(arg, CodeType):
            yield name, self._cached_code(arg, arg.co_filename)
        elif name == "PUSH_NULL":
            if _KEYWORDS_ARE_ALWAYS_PUSHED and getattr(following, "name", "") == "CALL_FUNCTION_EX":
                yield "BUILD_MAP", 0
            else:
                yield from hook_under_top if _NULL_COMES_SECOND else hook_under_top[:1]
        elif name == "LOAD_METHOD":
            yield from [("LOAD_ATTR", arg), *hook_under_top]
        elif name in ("LOAD_GLOBAL", "LOAD_ATTR", "LOAD_SUPER_ATTR") and isinstance(arg, tuple) and arg[0]:
            yield from [(name, (False, *arg[1:])), *hook_under_top]
        elif name == "CALL_FUNCTION_EX":
            count = 3 if _KEYWORDS_ARE_ALWAYS_PUSHED or arg else 2
            yield from [*_apply(self._call_spread, count), ("SWAP", 2), ("POP_TOP",)]
        elif name == "BINARY_SUBSCR" or (name == "BINARY_OP" and getattr(arg, "name", "") == "SUBSCR"):
            yield from _apply(self._getitem, 2)
        elif name == "BINARY_SLICE":
            yield from [("BUILD_SLICE", 2), *_apply(self._getitem, 2)]
        elif name == "STORE_SUBSCR":
            yield from [*_apply(self._setitem, 3), ("POP_TOP",)]
        elif name == "STORE_SLICE":
            yield from [("BUILD_SLICE", 2), *_apply(self._setitem, 3), ("POP_TOP",)]


def _apply(hook: _Applied, count: int) -> list[tuple[Any, ...]]:
    return [("BUILD_TUPLE", count), ("LOAD_CONST", hook), ("BINARY_OP", BinaryOp.MATRIX_MULTIPLY)]
