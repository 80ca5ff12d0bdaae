import pytest

from tests.differential import compare, oracle
from tests.differential.driver import AVX2_CPU, BASELINE_CPU, WIDE_CPU, compiled
from tests.differential.kernel_idioms import FORMS, generate


@pytest.mark.parametrize("rounds", [range(12), pytest.param(range(12, 120), marks=pytest.mark.long)])
@pytest.mark.parametrize("form", FORMS)
def test_at_each_vector_width(driver, form, rounds):
    for number in rounds:
        case = generate(number * len(FORMS) + FORMS.index(form))
        verdict = oracle.evaluate(*case)
        assert verdict.outputs, verdict.refusal
        runs = compiled("host") + compiled((BASELINE_CPU, WIDE_CPU, AVX2_CPU)[number % 3])
        fault = compare.find_fault(driver, *case, runs, verdict)
        assert fault is None, f"{fault}\n{case}"
