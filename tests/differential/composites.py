"""Checks a function against plain NumPy: its bits, its refusals, and the memory layout of its results."""

import itertools

import numpy as np

from bench.jobs import as_list
from tests.differential import compare, oracle
from tests.differential.data import TYPES
from tests.differential.driver import INTERPRETED
from tests.differential.tables import inputs_for, seed_of, taking_turns

NUMPYS_TYPES = [dtype for dtype in TYPES if dtype != "bfloat16"]

LAYOUTS = {
    "s": "T[]",
    "v": "T[67]",
    "m": "T[6, 40]",
    "n": "T[6, 40]",
    "c": "T[3, 4, 18]",
    "e": "T[3, 0, 5]",
    "mask": "bool[6, 40]",
    "codes": np.array([[2, 0, 1, 1, 2] * 8] * 6, np.uint8),
    "three": np.array(3, np.int16),
}

# A float sum follows the layout, so these tell two layouts of one result apart.
LAYOUT_PROBE = """
results = {}
results = results if isinstance(results, (tuple, list)) else [results]
probes = [np.empty_like(result, np.float32) for result in results]
for p in probes: p[...] = np.sqrt(np.arange(p.size, dtype=np.float32) * 37 % 1013).reshape(p.shape)
[p.sum() for p in probes] + [p.sum(axis) for p in probes for axis in range(p.ndim)]"""


@oracle.quietly
def numpys_verdict(source, inputs):
    scope = {}
    exec(source.replace("import bitlathe as bl", "from tests.differential import bl_model as bl"), scope)
    try:
        result = scope["f"](**{name: np.asarray(oracle.as_argument(x))[()] for name, x in inputs.items()})
    except oracle.REFUSALS as error:
        return oracle.Verdict(None, refusal=repr(error))
    return oracle.Verdict(list(map(oracle.as_output, as_list(result))))


def check(checker, body, inputs, runs=INTERPRETED):
    source = compare.program(body.replace("; ", "\n"), inputs)
    verdict = numpys_verdict(source, inputs)
    checker.accepted += verdict.outputs is not None
    if fault := compare.find_fault(checker.driver, source, inputs, runs, verdict):
        checker.faults.append(f"{fault}\n{compare.describe(source, inputs)}")


def inputs_of(row, dtype, ordinary):
    """Ordinary floats are finite and alike in size, so that the order of a sum shows, and none is 0."""
    inputs, rng = inputs_for(row, LAYOUTS, dtype), np.random.default_rng(seed_of(row))
    for name, array in inputs.items():
        if ordinary and "float" in array.dtype.name:
            inputs[name] = np.asarray(
                rng.uniform(0.3, 2, array.shape) * rng.choice([-1, 1], array.shape)
            ).astype(dtype)
    return inputs


def check_row(checker, row, types=NUMPYS_TYPES, ordinary=False):
    """The interpreter takes every type, and compiled code a quarter of them."""
    for position, (dtype, runs) in enumerate(zip(types, taking_turns(row), strict=False)):
        is_compiled = (position + seed_of(row)) % 4 == 0
        check(checker, row, inputs_of(row, dtype, ordinary), runs if is_compiled else INTERPRETED)

    *statements, results = row.split("; ")
    probed = "\n".join(statements) + LAYOUT_PROBE.format(results)
    inputs = inputs_of(row, "int16", ordinary)
    for order in itertools.permutations(range(3)):
        check(checker, probed, {name: laid_out(x, order) for name, x in inputs.items()}, INTERPRETED[:1])
    checker.assert_agreed()


def laid_out(array, order):
    order = [axis for axis in order if axis < array.ndim]
    return array.transpose(order).copy().transpose(np.argsort(order)) if order else array


def check_refusal(driver, body, cause, dtype="int16", as_numpy_does=True):
    """It cites the program's own line."""
    inputs = inputs_for(body, LAYOUTS, dtype)
    source = compare.program(body.replace("; ", "\n"), inputs)
    assert (numpys_verdict(source, inputs).outputs is None) == as_numpy_does
    answer = driver.answers(source, inputs, INTERPRETED)[0]
    assert answer.status == "refused", answer
    place, _, message = answer.message.splitlines()[0].partition(": ")
    assert place.startswith("case.py:") and int(place.split(":")[1]) >= 5, answer.message
    assert cause in message, answer.message
