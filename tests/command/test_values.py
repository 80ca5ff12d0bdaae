"""Each form of VALUE, and the files that -o writes."""

import ast
import io
import zipfile

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

SAMPLE = np.arange(24, dtype=np.uint16).reshape(2, 3, 4) * 1001
TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize("code", TYPES)
def test_big_endian_fortran_npy(read, tmp_path, code):
    np.save(tmp_path / "x.npy", np.asfortranarray(SAMPLE.astype(f">{code}")))
    assert_array_equal(read(tmp_path / "x.npy"), SAMPLE.astype(code), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("array", [SAMPLE, SAMPLE[0, 0], SAMPLE[0, 0, 1, ...], SAMPLE[:, :0]])
def test_npy_versions_and_ranks(read, tmp_path, version, array):
    (tmp_path / "x.npy").write_bytes(npy_bytes(array, version))
    assert_array_equal(read(tmp_path / "x.npy"), array, strict=True)


def test_bfloat16_is_two_opaque_bytes(read, tmp_path):
    values = np.array([1.5, -3, 1e30], ml_dtypes.bfloat16)
    np.save(tmp_path / "x.npy", values)
    assert read(tmp_path / "x.npy").dtype == "V2"
    assert read(tmp_path / "x.npy").tobytes() == values.tobytes() == read("bfloat16:[1.5,-3,1e30]").tobytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a .npy file"),
        (npy_bytes(SAMPLE)[:40], "ends inside its header"),
        (npy_bytes(SAMPLE)[:-1], "takes 48 bytes, but 47 follow"),
        (npy_bytes(SAMPLE).replace(b"shape", b"shope"), "header is damaged"),
        (npy_bytes(SAMPLE).replace(b"(2, 3", b"(2,-3"), "negative extent"),
        (npy_bytes(np.zeros(2, "U3")), "'<U3'"),
    ],
)
def test_bad_npy(refusal, tmp_path, content, cause):
    (tmp_path / "x.npy").write_bytes(content)
    message = refusal(tmp_path / "x.npy")
    assert cause in message and "x.npy" in message


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_arrays_are_found_by_name(read, refusal, tmp_path, save):
    path = tmp_path / "arrays.npz"
    save(path, w=SAMPLE.T, x=SAMPLE)
    assert_array_equal(read(path), SAMPLE)
    assert_array_equal(read(f"{path}:w"), SAMPLE.T)
    assert "no array 'v': choose among [w, x]" in refusal(f"{path}:v")
    save(path, SAMPLE)
    assert_array_equal(read(path), SAMPLE)


def test_a_damaged_npz_is_refused(refusal, tmp_path):
    path = tmp_path / "x.npz"
    np.savez(path, x=SAMPLE)
    path.write_bytes(path.read_bytes().replace(SAMPLE.tobytes(), SAMPLE[::-1].tobytes()))
    assert "damaged: CRC error" in refusal(path)


def test_npz_holds_every_output_in_order(bitlathe, program, tmp_path):
    outputs = program("f(x): return {'z': x + 1, 'é': x[:0], 'a': x.sum()}")
    bitlathe("run", outputs, "-i", "x=[1,2]", "-o", tmp_path / "out.npz")
    assert zipfile.ZipFile(tmp_path / "out.npz").testzip() is None
    with np.load(tmp_path / "out.npz") as saved:
        assert [(name, array.tolist()) for name, array in saved.items()] == [
            ("z", [2, 3]),
            ("é", []),
            ("a", 3),
        ]
    assert (
        "3 outputs" in bitlathe("run", outputs, "-i", "x=[1,2]", "-o", tmp_path / "out.npy", status=1).stderr
    )


def test_raw_files(read, refusal, tmp_path):
    path = tmp_path / "a:b.raw"
    path.write_bytes(b"hdr" + SAMPLE.astype(">u2").tobytes())
    assert_array_equal(read(f"{path}:>u2[2, -1, 4]+3"), SAMPLE, strict=True)
    assert read(f"{path}:uint8[51]").tobytes() == path.read_bytes()
    assert "uint16[25] takes 50 bytes, but the file has 51" in refusal(f"{path}:uint16[25]")
    assert "not a multiple of 4" in refusal(f"{path}:uint16[-1,2]")
    assert "only one extent" in refusal(f"{path}:uint8[-1,-1]")
    assert "needs a shape" in refusal(f"{path}:uint8")
    for layout in ["np.uint8[-1]", "uint8(4,5)"]:
        assert "a layout is written as" in refusal(f"{path}:{layout}")
    assert "give its layout" in refusal(path)


def test_a_pipe(bitlathe, program):
    total = program("f(x): return x.sum()")
    assert bitlathe("run", total, "-i", "x=/dev/stdin:uint8[-1]", input="a" * 100_000).stdout.endswith(
        "\n9700000\n"
    )


@pytest.mark.parametrize(
    "literal",
    [
        *["3", "-0x1F", "1_000", "0b101", "2.5", "-1e-3", "True", "[]", "[[],[]]", "(3)", "(3,)", "[1, 2.0]"],
        *["[True, 2]", "[[1,2],[3,4],]", "9223372036854775808", "[-1, 9223372036854775808]"],
        *["-9223372036854775808", "[1, 18446744073709551615]"],
    ],
)
def test_a_literal_has_numpys_type(read, literal):
    assert_array_equal(read(literal), np.asarray(ast.literal_eval(literal)), strict=True)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("uint8:7", np.uint8(7)),
        ("int8:[-128,127]", np.int8([-128, 127])),
        ("uint64:[1,18446744073709551615]", np.uint64([1, 2**64 - 1])),
        ("float16:[0.1,nan,-inf]", np.float16([0.1, np.nan, -np.inf])),
        ("bool:[0,2]", np.array([False, True])),
        ("int32:[]", np.int32([])),
    ],
)
def test_a_typed_literal(read, value, expected):
    assert_array_equal(read(value), expected, strict=True)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("uint8:256", "256 does not fit in uint8"),
        ("uint8:-1", "-1 does not fit in uint8"),
        ("int8:1.5", "not a whole number"),
        ("18446744073709551616", "does not fit in 64 bits"),
        ("[[1],[1,2]]", "rows differ"),
        ("[1 2]", "expected ','"),
        ("1,2", "a list needs brackets"),
        ("[" * 100, "nest deeper"),
        ("uint7:3", "'uint7' is not a type"),
        ("uint7[3]", "'uint7' is not a type"),
        ("uint8[3", "a layout is written as"),
        ("uint8[-1]", "negative extent"),
        ("uint8[4294967296,4294967296]", "too big"),
        ("missing.npy", "No such file"),
    ],
)
def test_a_bad_value(refusal, value, cause):
    assert cause in refusal(value)


def test_random_data_follows_its_seed(read):
    first = read("uint8[40,101]")
    assert first.shape == (40, 101) and len(np.unique(first)) == 256
    assert_array_equal(read("uint8[40, 101]"), first)
    assert (read("uint8[40,101]", "--seed", 1) != first).any()
    assert set(read("bool[99]").view(np.uint8)) == {0, 1}
    floats = read("float16[999]")
    assert -1000 <= floats.min() < -900 and 900 < floats.max() <= 1000


def test_random_inputs_differ_from_each_other(bitlathe, program):
    equal = program("f(a, b): return (a == b).any()")
    assert bitlathe("run", equal, "-i", "a=uint64[9]", "b=uint64[9]").stdout.endswith("False\n")


@pytest.mark.parametrize("transport", [None, "inline", "shared", "resident"])
def test_a_program_gets_the_array_that_numpy_loads(bitlathe, program, server, tmp_path, transport):
    results = "x.T.view(np.uint8), x.T.view('>u4') >> 23, np.array(x.dtype == '>f4'), x.sum(axis=0), x.sum()"
    flags = ["--server", server, "--transport", transport] if transport else []
    for order in "><":  # One after the other, since they must not share a plan.
        x = np.asfortranarray(np.random.default_rng(0).standard_normal((200, 50)).astype(f"{order}f4"))
        np.save(tmp_path / "x.npy", x)
        arguments = ["-i", f"x={tmp_path}/x.npy", "-o", tmp_path / "out.npz", *flags]
        bitlathe("run", program(f"f(x): return {results}"), *arguments)
        with np.load(tmp_path / "out.npz") as outputs:
            for got, expected in zip(outputs.values(), eval(results), strict=True):
                assert_array_equal(got, expected, strict=True)


def test_a_big_endian_literal_or_raw_file_keeps_its_bytes(bitlathe, program, tmp_path):
    (tmp_path / "x.raw").write_bytes(bytes([1, 2]))
    for value in (">u2:[0x0102]", f"{tmp_path}/x.raw:>u2[-1]"):
        function = program("f(x): return np.append(x.view(np.uint8), x)")
        bitlathe("run", function, "-i", f"x={value}", "-o", tmp_path / "out.npy")
        assert np.load(tmp_path / "out.npy").tolist() == [1, 2, 0x0102]
