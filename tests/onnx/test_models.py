"""Whole models, the ways of storing tensors, and the edges that ONNX's node tests leave out."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.onnx.models import DTYPES, assert_same, model, node

X = np.arange(12, dtype=np.int32).reshape(3, 4)

# Unpacks the nibbles of each row, as an exporter would write it for any number of rows and columns.
NIBBLES = model(
    node("BitwiseAnd", "x mask", "low"),
    node("BitShift", "x four", "high", direction="RIGHT"),
    node("Unsqueeze", "low last", "lows"),
    node("Unsqueeze", "high last", "highs"),
    node("Concat", "lows highs", "pairs", axis=-1),
    node("Shape", "x", "shape"),
    node("Mul", "shape scale", "wider"),
    node("Reshape", "pairs wider", "nibbles"),
    inputs=[helper.make_tensor_value_info("x", TensorProto.UINT8, ["rows", None])],
    mask=np.uint8(15),
    four=np.uint8(4),
    last=[-1],
    scale=[1, 2],
)


def packed_and_nibbles(rows, columns):
    x = np.random.default_rng(0).integers(0, 256, (rows, columns), np.uint8)
    return x, np.stack([x & 15, x >> 4], -1).reshape(rows, 2 * columns)


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (0, 5), (70, 1001)])
def test_dynamic_dimensions(run, shape):
    x, nibbles = packed_and_nibbles(*shape)
    assert_same(run(NIBBLES, x=x), nibbles)


def test_the_command_line_runs_a_file(bitlathe, tmp_path):
    x, nibbles = packed_and_nibbles(3, 5)
    onnx.save(NIBBLES, tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", x)
    bitlathe("run", "model.onnx", "-i", "x=x.npy", "-o", "out.npz", cwd=tmp_path)
    assert_same([np.load(tmp_path / "out.npz")["nibbles"]], nibbles)


def test_each_value_of_a_small_input_gets_its_own_shape(run):
    top = model(
        node("Slice", "x starts ends", "rows"),
        node("TopK", "rows k", "y _"),
        inputs=["x", "starts", "k"],
        outputs=["y"],
        ends=[99],
    )
    for start, k in [(0, 1), (1, 1), (1, 3), (0, 1)]:
        assert_same(run(top, x=X, starts=np.array([start]), k=np.array([k])), X[start:, ::-1][:, :k])


def test_an_initializer_is_the_default_of_an_input(run):
    add = model(node("Add", "x bias"), inputs=["x", "bias"], bias=np.int32(5))
    assert_same(run(add, x=X), X + 5)
    assert_same(run(add, x=X, bias=np.int32(7)), X + 7)


def test_an_output_may_be_an_input_or_an_initializer(run):
    assert_same(run(model(outputs=["table", "x"], table=X.T), x=X), X.T, X)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_raw_and_typed_data(run, dtype):
    value = (
        np.array([[0, 1, -2], [100, -(2**31), 2**40 + 2**33]])
        .astype(dtype if dtype.kind in "biu" else np.int8)
        .astype(dtype)
    )
    typed = helper.make_tensor("typed", helper.np_dtype_to_tensor_dtype(dtype), value.shape, value)
    assert not typed.HasField("raw_data")
    assert_same(
        run(model(inputs=[], outputs=["typed", "raw"], initializers=[typed], raw=value)), value, value
    )


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [
        ({"value_int": -3}, np.int64(-3)),
        ({"value_ints": [1, -2]}, np.int64([1, -2])),
        ({"value_float": 0.1}, np.float32(0.1)),
        ({"value_floats": [0.5, 2.0]}, np.float32([0.5, 2])),
    ],
)
def test_constant_numbers(run, attribute, expected):
    assert_same(run(model(node("Constant", "", **attribute), inputs=[])), expected)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_tensors(run, indices):
    values = numpy_helper.from_array(np.int16([7, -8]), "table")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [2, 3])
    both = model(node("Constant", "", sparse_value=sparse), inputs=[], outputs=["y", "table"])
    both.graph.sparse_initializer.append(sparse)
    assert_same(run(both), *[np.int16([[0, 7, 0], [0, 0, -8]])] * 2)


def test_division_of_every_pair_of_int8(run):
    a, b = np.arange(-128, 128).reshape(-1, 1), np.arange(-128, 128)
    nodes = [node("Div", "a b", "q"), node("Mod", "a b", "r", fmod=1), node("Mod", "a b", "m")]
    divisor = np.where(b == 0, 1, b)
    expected = [np.trunc(a / divisor).astype(int), np.fmod(a, divisor), a % divisor]
    outputs = run(model(*nodes, inputs="ab", outputs="qrm"), a=a.astype(np.int8), b=b.astype(np.int8))
    assert_same(outputs, *[np.where(b == 0, 0, value).astype(np.int8) for value in expected])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_fmod_at_the_edges(run, dtype):
    edges = np.array([0.0, -0.0, 1e-7, 0.3, -0.3, 6, -6, 6e4, np.inf, -np.inf, np.nan], dtype)
    with np.errstate(invalid="ignore"):
        expected = np.fmod(edges[:, None], edges)
    assert_same(run(model(node("Mod", "a b", fmod=1), inputs="ab"), a=edges[:, None], b=edges), expected)


EDGES = {
    "negative pads remove": (
        model(node("Pad", "x p"), p=[-1, 1, 0, -2]),
        np.pad(X[1:, :2], [(0, 0), (1, 0)]),
    ),
    "negative pads reach the fill": (model(node("Pad", "x p"), p=[-4, 0, 3, 0]), 0 * X[:2]),
    "what is removed does not wrap": (
        model(node("Pad", "x p _ a", mode="wrap"), p=[-1, 2], a=[-1]),
        X[:, [1, 2, 3, 1, 2]],
    ),
    "indices cover part of the data": (
        model(node("GatherElements", "x i", axis=1), i=[[-1, 0, 0, 1, 2]]),
        X[:1, [3, 0, 0, 1, 2]],
    ),
    "a scalar index drops the axis": (model(node("Gather", "x i"), i=-1), X[-1]),
    "a sum keeps its type": (model(node("ReduceSum", "x", keepdims=0)), np.int32(66)),
    "the minimum of no integers": (
        model(node("ReduceMin", "e a", keepdims=0), e=X[:0, :1], a=[0]),
        np.int32([2**31 - 1]),
    ),
    "the minimum of no bools": (model(node("ReduceMin", "e", keepdims=0), e=np.bool_([])), np.True_),
    "a scalar has an empty shape": (model(node("Shape", "s"), s=1.5), np.int64([])),
    "flatten past the last axis": (model(node("Flatten", "x", axis=2)), X.reshape(12, 1)),
    "no axes squeeze nothing": (model(node("Squeeze", "r a"), r=X[:1], a=np.int64([])), X[:1]),
    "a range does not drift": (
        model(node("Range", "a b c"), a=np.float32(1000), b=np.float32(1001.05), c=np.float32(0.1)),
        1000 + np.arange(11, dtype=np.float32) * np.float32(0.1),
    ),
    "an empty range": (model(node("Range", "a b a"), a=2.0, b=-5.0), np.float64([])),
    "a range across all of int16": (
        model(node("Range", "a b b"), a=np.int16(-32768), b=np.int16(32767)),
        np.int16([-32768, -1, 32766]),
    ),
}


@pytest.mark.parametrize("name", EDGES)
def test_edge(run, name):
    example, expected = EDGES[name]
    assert_same(run(example, x=X), expected)
