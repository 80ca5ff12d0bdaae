"""Describes a package's public names in the lines of python.txt, and compares two descriptions.

`python -m tests.released.python_names` prints the lines for the package as it is now.
"""

import inspect
import re
from inspect import Parameter

import numpy as np

import bitlathe

# The special methods that callers use through syntax.
SPECIAL = ("__array__", "__call__", "__enter__", "__exit__", "__get__", "__version__")
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def _path(kind):
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def _signature(function):
    signature = inspect.signature(function)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    text = str(signature.replace(parameters=parameters, return_annotation=signature.empty))
    return re.sub(r"<class '(.*?)'>", r"\1", text)


def _is_public(name):
    return not name.startswith("_") or name in SPECIAL


def _lines(path, thing):
    if inspect.isfunction(thing):
        yield f"{'async' if inspect.iscoroutinefunction(thing) else 'def'} {path}{_signature(thing)}"
    elif isinstance(thing, property):
        yield f"property {path}"
    elif isinstance(thing, type) and thing.__module__ == path.partition(".")[0]:
        bases = [base for base in thing.__mro__[1:] if issubclass(base, Exception)]
        yield f"class {path}({', '.join(map(_path, bases))})"
        ours = [kind for kind in reversed(thing.__mro__) if kind.__module__ == thing.__module__]
        members = {name: member for kind in ours for name, member in vars(kind).items()}
        for name in sorted(filter(_is_public, members)):
            yield from _lines(f"{path}.{name}", getattr(thing, name))
    else:
        yield f"value {path}"


def describe(package):
    names = filter(_is_public, dir(package))
    return [line for name in names for line in _lines(f"{package.__name__}.{name}", getattr(package, name))]


def _parse(lines):
    """From each name to its kind, and what is in its brackets."""
    found = (re.fullmatch(r"(\w+) ([\w.]+)(?:\((.*)\))?", line).groups() for line in lines)
    return {name: (kind, inside) for kind, name, inside in found}


def _parameters(text):
    return list(inspect.signature(eval(f"lambda {text}: None", {"numpy": np})).parameters.values())


def _counterpart(old, position, new):
    """The new parameter that takes every argument that the old one took, if there is one."""
    if old.kind in VARIADIC:
        return next((p for p in new if p.kind == old.kind), None)
    if old.kind == Parameter.KEYWORD_ONLY:
        kinds = (Parameter.KEYWORD_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
        return next((p for p in new if p.name == old.name and p.kind in kinds), None)
    if position >= len(new) or new[position].kind not in POSITIONAL:
        return None
    found = new[position]
    is_same = old.kind == Parameter.POSITIONAL_ONLY or (found.name, found.kind) == (old.name, old.kind)
    return found if is_same else None


def _broken_calls(old, new):
    kept = set()
    for position, parameter in enumerate(old):
        found = _counterpart(parameter, position, new)
        if found is None:
            yield f"`{parameter.name}` cannot be passed as before"
            continue
        kept.add(found.name)
        if parameter.default is not Parameter.empty and found.default != parameter.default:
            yield f"`{parameter.name}` has lost its default"
    kinds = {parameter.kind for parameter in old}
    for added in (p for p in new if p.name not in kept and p.kind not in VARIADIC):
        if added.default is Parameter.empty:
            yield f"`{added.name}` is now required"
        elif Parameter.VAR_KEYWORD in kinds or (
            Parameter.VAR_POSITIONAL in kinds and added.kind in POSITIONAL
        ):
            yield f"`{added.name}` takes an argument that was passed on"


def breaks(listed, present):
    """What code that was written to the listed lines can no longer do."""
    now = _parse(present)
    for name, (kind, inside) in _parse(listed).items():
        if name not in now:
            yield f"{name} has gone"
        elif now[name][0] != kind:
            yield f"{name} was `{kind}`, and is `{now[name][0]}`"
        elif kind == "class":
            lost = set(inside.split(", ")) - {"", *now[name][1].split(", ")}
            yield from (f"{name} is no longer a {base}" for base in sorted(lost))
        elif inside is not None:
            reasons = _broken_calls(_parameters(inside), _parameters(now[name][1]))
            yield from (f"{name}: {reason}" for reason in reasons)


def unlisted(listed, present):
    known = _parse(listed)
    return [line for line, name in zip(present, _parse(present), strict=True) if name not in known]


if __name__ == "__main__":
    print(*describe(bitlathe), sep="\n")
