"""The functions that the engine compiles, from its own table, and those that are safe to run on constants."""

import dataclasses
import functools
import inspect
import re
from importlib import resources
from types import BuiltinMethodType
from typing import Any

import numpy as np

from bitlathe._internal import operations

_Parameter = inspect.Parameter
_OPERAND_TYPES = ("array", "arrays", "operand", "any")
# The table gives these an operand's type, but they decide a shape or are no data.
_NOT_OPERANDS = {
    *("pad_width", "axis", "axes", "obj", "indices_or_sections", "ddof", "nan", "posinf", "neginf"),
    *("copy", "initial", "out", "repeats", "optimize"),
}


@dataclasses.dataclass(frozen=True, eq=False)
class Function:
    name: str
    signature: inspect.Signature
    operands: frozenset[str]  # The parameters that may come from the data.
    writes_first: bool


class Arguments:
    """A call's, by name. They can be changed, and are passed on as they came: by position or by keyword."""

    def __init__(self, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.arguments = function.signature.bind(*args, **kwargs).arguments
        self._parameters, self._keywords = function.signature.parameters, tuple(kwargs)

    @property
    def args(self) -> tuple[Any, ...]:
        values: list[Any] = []
        for name, value in self.arguments.items():
            if name not in self._keywords:
                values += value if self._parameters[name].kind is _Parameter.VAR_POSITIONAL else [value]
        return tuple(values)

    @property
    def kwargs(self) -> dict[str, Any]:
        return {name: self.arguments[name] for name in self._keywords}


def _parse(name: str, text: str) -> Function:
    parameters, operands, types = [], set(), []
    kind: Any = _Parameter.POSITIONAL_OR_KEYWORD
    for star, parameter, of_type, default in re.findall(r"(\*?)(\w+): (\w+)\??(?: = ([^,]+))?", text):
        if star:
            parameters.append(_Parameter(parameter, _Parameter.VAR_POSITIONAL))
            kind = _Parameter.KEYWORD_ONLY
        else:
            parameters.append(_Parameter(parameter, kind, default=default or _Parameter.empty))
        if of_type in _OPERAND_TYPES and parameter not in _NOT_OPERANDS:
            operands.add(parameter)
        types.append(of_type)
    return Function(name, inspect.Signature(parameters), frozenset(operands), types[:1] == ["out"])


def _lookup(name: str) -> Any:
    """The Python object, if this NumPy has it."""
    first, *rest = name.split(".")
    root = {"np": np, "bl": operations, "": np.ndarray}.get(first)
    return functools.reduce(lambda at, part: getattr(at, part, None), rest, root)


def _read_table() -> dict[str, Function]:
    lines = resources.files("bitlathe._internal").joinpath("library.txt").read_text().splitlines()
    rows = (line.split("\t") for line in lines)
    return {name: _parse(name, signature) for names, signature in rows for name in names.split()}


BY_NAME = _read_table()
_OBJECTS = {name: found for name in BY_NAME if (found := _lookup(name))}
_BY_ID = {id(found): BY_NAME[name] for name, found in _OBJECTS.items()}


def name_of(function: Any) -> str:
    """As the table would spell it."""
    owner = getattr(function, "__self__", None)
    if type(owner) is np.ufunc:
        return f"np.{owner.__name__}.{function.__name__}"
    if getattr(function, "__objclass__", None) is np.ndarray:
        return f".{function.__name__}"
    return f"np.{getattr(function, '__name__', 'this function')}"


_ADVICE = {
    "exp exp2 expm1 log log2 log10 log1p sin cos tan tanh": "for integer data, look it up in a table",
    "percentile quantile": "sort, and pick",
}


def why_not(function: Any) -> str:
    name = name_of(function)
    found = (advice for names, advice in _ADVICE.items() if name.rpartition(".")[2] in names.split())
    return f"{name} is not compiled; {next(found, 'see the list of operations for what is')}"


def find(function: Any) -> Function | None:
    if _is_ufunc_method(function):  # It is made anew at each look-up.
        return BY_NAME.get(name_of(function))
    return _BY_ID.get(id(function))


def _is_ufunc_method(function: Any) -> bool:
    return (
        type(function) is BuiltinMethodType
        and type(function.__self__) is np.ufunc
        and is_numpys(function.__self__)
    )


# They use files or settings, or change what an array is.
_IMPURE = re.compile(
    r"load.*|save.*|.*file|genfromtxt|fromregex|memmap|[gs]et(err.*|bufsize|_printoptions|_include|flags)|printoptions"
    r"|info|show_.*|test|array2string|array_(repr|str)|errstate|dumps?|ndarray"
)


def _pure_functions() -> dict[int, Any]:
    found = [
        value
        for name, value in vars(np).items()
        if not name.startswith("_") and callable(value) and not _IMPURE.fullmatch(name)
        if type(value) is np.ufunc or str(getattr(value, "__module__", "")).startswith("numpy")
    ]
    found += [
        value
        for name, value in vars(np.ndarray).items()
        if not name.startswith("_") and callable(value) and name != "resize" and not _IMPURE.fullmatch(name)
    ]
    found += _OBJECTS.values()
    return {id(value): value for value in found}


_PURE = _pure_functions()


def is_numpys(function: Any) -> bool:
    """Whether it is a function of NumPy's or of ours that reads nothing but its arguments."""
    return id(function) in _PURE or _is_ufunc_method(function)
