"""Files are read only where they are needed, and worked through in slabs. So are streams, as they come."""

import os
import resource
import signal
import subprocess
import zipfile

import numpy as np
import pytest

from bench import jobs
from bench.programs import built
from bench.session import peak_bytes
from tests.conftest import running_server
from tests.differential import compare, oracle
from tests.differential.generator import generate

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "BITLATHE_SERVER"}


def command(*arguments):
    return [built("bin/bitlathe"), *map(str, arguments)]


def peak_mib(*arguments):
    return peak_bytes(command(*arguments)) >> 20


def hollow(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


@pytest.mark.parametrize(
    ("verb", "body"),
    [("run", "x[:8]"), ("explain", "x + 1"), ("run", "x[1:].max(), np.bincount(x[:600_000_000])")],
)
def test_memory_does_not_grow_with_the_file(program, tmp_path, verb, body):
    file = hollow(tmp_path / "x.raw", 1 << 30)
    assert peak_mib(verb, program(f"f(x): return {body}"), f"x={file}:uint8[-1]") < 200


def test_a_device_is_read_no_further_than_the_layout(read):
    assert read("/dev/zero:uint8[16]").tolist() == [0] * 16


@pytest.mark.parametrize("name", jobs.WORKLOADS + jobs.FORMATS + jobs.PIPELINES)
def test_an_example_in_small_slabs(bitlathe, tmp_path, name):
    arrays = jobs.inputs(name, "tiny")
    flags = [*jobs.input_flags(arrays, tmp_path), "--slab-bytes", 3000, "--engine", "interpreter"]
    bitlathe("run", jobs.path(name), *flags, "-o", tmp_path / "out.npz")
    assert jobs.identical(jobs.read_outputs(tmp_path / "out.npz"), jobs.expected(name, arrays))


@pytest.mark.parametrize("seeds", [range(150), pytest.param(range(150, 4000), marks=pytest.mark.long)])
def test_random_programs_in_small_slabs(bitlathe, tmp_path, seeds):
    for seed in seeds:
        case = generate(seed)
        inputs = {name: np.array(x, order="C") for name, x in case.inputs.items()}
        wanted = oracle.evaluate(case.source, inputs).outputs
        # NumPy's files have no bfloat16.
        if wanted is None or any(x.dtype.name == "bfloat16" for x in [*inputs.values(), *wanted]):
            continue
        (tmp_path / "f.py").write_text(case.source)
        slab = max(64, max(x.nbytes for x in [*inputs.values(), *wanted]) // (3 + seed % 20))
        flags = [*jobs.input_flags(inputs, tmp_path), "--slab-bytes", slab, "--engine", "interpreter"]
        bitlathe("run", tmp_path / "f.py", *flags, "-o", tmp_path / "out.npz")
        assert not compare.difference(jobs.read_outputs(tmp_path / "out.npz"), wanted, True), (
            f"{seed}\n{case}"
        )


def test_progress_is_shown(bitlathe, program, tmp_path):
    file = hollow(tmp_path / "x.raw", 1 << 30)
    done = bitlathe("run", program("f(x): return np.bincount(x)"), f"x={file}:uint8[-1]", "--progress")
    assert "pass 1: " in done.stderr
    assert str(1 << 30) in done.stdout


def test_a_file_that_shrinks(program, tmp_path):
    file = hollow(tmp_path / "x.raw", 1 << 30)
    words = command("run", program("f(x): return x + 1"), f"x={file}:uint8[-1]", "-o", "-")
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT) as process:
        assert process.stdout.read(1) == b"\1"
        os.truncate(file, 0)
        errors = process.communicate()[1].decode()
    assert process.returncode == 1
    assert str(file) in errors


@pytest.mark.parametrize("name", ["out.npy", "out.npz", "out.raw"])
def test_a_disk_that_fills_leaves_the_old_output(bitlathe, program, tmp_path, name):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))

    file, output = hollow(tmp_path / "x.raw", 64 << 20), tmp_path / name
    output.write_text("old")
    arguments = "run", program("f(x): return ~x"), f"x={file}:uint8[-1]", "-o", output
    assert "too large" in bitlathe(*arguments, status=1, preexec_fn=limit).stderr
    assert output.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == [name, "program.py", "x.raw"]


def filtered(program, layout, data):
    words = command("run", program, f"x=-:{layout}", "-o", "-", "--slab-bytes", 4096)
    return subprocess.run(words, input=data, capture_output=True, env=ENVIRONMENT, check=False)


@pytest.mark.parametrize(
    "body",
    [
        "x ^ 5",
        "x[2:] - x[:-2]",
        "x[::-1]",
        "x.sum(0)",
        "np.cumsum(x, 0)",
        "x[x > 99]",
        "x[:-7, ::2]",
        "x[::3]",
        "x + np.uint8(len(x) % 7)",
        "np.pad(x, 2, 'edge')",
        "x - x[0]",
        "x[:9]",
    ],
)
def test_a_stream_gives_what_the_whole_would(program, body):
    x = np.random.default_rng(0).integers(0, 256, (50_000, 10), np.uint8)
    done = filtered(program(f"f(x): return {body}"), "uint8[-1,10]", x.tobytes())
    assert done.returncode == 0, done.stderr
    assert done.stdout == eval(body).tobytes()


def test_a_stream_whose_length_would_change_the_rows_written(program):
    done = filtered(program("f(x): return x if len(x) % 7 == 6 else ~x"), "uint8[-1,10]", bytes(500_000))
    assert done.returncode == 1
    assert b"other rows than those already written" in done.stderr


def test_a_record_may_hold_a_string_that_the_program_leaves_alone(program, tmp_path):
    x = np.array([(1, b"ab"), (2, b"c")], "u1,S2")
    np.save(tmp_path / "x.npy", x)
    words = command("run", program("f(x): return x[x['f0'] > 1]"), "x=x.npy", "-o", "y.npy")
    subprocess.run(words, cwd=tmp_path, env=ENVIRONMENT, check=True)
    assert np.load(tmp_path / "y.npy").tolist() == [(2, b"c")]


def test_a_stream_that_ends_inside_a_row(program):
    done = filtered(program("f(x): return x + 1"), "uint8[-1,10]", bytes(25))
    assert done.returncode == 1
    assert b"input 'x': it ends after 25 bytes" in done.stderr


def test_each_frame_is_answered_before_the_next_comes(program):
    words = command("run", program("f(x): return x.max(axis=(1, 2))"), "x=-:uint8[-1,4,5]", "-o", "-")
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=ENVIRONMENT
    ) as process:
        for level in range(1, 6):
            process.stdin.write(bytes([level] + [0] * 19))
            assert process.stdout.read(1) == bytes([level])
        assert process.communicate()[0] == b""
    assert process.returncode == 0


def test_an_npy_file_from_standard_input(bitlathe, program, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(5, dtype=">i2"))
    with (tmp_path / "x.npy").open("rb") as file:
        assert "[0, 2, 4, 6, 8]" in bitlathe("run", program("f(x): return x * 2"), "x=-", stdin=file).stdout


def test_bytes_after_an_array_are_left_alone(read, tmp_path):
    with (tmp_path / "two.npy").open("wb") as file:
        np.save(file, np.arange(3))
        np.save(file, np.ones(9))
    assert read(tmp_path / "two.npy").tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "dtype",
    [
        np.dtype("c8"),
        np.dtype([("t", ">u4"), ("p", [("x", "i1"), ("y", "<f2", (2,))]), ("z", "c16")], align=True),
        np.dtype({"names": ["a", "b"], "formats": ["u1", ">i2"], "offsets": [1, 4], "itemsize": 9}),
    ],
)
def test_records_and_complex_numbers_in_files(read, tmp_path, dtype):
    x = np.frombuffer(np.random.default_rng(0).bytes(6 * dtype.itemsize), dtype).reshape(2, 3)
    np.save(tmp_path / "x.npy", x)
    got = read(tmp_path / "x.npy")
    assert (got.dtype, got.shape, got.tobytes()) == (dtype, x.shape, np.load(tmp_path / "x.npy").tobytes())


def test_a_server_is_sent_only_the_region_that_is_needed(bitlathe, program, tmp_path):
    x = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.uint8, (1 << 15, 1 << 15))
    x[20_000, 5:9] = 1, 2, 3, 4
    with running_server("--memory-bytes", "256Mi") as address:
        arguments = program("f(x): return x[20_000, 5:9] * 2"), f"x={tmp_path / 'x.npy'}"
        assert (
            "[2, 4, 6, 8]" in bitlathe("run", *arguments, "--server", address, "--transport", "inline").stdout
        )


@pytest.mark.long
def test_a_compressed_member_over_4_gib(bitlathe, program, tmp_path):
    size = (4 << 30) + (1 << 24)
    with (
        zipfile.ZipFile(tmp_path / "x.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("x.npy", "w", force_zip64=True) as member,
    ):
        np.lib.format.write_array_header_1_0(
            member, {"descr": "|u1", "fortran_order": False, "shape": (size,)}
        )
        for level in range(size >> 24):
            member.write(bytes([level % 251]) * (1 << 24))
    assert "[0, 5]" in bitlathe("run", program("f(x): return x[[0, -1]]"), f"x={tmp_path / 'x.npz'}").stdout
