"""The command reads the tensors that lie in files beside a model, and no other file."""

import numpy as np
import onnx
import pytest

from tests.onnx.models import model, node

WEIGHTS = np.arange(600, dtype=np.int32).reshape(20, 30)


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model/m.onnx"
    path.parent.mkdir()
    both = model(node("Add", "x a", "t"), node("Mul", "t b"), a=WEIGHTS, b=WEIGHTS[::-1])
    onnx.save(both, path, save_as_external_data=True, location="weights.bin")
    assert path.stat().st_size < WEIGHTS.nbytes
    return path


def test_two_tensors_in_one_file(bitlathe, saved, tmp_path):
    bitlathe("run", saved, "x=int32:3", "-o", tmp_path / "y.npy")
    assert np.array_equal(np.load(tmp_path / "y.npy"), (3 + WEIGHTS) * WEIGHTS[::-1])


def test_a_file_that_is_cut_short(bitlathe, saved):
    saved.with_name("weights.bin").write_bytes(bytes(3000))
    assert "'b': 'weights.bin' has 3000 bytes" in bitlathe("run", saved, "x=int32:3", status=1).stderr


def test_a_link_out_of_the_folder(bitlathe, saved, tmp_path):
    weights = saved.with_name("weights.bin")
    weights.symlink_to(weights.rename(tmp_path / "elsewhere"))
    assert "outside the model's folder" in bitlathe("run", saved, "x=int32:3", status=1).stderr
