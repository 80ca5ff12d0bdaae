"""ONNX's own node tests, from the installed package."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import load_model_tests
from onnx.reference import ReferenceEvaluator

from tests.onnx.models import DTYPES, OPERATORS, assert_same
from tests.server.harness import refused

ELEMENT_TYPES = {onnx.helper.np_dtype_to_tensor_dtype(dtype) for dtype in DTYPES}
# Each of these travels in a byte of its own.
FOUR_BIT_TYPES = {onnx.TensorProto.INT4: np.int8, onnx.TensorProto.UINT4: np.uint8}
# ONNX leaves the order of their sums open.
ADDING = {"ReduceSum", "ReduceMean", "ReduceProd", "MatMul", "Einsum"}


def is_in_scope(model):
    graph = model.graph
    read, types = (
        {port.type.tensor_type.elem_type for port in ports} for ports in (graph.input, graph.output)
    )
    types |= {a.i for node in graph.node for a in node.attribute if a.name == "to"}
    if graph.node[-1].op_type == "QuantizeLinear":
        types -= FOUR_BIT_TYPES.keys()
    types |= read - FOUR_BIT_TYPES.keys()
    return ELEMENT_TYPES.issuperset(types) and all(
        n.op_type in OPERATORS and not n.domain for n in graph.node
    )


FOLDERS = {case.name: Path(case.model_dir) for case in load_model_tests(kind="node")}
MODELS = {name: onnx.load(folder / "model.onnx") for name, folder in sorted(FOLDERS.items())}
IN_SCOPE = [name for name, model in MODELS.items() if is_in_scope(model)]

# Its stored output has +0 where its nodes give -0, in ONNX's reference evaluator too.
STORED_WITH_OTHER_ZERO = "test_nllloss_NCd1d2d3_none_no_weight_negative_ii_expanded"


def load(file):
    tensor = onnx.load_tensor(file)
    array = onnx.numpy_helper.to_array(tensor)
    return array.astype(FOUR_BIT_TYPES.get(tensor.data_type, array.dtype))


def tensors(folder, prefix, ports):
    return {port.name: load(folder / f"{prefix}_{i}.pb") for i, port in enumerate(ports)}


def test_no_case_is_left_out():
    assert len(IN_SCOPE) == 629


@pytest.mark.parametrize("name", IN_SCOPE)
def test_node(run, name):
    model = MODELS[name]
    (data,) = FOLDERS[name].glob("test_data_set_*")
    inputs = tensors(data, "input", model.graph.input)
    outputs = run(model, **inputs)
    expected = tensors(data, "output", model.graph.output).values()
    if name == STORED_WITH_OTHER_ZERO:
        (stored,) = expected
        np.testing.assert_array_equal(outputs[0], stored, strict=True)
        expected = ReferenceEvaluator(model).run(None, inputs)
    if all(node.op_type not in ADDING for node in model.graph.node):
        assert_same(outputs, *expected)
        return
    # ONNX's own runner allows a hundred times this error.
    for got, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-7, strict=True)


def test_every_other_case_is_refused_with_all_its_missing_operators(run):
    for name in sorted(MODELS.keys() - IN_SCOPE):
        for missing in {node.op_type for node in MODELS[name].graph.node}.difference(OPERATORS) or ["types"]:
            with refused("INVALID_ARGUMENT", missing):
                run(MODELS[name])
