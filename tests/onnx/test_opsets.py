"""Every version of every operator. ONNX's schemas say which values are inputs and which attributes."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.onnx.models import OPERATORS, assert_same, model, node

X = (np.arange(24, dtype=np.float32).reshape(2, 3, 4) * 7 % 24 - 9) / 2
Y = X[::-1, ::-1] + np.float32(0.5) * (X > 1)
BYTES = np.arange(3, 243, 10, dtype=np.uint8).reshape(2, 3, 4)
COUNTS = BYTES % 7 + 1
IMAGE = np.arange(64, dtype=np.float32).reshape(1, 4, 4, 4)
PICKS = np.array([[[3, 0]] * 3] * 2)
PADS = [0, 1, 2, 1, 0, 3]
ONE, TWO = np.float32(1), np.float32(2)


def binary(function, a=X, b=Y):
    return {"A": a, "B": b}, function(a, b)


def of_x(expected, **values):
    return {"X": X, "data": X, "input": X, **values}, expected


SCATTERED = of_x(np.dstack([Y[..., 1], X[..., 1:3], Y[..., 0]]), indices=PICKS, updates=Y[..., :2], axis=2)

# For each operator, its values under every name that a version has for them, and the outputs.
EXAMPLES = {
    "Slice": of_x(X[:, 1:, :-1], starts=[0, 1], ends=[-1, 99], axes=[2, 1]),
    "Split": of_x([X[..., :1], X[..., 1:]], split=[1, 3], axis=2),
    "Concat": ({"inputs": (X, Y), "axis": 2}, np.concatenate([X, Y], 2)),
    "Reshape": of_x(X.reshape(2, 6, 2), shape=[0, -1, 2]),
    "Transpose": of_x(X.transpose(1, 2, 0), perm=[1, 2, 0]),
    "Squeeze": ({"data": X[:1, :1], "axes": [1]}, X[:1, 0]),
    "Unsqueeze": of_x(X[None, :, :, None], axes=[3, 0]),
    "Flatten": of_x(X.reshape(6, 4), axis=2),
    "Expand": of_x(np.stack([X, X]), shape=[2, 1, 1, 4]),
    "Tile": of_x(np.tile(X, (1, 2, 1)), repeats=[1, 2, 1], tiles=TWO, axis=ONE),
    "Identity": of_x(X),
    "Constant": ({"value": numpy_helper.from_array(X)}, X),
    "ConstantOfShape": ({"input": [2, 3]}, np.zeros((2, 3), np.float32)),
    "Shape": of_x(np.array(X.shape)),
    "Size": of_x(np.array(24)),
    "Range": ({"start": 9, "limit": -2, "delta": -3}, np.arange(9, -2, -3)),
    "Pad": of_x(
        np.pad(X, [(0, 1), (1, 0), (2, 3)], constant_values=2),
        pads=PADS,
        paddings=PADS,
        value=2.0,
        constant_value=TWO,
    ),
    "Gather": of_x(X[:, [2, 0]], indices=[2, 0], axis=1),
    "GatherElements": of_x(X[..., [3, 0]], indices=PICKS, axis=2),
    "Cast": of_x(X.astype(np.int8), to=TensorProto.INT8),
    "CastLike": of_x(X.astype(np.int64), target_type=[0]),
    "BitCast": of_x(X.view(np.uint32), to=TensorProto.UINT32),
    "BitShift": ({"X": BYTES, "Y": COUNTS, "direction": "RIGHT"}, BYTES >> COUNTS),
    "BitwiseAnd": binary(np.bitwise_and, BYTES, COUNTS),
    "BitwiseOr": binary(np.bitwise_or, BYTES, COUNTS),
    "BitwiseXor": binary(np.bitwise_xor, BYTES, COUNTS),
    "BitwiseNot": ({"X": BYTES}, ~BYTES),
    "And": binary(np.logical_and, X > 0, Y > 0),
    "Or": binary(np.logical_or, X > 0, Y > 0),
    "Xor": binary(np.logical_xor, X > 0, Y > 0),
    "Not": ({"X": X > 0}, X <= 0),
    "Add": binary(np.add),
    "Sub": binary(np.subtract),
    "Mul": binary(np.multiply),
    "Div": binary(np.divide, X, Y + 9),
    "Mod": binary(np.mod, BYTES, COUNTS),
    "Neg": of_x(-X),
    "Abs": of_x(abs(X)),
    "Min": ({"data_0": (X, Y, -X)}, np.minimum(-abs(X), Y)),
    "Max": ({"data_0": (X, Y, -X)}, np.maximum(abs(X), Y)),
    "Clip": of_x(X.clip(1, 2), min=ONE, max=TWO),
    "Floor": of_x(np.floor(X)),
    "Ceil": of_x(np.ceil(X)),
    "Round": of_x(np.rint(X)),
    "Sqrt": ({"X": abs(X)}, np.sqrt(abs(X))),
    "Equal": binary(np.equal, X, abs(X)),
    "Less": binary(np.less, X, np.rint(X)),
    "LessOrEqual": binary(np.less_equal, X, np.rint(X)),
    "Greater": binary(np.greater, X, np.rint(X)),
    "GreaterOrEqual": binary(np.greater_equal, X, np.rint(X)),
    "Where": of_x(np.where(COUNTS > 3, X, Y), condition=COUNTS > 3, Y=Y),
    "ReduceSum": of_x(X.sum((0, 2), keepdims=True), axes=[0, 2]),
    "ReduceMin": of_x(X.min(1), axes=[1], keepdims=0),
    "ReduceMax": of_x(X.max(keepdims=True)),
    "ArgMin": of_x(X.argmin(0, keepdims=True)),
    "ArgMax": of_x(X.argmax(2), axis=2, keepdims=0),
    "TopK": of_x([-np.sort(-X)[..., :2], np.argsort(-X)[..., :2]], k=2, K=[2]),
    "DepthToSpace": (
        {"input": IMAGE, "blocksize": 2},
        IMAGE.reshape(2, 2, 4, 4).transpose(2, 0, 3, 1).reshape(1, 1, 8, 8),
    ),
    "SpaceToDepth": (
        {"input": IMAGE, "blocksize": 2},
        np.concatenate([IMAGE[..., i::2, j::2] for i in (0, 1) for j in (0, 1)], 1),
    ),
    "MatMul": binary(np.matmul, X, Y.mT),
    "MatMulInteger": (
        {"A": BYTES[0], "B": COUNTS[0].T, "a_zero_point": np.uint8(9)},
        (BYTES[0].astype(np.int32) - 9) @ COUNTS[0].T,
    ),
    "Einsum": ({"Inputs": (X, Y), "equation": "bij,bkj->bik"}, X @ Y.mT),
    "QuantizeLinear": (
        {"x": X, "y_scale": TWO, "y_zero_point": np.uint8(1)},
        (np.rint(X / 2) + 1).clip(0).astype(np.uint8),
    ),
    "DequantizeLinear": ({"x": BYTES, "x_scale": TWO, "x_zero_point": np.uint8(9)}, (BYTES - ONE * 9) * 2),
    "Compress": of_x(X[:, ::2], condition=[True, False, True], axis=1),
    "NonZero": of_x(np.argwhere(X).T),
    "Scatter": SCATTERED,
    "ScatterElements": SCATTERED,
    "ScatterND": of_x(np.stack([X[0], Y[0]]), indices=[[1]], updates=Y[:1]),
    "GatherND": of_x(X[[1, 0], [2, 1]], indices=[[1, 2], [0, 1]]),
    "CumSum": ({"x": X, "axis": 1}, X.cumsum(1)),
    "ReduceMean": of_x(X.mean(2, keepdims=True), axes=[2]),
    "ReduceProd": of_x(X.prod(0), axes=[0], keepdims=0),
}

SCHEMAS = [s for s in onnx.defs.get_all_schemas_with_history() if s.name in OPERATORS and not s.domain]


def attributes_for(schema, values):
    """The example's values, and the schema's defaults spelled out, as exporters write them."""
    for name, attribute in schema.attributes.items():
        if name == "consumed_inputs":
            yield helper.make_attribute(name, [0])
        elif name == "to" and attribute.type == attribute.type.STRING:
            yield helper.make_attribute(name, TensorProto.DataType.Name(values[name]))
        elif name in values:
            yield helper.make_attribute(name, values[name])
        elif attribute.default_value.name:
            yield attribute.default_value


@pytest.mark.parametrize("schema", SCHEMAS, ids=lambda schema: f"{schema.name}-{schema.since_version}")
def test_version(run, schema):
    values, expected = EXAMPLES[schema.name]
    expected = expected if isinstance(expected, list) else [expected]
    inputs = {}
    for name in (formal.name for formal in schema.inputs if formal.name in values):
        given = values[name] if isinstance(values[name], tuple) else [values[name]]
        inputs |= {f"{name}{i}": np.asarray(value) for i, value in enumerate(given)}
    only = helper.make_node(schema.name, inputs, [f"y{i}" for i in range(len(expected))])
    only.attribute.extend(attributes_for(schema, values))
    assert_same(run(model(only, inputs=inputs, opset=schema.since_version), **inputs), *expected)


@pytest.mark.parametrize(
    ("b", "axis", "aligned"),
    [
        (X[0, 0], {}, X[0, 0]),
        (X[0, :, 0], {"axis": 1}, X[0, :, :1]),
        (X[:, 0, 0], {"axis": 0}, X[:, :1, :1]),
        (X[:1, 0, :1], {"axis": 2}, X[0, 0, 0]),
    ],
)
def test_broadcasting_before_opset_7(run, b, axis, aligned):
    assert_same(run(model(node("Sub", "x b", broadcast=1, **axis), opset=6, b=b), x=X), X - aligned)


def test_squeeze_11_takes_no_axes_for_all(run):
    squeeze = node("Squeeze", "x")
    squeeze.attribute.add(name="axes", type=onnx.AttributeProto.INTS)
    assert_same(run(model(squeeze, opset=11), x=X[:1, :1]), X[0, 0])


def test_concat_1_joins_along_axis_1(run):
    assert_same(run(model(node("Concat", "x x"), opset=3), x=X), np.concatenate([X, X], 1))


@pytest.mark.parametrize("opset", [1, 6, 11, 13])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_clip_has_default_bounds(run, opset, dtype):
    largest = np.finfo(np.float32 if (opset, dtype) == (6, np.float64) else dtype).max
    x = np.array([-np.inf, 1, np.inf], dtype)
    assert_same(run(model(node("Clip", "x"), opset=opset), x=x), np.array([-largest, 1, largest], dtype))


def test_a_model_from_before_opsets_is_opset_1(run):
    old = model(node("Reshape", "x", shape=[4, 6]))
    old.ir_version = 2
    del old.opset_import[:]
    old.graph.node[0].attribute[0].ClearField("type")
    assert_same(run(old, x=X), X.reshape(4, 6))


def test_space_to_depth_28_has_modes(run):
    blocks = [IMAGE[:, c, i::2, j::2] for c in range(4) for i in (0, 1) for j in (0, 1)]
    example = model(node("SpaceToDepth", "x", blocksize=2, mode="CRD"), opset=28)
    assert_same(run(example, x=IMAGE), np.stack(blocks, 1))


@pytest.mark.parametrize("stash", [TensorProto.FLOAT, TensorProto.FLOAT16])
def test_range_27_computes_in_its_stash_type(run, stash):
    start, limit, delta = np.float16([1, 30, 0.3])
    example = model(node("Range", "x b c", stash_type=stash), opset=27, b=limit, c=delta)
    positions = np.arange(97, dtype=helper.tensor_dtype_to_np_dtype(stash))
    assert_same(run(example, x=start), (start + positions * delta).astype(np.float16))


def test_a_later_opset_is_read_as_the_last_known(run):
    assert_same(run(model(node("Neg", "x"), opset=40), x=X), -X)
