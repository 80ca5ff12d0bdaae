import numpy as np
import pytest


@pytest.fixture
def program(tmp_path):
    """Saves a function, given from its name on, and gives the file's path."""

    def save(function):
        path = tmp_path / "program.py"
        path.write_text(f"import numpy as np\nimport bitlathe as bl\n\ndef {function}\n")
        return path

    return save


@pytest.fixture
def identity(program):
    return program("f(x): return x")


@pytest.fixture
def read(bitlathe, identity, tmp_path):
    """The array that the command takes a VALUE for."""

    def run(value, *flags):
        bitlathe("run", identity, "-i", f"x={value}", "-o", tmp_path / "read.npy", *flags)
        return np.load(tmp_path / "read.npy")

    return run


@pytest.fixture
def refusal(bitlathe, identity):
    """Why the command refuses a VALUE."""
    return lambda value: bitlathe("run", identity, "-i", f"x={value}", status=1).stderr
