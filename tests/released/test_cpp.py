"""The C++ programs of each release, which the build compiles, still get their answers."""

import subprocess
from pathlib import Path

import pytest

from bench.programs import built

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", sorted(path.stem for path in HERE.glob("*.cc")))
def test_a_program_runs(server, name):
    command = [built(f"tests/{name}"), server, HERE / "models/0.1/xor.onnx"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stderr
