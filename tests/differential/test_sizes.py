"""The examples between guard pages, at the sizes where a kernel changes its ways.

One program's sizes run in a row, so a kernel that is reused for a size that it cannot serve shows too.
"""

import numpy as np
import pytest

from bench import jobs
from tests.differential import compare, data, oracle
from tests.differential.driver import BASELINE_CPU, COMPILED, INTERPRETED, compiled

# Inputs of `n` groups, in `r` rows where the format has them.
LAYOUTS = {
    "big_endian12": lambda r, n: [("uint8", 3 * n)],
    "binarize": lambda r, n: [("float32", r, n)],
    "byte_planes": lambda r, n: [("float32", n)],
    "cloud_mask": lambda r, n: [("uint16", r, n)] * 2,
    "crop_flip": lambda r, n: [("uint8", r + 16, n + 16, 3)],
    "frame_statistics": lambda r, n: [("uint16", r, n)],
    "genotypes": lambda r, n: [("uint8", r, n)],
    "hamming": lambda r, n: [("uint8", r, n), ("uint8", n)],
    "pcm24": lambda r, n: [("uint8", 6 * n)],
    "q4_0": lambda r, n: [("uint8", n, 18)],
    "raw10": lambda r, n: [("uint8", r, 5 * n)],
    "raw12_bayer": lambda r, n: [("uint8", 2 * r, 3 * n)],
    "rgb565": lambda r, n: [("uint16", r, n)],
    "rotate16": lambda r, n: [("uint16", 6 * r, n)],
    "zigzag_delta": lambda r, n: [("uint16", r, n), ("int32", r)],
}
LENGTHS = [257, 256, 255, 129, 128, 127, 65, 64, 63, 33, 32, 31, 17, 16, 15, 9, 8, 7, 3, 2, 1]


def assert_exact(driver, name, inputs, runs):
    source = jobs.path(name).read_text()
    verdict = oracle.evaluate(source, inputs)
    assert verdict.outputs, verdict.refusal
    fault = compare.find_fault(driver, source, inputs, runs, verdict)
    assert fault is None, f"{fault}\n{compare.describe('', inputs)}"


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("cpu", ["host", BASELINE_CPU])
def test_each_side_of_every_vector_boundary(driver, cpu, name):
    rng, parameters = np.random.default_rng(0), jobs.inputs(name, "tiny")
    for length in LENGTHS:
        arrays = [data.random_array(rng, dtype, shape) for dtype, *shape in LAYOUTS[name](3, length)]
        assert_exact(driver, name, dict(zip(parameters, arrays, strict=True)), compiled(cpu))


@pytest.mark.parametrize("name", jobs.WORKLOADS + jobs.FORMATS)
def test_on_several_threads(driver, name):
    assert_exact(driver, name, jobs.inputs(name, "cache"), compiled("host") + compiled(BASELINE_CPU))


@pytest.mark.parametrize("name", jobs.WORKLOADS + jobs.FORMATS)
def test_scattered_inputs(driver, name):
    rng = np.random.default_rng(0)
    for runs in COMPILED:
        inputs = {key: data.scattered(rng, array) for key, array in jobs.inputs(name, "tiny").items()}
        assert_exact(driver, name, inputs, INTERPRETED + runs)


@pytest.mark.long
@pytest.mark.parametrize("name", jobs.WORKLOADS + jobs.FORMATS)
def test_far_beyond_the_cache(driver, name):
    assert_exact(driver, name, jobs.inputs(name, "memory"), compiled("host"))
