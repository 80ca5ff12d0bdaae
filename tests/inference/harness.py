"""Triton's own client, on a server of ours."""

import contextlib
import json

import pytest
import tritonclient.grpc as triton
from onnx import TensorProto, helper
from tritonclient.grpc import service_pb2_grpc
from tritonclient.utils import np_to_triton_dtype

from tests.server.harness import Server


class Client(triton.InferenceServerClient):
    def __init__(self, server):
        super().__init__(server.tcp_address)
        self.server = server
        # For requests that the client's own calls cannot make.
        self.stub = service_pb2_grpc.GRPCInferenceServiceStub(server.channel)

    def upload(self, name, content, /, **config):
        """Loads program text, or an ONNX model's bytes."""
        files = (
            {"file:1/model.py": content.encode()}
            if isinstance(content, str)
            else {"file:1/model.onnx": content}
        )
        self.load_model(name, config=json.dumps(config) if config else None, files=files)

    def run(self, name, version="", /, **arrays):
        return outputs(self.infer(name, inputs(**arrays), version))

    def index(self):
        return [(m.name, m.version, m.state, m.reason) for m in self.get_model_repository_index().models]

    def ports(self, name):
        metadata = self.get_model_metadata(name)
        return [[(p.name, p.datatype, p.shape) for p in side] for side in (metadata.inputs, metadata.outputs)]


@contextlib.contextmanager
def serving(*flags):
    with Server(*flags) as server, Client(server) as client:
        yield client


def inputs(**arrays):
    return [
        triton.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array)
        for name, array in arrays.items()
    ]


def outputs(result):
    return {output.name: result.as_numpy(output.name) for output in result.get_response().outputs}


def as_lists(arrays):
    return {name: array.tolist() for name, array in arrays.items()}


def function(text):
    return f"import numpy as np\ndef {text}\n"


def adds(amount):
    return function(f"f(x): return x + {amount}")


def port(name, data_type, *dims, **more):
    return {"name": name, "data_type": f"TYPE_{data_type}", "dims": dims, **more}


def onnx_model(operator="BitwiseXor"):
    """z = x ^ y, for x of uint8[n, 2] and y of uint8[2]."""
    x, y, z = (
        helper.make_tensor_value_info(name, TensorProto.UINT8, shape)
        for name, shape in [("x", ["n", 2]), ("y", [2]), ("z", ["n", 2])]
    )
    graph = helper.make_graph([helper.make_node(operator, ["x", "y"], ["z"])], "graph", [x, y], [z])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString()


@contextlib.contextmanager
def refused(code, cause):
    with pytest.raises(triton.InferenceServerException) as caught:
        yield
    assert caught.value.status() == f"StatusCode.{code}", caught.value.message()
    assert cause in caught.value.message()
