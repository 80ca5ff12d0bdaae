"""Program text and `jit(strict=True)` accept the same functions, out of all that NumPy and `bl` have."""

import contextlib
import warnings

import numpy as np

import bitlathe as bl
from bitlathe._internal import protocol
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.tracing import library
from tests.python.checks import random_bytes

INPUTS = {"x": random_bytes(10, 10) % 7 + 1, "v": random_bytes(100) % 2, "r": random_bytes(10, 10) / 7}
# Between them, they suit every function of the library.
ARGUMENTS = [
    *(
        "x",
        "r",
        "v",
        "x, x",
        "r, r",
        "x, 2",
        "x, 1",
        "x, 0, 1",
        "x, -1",
        "x, np.int8",
        "x, (10, 10)",
        "x > 2, x, x",
    ),
    *(
        "x > 2",
        "[x, x]",
        "x, [4, 6]",
        "x, [0, 0], [2, 2]",
        "x, x[:2], [0, 0]",
        "x, x, 0",
        "x.reshape(5, 10, 2), 2",
    ),
    *("[x > 2], [x]", "v, [v, v]", "v, v", "v, 2", "(10, 10), x", "v, 1, 5"),
    *(
        "x, kind='stable'",
        "np.arange(9), x",
        "x, np.arange(9)",
        "'ij->j', x",
        "x, [0, 3]",
        "x[0] > 2, x",
        "x, x[0] > 2",
    ),
    *(
        "x, (3,), (2,)",
        "x[0, 0], 9, 5",
        "v, 3, 1",
        "x, x, 1, 0",
        "x, x % 3, 1, 0",
        "x, x > 2, v",
        "x, 1, x[0]",
    ),
]
# They take only constants, so the tracer leaves them to Python, like all work on constants.
OF_CONSTANTS = {
    "np.arange",
    "np.zeros",
    "np.empty",
    "np.ones",
    "np.dtype",
    "np.iinfo",
    "np.finfo",
    "np.promote_types",
}
# Most of what these give depends on NumPy's build, so the tracer must leave it to NumPy.
UNSETTLED = [".argpartition", ".partition", "np.argpartition", "np.partition"]
# They give no array, or are spelled with brackets.
NOT_COMPARED = {
    "np.shape",
    "np.result_type",
    "np.can_cast",
    "np.isscalar",
    "np.isrealobj",
    "np.iscomplexobj",
    "np.array_equal",
    "np.ndim",
    "np.size",
    ".tobytes",
    "operator.getitem",
    "operator.setitem",
}


def names():
    yield from (f"np.{name}" for name, value in vars(np).items() if library.is_numpys(value))
    yield from (f".{name}" for name, value in vars(np.ndarray).items() if library.is_numpys(value))
    yield from (f"bl.{name}" for name in dir(bl) if library.is_numpys(getattr(bl, name)))
    yield from (f"np.lib.stride_tricks.{name}" for name in ("sliding_window_view", "as_strided"))
    for name, value in vars(np).items():
        if type(value) is np.ufunc and value.nin == 2 and name == value.__name__:
            yield from (
                f"np.{name}.{method}" for method in ("reduce", "accumulate", "reduceat", "outer", "at")
            )


def programs(name):
    """Those that NumPy runs, with arrays for a result."""
    for arguments in ARGUMENTS:
        first, _, rest = arguments.partition(", ")
        is_method = name.startswith(".") and first.count("(") == first.count(")") and first[0] != "["
        call = f"({first}){name}({rest})" if is_method else f"{name}({arguments})"
        body = f"    y = {call}\n    return x if y is None else y\n"
        source, scope = f"import numpy as np\nimport bitlathe as bl\ndef f(x, v, r):\n{body}", {}
        with contextlib.suppress(Exception):
            exec(source, scope)
            result = scope["f"](**copies())
            if all(
                isinstance(it, np.ndarray | np.generic)
                for it in (result if type(result) in (list, tuple) else [result])
            ):
                yield source, scope["f"]


def copies():
    return {name: array.copy() for name, array in INPUTS.items()}


def text_accepts(client, source):
    inputs = [
        {
            "name": name,
            "tensor": {"dtype": protocol.type_number(x.dtype), "shape": x.shape, "data": x.tobytes()},
        }
        for name, x in INPUTS.items()
    ]
    try:
        client._link.server().connection.call(
            "Explain", Deadline(None), program={"text": {"source": source}}, inputs=inputs, stage=1
        )
    except bl.RefusedError:
        return False
    return True


def tracer_accepts(client, function):
    try:
        client.jit(function, strict=True, engine="interpreter")(**copies())
    except bl.TraceError:
        return False
    return True


def test_they_accept_the_same_functions(server_client):
    by_text, by_tracer = set(), set()
    with warnings.catch_warnings(action="ignore"):
        for name in (
            set(names()) - OF_CONSTANTS - NOT_COMPARED - {"np.ndarray", "np.eye", "np.identity", "np.indices"}
        ):
            usable = list(programs(name))
            if any(text_accepts(server_client, source) for source, _ in usable):
                by_text.add(name)
            if any(tracer_accepts(server_client, function) for _, function in usable):
                by_tracer.add(name)
    assert sorted(by_text ^ by_tracer) == UNSETTLED
    assert sorted((library.BY_NAME.keys() - by_text) ^ (OF_CONSTANTS | NOT_COMPARED)) == []
