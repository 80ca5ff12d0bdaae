"""`-o FILE` leaves the old file whole until the new one is."""

import io
import os
import resource
import signal
import stat
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bench.programs import built

OLD = np.arange(100_000, dtype=np.uint16)
FORMATS = pytest.mark.parametrize("name", ["data.npy", "data.npz"])


def save(path):
    (np.savez if path.suffix == ".npz" else np.save)(path, OLD)
    return path


def load(path):
    return np.load(path)["output"] if path.suffix == ".npz" else np.load(path)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def halve(program):
    return program("f(x): return x >> 1")


@FORMATS
def test_the_output_may_be_the_input(bitlathe, halve, folder, name):
    path = save(folder / name)
    bitlathe("run", halve, "-i", f"x={path}", "-o", path)
    assert_array_equal(load(path), OLD >> 1)
    assert os.listdir(folder) == [name]


@FORMATS
@pytest.mark.parametrize("exists", [True, False])
def test_a_write_that_runs_out_of_room_changes_nothing(bitlathe, halve, folder, name, exists):
    if exists:
        save(folder / name)
    before = contents(folder)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    arguments = ["run", halve, "-i", "x=uint16[100000]", "-o", folder / name]
    assert "File too large" in bitlathe(*arguments, status=1, preexec_fn=limit).stderr
    assert contents(folder) == before


def test_several_outputs_do_not_spoil_an_npy(bitlathe, program, folder):
    path = save(folder / "data.npy")
    before = contents(folder)
    bitlathe("run", program("f(x): return x, x"), "-i", f"x={path}", "-o", path, status=1)
    assert contents(folder) == before


def writes_in(process, folder):
    try:
        return any(
            Path(os.readlink(link)).parent == folder for link in Path(f"/proc/{process.pid}/fd").iterdir()
        )
    except OSError:
        return False


@FORMATS
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_during_the_write_changes_nothing(program, folder, name, number):
    path = save(folder / name)
    before = contents(folder)
    large = program("f(x): return np.broadcast_to(x, 1 << 25)")
    with subprocess.Popen([built("bin/bitlathe"), "run", large, "-i", "x=7", "-o", path]) as process:
        while process.poll() is None and not writes_in(process, folder.resolve()):
            pass
        process.send_signal(number)
    if number == signal.SIGKILL:  # Where a draft must have a name, nothing can remove it.
        assert path.read_bytes() == before[name] or load(path).size == 1 << 25
    else:
        assert contents(folder) == before or (os.listdir(folder) == [name] and load(path).size == 1 << 25)


@FORMATS
@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_followed(bitlathe, halve, folder, name, exists):
    if exists:
        save(folder / name)
    link = folder.parent / name
    link.symlink_to(f"out/{name}")
    bitlathe("run", halve, "-i", "x=[8]", "-o", link)
    assert link.is_symlink()
    assert load(folder / name).tolist() == [4]


@FORMATS
def test_permissions_are_the_old_files_or_the_umasks(bitlathe, halve, folder, name):
    path = folder / name
    bitlathe("run", halve, "-i", "x=8", "-o", path, umask=0o027)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    path.chmod(0o604)
    bitlathe("run", halve, "-i", "x=8", "-o", path, umask=0o027)
    assert stat.S_IMODE(path.stat().st_mode) == 0o604


def test_a_named_pipe_stays_one(bitlathe, halve, folder):
    pipe, read = folder / "pipe.npy", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: read.append(pipe.read_bytes()), daemon=True)
    reader.start()
    bitlathe("run", halve, "-i", "x=[8]", "-o", pipe)
    reader.join(60)
    assert np.load(io.BytesIO(read[0])).tolist() == [4]
    assert pipe.is_fifo()


def test_standard_output(halve, folder):
    command = [built("bin/bitlathe"), "run", halve, "-i", "x=[8]", "-o", "/dev/stdout"]
    piped = subprocess.run(command, capture_output=True, check=True).stdout
    assert np.load(io.BytesIO(piped)).tolist() == [4]
    with (folder / "log").open("ab") as log:
        for _ in range(2):
            subprocess.run(command, stdout=log, check=True)
    assert contents(folder) == {"log": 2 * piped}


def test_a_full_device_is_reported(bitlathe, halve):
    assert "No space left" in bitlathe("run", halve, "-i", "x=8", "-o", "/dev/full", status=1).stderr
