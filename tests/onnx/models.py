"""What Bitlathe promises of ONNX, and short ways to write models."""

import ml_dtypes
import numpy as np
from onnx import ValueInfoProto, helper, numpy_helper

from tests.differential.compare import difference

OPERATORS = """
    Slice Split Concat Reshape Transpose Squeeze Unsqueeze Flatten Expand Tile Identity Constant
    ConstantOfShape Shape Size Range Pad Gather GatherElements Cast CastLike BitCast BitShift BitwiseAnd
    BitwiseOr BitwiseXor BitwiseNot And Or Xor Not Add Sub Mul Div Mod Neg Abs Min Max Clip Floor Ceil Round
    Sqrt Equal Less LessOrEqual Greater GreaterOrEqual Where ReduceSum ReduceMin ReduceMax ArgMin ArgMax TopK
    DepthToSpace SpaceToDepth MatMul MatMulInteger Einsum QuantizeLinear DequantizeLinear Compress NonZero
    Scatter ScatterElements ScatterND GatherND CumSum ReduceMean ReduceProd
""".split()  # noqa: SIM905

DTYPES = [np.dtype(code) for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")]
DTYPES.append(np.dtype(ml_dtypes.bfloat16))


def node(operator, inputs, outputs="y", **attributes):
    """The names are separated by spaces, and `_` leaves one out."""
    inputs, outputs = ([name.strip("_") for name in names.split()] for names in (inputs, outputs))
    return helper.make_node(operator, inputs, outputs, **attributes)


def model(*nodes, inputs=("x",), outputs=None, opset=26, initializers=(), **constants):
    """An input or output is a declaration or a bare name. The outputs default to the last node's."""

    def declared(ports):
        return [ValueInfoProto(name=port) if isinstance(port, str) else port for port in ports]

    tensors = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    outputs = nodes[-1].output if outputs is None else outputs
    graph = helper.make_graph(nodes, "test", declared(inputs), declared(outputs), [*initializers, *tensors])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def assert_same(outputs, *expected):
    """The same types, shapes and bits, but any NaN may stand for another."""
    fault = difference(outputs, [np.asarray(value) for value in expected], True)
    assert fault is None, fault
