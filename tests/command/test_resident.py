"""Resident tensors and large transfers, from the command line."""

import json
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal

TABLE = np.arange(30).reshape(5, 6)


@pytest.fixture
def command(bitlathe, server, tmp_path):
    environment = os.environ | {
        "BITLATHE_SERVER": server,
        "XDG_STATE_HOME": str(tmp_path),
        "BITLATHE_OWNER": "",
    }
    return lambda *arguments, status=0, **more: bitlathe(*arguments, status=status, env=environment | more)


@pytest.fixture
def put(command, tmp_path):
    def store(array):
        np.save(tmp_path / "put.npy", array)
        return command("put", tmp_path / "put.npy").stdout.strip()

    return store


@pytest.fixture
def get(command, tmp_path):
    def fetch(value):
        command("get", value, "-o", tmp_path / "get.npy")
        return np.load(tmp_path / "get.npy")

    return fetch


def traffic(command):
    stats = json.loads(command("stats", "--json").stdout)
    return stats["received_bytes"] + stats["sent_bytes"]


def test_put_list_and_drop(command, put):
    table = put(TABLE)
    assert command("list").stdout == f"{table} int64[5, 6]\n"
    assert command("list", BITLATHE_OWNER="somebody élse\n").stdout == ""
    command("drop", table)
    assert command("list").stdout == ""
    assert "no resident tensor" in command("get", table, status=1).stderr


def test_slices_follow_python(command, put, get):
    table = put(TABLE)
    for index in ["1", "-1, 2", "1:4, ::2", "::-1", "9:-9:-2, -2:", "3:3", ":, 7:", "::9223372036854775807"]:
        assert_array_equal(get(f"{table}[{index}]"), eval(f"TABLE[{index}]"), strict=True)
    for index, cause in [("5", "out of bounds"), ("::0", "zero"), ("1,1,1", "too many"), ("a", "expected")]:
        assert cause in command("get", f"{table}[{index}]", status=1).stderr


def test_outputs_stay_on_the_server(command, program, put, get):
    table, double = put(TABLE), program("f(x): return x * 2")
    kept = command("run", double, "-i", f"x={table}[1:]", "--keep").stdout.split()[-1]
    assert_array_equal(get(kept), TABLE[1:] * 2)
    command("run", double, "-i", f"x={table}[:-1]", "--into", f"{table}[1:]")
    assert_array_equal(get(table), np.vstack([TABLE[:1], TABLE[:-1] * 2]))


def test_a_search_of_a_resident_corpus_sends_only_the_query(command, program, put, tmp_path):
    codes = np.random.default_rng(0).integers(0, 256, (50_000, 128), np.uint8)
    corpus, query = put(codes), codes[123] ^ 1
    search = program(
        "f(codes, query): return bl.top_k(np.bitwise_count(codes ^ query).sum(axis=1), 10, largest=False)"
    )
    before = traffic(command)
    command(
        "run", search, "-i", f"codes={corpus}", f"query=uint8:{query.tolist()}", "-o", tmp_path / "out.npz"
    )
    assert traffic(command) - before < 2000
    with np.load(tmp_path / "out.npz") as outputs:
        _, nearest = outputs.values()
    assert_array_equal(nearest, np.bitwise_count(codes ^ query).sum(axis=1).argsort(kind="stable")[:10])


def test_three_gibibytes_make_the_round_trip(bitlathe, start_server, program, tmp_path):
    size, source, result = 3 << 30, tmp_path / "sparse.raw", tmp_path / "out.npy"
    marks = {position: 1 + position % 251 for position in [*range(0, size, 9_999_991), 2**31, size - 1]}
    with source.open("wb") as file:
        for position, byte in marks.items():
            os.pwrite(file.fileno(), bytes([byte]), position)
    flags = ["-i", f"x={source}:uint8[-1]", "-o", result, "--progress", "--server", start_server()]
    try:
        progress = bitlathe("run", program("f(x): return x[::-1]"), *flags).stderr
        flipped = np.load(result, mmap_mode="r")
        assert flipped.shape == (size,) and np.count_nonzero(flipped) == len(marks)
        assert {position: flipped[-1 - position] for position in marks} == marks
    finally:
        result.unlink(missing_ok=True)
    assert "sending 3072 MiB:  50%" in progress and "receiving 3072 MiB: 100%" in progress
