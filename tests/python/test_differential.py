"""The tables, conformance cases and random programs of tests/differential, traced instead of parsed."""

import re
import warnings

import numpy as np
import pytest

import bitlathe
from bench.jobs import as_list
from tests.differential import (
    compare,
    composites,
    oracle,
    test_arrays,
    test_conformance,
    test_elementwise,
    test_idioms,
    test_jobs,
)
from tests.differential.generator import generate
from tests.differential.tables import Checker

# What program text compiles, and the tracer leaves to NumPy because NumPy's answer may be another.
LEFT_TO_NUMPY = re.compile(
    "ml_dtypes|order of the(se)? writes|order of its own|depend on the machine|object is not"
)


def outcome(source, inputs, wrap):
    """The outputs, or the type of the error."""
    scope = {}
    exec(source, scope)
    function = [value for value in scope.values() if hasattr(value, "__code__")][-1]
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            result = wrap(function)(
                **{name: np.asarray(oracle.as_argument(array)) for name, array in inputs.items()}
            )
    except bitlathe.TraceError:
        raise
    except oracle.REFUSALS as error:
        return type(error)
    outputs = map(oracle.as_output, as_list(result))
    # An array of Python objects holds addresses, so its text stands for it.
    return tuple(np.frombuffer(repr(it).encode(), np.uint8) if it.dtype == object else it for it in outputs)


def fault(client, source, inputs, any_nan=True):
    wanted = outcome(source, inputs, lambda function: function)
    try:
        got = outcome(source, inputs, client.jit(engine="interpreter", strict=True))
    except bitlathe.TraceError as error:
        if type(wanted) is tuple and not LEFT_TO_NUMPY.search(str(error)):
            return f"{error}\n{compare.describe(source, inputs)}"
        got = outcome(source, inputs, client.jit(engine="interpreter"))
    if type(got) is not tuple or type(wanted) is not tuple:
        found = None if got is wanted else (got, wanted)
    elif found := compare.difference(got, wanted, any_nan):
        # Where NumPy's bits vary between machines, the oracle has those that Bitlathe gives on all.
        found = compare.difference(got, oracle.evaluate(source, inputs).outputs or wanted, any_nan)
    return found and f"{found}\n{compare.describe(source, inputs)}"


class TracingChecker(Checker):
    def check(self, body, inputs, runs, any_nan=True):
        source = compare.program(body.replace("; ", "\n"), inputs)
        self.accepted += oracle.evaluate(source, inputs).outputs is not None
        self.faults += filter(None, [fault(self.driver, source, inputs, any_nan)])


@pytest.fixture
def checker(embedded_client):
    return TracingChecker(embedded_client)


def _tests_of(module):
    tests = {name: test for name, test in vars(module).items() if name.startswith("test_")}
    return {
        name: staticmethod(test) for name, test in tests.items() if "checker" in test.__code__.co_varnames
    }


TestArrays = type("TestArrays", (), _tests_of(test_arrays))
TestIdioms = type("TestIdioms", (), _tests_of(test_idioms))
TestElementwise = pytest.mark.long(type("TestElementwise", (), _tests_of(test_elementwise)))


@pytest.mark.parametrize(
    "row", test_jobs.EVERY_TYPE + test_jobs.OF_INTEGERS + test_jobs.OF_NUMBERS + test_jobs.COMPOUND
)
def test_whole_jobs(client, row):
    for dtype in ["uint8", "int16", "int64"] + ["float32"] * (
        row in test_jobs.EVERY_TYPE + test_jobs.OF_NUMBERS
    ):
        inputs = composites.inputs_of(row, dtype, ordinary=row in test_jobs.OF_NUMBERS)
        assert not fault(client, compare.program(row.replace("; ", "\n"), inputs), inputs)


def test_conformance_cases(embedded_client):
    found = (
        fault(embedded_client, it["source"], test_conformance.inputs_of(it)) for it in test_conformance.CASES
    )
    assert not list(filter(None, found))


def test_conformance_cases_of_bl_operations_on_plain_arrays():
    cases = [case for case in test_conformance.CASES if "bl." in case["source"]]
    assert len(cases) > 300
    for case in cases:
        got = outcome(case["source"], test_conformance.inputs_of(case), lambda function: function)
        wanted = test_conformance.outputs_of(case)
        assert type(got) is not tuple if wanted is None else not compare.difference(got, wanted, True), case[
            "name"
        ]


@pytest.mark.parametrize("seeds", [range(200), pytest.param(range(200, 5000), marks=pytest.mark.long)])
def test_random_programs(client, seeds):
    faults = list(filter(None, (fault(client, case.source, case.inputs) for case in map(generate, seeds))))
    assert not faults, f"{len(faults)} faults:\n" + "\n".join(sorted(faults, key=len)[:5])
