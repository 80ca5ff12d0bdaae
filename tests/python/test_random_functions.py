"""A jitted function and the plain one agree in results, arguments, side effects and exceptions."""

import types
import warnings

import numpy as np
import pytest

from bitlathe._internal.tracing.guards import Guards
from tests.python.random_functions import CALL, WORLD, generate

ENGINES = ["jit", "interpreter", None, "interpreter"]
STATE = "a, b, out, TABLE, BIG, STATE, SIZES, CONFIG, LOG, COUNT, vars(OPTIONS), add_step(0), STREAM.tell()"
COMPILED_WORLD = compile(WORLD, "world.py", "exec")


def described(value, arguments):
    """All that a caller could see of a value, in a form that compares with ==."""
    kind = type(value)
    if isinstance(value, np.ndarray):
        bits = np.where(np.isnan(value), np.nan, value) if value.dtype.kind == "f" else value
        strides = [stride for stride, extent in zip(value.strides, value.shape, strict=True) if extent > 1]
        sharing = [(value is it, np.shares_memory(value, it)) for it in arguments]
        return kind, value.dtype.str, value.shape, strides, value.flags.writeable, sharing, bits.tobytes()
    if isinstance(value, list | tuple):
        return kind.__name__, [described(item, arguments) for item in value]
    if kind is dict:
        return [(key, described(item, arguments)) for key, item in value.items()]
    if kind in (types.FunctionType, types.GeneratorType):
        return outcome(value if kind is types.FunctionType else lambda: list(value), arguments)
    return kind, repr(value)


def outcome(call, arguments):
    try:
        return described(call(), arguments)
    except Exception as error:
        return type(error), str(error)


def history(case, wrap):
    scope = {"__name__": "world"}
    exec(COMPILED_WORLD, scope)
    exec(compile(case.source, "case.py", "exec"), scope)
    scope["f"] = wrap(scope["f"])
    for change in case.changes:
        yield outcome(lambda change=change: exec(change, scope), [])
        arguments = [scope[name] for name in ("a", "b", "out", "STATE", "TABLE", "BIG")]
        yield outcome(lambda: eval(CALL, scope), arguments)
        yield described(eval(STATE, scope), arguments)


def disagreements(client, seeds, engines=ENGINES):
    for seed in seeds:
        case, engine = generate(seed), engines[seed % len(engines)]
        with warnings.catch_warnings(action="ignore"):
            ours = list(history(case, client.jit(engine=engine)))
            plain = list(history(case, lambda function: function))
        for step, (got, wanted) in enumerate(zip(ours, plain, strict=True)):
            if got != wanted:
                changes = case.changes[: step // 3 + 1]
                yield f"seed {seed}, {engine=}, step {step}\n{case.source}{changes}\n{got}\n{wanted}"
                break


@pytest.mark.parametrize("seeds", [range(300), pytest.param(range(300, 20_300), marks=pytest.mark.long)])
def test_jitted_and_plain_agree(embedded_client, seeds):
    faults = sorted(disagreements(embedded_client, seeds), key=len)
    assert not faults, f"{len(faults)} faults:\n" + "\n\n".join(faults[:3])


@pytest.mark.parametrize("guard", [".tobytes() ==", " not in ", ".__code__ is", "flags.writeable", ") == 0"])
def test_a_missing_guard_is_noticed(embedded_client, monkeypatch, guard):
    require = Guards.require
    monkeypatch.setattr(Guards, "require", lambda self, text: guard in text or require(self, text))
    assert next(disagreements(embedded_client, range(3000), ["interpreter"]), None)
