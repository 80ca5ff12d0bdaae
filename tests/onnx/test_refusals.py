"""Models and inputs that are refused, and the reasons that users are given."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.onnx.models import model, node
from tests.server.harness import refused

X = np.arange(12, dtype=np.int32).reshape(3, 4)
IMAGE = np.zeros((1, 6, 4, 3), np.uint8)
NEGATE = node("Neg", "x")


def declared(name, dtype, shape=None):
    return helper.make_tensor_value_info(name, dtype, shape)


def with_initializer(**fields):
    return model(NEGATE, initializers=[TensorProto(name="t", data_type=TensorProto.INT32, **fields)])


def sparse(indices, dims):
    parts = [numpy_helper.from_array(np.array(part)) for part in ([7], indices)]
    return model(node("Constant", "", sparse_value=helper.make_sparse_tensor(*parts, dims)))


def test_all_that_is_missing_is_listed_at_once(run):
    body = model(node("Erf", "x"), inputs=[]).graph
    external = TensorProto(name="w", data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL)
    external.external_data.add(key="location", value="weights.bin")
    needy = model(
        node("Conv", "x w", "a"),
        node("Conv", "a w", "b"),
        node("Add", "b b", "c", domain="com.example"),
        node("BitwiseNot", "c", "d"),
        node("Cast", "d", "e", to=TensorProto.FLOAT4E2M1),
        node("Abs", "e", "f", exactly=1),
        node("If", "f", then_branch=body, else_branch=body),
        inputs=[declared("x", TensorProto.STRING), helper.make_tensor_sequence_value_info("s", 1, None)],
        initializers=[external],
        opset=17,
    )
    reason = (
        "the model needs what Bitlathe lacks: attributes: Abs.exactly in opset 17; "
        "operators: BitwiseNot (not in opset 17), Conv, Erf, If, com.example.Add; "
        "storage: external data (only the command reads it: save the model as one file); "
        "types: FLOAT4E2M1, STRING, sequence"
    )
    with refused("INVALID_ARGUMENT", reason):
        run(needy)


REFUSALS = {
    # The file and its tensors.
    "not a whole ONNX model": model(NEGATE).SerializeToString()[:-9],
    "the binary format that onnx.save writes": b"",
    "does not say which opset": model(NEGATE, opset=0),
    "operators: N\\xffg": model(NEGATE).SerializeToString().replace(b"Neg", b"N\xffg"),
    "initializer 't': int32[2] takes 8 bytes, but its data has 7": with_initializer(
        dims=[2], raw_data=bytes(7)
    ),
    "int32[2] has 2 elements, but its data has 3": with_initializer(dims=[2], int32_data=[1, 2, 3]),
    "int32[1] has 1 elements, but its data has 0": with_initializer(dims=[1], float_data=[1]),
    "has a negative extent": with_initializer(dims=[-1]),
    "is too big": with_initializer(dims=[2**32, 2**32]),
    "the sparse index 6 is out of bounds": sparse([6], [2, 3]),
    "int64[1, 3] cannot index 1 values": sparse([[0, 0, 0]], [2, 3]),
    # The graph's form.
    "the model has no outputs": model(NEGATE, outputs=[]),
    "nothing in the model gives the output 'z'": model(NEGATE, outputs=["z"]),
    "the output 'y' is listed twice": model(NEGATE, outputs=["y", "y"]),
    "node 0 (Neg 'loop'): 'y' names no input": model(node("Neg", "y", name="loop")),
    "node 1 (Neg): the name 'y' is already taken": model(NEGATE, NEGATE),
    "in opset 26 it needs the input `B`": model(node("Add", "x _")),
    "it needs the input `data`": model(node("Max", "")),
    "in opset 9 it takes at most 1 inputs, not 3": model(node("Slice", "x x x"), opset=9),
    "attributes: Squeeze.axes in opset 13": model(node("Squeeze", "x", axes=[0]), opset=13),
    "it needs the attribute `axis`": model(node("Concat", "x x")),
    "`axis`: it must be INT, not FLOAT": model(node("Concat", "x x", axis=1.0)),
    "`to`: it names no element type": model(node("Cast", "x", to="WORD"), opset=1),
    "it gives 1 outputs, but names 2": model(node("Neg", "x", "y z")),
    "it must have one value, not 2": model(node("Constant", "", value_int=1, value_float=1.0)),
    # Inputs and outputs.
    "the input 'w' of the model is missing": model(NEGATE, inputs="xw"),
    "the model has no input 'x'": model(NEGATE, inputs=[], x=1),
    "input 'x' is int32[3, 4], but the model declares int64": model(
        NEGATE, inputs=[declared("x", TensorProto.INT64)]
    ),
    "declares the shape [-1, 5]": model(NEGATE, inputs=[declared("x", TensorProto.INT32, ["n", 5])]),
    "declares the shape []": model(NEGATE, inputs=[declared("x", TensorProto.INT32, [])]),
    "output 'y' is int32[3, 4], but the model declares bool": model(
        NEGATE, outputs=[declared("y", TensorProto.BOOL)]
    ),
    # Types and shapes.
    "`B` is int64[], but must be int32": model(node("Add", "x b"), b=1),
    "Sqrt is not defined for int32": model(node("Sqrt", "x")),
    "`condition` is int32[3, 4], but must be bool": model(node("Where", "x x x")),
    "must be of an integer type": model(node("Gather", "x i"), i=1.0),
    "cannot broadcast the shapes [3, 4] and [4, 3]": model(node("Min", "x b"), b=X.T),
    "that needs broadcast=1": model(node("Add", "x b"), b=X[0], opset=6),
    "cannot broadcast [4, 1] to [3, 4]": model(node("Add", "x b", broadcast=1, axis=0), b=X[0], opset=6),
    "must have the same width": model(node("BitCast", "x", to=TensorProto.INT16)),
    "LEFT or RIGHT, not 'UP'": model(node("BitShift", "x x", direction="UP")),
    "`min` is int32[3, 4], but must have one element": model(node("Clip", "x x")),
    "`shape` is int32[3, 4], but must be a list": model(node("Reshape", "x x")),
    "an extent must be at least -1, not -2": model(node("Reshape", "x s"), s=[-2, 3]),
    "a 0 copies the extent of axis 2": model(node("Reshape", "x s"), s=[3, 4, 0]),
    "step must not be 0": model(node("Slice", "x z z z z"), z=[0]),
    "cannot split 3 elements into 2 equal pieces": model(node("Split", "x", "y z"), opset=13),
    "`num_outputs` is 3, but it has 2 outputs": model(node("Split", "x", "y z", num_outputs=3)),
    "must add up to the axis's 3": model(node("Split", "x s", "y z"), s=[1, 1]),
    "`repeats` needs a count for each axis": model(node("Tile", "x r"), r=[2]),
    "padding 2 axes takes 4 widths, not 2": model(node("Pad", "x p"), p=[1, 1]),
    "remove more than the 3 elements of axis 0": model(node("Pad", "x p"), p=[-(2**63), 0, -(2**63), 0]),
    "not 'symmetric'": model(node("Pad", "x p", mode="symmetric"), p=[0] * 4),
    "no larger extents except on axis 1": model(node("GatherElements", "x i", axis=1), i=[[0]] * 4),
    "node 0 (Gather): index 11 is out of bounds": model(node("Gather", "t x"), t=range(11)),
    "`delta` must not be 0": model(node("Range", "a a a"), a=0.0),
    "the range must be finite": model(node("Range", "a b a"), a=1.0, b=np.inf),
    "k must be from 0 to the axis's 4": model(node("TopK", "x k", "y z"), k=[5]),
    "the depth, 6, is not a multiple of 2 x 2": model(node("DepthToSpace", "i", blocksize=2), i=IMAGE),
    "4 and 3, must be multiples of 2": model(node("SpaceToDepth", "i", blocksize=2), i=IMAGE),
    "`blocksize` must be positive": model(node("SpaceToDepth", "i", blocksize=0), i=IMAGE),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_refusal(run, reason):
    with refused("INVALID_ARGUMENT", reason):
        run(REFUSALS[reason], x=X)


def test_sparse_tensors_count_as_dense(run):
    with refused("RESOURCE_EXHAUSTED", "bytes when dense (--max-folded-bytes)"):
        run(sparse([0], [2**40]), x=X)


def test_a_small_file_of_very_many_parts_is_not_parsed(run):
    empty_graph_with_a_node = b"\x3a\x02\x0a\x00"
    with refused("RESOURCE_EXHAUSTED", "bytes when read (--max-folded-bytes)"):
        run(empty_graph_with_a_node * 800_000, x=X)


def test_bulk_data_cannot_decide_a_shape(run):
    example = model(node("ArgMax", "x", "peak"), node("Slice", "x peak end"), end=[99])
    with refused("INVALID_ARGUMENT", "node 1 (Slice): `starts`: this value is needed at compile time"):
        run(example, x=np.arange(65))
