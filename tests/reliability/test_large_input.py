import numpy as np
import pytest

from bench import jobs
from tests.reliability.harness import random_bytes

ROW_BYTES = 2400
BAND_ROWS = 4096


@pytest.mark.parametrize("size", ["cache", pytest.param("memory", marks=pytest.mark.long)])
def test_ten_times_the_usual_input_within_the_default_limits(bitlathe, server, tmp_path, size):
    rows = 10 * jobs.inputs("raw10", size)["packed"].size // ROW_BYTES
    packed = random_bytes(rows * ROW_BYTES).reshape(rows, ROW_BYTES)
    np.save(tmp_path / "packed.npy", packed)
    flags = ["-i", "packed=packed.npy", "-o", "pixels.npy", "--server", server]
    bitlathe("run", jobs.path("raw10"), *flags, cwd=tmp_path)
    pixels = np.load(tmp_path / "pixels.npy", mmap_mode="r")
    assert len(pixels) == rows
    for start in range(0, rows, BAND_ROWS):
        band = slice(start, start + BAND_ROWS)
        [expected] = jobs.expected("raw10", {"packed": packed[band]})
        assert np.array_equal(pixels[band], expected)
    for file in tmp_path.iterdir():
        file.unlink()
