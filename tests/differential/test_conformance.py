"""Cases answered by TensorFlow, ONNX Runtime, XLA, NumPy 2 and plain integer arithmetic.

Each line of conformance/*.jsonl.gz has a program (`source`), its `inputs`, and `outputs` or `refused`.
"""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from bench.jobs import input_flags, read_outputs
from tests.differential import compare, oracle
from tests.differential.driver import INTERPRETED, compiled

CASES = [
    json.loads(line)
    for path in sorted(Path(__file__).with_name("conformance").glob("*.jsonl.gz"))
    for line in gzip.decompress(path.read_bytes()).splitlines()
]
every_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


def array(tensor):
    values = [float(value) if isinstance(value, str) else value for value in tensor["values"]]
    return np.array(values, tensor["dtype"]).reshape(tensor["shape"])


def inputs_of(case):
    return {name: array(tensor) for name, tensor in case["inputs"].items()}


def outputs_of(case):
    return None if case.get("refused") else list(map(array, case["outputs"]))


def test_all_cases_are_there():
    assert len(CASES) == 678


@every_case
def test_engines(driver, case):
    runs = INTERPRETED + compiled("host") + compiled("host", optimize=False)
    fault = compare.find_fault(
        driver, case["source"], inputs_of(case), runs, oracle.Verdict(outputs_of(case))
    )
    assert fault is None, f"{fault}\n{case['source']}"


def test_the_oracle_agrees():
    for case in CASES:
        if case["name"] != "concat_past_32_bits":  # NumPy would need 4 GiB.
            got, expected = oracle.evaluate(case["source"], inputs_of(case)).outputs, outputs_of(case)
            assert (got is None) == (expected is None), case["name"]
            assert got is None or compare.difference(got, expected, True) is None, case["name"]


@pytest.mark.long
@pytest.mark.parametrize("flags", ["--engine jit", "--engine interpreter", "--no-optimize"])
@every_case
def test_command_line(bitlathe, tmp_path, case, flags):
    program, archive, expected = tmp_path / "program.py", tmp_path / "out.npz", outputs_of(case)
    program.write_text(case["source"])
    arguments = [program, *input_flags(inputs_of(case), tmp_path), "-o", archive, *flags.split()]
    done = bitlathe("run", *arguments, status=int(expected is None))
    if expected is None:
        assert "program.py:" in done.stderr
    else:
        assert compare.difference(read_outputs(archive), expected, True) is None
