"""A folder of models that was laid out for release 0.1 is served whole."""

from pathlib import Path

import numpy as np
import pytest

from tests.inference.harness import serving

ROW = [0x21, 0xC3]
# By model and version: the inputs and the outputs, all uint8. Each ONNX model xors x with a constant.
ANSWERS = {
    ("nibbles", "1"): ({"packed": ROW}, {"output": [0x1, 0x2, 0x3, 0xC]}),
    ("xor", "1"): ({"x": [ROW]}, {"z": [[0x2E, 0x33]]}),
    ("default", "10"): ({"x": ROW}, {"output": [0x2B, 0xCD]}),
    ("shift", "1"): ({"x": ROW}, {"output": [0x42, 0x86]}),
    ("shift", "2"): ({"x": ROW}, {"output": [0x84, 0x0C]}),
    ("newest", "2"): ({"x": [ROW]}, {"z": [[0x01, 0xE3]]}),
    ("newest", "3"): ({"x": [ROW]}, {"z": [[0x11, 0xF3]]}),
    ("batched", "1"): ({"x": [[ROW]]}, {"z": [[0x20, 0xC2]]}),
    ("batched", "2"): ({"x": [[ROW]]}, {"z": [[0x23, 0xC1]]}),
}


@pytest.fixture(scope="module")
def client():
    with serving("--models", Path(__file__).parent / "models/0.1") as client:
        yield client


def test_the_same_versions_are_served(client):
    index = client.index()
    assert {(name, version) for name, version, state, _ in index if state == "READY"} == set(ANSWERS), index
    assert client.is_server_ready()


@pytest.mark.parametrize(("model", "version"), ANSWERS)
def test_a_model_gives_its_bits(client, model, version):
    inputs, expected = ANSWERS[model, version]
    outputs = client.run(model, version, **{name: np.uint8(value) for name, value in inputs.items()})
    assert {name: array.tolist() for name, array in outputs.items()} == expected
    assert all(array.dtype == np.uint8 for array in outputs.values())
