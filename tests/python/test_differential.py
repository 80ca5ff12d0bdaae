"""The tables, conformance cases and random programs of tests/differential, traced instead of parsed."""

import warnings

import numpy as np
import pytest

from bench.jobs import as_list
from tests.differential import compare, oracle, test_arrays, test_conformance, test_elementwise, test_idioms
from tests.differential.driver import INTERPRETED, Answer
from tests.differential.generator import generate
from tests.differential.tables import Checker


class TracingDriver:
    """Answers as tests.differential.driver.Driver does. Other suites compare the engines, so one will do."""

    def __init__(self, client):
        self.client = client

    def wrap(self, function):
        return self.client.jit(function, engine="interpreter")

    def answers(self, source, inputs, runs):
        scope = {}
        exec(source, scope)
        function = [value for value in scope.values() if hasattr(value, "__code__")][-1]
        arrays = {name: array.copy() for name, array in inputs.items()}
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                result = self.wrap(function)(**arrays)
        except oracle.REFUSALS as error:
            return [Answer("refused", f"{type(error).__name__}: {error}")]
        return [Answer("ok", outputs=tuple(map(oracle.as_output, as_list(result))))]


class PlainDriver(TracingDriver):
    def wrap(self, function):
        return function


@pytest.fixture
def checker(client):
    return Checker(TracingDriver(client))


def _tests_of(module):
    tests = {name: test for name, test in vars(module).items() if name.startswith("test_")}
    return {
        name: staticmethod(test) for name, test in tests.items() if "checker" in test.__code__.co_varnames
    }


TestArrays = type("TestArrays", (), _tests_of(test_arrays))
TestIdioms = type("TestIdioms", (), _tests_of(test_idioms))
TestElementwise = pytest.mark.long(type("TestElementwise", (), _tests_of(test_elementwise)))


def conformance_faults(driver, cases):
    for case in cases:
        inputs, verdict = test_conformance.inputs_of(case), oracle.Verdict(test_conformance.outputs_of(case))
        if fault := compare.find_fault(driver, case["source"], inputs, INTERPRETED, verdict):
            yield f"{case['name']}: {fault}\n{case['source']}"


def test_conformance_cases(client):
    assert not list(conformance_faults(TracingDriver(client), test_conformance.CASES))


def test_conformance_cases_of_bl_operations_on_plain_arrays():
    cases = [case for case in test_conformance.CASES if "bl." in case["source"]]
    assert len(cases) > 300
    assert not list(conformance_faults(PlainDriver(None), cases))


@pytest.mark.parametrize("seeds", [range(200), pytest.param(range(200, 5000), marks=pytest.mark.long)])
def test_random_programs(client, seeds):
    driver, faults = TracingDriver(client), []
    for case in map(generate, seeds):
        if fault := compare.find_fault(driver, case.source, case.inputs, INTERPRETED):
            faults.append(f"{fault}\n{case}")
    assert not faults, f"{len(faults)} faults:\n" + "\n".join(sorted(faults, key=len)[:5])
