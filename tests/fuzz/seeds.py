"""What each fuzzer starts from: inputs made from the examples and the other tests, and a dictionary."""

import ast
import contextlib
import io
import itertools
import keyword
import re
import types
import warnings

import numpy as np

from bench import jobs
from tests.differential import compare, oracle, test_conformance
from tests.differential.generator import generate

RANDOM_PROGRAMS = 400

# The inputs of tests/frontend/harness.h.
FRONT_END_INPUTS = {
    "x": np.zeros((2, 3), np.uint8),
    "v": np.zeros(6, np.int16),
    "r": np.zeros(4, np.float32),
    "i": np.zeros(2, np.int32),
    "n": np.zeros((), np.int64),
}


def programs():
    """Program text, with its inputs."""
    for name in jobs.WORKLOADS + jobs.FORMATS:
        yield jobs.path(name).read_text(), jobs.inputs(name, "tiny")
    for case in test_conformance.CASES[::3]:
        yield case["source"], test_conformance.inputs_of(case)
    for seed in range(RANDOM_PROGRAMS):
        case = generate(seed)
        yield case.source, case.inputs


def front_end_programs():
    """The first string in each row of the front end's tables. These have the loops, lists and mistakes."""
    for path in sorted((jobs.ROOT / "tests/frontend").glob("*_test.cc")):
        for row in re.finditer(r'^ +\{((?:"(?:[^"\\\n]|\\.)*"\s*)+),', path.read_text(), re.MULTILINE):
            body = ast.literal_eval(f"({row[1]})")
            inputs = {name: x for name, x in FRONT_END_INPUTS.items() if re.search(rf"\b{name}\b", body)}
            yield compare.program(body, inputs), inputs


def text_seeds():
    for source, inputs in itertools.chain(programs(), front_end_programs()):
        types = "".join(f"# {name}: {compare.layout(array)}\n" for name, array in inputs.items())
        yield (source + types).encode()


def graph_seeds():
    """The same programs, as the Python package traces them."""
    from bitlathe._internal.arrays.programs import Programs
    from bitlathe._internal.dispatch import UNLIMITED
    from bitlathe._internal.tracing import hooks
    from bitlathe._internal.tracing.run import run
    from bitlathe._internal.tracing.trace import Plan, Trace

    graphs = []
    collector = types.SimpleNamespace(prepare=lambda graph, outputs: graphs.append(graph))
    for source, inputs in programs():
        scope, plan = {}, Plan(Programs(collector), 0, False, False, hooks.instrument)
        trace = Trace(plan, UNLIMITED)
        trace.on_segment = lambda segment: None
        with (
            contextlib.suppress(*oracle.REFUSALS),
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore"),
        ):
            exec(source, scope)
            function = [value for value in scope.values() if hasattr(value, "__code__")][-1]
            run(trace, function, (), {name: array.copy() for name, array in inputs.items()})
    for graph in graphs:
        for node in graph.nodes:
            node.ClearField("location")
        yield graph.SerializeToString()


def saved_and_traced_graphs():
    """Between them, the saved graphs use every field of the message."""
    yield from (path.read_bytes() for path in sorted(jobs.ROOT.glob("tests/released/graphs/*.pb")))
    yield from graph_seeds()


def onnx_seeds():
    """ONNX's node tests, with their short inputs made constants, and the models that are refused."""
    import onnx

    from tests.onnx import test_node_tests as cases
    from tests.onnx.test_refusals import REFUSALS

    for name in cases.IN_SCOPE:
        model = cases.MODELS[name]
        (data,) = cases.FOLDERS[name].glob("test_data_set_*")
        for port, array in cases.tensors(data, "input", model.graph.input).items():
            if array.size <= 8:
                model.graph.initializer.append(onnx.numpy_helper.from_array(array, port))
        model.ClearField("producer_name")
        for output in model.graph.output:
            output.ClearField("type")  # It would refuse most changes of type.
        yield model.SerializeToString()
    for model in REFUSALS.values():
        yield model if isinstance(model, bytes) else model.SerializeToString()


def npy_seeds():
    def saved(save, *arguments, **options):
        file = io.BytesIO()
        save(file, *arguments, **options)
        return file.getvalue()

    codes = ["?", "i1", "<u2", ">i4", "<i8", ">f2", "<f4", ">f8", "V2", "U1", "u1,u1"]
    for code, shape, order in itertools.product(codes, [(), (0,), (5,), (2, 3, 2)], "CF"):
        array = np.ones(shape, code, order) if code != "V2" else np.zeros(shape, code, order)
        for version in (1, 2, 3):
            yield saved(np.lib.format.write_array, array, version=(version, 0))
    for save in (np.savez, np.savez_compressed):
        yield saved(save, np.arange(6))
        yield saved(save, x=np.eye(2), y=np.arange(3))
        yield saved(save, a=np.eye(2), b=np.arange(3))


def text_words():
    manual = "".join((jobs.ROOT / "docs" / page).read_text() for page in ("operations.md", "program-text.md"))
    names = re.findall(r"(?:\bnp|\bbl|(?<=`))\.\w+", manual)
    keywords = [f", {name}=" for name in re.findall(r"(\w+) ?= ?(?:None|True|False|'|-?\d)", manual)]
    numbers = [f"{sign}2**{power}" for sign in ("", "-") for power in (15, 31, 32, 56, 59, 62, 63, 64)]
    pieces = [
        "[::-1]",
        "[..., None]",
        "[:0]",
        "[::2**62]",
        ".T",
        "(2**63-1)",
        "np.nan",
        "np.inf",
        "-0.0",
        "\n    ",
    ]
    return [*names, *keywords, *numbers, *pieces, *(f" {word} " for word in keyword.kwlist)]


def npy_words():
    return [
        "'descr'",
        "'shape'",
        "'fortran_order'",
        "True",
        "False",
        "(0, ",
        "-1",
        "4294967296, ",
        str(2**63 - 1),
    ]


SEEDS = {"text": text_seeds, "graph": saved_and_traced_graphs, "onnx": onnx_seeds, "npy": npy_seeds}

# The other two have a mutator that knows their fields.
WORDS = {"text": text_words, "npy": npy_words}
